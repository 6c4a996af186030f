package state

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// prepared runs statements on SQLite's pool or on one of its connections, and keeps them prepared.
type prepared struct {
	on interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	byText sync.Map // of *sql.Stmt
}

func (p *prepared) exec(ctx context.Context, query string, args []any) (int64, error) {
	ctx = context.WithoutCancel(ctx)
	stmt, err := p.prepare(ctx, query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (p *prepared) each(ctx context.Context, query string, args, dest []any, visit func()) error {
	ctx = context.WithoutCancel(ctx)
	stmt, err := p.prepare(ctx, query)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

func (p *prepared) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := p.byText.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	fresh, err := p.on.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	stmt, raced := p.byText.LoadOrStore(query, fresh)
	if raced {
		err = fresh.Close()
	}
	return stmt.(*sql.Stmt), err
}

func (p *prepared) close() (err error) {
	for _, stmt := range p.byText.Range {
		err = errors.Join(err, stmt.(*sql.Stmt).Close())
	}
	return err
}
