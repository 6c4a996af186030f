// Package hdfs is the storage driver for HDFS. A key is an absolute path
// without its first slash.
//
// The library colinmarc/hdfs moves the content of files. Logging in and the
// calls about names are done here, because the library protects no request to
// a name node, has no rename that refuses to overwrite, and cannot resume a listing.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Options configure a Driver.
type Options struct {
	// Authority is a name service of Settings, or a name node's HOST[:PORT].
	Authority string
	Settings  Settings
	// Login is needed, and used, only if Settings ask for Kerberos.
	Login *kerberos.Login
	// Dial, if set, makes every connection to a name node or a data node.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Driver reads and writes the files of one HDFS. What it has written is synced.
type Driver struct {
	objstore.Lacking
	*cluster
	fence string // the key of the folder that it is Under
}

var _ objstore.FileSystem = (*Driver)(nil)

var errReplaced = &objstore.Error{Kind: errs.Conflict, Temporary: true, Err: errors.New("the file was replaced while it was being opened")}

// New returns a driver, which connects when it is first used.
func New(opts Options) (*Driver, error) {
	umask, err := opts.Settings.umask()
	if err != nil {
		return nil, err
	}
	c := &cluster{
		addresses: opts.Settings.nameNodes(opts.Authority), settings: opts.Settings, umask: umask, user: localUser(), dialer: opts.Dial,
	}
	if c.dialer == nil {
		c.dialer = new(net.Dialer).DialContext
	}
	if opts.Settings.Kerberos() {
		const key = "dfs.namenode.kerberos.principal"
		if opts.Login == nil {
			return nil, errs.Invalid.Errorf("Hadoop's settings ask for Kerberos, and the config file has no kerberos section")
		} else if c.principal = opts.Settings.conf[key]; c.principal == "" {
			return nil, errs.Invalid.Errorf("Hadoop's settings ask for Kerberos, and lack %s", key)
		}
		c.login, c.user = opts.Login, opts.Login.Principal()
	}
	return &Driver{cluster: c}, nil
}

// Under implements [objstore.FileSystem]. It is for a client to follow a link on HDFS, and this one follows none.
func (d *Driver) Under(prefix string) objstore.FileSystem {
	return &Driver{cluster: d.cluster, fence: prefix}
}

// Traits implements [objstore.Driver].
func (*Driver) Traits() objstore.Traits {
	return objstore.Traits{Lacks: []objstore.Op{
		objstore.OpDeleteBatch, objstore.OpBeginUpload, objstore.OpListUploads, objstore.OpLifecycle, objstore.OpVersioning,
	}}
}

// Stat implements [objstore.Driver].
func (d *Driver) Stat(ctx context.Context, key string) (object objstore.Object, err error) {
	err = d.do(ctx, func(s *session) error {
		object, err = s.stat(key)
		return err
	})
	return object, err
}

func (s *session) stat(key string) (objstore.Object, error) {
	status, err := s.names.stat(pathOf(key))
	if err != nil {
		return objstore.Object{}, err
	}
	object := describe(key, status)
	if strings.HasSuffix(key, "/") && !object.Folder {
		return objstore.Object{}, errAbsent
	}
	object.Version = versionOf(status)
	return object, nil
}

// Get implements [objstore.Driver].
func (d *Driver) Get(ctx context.Context, key string, span objstore.Span) (io.ReadCloser, objstore.Object, error) {
	s, end, err := d.begin(ctx)
	if err != nil {
		return nil, objstore.Object{}, err
	}
	file, object, err := s.openFile(ctx, key, span)
	if err != nil {
		return nil, objstore.Object{}, end(err)
	}
	length := object.Size - span.Offset
	if span.Length > 0 {
		length = min(length, span.Length)
	}
	return &body{content: io.LimitReader(file, length), file: file, end: end}, object, nil
}

func (s *session) openFile(ctx context.Context, key string, span objstore.Span) (*gohdfs.FileReader, objstore.Object, error) {
	files, err := s.files(ctx)
	if err != nil {
		return nil, objstore.Object{}, err
	}
	file, openErr := files.Open(pathOf(key))
	if openErr == nil {
		openErr = refuseStriped(file.Stat())
	}
	if openErr == nil && file.Stat().Size() > 0 {
		_, openErr = file.Read(nil) // which asks where the blocks are
	}
	// Asking last shows that those are the blocks of this file, and explains a failure better than the library does.
	object, err := s.stat(key)
	switch {
	case err != nil:
	case object.Folder:
		err = errs.Invalid.Errorf("it is a folder, not a file")
	case openErr != nil:
		err = openErr
	case versionOf(file.Stat().Sys().(*gohdfs.FileStatus)) != object.Version:
		err = errReplaced
	case span != (objstore.Span{}) && span.Offset >= object.Size:
		err = errs.Invalid.Errorf("offset %d is past the file's %d bytes", span.Offset, object.Size)
	default:
		_, err = file.Seek(span.Offset, io.SeekStart)
	}
	return file, object, err
}

// refuseStriped keeps the library from taking the stripes of an erasure-coded file for copies of a block.
func refuseStriped(info fs.FileInfo) error {
	if info.Sys().(*gohdfs.FileStatus).GetEcPolicy() != nil {
		return errs.Unsupported.Errorf("erasure-coded files are not supported")
	}
	return nil
}

// body holds a session until it fails or is closed.
type body struct {
	content io.Reader
	file    io.Closer
	end     func(error) error // nil once it has been called
}

func (b *body) Read(p []byte) (int, error) {
	if b.end == nil {
		return 0, net.ErrClosed
	}
	n, err := b.content.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		err = b.finish(err)
	}
	return n, err
}

func (b *body) Close() error { return b.finish(nil) }

func (b *body) finish(err error) error {
	if b.end != nil {
		b.file.Close()
		err, b.end = b.end(err), nil
	}
	return err
}

// Delete implements [objstore.Driver]. Nothing goes to the trash.
func (d *Driver) Delete(ctx context.Context, key string) error {
	return d.do(ctx, func(s *session) error {
		if strings.HasSuffix(key, "/") { // which names no file
			if _, err := s.stat(key); err != nil {
				return err
			}
		}
		return s.names.remove(pathOf(key), false)
	})
}

func pathOf(key string) string { return "/" + strings.TrimSuffix(key, "/") }

// folderOf returns the key of the folder that holds the file or folder at key.
func folderOf(key string) string {
	return key[:strings.LastIndexByte(strings.TrimSuffix(key, "/"), '/')+1]
}

func describe(key string, status *gohdfs.FileStatus) objstore.Object {
	const folder, link = 1, 3
	return objstore.Object{
		Key: key, Size: int64(status.GetLength()), Modified: time.UnixMilli(int64(status.GetModificationTime())),
		Folder: status.GetFileType() == folder, Link: status.GetFileType() == link,
	}
}

func versionOf(status *gohdfs.FileStatus) string {
	return fmt.Sprintf("%x-%x-%x", status.GetFileId(), status.GetModificationTime(), status.GetLength())
}
