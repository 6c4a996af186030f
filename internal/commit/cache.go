package commit

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/names"
)

// A slot keeps the latest metadata of one name in memory. It cannot be stale:
// it is used only for the very pointer that it was read for, and a metadata
// file never changes.
type slot struct {
	scope cache.Scope
	key   string
}

type cached struct {
	pointer Pointer
	version *version
	// doubted is when a vague pointer was first seen, until its file is read again a second later.
	doubted time.Time
}

func (c *Catalog) slot(id names.ID) slot {
	id = c.store.Fold(id)
	return slot{scope: c.versions.Child(id.Namespace.Key()).Child(id.Name), key: "metadata\x00" + id.Key()}
}

func itemOf(p Pointer, v *version) cache.Item[cached] {
	item := cache.Item[cached]{Value: cached{pointer: p, version: v}}
	if v != nil {
		item.Size = int64(v.metadata.Footprint())
	}
	return item
}

// get returns what p points at. Concurrent misses share one read, unless p is vague.
func (s slot) get(ctx context.Context, p Pointer, read func(context.Context) (*version, error)) (*version, error) {
	hit, ok := cache.Get[cached](s.scope, s.key)
	switch ok = ok && hit.pointer.Is(p); {
	case ok && hit.doubted.IsZero():
		return hit.version, nil
	case ok:
		return s.getVague(ctx, p, hit.doubted, read)
	case p.Vague:
		return s.getVague(ctx, p, time.Now(), read)
	}
	loaded, err := cache.Load(ctx, s.scope, s.key, 0, func(ctx context.Context) (cache.Item[cached], error) {
		v, err := read(ctx)
		return itemOf(p, v), err
	})
	if !loaded.pointer.Is(p) { // the read that was under way was of another file
		return read(ctx)
	}
	return loaded.version, err
}

// getVague trusts only a read that began over a second after p was first seen: any later object has another pointer.
func (s slot) getVague(ctx context.Context, p Pointer, seen time.Time, read func(context.Context) (*version, error)) (*version, error) {
	settled, stamp := time.Since(seen) > time.Second, s.scope.Stamp()
	v, err := read(ctx)
	if err != nil {
		return nil, err
	}
	item := itemOf(p, v)
	if !settled {
		item.Value.doubted = seen
	}
	cache.PutAsOf(s.scope, stamp, s.key, item)
	return v, nil
}

func (s slot) put(p Pointer, v *version) { cache.Put(s.scope, s.key, itemOf(p, v)) }

func (s slot) forget() { s.scope.Forget(s.key) }

// sharedReader lets the readers of one name share a call to the store.
type sharedReader struct {
	Store
	pointers cache.Shared[Pointer]
}

func (r *sharedReader) Load(ctx context.Context, id names.ID) (Pointer, error) {
	return r.pointers.Do(ctx, r.Fold(id).Key(), func(ctx context.Context) (Pointer, error) { return r.Store.Load(ctx, id) })
}
