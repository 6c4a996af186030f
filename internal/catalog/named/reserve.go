package named

import (
	"context"
	"sync"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// reservations are the local names that requests in this process are about to give.
type reservations struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed on release
}

// reserve waits until no other request is giving one of these names, in any case.
// A source that keeps case would let both succeed, and the two would collide.
func (c *decorator) reserve(ctx context.Context, local ...names.ID) (release func(), _ error) {
	if !c.rule.NeedsListing() || len(local) == 0 {
		return func() {}, nil
	}
	keys := make([]string, len(local))
	for i, id := range local {
		keys[i] = c.rule.Key(id.Key())
	}
	for {
		release, busy := c.reservations.take(keys)
		if busy == nil {
			return release, nil
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, errs.Unavailable.Errorf("waiting for another request that uses the same name: %w", context.Cause(ctx))
		}
	}
}

// take reserves all of keys, or else none, and returns what to wait for.
func (r *reservations) take(keys []string) (release func(), busy <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		if busy, held := r.held[key]; held {
			return nil, busy
		}
	}
	released := make(chan struct{})
	for _, key := range keys {
		r.held[key] = released
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, key := range keys {
			delete(r.held, key)
		}
		close(released)
	}, nil
}
