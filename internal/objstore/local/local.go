// Package local is the storage driver for this machine's files. A key is an
// absolute path without its first slash.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Driver reads and writes local files. What it has written is synced.
type Driver struct {
	objstore.Lacking
	fence string // the key of the folder that no link may lead out of
	*shared
}

// shared is the state of a driver and all those Under it.
type shared struct {
	// unsynced holds the path of each new folder until its parent is synced.
	unsynced sync.Map
	// cursors holds the *cursor of each listing in progress, by token.
	cursors sync.Map
	sync    func(*os.File) error
}

var _ objstore.FileSystem = (*Driver)(nil)

var errSpecial = errs.Invalid.Errorf("it is a pipe or a device, not a regular file")

// New returns a driver of the whole file system.
func New() *Driver { return &Driver{shared: &shared{sync: (*os.File).Sync}} }

// Under implements [objstore.FileSystem].
func (d *Driver) Under(prefix string) objstore.FileSystem {
	return &Driver{fence: prefix, shared: d.shared}
}

// Traits implements [objstore.Driver].
func (*Driver) Traits() objstore.Traits {
	return objstore.Traits{Lacks: []objstore.Op{
		objstore.OpDeleteBatch, objstore.OpBeginUpload, objstore.OpListUploads, objstore.OpLifecycle, objstore.OpVersioning,
	}}
}

// Close implements [objstore.Driver]. No file stays open between calls.
func (*Driver) Close() error { return nil }

// Get implements [objstore.Driver].
func (d *Driver) Get(_ context.Context, key string, span objstore.Span) (io.ReadCloser, objstore.Object, error) {
	var file *os.File
	err := d.inTree(func(t tree) (err error) {
		// Without O_NONBLOCK, opening a FIFO would wait for a writer.
		file, err = t.OpenFile(t.name(key), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
		return err
	})
	if err != nil {
		return nil, objstore.Object{}, readError(err)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = errs.Invalid.Errorf("it is a folder, not a file")
	case !info.Mode().IsRegular():
		err = errSpecial
	case span != (objstore.Span{}) && span.Offset >= info.Size():
		err = errs.Invalid.Errorf("offset %d is past the file's %d bytes", span.Offset, info.Size())
	}
	if err != nil {
		file.Close()
		return nil, objstore.Object{}, classify(err)
	}
	length := info.Size() - span.Offset
	if span.Length > 0 {
		length = min(length, span.Length)
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, span.Offset, length), file}, versioned(key, info), nil
}

// Stat implements [objstore.Driver].
func (d *Driver) Stat(_ context.Context, key string) (object objstore.Object, err error) {
	err = d.inTree(func(t tree) error {
		info, err := t.Stat(t.name(key))
		if err != nil {
			return err
		}
		if strings.HasSuffix(key, "/") && !info.IsDir() {
			return syscall.ENOTDIR
		}
		object = versioned(key, info)
		return nil
	})
	return object, readError(err)
}

// Delete implements [objstore.Driver]. It removes a link, never what that leads to.
func (d *Driver) Delete(_ context.Context, key string) error {
	return readError(d.inTree(func(t tree) error {
		if strings.HasSuffix(key, "/") {
			if info, err := t.Lstat(t.name(key)); err != nil || !info.IsDir() {
				return err
			}
		}
		return t.Remove(t.name(key))
	}))
}

func describe(key string, info fs.FileInfo) objstore.Object {
	object := objstore.Object{Key: key, Modified: info.ModTime(), Folder: info.IsDir(), Link: info.Mode()&fs.ModeSymlink != 0}
	if !object.Folder {
		object.Size = info.Size()
	}
	return object
}

func versioned(key string, info fs.FileInfo) objstore.Object {
	object := describe(key, info)
	object.Version = fmt.Sprintf("%x-%x", info.ModTime().UnixNano(), info.Size())
	return object
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// readError classifies the failure of a call for which a missing file is an answer.
func readError(err error) error {
	if absent(err) {
		return &objstore.Error{Kind: errs.NotFound, Err: syscall.ENOENT}
	}
	return classify(err)
}

func classify(err error) error {
	if _, ok := errors.AsType[errs.Classified](err); ok || err == nil {
		return err
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok { // os.Root's refusal has no exported type, but is its only failure that the system did not report
		return &objstore.Error{Kind: errs.Forbidden, Err: fmt.Errorf("a symbolic link is absolute, or leads outside allowed_locations: %w", err)}
	}
	kind := errs.Unavailable
	switch errno {
	case syscall.ENOTEMPTY:
		kind = errs.NotEmpty
	case syscall.ENAMETOOLONG, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP, syscall.EILSEQ, syscall.EINVAL, syscall.ENXIO:
		kind = errs.Invalid
	}
	return &objstore.Error{Kind: kind, Err: errno}
}
