package commit

import (
	"context"
	"math"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"
)

// Cache keeps the latest metadata of each name in memory, for any number of
// catalogs. It cannot be stale: an entry is used only for the very pointer
// that it was read for, and a metadata file never changes.
type Cache struct {
	entries *otter.Cache[string, cached] // nil if nothing is kept
	reads   singleflight.Group
}

type cached struct {
	pointer Pointer
	version *version
}

// NewCache returns a cache of about maxBytes. With 0, every load reads its file.
func NewCache(maxBytes int64) *Cache {
	if maxBytes <= 0 {
		return &Cache{}
	}
	return &Cache{entries: otter.Must(&otter.Options[string, cached]{
		MaximumWeight: uint64(maxBytes),
		Weigher: func(key string, c cached) uint32 {
			return uint32(min(int64(len(key)+c.version.metadata.Footprint()), math.MaxUint32))
		},
	})}
}

// get returns what p, the pointer of key, points at. Concurrent misses share one read.
func (c *Cache) get(ctx context.Context, key string, p Pointer, read func(context.Context) (*version, error)) (*version, error) {
	if c.entries == nil {
		return read(ctx)
	}
	if hit, ok := c.entries.GetIfPresent(key); ok && hit.pointer.Is(p) {
		return hit.version, nil
	}
	v, err, _ := c.reads.Do(key+"\x00"+p.Identity+p.UUID+"\x00"+p.Location, func() (any, error) {
		v, err := read(context.WithoutCancel(ctx))
		if err == nil {
			c.put(key, p, v)
		}
		return v, err
	})
	return v.(*version), err
}

func (c *Cache) put(key string, p Pointer, v *version) {
	if c.entries != nil {
		c.entries.Set(key, cached{pointer: p, version: v})
	}
}

func (c *Cache) forget(key string) {
	if c.entries != nil {
		c.entries.Invalidate(key)
	}
}
