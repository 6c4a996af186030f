package state

import (
	"context"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// Queries runs SQL, preparing each statement once. The text of a statement
// must be a constant, with $1, $2... for its values, which are integers or
// UTF-8 text without NUL. Every failure is errs.Unavailable.
type Queries struct{ on statements }

type statements interface {
	exec(ctx context.Context, query string, args []any) (changed int64, err error)
	each(ctx context.Context, query string, args, dest []any, visit func()) error
}

// Exec runs a statement, and returns the number of rows that it changed.
func (q *Queries) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	changed, err := q.on.exec(ctx, query, args)
	return changed, unavailable(err)
}

// Each runs a query, and calls visit after scanning each row into dest. visit must run no statement.
func (q *Queries) Each(ctx context.Context, query string, args, dest []any, visit func()) error {
	span := telemetry.Start(ctx, "state", "query", query)
	err := unavailable(q.on.each(ctx, query, args, dest, visit))
	span.End(telemetry.OutcomeOf(err))
	return err
}

// One runs a query of at most one row, and scans that row into dest.
func (q *Queries) One(ctx context.Context, query string, args []any, dest ...any) (found bool, err error) {
	err = q.Each(ctx, query, args, dest, func() { found = true })
	return found, err
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return errs.Unavailable.Errorf("the state database is unavailable: %w", err)
}

func inDoubt(err error) error {
	return errs.OutcomeUnknown.Errorf("the state database did not confirm a commit: %w", err)
}
