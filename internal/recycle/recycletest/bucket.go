// Package recycletest supplies the parts of a [recycle.Recycler] to tests.
package recycletest

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Bucket is an object store in memory, which stamps objects with [time.Now]. The zero Bucket is empty.
type Bucket struct {
	objstore.Lacking
	// Deleted, if set, is called after each request that deletes.
	Deleted func(keys []string)

	mu      sync.Mutex
	objects map[string]object
	uploads []objstore.Upload
}

type object struct {
	data     []byte
	modified time.Time
}

var _ objstore.Driver = (*Bucket)(nil)

// Keys returns the keys that start with prefix, in order.
func (b *Bucket) Keys(prefix string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.objects)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

// Has reports whether there is an object at key.
func (b *Bucket) Has(key string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, ok := b.objects[key]
	return ok
}

// Store puts an object that was last modified at the given time.
func (b *Bucket) Store(key string, data []byte, modified time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.objects == nil {
		b.objects = map[string]object{}
	}
	b.objects[key] = object{bytes.Clone(data), modified}
}

// Traits implements [objstore.Driver].
func (*Bucket) Traits() objstore.Traits { return objstore.Traits{BatchSize: 1000} }

// Get implements [objstore.Driver], for whole objects.
func (b *Bucket) Get(_ context.Context, key string, _ objstore.Span) (io.ReadCloser, objstore.Object, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	o, ok := b.objects[key]
	if !ok {
		return nil, objstore.Object{}, &objstore.Error{Kind: errs.NotFound, Code: "NoSuchKey", Err: fs.ErrNotExist}
	}
	return io.NopCloser(bytes.NewReader(o.data)), objstore.Object{Key: key, Size: int64(len(o.data)), Modified: o.modified}, nil
}

// Stat implements [objstore.Driver].
func (b *Bucket) Stat(ctx context.Context, key string) (objstore.Object, error) {
	_, o, err := b.Get(ctx, key, objstore.Span{})
	return o, err
}

// Put implements [objstore.Driver].
func (b *Bucket) Put(_ context.Context, key string, data []byte) error {
	b.Store(key, data, time.Now())
	return nil
}

// Create implements [objstore.Driver].
func (b *Bucket) Create(ctx context.Context, key string, data []byte) error {
	if b.Has(key) {
		return &objstore.Error{Kind: errs.AlreadyExists, Err: fs.ErrExist}
	}
	return b.Put(ctx, key, data)
}

// List implements [objstore.Driver], in one page.
func (b *Bucket) List(ctx context.Context, query objstore.ListQuery) (page objstore.Page, _ error) {
	for _, key := range b.Keys(query.Prefix) {
		if o, err := b.Stat(ctx, key); err == nil && (!query.Shallow || !strings.Contains(key[len(query.Prefix):], "/")) {
			page.Objects = append(page.Objects, o)
		}
	}
	return page, nil
}

// Delete implements [objstore.Driver].
func (b *Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.DeleteBatch(ctx, []string{key})
	return err
}

// DeleteBatch implements [objstore.Driver].
func (b *Bucket) DeleteBatch(_ context.Context, keys []string) (map[string]error, error) {
	b.mu.Lock()
	for _, key := range keys {
		delete(b.objects, key)
	}
	b.mu.Unlock()
	if b.Deleted != nil {
		b.Deleted(keys)
	}
	return nil, nil
}

// BeginUpload implements [objstore.Driver].
func (b *Bucket) BeginUpload(_ context.Context, key string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.uploads = append(b.uploads, objstore.Upload{Key: key, ID: key, Started: time.Now()})
	return key, nil
}

// UploadPart is not supported.
func (*Bucket) UploadPart(context.Context, objstore.Upload, objstore.Part) (string, error) {
	return "", errs.Unsupported.Errorf("an upload to this store can only be begun")
}

// AbortUpload implements [objstore.Driver].
func (b *Bucket) AbortUpload(_ context.Context, upload objstore.Upload) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.uploads = slices.DeleteFunc(b.uploads, func(u objstore.Upload) bool { return u.ID == upload.ID })
	return nil
}

// ListUploads implements [objstore.Driver], in one page.
func (b *Bucket) ListUploads(_ context.Context, prefix, _ string) ([]objstore.Upload, string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.uploads), func(u objstore.Upload) bool { return !strings.HasPrefix(u.Key, prefix) }), "", nil
}

// Close implements [objstore.Driver].
func (*Bucket) Close() error { return nil }
