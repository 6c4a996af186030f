package state

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"

	"github.com/riverqueue/river/riverdriver/riversqlite"
)

func (s *sqlite) openRiver(ctx context.Context) (riverMaker, error) {
	// A power cut can undo River's last writes. They only say which work to look at.
	conn, err := s.driver.Open(s.source + "&_pragma=synchronous(NORMAL)")
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(&turns{driver: s.driver, conn: conn.(sqliteConn), writing: &s.writing})
	pool.SetMaxIdleConns(0)
	jobs := riversqlite.New(pool)
	if err := migrateRiver(ctx, jobs); err != nil {
		return nil, errors.Join(err, pool.Close(), conn.Close())
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.closers = append(s.closers, conn.Close, pool.Close)
	return riversOn(jobs), nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
}

// turns lends one connection to a pool that keeps none idle, so that each of the pool's
// statements or transactions queues with our own writes. Left to SQLite's lock, which is
// polled, River would starve behind a stream of commits.
type turns struct {
	driver  driver.Driver
	conn    sqliteConn
	writing *sync.Mutex
}

func (t *turns) Driver() driver.Driver { return t.driver }

func (t *turns) Connect(context.Context) (driver.Conn, error) {
	t.writing.Lock()
	return turn{t.conn, t.writing}, nil
}

// A turn ignores cancellation, which could leave a transaction open on the connection.
type turn struct {
	sqliteConn
	writing *sync.Mutex
}

func (t turn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	return t.sqliteConn.BeginTx(context.WithoutCancel(ctx), opts)
}

func (t turn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return t.sqliteConn.ExecContext(context.WithoutCancel(ctx), query, args)
}

func (t turn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return t.sqliteConn.QueryContext(context.WithoutCancel(ctx), query, args)
}

func (t turn) Close() error {
	t.writing.Unlock()
	return nil
}
