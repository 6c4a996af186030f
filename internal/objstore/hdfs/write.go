package hdfs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// The umask narrows these.
const (
	fileMode   = 0o666
	folderMode = 0o777
)

// discardTimeout bounds the removal of a draft, which outlives the write's context.
const discardTimeout = time.Second

// Create implements [objstore.Driver].
func (d *Driver) Create(ctx context.Context, key string, data []byte) error {
	return d.write(ctx, key, data, false)
}

// Put implements [objstore.Driver].
func (d *Driver) Put(ctx context.Context, key string, data []byte) error {
	return d.write(ctx, key, data, true)
}

// write fills a hidden file and renames it, so that key is never part of a file.
func (d *Driver) write(ctx context.Context, key string, data []byte, overwrite bool) error {
	draft, begun := draftOf(objstore.Upload{Key: key, ID: rand.Text()}), false
	err := d.do(ctx, func(s *session) error {
		begun = true
		if err := s.writeFile(ctx, draft, data); err != nil {
			return err
		}
		return s.publish(draft, key, overwrite)
	})
	if err != nil && begun {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTimeout)
		defer cancel()
		_ = d.Delete(ctx, draft) // the first failure says more
	}
	return err
}

// draftOf returns the hidden key that gathers an upload.
func draftOf(upload objstore.Upload) string { return folderOf(upload.Key) + ".upload-" + upload.ID }

// UploadPart implements [objstore.Driver]. Each attempt writes a file of its
// own in a hidden folder: one that broke off would keep its lease on a shared file.
func (d *Driver) UploadPart(ctx context.Context, upload objstore.Upload, part objstore.Part) (string, error) {
	tag := rand.Text()
	return tag, d.do(ctx, func(s *session) error { return s.writeFile(ctx, draftOf(upload)+"/"+tag, part.Data) })
}

// CompleteUpload implements [objstore.Driver].
func (d *Driver) CompleteUpload(ctx context.Context, upload objstore.Upload, tags []string) error {
	draft := draftOf(upload)
	var later []string
	for _, tag := range tags[1:] {
		later = append(later, pathOf(draft+"/"+tag))
	}
	return d.do(ctx, func(s *session) error {
		whole := draft + "/" + tags[0]
		if err := s.names.concat(pathOf(whole), later); err != nil {
			return err
		}
		if err := s.publish(whole, upload.Key, true); err != nil {
			return err
		}
		return s.names.remove(pathOf(draft), true)
	})
}

// AbortUpload implements [objstore.Driver].
func (d *Driver) AbortUpload(ctx context.Context, upload objstore.Upload) error {
	return d.do(ctx, func(s *session) error { return s.names.remove(pathOf(draftOf(upload)), true) })
}

// MakeFolder implements [objstore.FileSystem].
func (d *Driver) MakeFolder(ctx context.Context, key string) error {
	return d.do(ctx, func(s *session) error { return s.names.makeFolders(pathOf(key), d.umask) })
}

// publish gives a draft its name.
func (s *session) publish(draft, key string, overwrite bool) error {
	if strings.HasSuffix(key, "/") {
		return errs.Invalid.Errorf("a file's name cannot end in a slash")
	}
	err := s.names.rename(pathOf(draft), pathOf(key), overwrite)
	switch {
	case threw(err, "FileAlreadyExistsException"):
		return &objstore.Error{Kind: errs.AlreadyExists, Err: fs.ErrExist}
	case threw(err, "IOException") && strings.HasSuffix(err.Error(), "must both be directories"):
		return errs.Invalid.Errorf("it is a folder, not a file")
	case threw(err, "IOException") && strings.HasPrefix(err.Error(), "Invalid name"):
		return errs.Invalid.Errorf("HDFS takes no such name, as it takes none with a colon")
	}
	return err
}

// writeFile writes a new file, whose last block every data node has synced on return. Few have another.
func (s *session) writeFile(ctx context.Context, key string, data []byte) error {
	file, err := s.createFile(ctx, key)
	if err != nil {
		return err
	}
	info, err := s.client.Stat(pathOf(key))
	if err != nil {
		return err
	} else if err := refuseStriped(info); err != nil {
		return err
	}
	if err = fill(ctx, file, data); err != nil {
		_ = file.Abandon() // which ends its goroutines, whatever the name node says
	}
	return err
}

// createFile opens a new file, and looks at its folders only if that fails.
func (s *session) createFile(ctx context.Context, key string) (*gohdfs.FileWriter, error) {
	files, err := s.files(ctx)
	if err != nil {
		return nil, err
	}
	defaults, err := files.ServerDefaults()
	if err != nil {
		return nil, err
	}
	create := func() (*gohdfs.FileWriter, error) {
		return files.CreateFile(pathOf(key), cmp.Or(s.settings.replication(), defaults.Replication), defaults.BlockSize, fileMode&^s.umask)
	}
	file, err := create()
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := s.names.makeFolders(pathOf(folderOf(key)), s.umask); err != nil {
		return nil, err
	}
	return create()
}

func fill(ctx context.Context, file *gohdfs.FileWriter, data []byte) error {
	for piece := range slices.Chunk(data, objstore.PieceSize) {
		if err := objstore.Sending(ctx, len(piece)); err != nil {
			return err
		}
		if _, err := file.Write(piece); err != nil {
			return err
		}
	}
	if err := file.Sync(); err != nil {
		return err
	}
	// The name node closes a file only when the data nodes have reported its last block.
	for pause := 2 * time.Millisecond; ; pause *= 2 {
		if err := file.Close(); !errors.Is(err, gohdfs.ErrReplicating) || pause > stallTimeout/2 {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
