package cache

import (
	"context"
	"errors"
	"time"
)

// errPanicked is what the others get, if the reader that started their load does not come back from it.
var errPanicked = errors.New("a shared read of the source panicked")

// load is an entry in the making. Its stamp and expiry are set at the start, and the rest before done.
type load struct {
	entry
	done    chan struct{}
	private bool
	err     error
}

// Load calls read, or joins a call of it that is still valid, and caches the
// result until ttl after that call began: with 0, for good. It caches no
// error. Since others may wait for it, read must end by itself.
func Load[V any](ctx context.Context, s Scope, name string, ttl time.Duration, read func(context.Context) (Item[V], error)) (v V, _ error) {
	c := s.root.cache
	l, mine := c.join(s, name, ttl)
	if mine {
		defer c.finish(s, name, l)
		l.err = errPanicked
		item, err := read(context.WithoutCancel(ctx))
		l.value, l.size, l.private, l.err = item.Value, item.Size, item.Private, err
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
	v, _ = l.value.(V)
	return v, l.err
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
