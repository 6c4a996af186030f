// Package ledger is what replicas, and successive runs, must know of each
// other's writes: which are in doubt, which idempotency keys are in use, and
// which processes are still alive. It is kept in the state database.
package ledger

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/state"
)

// DB is the part of [state.DB] that a ledger uses.
type DB interface {
	Read() *state.Queries
	Write(ctx context.Context, change func(*state.Queries) error) error
	WriteLazily(ctx context.Context, change func(*state.Queries) error) error
}

// Options configure a [Ledger]. All are required.
type Options struct {
	Lease       time.Duration // how long a silent process is taken to be alive
	KeyLifetime time.Duration // how long clients may reuse an idempotency key
	KeepSettled time.Duration
	Log         *slog.Logger
}

// Ledger is one process's view of the ledger. [Ledger.Tick] must be called every [Ledger.Interval].
type Ledger struct {
	db    DB
	opts  Options
	lease *lease

	mu   sync.Mutex
	owed map[string]*chore // by the row that each writes
}

// Start takes a lease for this process.
func Start(ctx context.Context, db DB, opts Options) (*Ledger, error) {
	l := &Ledger{db: db, opts: opts, lease: &lease{db: db, term: opts.Lease, log: opts.Log}, owed: map[string]*chore{}}
	if err := l.lease.take(ctx); err != nil {
		return nil, err
	}
	return l, nil
}

// Interval is the pace of background work.
func (l *Ledger) Interval() time.Duration { return l.opts.Lease / ticksPerTerm }

// Tick renews our lease, ends those that have run out, and makes up for writes that failed.
func (l *Ledger) Tick(ctx context.Context) error {
	if err := l.lease.tick(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*l.Interval()) // the next renewal must not be late
	defer cancel()
	return l.catchUp(ctx)
}

// Close ends our lease, so that others need not wait for it to run out.
func (l *Ledger) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), l.opts.Lease)
	defer cancel()
	return errors.Join(l.catchUp(ctx), l.lease.end(ctx))
}

const (
	// keepEnded is how long the locks of an ended process are still looked for.
	keepEnded = 7 * 24 * time.Hour
	// maxOpen is when a doubt that nothing settles, as in a catalog that has
	// left the configuration, is handed to an operator.
	maxOpen = 24 * time.Hour
)

// Expire drops old keys, settled entries and ended leases.
func (l *Ledger) Expire(ctx context.Context) error {
	now := time.Now()
	ago := func(d time.Duration) int64 { return now.Add(-d).UnixMilli() }
	return l.db.WriteLazily(ctx, func(q *state.Queries) error {
		for _, s := range []struct {
			query string
			args  []any
		}{
			// Twice the advertised lifetime allows for delays and for clocks that differ.
			{`DELETE FROM idempotency_keys WHERE used_at < $1 AND holder NOT IN (` + liveHolders + `)`, []any{ago(2 * l.opts.KeyLifetime)}},
			{`DELETE FROM ledger WHERE state IN ('applied', 'refused', 'closed') AND updated_at < $1
				AND id NOT IN (SELECT entry_id FROM idempotency_keys)`, []any{ago(l.opts.KeepSettled)}},
			{`UPDATE ledger SET state = 'abandoned', holder = '', updated_at = $2
				WHERE state IN ('sending', 'open') AND created_at < $1`, []any{ago(maxOpen), ago(0)}},
			{`DELETE FROM leases WHERE ended_at < $1`, []any{ago(keepEnded)}},
		} {
			if _, err := q.Exec(ctx, s.query, s.args...); err != nil {
				return err
			}
		}
		return nil
	})
}
