package ledger

import (
	"context"
	"maps"

	"github.com/lakegate/lakegate/internal/state"
)

// A chore is a write that must happen, though no caller can act on its failure.
type chore struct {
	write  func(ctx context.Context, change func(*state.Queries) error) error
	change func(context.Context, *state.Queries) error
}

// Insist makes a change to the state that must happen, though its caller could
// do nothing about a failure: now, or else at each tick until it works. row
// names what it changes. While entries wait for the database, it waits with them.
func (l *Ledger) Insist(ctx context.Context, row string, change func(context.Context, *state.Queries) error) {
	c := &chore{l.db.WriteLazily, change}
	l.mu.Lock()
	behind := len(l.owed) > 0
	if behind {
		l.owed[row] = c
	}
	l.mu.Unlock()
	if !behind {
		l.insist(ctx, row, c)
	}
}

// insist does c now, or else at each tick until it works. It replaces an earlier chore on the same row.
func (l *Ledger) insist(ctx context.Context, row string, c *chore) {
	l.mu.Lock()
	delete(l.owed, row)
	l.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.opts.Lease)
	defer cancel()
	if err := c.do(ctx); err != nil {
		l.opts.Log.WarnContext(ctx, "the ledger will be written when the state database is back", "row", row, "error", err)
		l.mu.Lock()
		l.owed[row] = c
		l.mu.Unlock()
	}
}

func (c *chore) do(ctx context.Context) error {
	return c.write(ctx, func(q *state.Queries) error { return c.change(ctx, q) })
}

func (l *Ledger) catchUp(ctx context.Context) error {
	l.mu.Lock()
	owed := maps.Clone(l.owed)
	l.mu.Unlock()
	for row, c := range owed {
		if err := c.do(ctx); err != nil {
			return err
		}
		l.mu.Lock()
		if l.owed[row] == c {
			delete(l.owed, row)
		}
		l.mu.Unlock()
	}
	return nil
}
