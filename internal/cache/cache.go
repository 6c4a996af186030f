// Package cache holds the pieces that spare a source repeated work without
// ever serving an old answer.
package cache

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	// largestShare keeps one item from pushing out more than that part of the others.
	largestShare = 8
	// overhead is about what an entry costs beyond its key and value.
	overhead = 256
)

// Cache is a store of bounded size behind a fence.
//
// Each entry hangs in a [Scope]. A load notes the scope's stamp before it
// starts; its result is served, and the load is joined, only while the stamp
// stands. So an invalidation also stops the loads that are under way, whether
// or not anything was cached. A key must always be used with the same scope.
type Cache struct {
	maxBytes    int64
	entries     *otter.Cache[key, *entry] // nil if nothing is kept
	generations generations
	roots       atomic.Uint64

	mu    sync.Mutex
	loads map[key]*load
}

type key struct {
	root *root
	name string
}

type entry struct {
	value   any
	size    int64
	stamp   uint64
	expires time.Time // zero for never
}

func (e *entry) validIn(s Scope) bool {
	return e.stamp == s.Stamp() && (e.expires.IsZero() || time.Until(e.expires) > 0)
}

// New returns a cache of about maxBytes. With 0, it keeps nothing.
func New(maxBytes int64) *Cache {
	c := &Cache{maxBytes: maxBytes, generations: newGenerations(maxBytes), loads: make(map[key]*load)}
	if maxBytes > 0 {
		c.entries = otter.Must(&otter.Options[key, *entry]{
			MaximumWeight: uint64(maxBytes),
			Weigher: func(k key, e *entry) uint32 {
				size := overhead + int64(len(k.name)) + e.size
				return uint32(min(size+size/8, math.MaxUint32)) // the allocator rounds up, and leaves gaps
			},
		})
	}
	return c
}

// Size returns about how many bytes the entries take, void ones included.
func (c *Cache) Size() int64 {
	if c.entries == nil {
		return 0
	}
	return int64(c.entries.WeightedSize())
}

// Item is what a load returns.
type Item[V any] struct {
	Value V
	Size  int64
	// Private keeps the value from the cache, and from any reader that did not start its load.
	Private bool
}

// Get returns the value of name, if it is cached and still valid.
func Get[V any](s Scope, name string) (v V, ok bool) {
	c := s.root.cache
	if c.entries == nil {
		return v, false
	}
	e, ok := c.entries.GetIfPresent(key{s.root, name})
	if !ok || !e.validIn(s) {
		return v, false
	}
	v, _ = e.value.(V) // which fails for a nil interface
	return v, true
}

// Put stores a value that is true by its own nature, with no load to fence.
func Put[V any](s Scope, name string, item Item[V]) {
	s.root.cache.put(s, name, &entry{value: item.Value, size: item.Size, stamp: s.Stamp()})
}

// PutAsOf stores a value that was read after s had the given stamp, unless s has been invalidated since.
func PutAsOf[V any](s Scope, stamp uint64, name string, item Item[V]) {
	if s.Stamp() == stamp { // only spares a newer entry: this one would be void
		s.root.cache.put(s, name, &entry{value: item.Value, size: item.Size, stamp: stamp})
	}
}

func (c *Cache) put(s Scope, name string, e *entry) {
	if c.entries != nil && e.size+int64(len(name)) <= s.MaxItemSize() {
		c.entries.Set(key{s.root, name}, e)
	}
}

// Forget frees the entry of name. Unlike an invalidation, it stops no load.
func (s Scope) Forget(name string) {
	if c := s.root.cache; c.entries != nil {
		c.entries.Invalidate(key{s.root, name})
	}
}
