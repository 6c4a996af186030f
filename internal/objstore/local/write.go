package local

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// The umask narrows these. Engines write beside our files, often as other users.
const (
	fileMode   = 0o666
	folderMode = 0o777
)

// unpolled means nothing to a file or a folder, but spares package os four calls to set the flag and to clear it again.
const unpolled = syscall.O_NONBLOCK

// Create implements [objstore.Driver], with two syncs where the folder exists.
// It writes in place, so only a crash can leave part of a file, and nothing
// refers to a file before Create has returned.
func (d *Driver) Create(ctx context.Context, key string, data []byte) error {
	return d.writeFile(key, func(t tree, name string) error {
		file, err := d.createFile(t, name, os.O_EXCL)
		if errors.Is(err, fs.ErrExist) {
			return &objstore.Error{Kind: errs.AlreadyExists, Err: syscall.EEXIST}
		} else if err != nil {
			return err
		}
		if err = d.fill(ctx, file, data, 0, true); err == nil {
			err = d.syncFolder(t, path.Dir(name))
		}
		if err != nil {
			_ = t.Remove(name) // the first failure says more
		}
		return err
	})
}

// Put implements [objstore.Driver], as an upload of one part.
func (d *Driver) Put(ctx context.Context, key string, data []byte) error {
	upload := objstore.Upload{Key: key, ID: rand.Text()}
	_, err := d.UploadPart(ctx, upload, objstore.Part{Number: 1, Data: data, Last: true})
	if err == nil {
		err = d.CompleteUpload(ctx, upload, nil)
	}
	if err != nil {
		_ = d.AbortUpload(ctx, upload) // the first failure says more
	}
	return err
}

// draft returns the name of the hidden file that gathers the parts of name.
func draft(name string, upload objstore.Upload) string {
	return path.Join(path.Dir(name), ".upload-"+upload.ID)
}

// UploadPart implements [objstore.Driver].
func (d *Driver) UploadPart(ctx context.Context, upload objstore.Upload, part objstore.Part) (string, error) {
	return "", d.writeFile(upload.Key, func(t tree, name string) (err error) {
		var file *os.File
		if part.Number == 1 {
			file, err = d.createFile(t, draft(name, upload), 0)
		} else { // a draft that has vanished must not come back with a hole
			file, err = t.OpenFile(draft(name, upload), os.O_WRONLY, 0)
		}
		if err != nil {
			return err
		}
		return d.fill(ctx, file, part.Data, part.Offset, part.Last)
	})
}

// CompleteUpload implements [objstore.Driver].
func (d *Driver) CompleteUpload(_ context.Context, upload objstore.Upload, _ []string) error {
	return d.writeFile(upload.Key, func(t tree, name string) error {
		if info, err := t.Stat(name); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return errSpecial // a rename would put a file in the place of /dev/null
		}
		if err := t.Rename(draft(name, upload), name); errors.Is(err, fs.ErrExist) {
			return syscall.EISDIR
		} else if err != nil {
			return err
		}
		return d.syncFolder(t, path.Dir(name))
	})
}

// AbortUpload implements [objstore.Driver].
func (d *Driver) AbortUpload(_ context.Context, upload objstore.Upload) error {
	return readError(d.inTree(func(t tree) error { return t.Remove(draft(t.name(upload.Key), upload)) }))
}

// MakeFolder implements [objstore.FileSystem].
func (d *Driver) MakeFolder(_ context.Context, key string) error {
	return d.write(func(t tree) error {
		if err := d.makeFolders(t, t.name(key)); err != nil {
			return err
		}
		return d.syncNewFolders(t, t.name(key))
	})
}

func (d *Driver) writeFile(key string, use func(t tree, name string) error) error {
	if strings.HasSuffix(key, "/") {
		return errs.Invalid.Errorf("a file's name cannot end in a slash")
	}
	return d.write(func(t tree) error { return use(t, t.name(key)) })
}

// write is inTree, but makes the tree's folder if it is missing.
func (d *Driver) write(use func(tree) error) error {
	opened := false
	err := d.inTree(func(t tree) error {
		opened = true
		return use(t)
	})
	if !opened && errors.Is(err, fs.ErrNotExist) {
		if err = d.makeFolders(unfenced, unfenced.name(d.fence)); err == nil {
			err = d.inTree(use)
		}
	}
	return classify(err)
}

// createFile opens a new file, and looks at its folders only if that fails.
func (d *Driver) createFile(t tree, name string, flag int) (*os.File, error) {
	flag |= os.O_WRONLY | os.O_CREATE | unpolled
	file, err := t.OpenFile(name, flag, fileMode)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := d.makeFolders(t, path.Dir(name)); err != nil {
		return nil, err
	}
	return t.OpenFile(name, flag, fileMode)
}

// fill writes data to file, and closes it.
func (d *Driver) fill(ctx context.Context, file *os.File, data []byte, offset int64, sync bool) (err error) {
	defer func() { err = errors.Join(err, file.Close()) }()
	w := io.NewOffsetWriter(file, offset)
	for piece := range slices.Chunk(data, objstore.PieceSize) {
		if err := objstore.Sending(ctx, len(piece)); err != nil {
			return err
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	if sync {
		return d.sync(file)
	}
	return nil
}

// makeFolders makes the missing folders down to name, and notes them as unsynced.
func (d *Driver) makeFolders(t tree, name string) error {
	info, err := t.Stat(name)
	switch {
	case err == nil && !info.IsDir():
		return syscall.ENOTDIR
	case !errors.Is(err, fs.ErrNotExist) || name == ".":
		return err
	}
	if err := d.makeFolders(t, path.Dir(name)); err != nil {
		return err
	}
	// Noted first, so that another writer who finds the folder also finds the note.
	d.unsynced.Store(t.path(name), nil)
	if err := t.Mkdir(name, folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		d.unsynced.Delete(t.path(name))
		return err
	}
	return nil
}

// syncFolder makes the entries of a folder durable, and the way to it.
func (d *Driver) syncFolder(t tree, name string) error {
	if err := d.syncEntries(t, name); err != nil {
		return err
	}
	return d.syncNewFolders(t, name)
}

// syncNewFolders syncs the parent of each unsynced folder at or above name,
// whichever writer made it.
func (d *Driver) syncNewFolders(t tree, name string) error {
	for folder := t.path(name); folder != "/"; folder = path.Dir(folder) {
		if _, ok := d.unsynced.Load(folder); ok {
			if err := d.syncEntries(unfenced, path.Dir(folder)[1:]); err != nil {
				return err
			}
			d.unsynced.Delete(folder)
		}
	}
	return nil
}

func (d *Driver) syncEntries(t tree, name string) error {
	folder, err := t.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY|unpolled, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return d.sync(folder)
}
