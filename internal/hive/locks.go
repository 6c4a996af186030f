package hive

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// SilentLocks describes the held locks that have had no heartbeat since then.
// It leaves out those of transactions, which beat in their place.
func (c *Client) SilentLocks(ctx context.Context, since time.Time) (silent []string, _ error) {
	locks, err := c.queue(ctx, wire.Struct{})
	locks = slices.DeleteFunc(locks, func(q queued) bool { return !q.acquired || q.inTransaction || !q.beat.Before(since) })
	for _, q := range locks {
		silent = append(silent, fmt.Sprintf("lock %d on %s, of user %q on host %q", q.id, q.table, q.user, q.host))
	}
	return silent, err
}
