package objstore_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// fake is a store in memory, for what a real one cannot be made to show. Its
// folders are hierarchical: one that holds anything cannot be deleted.
type fake struct {
	objstore.Lacking
	batchSize int
	// before, if set, runs ahead of each request, and may fail it.
	before func(op objstore.Op, key string) error
	// list, if set, answers listings.
	list func(objstore.ListQuery) (objstore.Page, error)

	mu       sync.Mutex
	objects  map[string]objstore.Object
	requests []request
}

type request struct {
	op objstore.Op
	at time.Time
}

func newFake(keys ...string) *fake {
	f := &fake{batchSize: 1000, objects: map[string]objstore.Object{}}
	for _, key := range keys {
		f.add(objstore.Object{Key: key, Modified: time.Now()})
	}
	return f
}

// client returns a client that serves s3://b from f.
func (f *fake) client(t testing.TB, policies map[objstore.Caller]objstore.Policy) *objstore.Client {
	t.Helper()
	return newClient(t, objstore.Options{Mounts: []objstore.Mount{{Prefix: "s3://b", Driver: f, Policies: policies}}})
}

func newClient(t testing.TB, opts objstore.Options) *objstore.Client {
	t.Helper()
	client, err := objstore.New(opts)
	must(t, err)
	return client
}

func (f *fake) add(object objstore.Object) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.objects[object.Key] = object
}

func (f *fake) keys() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.objects))
}

// times returns when each request of these operations came.
func (f *fake) times(ops ...objstore.Op) (times []time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.requests {
		if slices.Contains(ops, r.op) {
			times = append(times, r.at)
		}
	}
	return times
}

func (f *fake) note(op objstore.Op) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, request{op, time.Now()})
}

func (f *fake) begin(op objstore.Op, key string) error {
	f.note(op)
	if f.before == nil {
		return nil
	}
	return f.before(op, key)
}

func (f *fake) find(op objstore.Op, key string) (objstore.Object, error) {
	if err := f.begin(op, key); err != nil {
		return objstore.Object{}, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if object, ok := f.objects[key]; ok {
		return object, nil
	}
	return objstore.Object{}, &objstore.Error{Kind: errs.NotFound}
}

func (f *fake) Traits() objstore.Traits { return objstore.Traits{BatchSize: f.batchSize} }
func (*fake) Close() error              { return nil }

func (f *fake) Stat(_ context.Context, key string) (objstore.Object, error) {
	return f.find(objstore.OpStat, key)
}

// Get gives as many zeros as were put.
func (f *fake) Get(_ context.Context, key string, _ objstore.Span) (io.ReadCloser, objstore.Object, error) {
	object, err := f.find(objstore.OpGet, key)
	return io.NopCloser(bytes.NewReader(make([]byte, object.Size))), object, err
}

// opPiece is noted for each piece of a Put.
const opPiece objstore.Op = "piece"

func (f *fake) Put(ctx context.Context, key string, data []byte) error {
	if err := f.begin(objstore.OpPut, key); err != nil {
		return err
	}
	for piece := range slices.Chunk(data, objstore.PieceSize) {
		if err := objstore.Sending(ctx, len(piece)); err != nil {
			return err
		}
		f.note(opPiece)
	}
	f.add(objstore.Object{Key: key, Size: int64(len(data)), Modified: time.Now()})
	return nil
}

func (f *fake) Create(_ context.Context, key string, _ []byte) error {
	return f.begin(objstore.OpCreate, key)
}

func (*fake) UploadPart(context.Context, objstore.Upload, objstore.Part) (string, error) {
	return "", errors.ErrUnsupported
}

func (f *fake) List(_ context.Context, query objstore.ListQuery) (page objstore.Page, err error) {
	if err := f.begin(objstore.OpList, query.Prefix); err != nil {
		return page, err
	}
	if f.list != nil {
		return f.list(query)
	}
	const pageSize = 10
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(f.objects)) {
		if len(page.Objects) == pageSize {
			page.Next = page.Objects[pageSize-1].Key
			break
		}
		if key > query.Token && strings.HasPrefix(key, query.Prefix) {
			page.Objects = append(page.Objects, f.objects[key])
		}
	}
	return page, nil
}

func (f *fake) Delete(_ context.Context, key string) error {
	if err := f.begin(objstore.OpDelete, key); err != nil {
		return err
	}
	return f.remove(key)
}

func (f *fake) DeleteBatch(_ context.Context, keys []string) (map[string]error, error) {
	if err := f.begin(objstore.OpDeleteBatch, keys[0]); err != nil {
		return nil, err
	}
	if len(keys) > f.batchSize {
		return nil, errors.New("the batch is too large")
	}
	failed := map[string]error{}
	for _, key := range keys {
		if err := f.remove(key); err != nil {
			failed[key] = err
		}
	}
	return failed, nil
}

// remove refuses any key with "locked" in it.
func (f *fake) remove(key string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if strings.Contains(key, "locked") {
		return objstore.ReplyError(403, nil, "AccessDenied", "id-1", "")
	}
	if f.objects[key].Folder {
		for other := range f.objects {
			if strings.HasPrefix(other, key+"/") {
				return &objstore.Error{Kind: errs.NotEmpty, Status: 409}
			}
		}
	}
	delete(f.objects, key)
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, err error, want errs.Kind, words ...string) {
	t.Helper()
	if !errs.Is(err, want) {
		t.Fatalf("got %v (%s), want kind %s", err, errs.KindOf(err), want)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
