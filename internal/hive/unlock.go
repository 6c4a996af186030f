package hive

import (
	"context"
	"time"
)

// Before 4.2 a server keeps a forgotten lock for ever, so nothing here gives up
// while the client is open.

// Release frees the lock, even if ctx has ended. If the server cannot be
// reached at once, the attempts go on in the background.
func (l *Lock) Release(ctx context.Context) {
	l.stopBeating()
	if l.unlockOnce(ctx) != nil {
		l.client.background.run(l.sweep)
	}
}

// ReleaseWhen keeps the lock in the background over a write that may still
// arrive: until landed reports true, the write is overdue, or the client is closed.
func (l *Lock) ReleaseWhen(landed func(context.Context) bool) {
	l.client.background.run(func(ctx context.Context) {
		holding, cancel := context.WithTimeout(ctx, l.client.overdueAfter())
		defer cancel()
		for pace := retryPace(); !landed(holding); {
			if !pace.wait(holding) {
				l.client.log.Warn("releasing a metastore lock over a write that may still arrive", "table", l.tables[0])
				break
			}
		}
		l.stopBeating()
		l.sweep(ctx)
	})
}

// overdueAfter is how long an unanswered request is still expected at the server.
func (c *Client) overdueAfter() time.Duration { return 2 * c.timeout }

func retryPace() backoff { return backoff{next: 50 * time.Millisecond, limit: 2 * time.Second} }

// sweep frees the lock however long that takes, and tries once more when ctx
// ends. If the id is unknown it looks for the lock until that is overdue.
func (l *Lock) sweep(ctx context.Context) {
	overdue := time.Now().Add(l.client.overdueAfter())
	for pace := retryPace(); ; pace.wait(ctx) {
		last := ctx.Err() != nil
		err := l.unlockOnce(ctx)
		switch {
		case err == nil && (l.id != 0 || last || time.Now().After(overdue)):
			return
		case last:
			l.client.log.Error("a metastore lock may be left behind, and would block the table's writers",
				"table", l.tables[0], "lock", l.id, "agent", l.agent, "error", err)
			return
		}
	}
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
