// Package cache holds the pieces that spare a source repeated work without
// ever serving an old answer.
package cache

import (
	"context"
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

// load is an entry in the making. Its stamp and expiry are set at the start, and the rest before done.
type load struct {
	entry
	done    chan struct{}
	private bool
	err     error
}

// New returns a cache of about maxBytes. With 0, it keeps nothing.
func New(maxBytes int64) *Cache {
	c := &Cache{maxBytes: maxBytes, generations: newGenerations(maxBytes), loads: make(map[key]*load)}
	if maxBytes > 0 {
		c.entries = otter.Must(&otter.Options[key, *entry]{
			MaximumWeight: uint64(maxBytes),
			Weigher: func(k key, e *entry) uint32 {
				return uint32(min(overhead+int64(len(k.name))+e.size, math.MaxUint32))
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
	return e.value.(V), true
}

// Put stores a value that is true by its own nature, with no load to fence.
func Put[V any](s Scope, name string, item Item[V]) {
	s.root.cache.put(s, name, &entry{value: item.Value, size: item.Size, stamp: s.Stamp()})
}

func (c *Cache) put(s Scope, name string, e *entry) {
	if c.entries != nil && e.size <= s.MaxItemSize() {
		c.entries.Set(key{s.root, name}, e)
	}
}

// Forget frees the entry of name. Unlike an invalidation, it stops no load.
func (s Scope) Forget(name string) {
	if c := s.root.cache; c.entries != nil {
		c.entries.Invalidate(key{s.root, name})
	}
}

// Load calls read, or joins a call of it that is still valid, and caches the
// result until ttl after that call began: with 0, for good. It caches no
// error. Since others may wait for it, read must end by itself.
func Load[V any](ctx context.Context, s Scope, name string, ttl time.Duration, read func(context.Context) (Item[V], error)) (v V, _ error) {
	c := s.root.cache
	l, mine := c.join(s, name, ttl)
	if mine {
		item, err := read(context.WithoutCancel(ctx))
		l.value, l.size, l.private, l.err = item.Value, item.Size, item.Private, err
		c.finish(s, name, l)
		return item.Value, err
	}
	select {
	case <-l.done:
	case <-ctx.Done():
		return v, context.Cause(ctx)
	}
	if l.private {
		item, err := read(ctx)
		return item.Value, err
	}
	return l.value.(V), l.err
}

func (c *Cache) join(s Scope, name string, ttl time.Duration) (l *load, mine bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.loads[key{s.root, name}]; l != nil && l.validIn(s) {
		return l, false
	}
	l = &load{entry: entry{stamp: s.Stamp()}, done: make(chan struct{})}
	if ttl > 0 {
		l.expires = time.Now().Add(ttl)
	}
	c.loads[key{s.root, name}] = l
	return l, true
}

func (c *Cache) finish(s Scope, name string, l *load) {
	if l.err == nil && !l.private && l.validIn(s) {
		c.put(s, name, new(l.entry))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loads[key{s.root, name}] == l {
		delete(c.loads, key{s.root, name})
	}
	close(l.done)
}
