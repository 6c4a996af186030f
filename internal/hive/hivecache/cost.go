package hivecache

import (
	"cmp"
	"sync/atomic"
	"time"
)

// cost is a moving mean of how long something takes.
type cost struct{ nanoseconds atomic.Int64 }

func (c *cost) add(began time.Time) {
	took, mean := time.Since(began), c.mean()
	c.nanoseconds.Store(int64(cmp.Or(mean, took)*7+took) / 8) // a lost update is of no account
}

func (c *cost) mean() time.Duration { return time.Duration(c.nanoseconds.Load()) }

func (c *Cache) costOf(kind string) *cost {
	stored, ok := c.costs.Load(kind)
	if !ok {
		stored, _ = c.costs.LoadOrStore(kind, new(cost))
	}
	return stored.(*cost)
}
