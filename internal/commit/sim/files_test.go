package sim

import (
	"bytes"
	"context"
	"io"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

const bucket = "s3://bucket/"

// files is the object store.
type files struct {
	byKey map[string]*file // deleted ones too
	outage
}

type file struct {
	data    []byte
	deleted bool
}

func (f *files) at(location string) *file { return f.byKey[strings.TrimPrefix(location, bucket)] }

func (f *files) exists(location string) bool {
	found := f.at(location)
	return found != nil && !found.deleted
}

func (f *files) put(location string, data []byte) {
	f.byKey[strings.TrimPrefix(location, bucket)] = &file{data: data}
}

// driver is a process's connection to the object store.
type driver struct {
	objstore.Driver // nil: the protocol needs nothing else
	process         *process
}

var errStorage = &objstore.Error{Kind: errs.Unavailable, Err: io.ErrUnexpectedEOF}

func (driver) Traits() objstore.Traits { return objstore.Traits{BatchSize: 1000} }

// Get takes no time and rolls no dice: readers share a read, and Go's scheduler picks whose it is.
func (d driver) Get(_ context.Context, key string, _ objstore.Span) (io.ReadCloser, objstore.Object, error) {
	files := d.process.files
	switch {
	case files.active():
		return nil, objstore.Object{}, errStorage
	case !files.exists(key):
		return nil, objstore.Object{}, &objstore.Error{Kind: errs.NotFound, Err: io.EOF}
	}
	data := files.at(key).data
	return io.NopCloser(bytes.NewReader(data)), objstore.Object{Key: key, Size: int64(len(data))}, nil
}

func (d driver) Create(ctx context.Context, key string, data []byte) error {
	return d.write(ctx, func() {
		if d.process.files.at(key) != nil {
			d.process.failf("a file's name was used twice")
		}
		d.process.files.put(key, data)
	})
}

func (d driver) Delete(ctx context.Context, key string) error {
	_, err := d.DeleteBatch(ctx, []string{key})
	return err
}

func (d driver) DeleteBatch(ctx context.Context, keys []string) (map[string]error, error) {
	return nil, d.write(ctx, func() {
		for _, key := range keys {
			d.process.files.at(key).deleted = true
		}
	})
}

func (d driver) write(ctx context.Context, change func()) error {
	p, a := d.process, actorOf(ctx)
	if p.step(a) != nil {
		return errStorage
	}
	if p.strikes(a, 150, storageDown, p) {
		p.files.begin(a.upTo(4 * time.Second))
	}
	if p.files.active() || p.strikes(a, 50, fileFailed, p) {
		return errStorage
	}
	change()
	if p.strikes(a, 50, fileUnanswered, p) {
		return errStorage
	}
	return nil
}
