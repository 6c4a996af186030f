//go:build interop

// Package postgres tests lakegate's state on a real PostgreSQL.
package postgres

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// The tests keep their counters in the table of leases.
const (
	addCounter    = "INSERT INTO leases (holder, beat) VALUES ($1, 1) ON CONFLICT (holder) DO UPDATE SET beat = leases.beat + 1"
	readCounter   = "SELECT beat FROM leases WHERE holder = $1"
	setCounter    = "UPDATE leases SET beat = $2 WHERE holder = $1"
	sumOfCounters = "SELECT CAST(coalesce(sum(beat), 0) AS BIGINT) FROM leases"
)

// onFreshDatabases runs each test on a database of its own, and all on one server.
func onFreshDatabases(t *testing.T, tests map[string]func(*testing.T, database)) {
	t.Helper()
	server := rig.Postgres(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, newDatabase(t, server)) })
	}
}

type database struct{ addr, url string }

func newDatabase(t *testing.T, server *rig.PostgresServer) database {
	t.Helper()
	return database{server.Addr, server.NewDatabase(t)}
}

func (d database) tryOpen(t *testing.T) (*state.DB, error) {
	db, err := state.OpenPostgres(t.Context(), credential.NewSecret(d.url))
	if err == nil {
		t.Cleanup(func() { _ = db.Close() })
	}
	return db, err
}

// open is one more replica's view of the database.
func (d database) open(t *testing.T) *state.DB {
	t.Helper()
	db, err := d.tryOpen(t)
	must(t, err)
	return db
}

func (d database) openThroughProxy(t *testing.T) (*state.DB, *faultproxy.Proxy) {
	t.Helper()
	proxy := faultproxy.StartPostgres(t, d.addr)
	return database{proxy.Addr, strings.Replace(d.url, d.addr, proxy.Addr, 1)}.open(t), proxy
}

// admin runs statements as an operator would, in a session of their own.
func (d database) admin(t *testing.T, statements ...string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), d.url)
	must(t, err)
	defer conn.Close(t.Context())
	for _, statement := range statements {
		_, err := conn.Exec(t.Context(), statement)
		must(t, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, err error, kind errs.Kind) {
	t.Helper()
	if !errs.Is(err, kind) {
		t.Errorf("got %v (%v), want %v", err, errs.KindOf(err), kind)
	}
}

func wantFired(t *testing.T, fault *faultproxy.Fault, want int) {
	t.Helper()
	if fault.Fired() != want {
		t.Errorf("the fault fired %d times, want %d", fault.Fired(), want)
	}
}

func wantSum(t *testing.T, db *state.DB, want int) {
	t.Helper()
	if got := value[int](t, db.Read(), sumOfCounters); got != want {
		t.Errorf("the counters add up to %d, want %d", got, want)
	}
}

func value[T any](t *testing.T, q *state.Queries, query string, args ...any) (v T) {
	t.Helper()
	if found, err := q.One(t.Context(), query, args, &v); !found || err != nil {
		t.Fatalf("%s: found %v, error %v", query, found, err)
	}
	return v
}

// adding is a change that adds one to each of counters.
func adding(ctx context.Context, counters ...string) func(*state.Queries) error {
	return func(q *state.Queries) error {
		for _, counter := range counters {
			if _, err := q.Exec(ctx, addCounter, counter); err != nil {
				return fmt.Errorf("add to %s: %w", counter, err)
			}
		}
		return nil
	}
}

func add(ctx context.Context, db *state.DB, counters ...string) error {
	return db.Write(ctx, adding(ctx, counters...))
}
