// Package hivecache caches what a Hive Metastore answers, and follows its
// events to stay as fresh as it is. The protocol is told on [Cache].
package hivecache

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive"
)

// Source is the metastore's log of events. [*hive.Client] is one.
type Source interface {
	CurrentEvent(ctx context.Context) (int64, error)
	Events(ctx context.Context, after int64, limit int) ([]hive.Event, error)
	Survey(ctx context.Context) ([]hive.Profile, error)
	Epoch() uint64
}

// Options configure a [Cache].
type Options struct {
	Source Source
	Root   cache.Scope // the catalog's
	Off    bool
	// Within is how old a barrier may be. With 0, each read waits for one that began after it.
	Within time.Duration
	// UnannouncedTTL bounds the age of whatever can change with no event.
	UnannouncedTTL time.Duration
	VerifySample   float64 // the share of hits that are read again from the source
	// Impersonated, if not nil, names the user as whom the source is asked, or "" for lakegate.
	// Each user's answers are kept apart, and none counts as announced: a revoke makes no event.
	Impersonated func(context.Context) (user string, _ error)
	Log          *slog.Logger
}

// Cache holds the answers of one metastore, for both doors.
//
// A read first passes a barrier: a call that asks for the current event id and
// invalidates what the new events touched. The server writes an event in the
// transaction of its change, so after a barrier no entry predates a change that
// was done when the barrier began. All who wait share the next barrier. While
// barriers fail, or the server shows no sign of writing events, reads go to the source.
//
// Events only invalidate: they never fill the cache, and never cause a call.
type Cache struct {
	scopes
	opts     Options
	feed     *feed
	barriers cache.Shared[struct{}]

	costs     sync.Map // Read.Kind -> *cost
	verifiers chan struct{}

	hits, misses, bypassed, verified, differences atomic.Int64
}

// New returns a cache, which makes its first call when it is read or ticked.
func New(opts Options) *Cache {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.Off = opts.Off || opts.Root.MaxItemSize() == 0
	c := &Cache{scopes: newScopes(opts.Root), opts: opts, verifiers: make(chan struct{}, maxVerifiers)}
	c.feed = newFeed(opts.Source, c.Invalidate, opts.Log)
	return c
}

// isFresh reports whether the last barrier may stand for another.
func (c *Cache) isFresh() bool {
	return c.opts.Within > 0 && !c.feed.suspended.Load() && c.feed.age() < c.opts.Within
}

// pass reports whether the cache may be used, after a new barrier.
func (c *Cache) pass(ctx context.Context, kind string) bool {
	if c.opts.Off || c.feed.suspended.Load() {
		return false
	}
	if c.feed.windowOpen.Load() && c.opts.Within == 0 {
		if read := c.costOf(kind).mean(); read > 0 && read < c.feed.cost.mean() {
			return false
		}
	}
	// The barrier is everyone's: a reader that hangs up may stop waiting for it, but must not fail it.
	return c.barrier(ctx, context.WithoutCancel(ctx)) == nil
}

// barrier waits, while ctx lasts, for one that begins from now on. If it starts one, that runs under work.
func (c *Cache) barrier(ctx, work context.Context) error {
	_, err := c.barriers.Do(ctx, "", func(context.Context) (struct{}, error) {
		return struct{}{}, c.feed.barrier(hive.AsItself(work))
	})
	return err
}

// Interval is how often Tick is to be called.
func (c *Cache) Interval() time.Duration {
	const shortest, longest = 10 * time.Millisecond, time.Second
	return min(max(cmp.Or(c.opts.Within/2, longest), shortest), longest)
}

// Tick follows the events while no one reads, and lets the cache be used again after a failure.
func (c *Cache) Tick(ctx context.Context) error {
	if c.opts.Off {
		return nil
	}
	c.feed.surveyIfDue(ctx)
	if c.feed.age() < c.Interval()/2 && !c.feed.suspended.Load() {
		return nil
	}
	return c.barrier(ctx, ctx)
}

// Relayed applies events that a client has fetched, so that what it reads next is no older than they are.
func (c *Cache) Relayed(events []hive.Event) {
	for _, e := range events {
		if !c.feed.hasApplied(e) {
			c.Invalidate(e.Change())
		}
	}
}
