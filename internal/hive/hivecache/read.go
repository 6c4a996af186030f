package hivecache

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive"
)

// Read is a question to the source.
type Read[V any] struct {
	Kind  string         // the same for reads that cost about the same
	Key   string         // the same only for reads that have the same answer
	About hive.TableName // for the log
	Scope cache.Scope
	// Announced says that the answer never changes without an event.
	Announced bool
	// Load asks the source. An item that it marks private is always asked for anew.
	Load func(context.Context) (cache.Item[V], error)
	// Compact, if not nil, gives an answer that is about to be cached the form in which it is kept.
	Compact func(V) (V, error)
}

// loadToKeep returns the answer as the cache would keep it.
func (r Read[V]) loadToKeep(ctx context.Context) (cache.Item[V], error) {
	item, err := r.Load(ctx)
	if err == nil && r.Compact != nil && !item.Private && item.Size <= r.Scope.MaxItemSize() {
		item.Value, err = r.Compact(item.Value)
	}
	return item, err
}

// kept is an entry: an answer, or the note that the answer is private.
type kept[V any] struct {
	value   V
	private bool
}

// Get returns the answer to r. Callers share it, and must not change it.
func Get[V any](ctx context.Context, c *Cache, r Read[V]) (none V, _ error) {
	if c.opts.Impersonated != nil {
		user, err := c.opts.Impersonated(ctx)
		if err != nil {
			return none, err
		}
		r.Key, r.Announced = strconv.Quote(user)+r.Key, r.Announced && user == ""
	}
	if !c.isFresh() {
		if entry, _ := cache.Get[kept[V]](r.Scope, r.Key); entry.private || !c.pass(ctx, r.Kind) {
			return bypass(ctx, c, r)
		}
	}
	entry, found := cache.Get[kept[V]](r.Scope, r.Key)
	switch {
	case entry.private:
		return bypass(ctx, c, r)
	case !found:
		return miss(ctx, c, r)
	}
	c.hits.Add(1)
	if c.opts.VerifySample > 0 && rand.Float64() < c.opts.VerifySample {
		verify(ctx, c, r, entry.value)
	}
	return entry.value, nil
}

func bypass[V any](ctx context.Context, c *Cache, r Read[V]) (V, error) {
	c.bypassed.Add(1)
	defer c.costOf(r.Kind).add(time.Now())
	item, err := r.Load(ctx)
	return item.Value, err
}

func miss[V any](ctx context.Context, c *Cache, r Read[V]) (V, error) {
	c.misses.Add(1)
	ttl := c.opts.UnannouncedTTL
	if r.Announced && !c.feed.repeats.Load() {
		ttl = 0
	}
	entry, err := cache.Load(ctx, r.Scope, r.Key, ttl, func(ctx context.Context) (cache.Item[kept[V]], error) {
		defer c.costOf(r.Kind).add(time.Now())
		stamp := r.Scope.Stamp()
		item, err := r.loadToKeep(ctx)
		if item.Private && err == nil {
			cache.PutAsOf(r.Scope, stamp, r.Key, cache.Item[kept[V]]{Value: kept[V]{private: true}}) // spares the next read its barrier
		}
		return cache.Item[kept[V]]{Value: kept[V]{value: item.Value}, Size: item.Size, Private: item.Private}, err
	})
	return entry.value, err
}
