package native

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

// A session records each write's id in the write's own transaction, so that
// whether it was applied is a fact in the database.
type session struct {
	*Source
	lease commit.Lease
}

// Conditional implements [commit.Store].
func (*Source) Conditional(commit.Write) bool { return true }

// Begin implements [commit.Store].
func (s *Source) Begin(lease commit.Lease) commit.Session { return session{s, lease} }

// ReleaseLocks implements [commit.Store]. The database frees its own.
func (*Source) ReleaseLocks(context.Context, []string) error { return nil }

func (session) End(context.Context) {}

func (s session) Send(ctx context.Context, w commit.Write) commit.Outcome {
	if err := s.lease.BeforeSend(ctx); err != nil {
		return commit.Refused{Reason: err}
	}
	err := s.db.Write(ctx, func(q *state.Queries) error {
		if err := movedIfNone(q.Exec(ctx, `INSERT INTO operations (id, applied) VALUES ($1, 1) ON CONFLICT DO NOTHING`, w.ID)); err != nil {
			return err
		}
		return s.apply(ctx, q, w)
	})
	switch {
	case err == nil:
		return commit.Applied{}
	case errs.Is(err, errs.OutcomeUnknown):
		return commit.InDoubt{Cause: err}
	default:
		return commit.Refused{Reason: err}
	}
}

func (s *Source) apply(ctx context.Context, q *state.Queries, w commit.Write) error {
	switch w.Action {
	case commit.SwapPointers:
		return s.swapAll(ctx, q, w.Swaps)
	case commit.Rename:
		return s.rename(ctx, q, w.Swaps[0].ID, w.To, w.Swaps[0].Prev)
	case commit.Drop:
		return s.drop(ctx, q, w.Swaps[0].ID, w.Swaps[0].Prev)
	case commit.CreateNamespace:
		return s.createNamespace(ctx, q, w.Namespace, w.Set)
	case commit.UpdateNamespace:
		return s.updateNamespace(ctx, q, w.Namespace, w.Set, w.Remove)
	case commit.DropNamespace:
		return s.dropNamespace(ctx, q, w.Namespace)
	default:
		return errs.Unsupported.Errorf("unknown action %q", w.Action)
	}
}

var errForgotten = errors.New("the write is older than the record of writes")

// Recall takes the write's id if it is still free. That waits for a
// transaction in flight, and rules out any that comes later. It writes either
// way, so that the answer waits for the disk and any standby as the write would have.
func (s session) Recall(ctx context.Context, w commit.Write) (commit.Outcome, error) {
	var found, applied bool
	err := s.db.Write(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `
			INSERT INTO operations (id, applied) SELECT $1, 0 FROM operations_horizon WHERE id <= $1
			ON CONFLICT (id) DO UPDATE SET applied = operations.applied`, w.ID)
		if err == nil {
			found, err = q.One(ctx, `SELECT applied = 1 FROM operations WHERE id = $1`, []any{w.ID}, &applied)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case !found:
		return commit.InDoubt{Cause: errForgotten}, nil
	case applied:
		return commit.Applied{}, nil
	default:
		return commit.Refused{Reason: commit.ErrMoved}, nil
	}
}

// keepOperations is far longer than a transaction or a request can last.
const keepOperations = time.Hour

// Expire forgets the old writes of every native catalog, back to the oldest that is still in doubt.
func Expire(ctx context.Context, db *state.DB) error {
	ms := time.Now().Add(-keepOperations).UnixMilli()
	horizon := fmt.Sprintf("%08x-%04x", ms>>16, ms&0xffff) // how the UUIDv7s of that moment start
	return db.WriteLazily(ctx, func(q *state.Queries) error {
		var doubted string
		found, err := q.One(ctx, `SELECT id FROM ledger WHERE state IN ('sending', 'open') ORDER BY id LIMIT 1`, nil, &doubted)
		if err != nil {
			return err
		}
		before := horizon
		if found {
			before = min(before, doubted)
		}
		if _, err := q.Exec(ctx, `UPDATE operations_horizon SET id = $1 WHERE id < $1`, before); err != nil {
			return err
		}
		_, err = q.Exec(ctx, `DELETE FROM operations WHERE id < $1`, before)
		return err
	})
}
