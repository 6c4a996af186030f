package ledger

import (
	"context"

	"github.com/lakegate/lakegate/internal/state"
)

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
