package state

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/lakegate/lakegate/internal/errs"
)

// Queries runs SQL, preparing each statement once. The text of a statement
// must be a constant, with $1, $2... for its values. Every failure is
// errs.Unavailable.
//
// Statements ignore cancellation: they take microseconds, which is less than
// watching a context costs.
type Queries struct {
	on interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	prepared sync.Map // text to *sql.Stmt
}

// Exec runs a statement, and returns the number of rows that it changed.
func (q *Queries) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	ctx = context.WithoutCancel(ctx)
	stmt, err := q.prepare(ctx, query)
	if err != nil {
		return 0, unavailable(err)
	}
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return 0, unavailable(err)
	}
	n, err := result.RowsAffected()
	return n, unavailable(err)
}

// Each runs a query, and calls visit after scanning each row into dest.
func (q *Queries) Each(ctx context.Context, query string, args, dest []any, visit func()) error {
	ctx = context.WithoutCancel(ctx)
	stmt, err := q.prepare(ctx, query)
	if err != nil {
		return unavailable(err)
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return unavailable(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return unavailable(err)
		}
		visit()
	}
	return unavailable(rows.Err())
}

// One runs a query of at most one row, and scans that row into dest.
func (q *Queries) One(ctx context.Context, query string, args []any, dest ...any) (found bool, err error) {
	err = q.Each(ctx, query, args, dest, func() { found = true })
	return found, err
}

func (q *Queries) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := q.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	fresh, err := q.on.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	stmt, raced := q.prepared.LoadOrStore(query, fresh)
	if raced {
		err = fresh.Close()
	}
	return stmt.(*sql.Stmt), err
}

func (q *Queries) close() (err error) {
	for _, stmt := range q.prepared.Range {
		err = errors.Join(err, stmt.(*sql.Stmt).Close())
	}
	return err
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return errs.Unavailable.Errorf("the state database is unavailable: %w", err)
}
