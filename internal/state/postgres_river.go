package state

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const riverPoolSize = 2

func (p *postgres) openRiver(ctx context.Context) (riverMaker, error) {
	if err := p.migrateRiver(ctx); err != nil {
		return nil, err
	}
	config := p.config.Copy()
	config.MaxConns, config.MinConns, config.MinIdleConns = riverPoolSize, 0, 0
	config.ConnConfig.Tracer = timeouts{}
	var err error
	if p.jobs, err = newPool(ctx, p.url, config, anySession); err != nil {
		return nil, err
	}
	return riversOn(riverpgxv5.New(p.jobs)), nil
}

func (p *postgres) migrateRiver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	config := p.config.Copy()
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0 // a second would wait for the first one's lock
	pool, err := newPool(ctx, p.url, config, migrationSession)
	if err != nil {
		return err
	}
	defer pool.Close()
	return migrateRiver(ctx, riverpgxv5.New(pool))
}

// timeouts bounds each of River's statements, some of which would wait for ever on a silent server.
type timeouts struct{}

type cancelKey struct{}

func (timeouts) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (timeouts) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	ctx.Value(cancelKey{}).(context.CancelFunc)()
}
