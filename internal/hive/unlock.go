package hive

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Release frees the lock, even if ctx has ended. If the server cannot be
// reached at once, the attempts go on in the background.
func (l *Lock) Release(ctx context.Context) {
	l.stopBeating()
	if l.unlockOnce(ctx) != nil {
		l.client.background.owe(l.sweep)
	}
}

// AwaitUnlocks waits, while ctx lasts, until no lock is left to free in the background. No call may be running.
func (c *Client) AwaitUnlocks(ctx context.Context) {
	defer context.AfterFunc(ctx, c.background.cancel)()
	c.background.owed.Wait()
}

// ReleaseLocksOf frees every lock, held or awaited, that was taken for one of the holders.
func (c *Client) ReleaseLocksOf(ctx context.Context, holders []string) error {
	locks, err := c.queue(ctx, wire.Struct{})
	if err != nil {
		return err
	}
	// A lock on several tables is shown once for each.
	for _, q := range slices.CompactFunc(locks, func(a, b queued) bool { return a.id == b.id }) {
		if !slices.ContainsFunc(holders, func(holder string) bool { return strings.HasPrefix(q.agent, agentPrefix(holder)) }) {
			continue
		}
		if err := (&Lock{client: c, id: q.id}).unlockOnce(ctx); err != nil {
			return err
		}
		c.log.InfoContext(ctx, "released a metastore lock that a stopped process left", "lock", q.id, "agent", q.agent)
	}
	return nil
}

// overdueAfter is how long an unanswered request is still expected at the server.
func (c *Client) overdueAfter() time.Duration { return 2 * c.timeout }

func retryPace() backoff { return backoff{next: 50 * time.Millisecond, limit: 2 * time.Second} }

// sweep frees the lock however long that takes, since before 4.2 a server would
// keep it for ever, and tries once more when ctx ends. If the id is unknown, it
// looks for the lock until the request is overdue.
func (l *Lock) sweep(ctx context.Context) {
	overdue := time.Now().Add(l.client.overdueAfter())
	for pace := retryPace(); ; pace.wait(ctx) {
		// A server that is up may fail to show locks for good, as when it has no table for them.
		last := ctx.Err() != nil || l.id == 0 && time.Now().After(overdue) && l.client.isUp(ctx)
		err := l.unlockOnce(ctx)
		switch {
		case err == nil && (l.id != 0 || last):
			return
		case last:
			l.client.log.ErrorContext(ctx, "a metastore lock may be left behind, and would block the table's writers",
				"table", l.tables[0], "lock", l.id, "agent", l.agent, "error", err)
			return
		}
	}
}

func (c *Client) isUp(ctx context.Context) bool {
	_, err := c.call(ctx, request{method: getStatus})
	return err == nil || errors.Is(err, ErrUnknownMethod)
}

func (l *Lock) unlockOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), parting, timeoutError(parting))
	defer cancel()
	if l.id == 0 {
		if err := l.findID(ctx); err != nil || l.id == 0 {
			return err
		}
	}
	if _, err := l.client.call(ctx, l.request(unlock)); !Threw(err, NoSuchLock) {
		return err
	}
	return nil
}
