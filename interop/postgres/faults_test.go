//go:build interop

package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestFaults(t *testing.T) {
	onFreshDatabases(t, map[string]func(*testing.T, database){
		"a write is its statements and a COMMIT":   aWriteIsItsStatementsAndACommit,
		"a cut before COMMIT is retried":           aCutBeforeCommitIsRetried,
		"a cut during COMMIT is a doubt":           aCutDuringCommitIsADoubt,
		"a vanished client's rows are freed":       aVanishedClientsRowsAreFreed,
		"a failed write changes nothing":           aFailedWriteChangesNothing,
		"a read is retried until it has delivered": aReadIsRetriedUntilItHasDelivered,
	})
}

func addsToACounter(call faultproxy.Call) bool { return strings.HasSuffix(call.Name, addCounter) }

func aWriteIsItsStatementsAndACommit(t *testing.T, d database) {
	db, proxy := d.openThroughProxy(t)
	must(t, add(t.Context(), db, "a", "b"))
	warm := len(proxy.History())
	must(t, add(t.Context(), db, "a", "b"))

	var got []string
	for _, call := range proxy.History()[warm:] {
		got = append(got, call.Name)
	}
	if want := []string{"BEGIN ISOLATION LEVEL SERIALIZABLE; " + addCounter, addCounter, "COMMIT"}; !slices.Equal(got, want) {
		t.Errorf("the round trips were %q, want %q", got, want)
	}
}

func aCutBeforeCommitIsRetried(t *testing.T, d database) {
	db, proxy := d.openThroughProxy(t)
	sum := 0
	for _, action := range []faultproxy.Action{faultproxy.DropRequest, faultproxy.DropReply} {
		for statement := range 2 {
			cut := proxy.Inject(faultproxy.Rule{Match: addsToACounter, Skip: statement, Action: action})
			must(t, add(t.Context(), db, "a", "b"))
			sum += 2
			wantFired(t, cut, 1)
			wantSum(t, db, sum)
		}
	}

	always := proxy.Inject(faultproxy.Rule{Match: addsToACounter, Times: -1, Action: faultproxy.DropReply})
	wantKind(t, add(t.Context(), db, "a"), errs.Unavailable)
	wantFired(t, always, 4)
	wantSum(t, db, sum)
}

func aCutDuringCommitIsADoubt(t *testing.T, d database) {
	db, proxy := d.openThroughProxy(t)
	cutCommit := func(action faultproxy.Action) *faultproxy.Fault {
		proxy.Heal()
		cut := proxy.Inject(faultproxy.Rule{Method: "COMMIT", Times: -1, Action: action})
		wantKind(t, add(t.Context(), db, "a"), errs.OutcomeUnknown)
		wantFired(t, cut, 1)
		return cut
	}
	cutCommit(faultproxy.DropRequest)
	wantSum(t, db, 0)
	cutCommit(faultproxy.DropReply)
	wantSum(t, db, 1)
	late := cutCommit(faultproxy.DeliverLate)
	wantSum(t, db, 1)
	late.Deliver()
	wantSum(t, db, 2)
}

// The server still holds the connection, and hears nothing more on it. Writing the same key waits that out.
func aVanishedClientsRowsAreFreed(t *testing.T, d database) {
	db, proxy := d.openThroughProxy(t)
	late := proxy.Inject(faultproxy.Rule{Method: "COMMIT", Action: faultproxy.DeliverLate})
	wantKind(t, add(t.Context(), db, "key"), errs.OutcomeUnknown)
	must(t, add(t.Context(), db, "key"))
	late.Deliver()
	wantSum(t, db, 1)
}

func aFailedWriteChangesNothing(t *testing.T, d database) {
	ctx, db := t.Context(), d.open(t)
	d.admin(t, "ALTER TABLE objects ALTER CONSTRAINT objects_namespace_id_fkey DEFERRABLE INITIALLY DEFERRED")
	afterAdding := func(ctx context.Context, then func(*state.Queries) error) error {
		return db.Write(ctx, func(q *state.Queries) error {
			must(t, adding(ctx, "a")(q))
			return then(q)
		})
	}

	own := errs.Conflict.Errorf("the caller's own")
	if err := afterAdding(ctx, func(*state.Queries) error { return own }); !errors.Is(err, own) || !errs.Is(err, errs.Conflict) {
		t.Errorf("got %v, want the caller's own error", err)
	}
	wantKind(t, afterAdding(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, "INSERT INTO objects VALUES (7, 'in no namespace', 'table', 'i', 'l')")
		must(t, err) // it is COMMIT that is refused
		return nil
	}), errs.Unavailable)
	wantKind(t, db.Write(ctx, func(q *state.Queries) error {
		_, _ = q.Exec(ctx, "an error that the caller ignores")
		_ = adding(ctx, "a")(q)
		return nil
	}), errs.Unavailable)
	abandoned, cancel := context.WithCancel(ctx)
	wantKind(t, afterAdding(abandoned, func(*state.Queries) error { cancel(); return nil }), errs.Unavailable)
	func() {
		defer func() {
			if got := recover(); got != "a bug" {
				t.Errorf("recovered %v, want the change's own panic", got)
			}
		}()
		_ = afterAdding(ctx, func(*state.Queries) error { panic("a bug") })
	}()
	_, err := db.Read().One(ctx, addCounter+" RETURNING beat", []any{"a"}, new(int))
	wantKind(t, err, errs.Unavailable)

	must(t, add(ctx, db, "a"))
	wantSum(t, db, 1)
}

func aReadIsRetriedUntilItHasDelivered(t *testing.T, d database) {
	db, proxy := d.openThroughProxy(t)
	cut := proxy.Inject(faultproxy.Rule{Method: sumOfCounters, Action: faultproxy.DropReply})
	wantSum(t, db, 0)
	wantFired(t, cut, 1)

	const diesAtRowThree = "SELECT n < 3 OR pg_terminate_backend(pg_backend_pid()) FROM generate_series(1, 5) n"
	rows := 0
	err := d.open(t).Read().Each(t.Context(), diesAtRowThree, nil, []any{new(bool)}, func() { rows++ })
	if wantKind(t, err, errs.Unavailable); rows == 0 || rows > 3 {
		t.Errorf("%d rows were delivered, want the first few, once", rows)
	}
}

func TestAWriteOutlivesACrashAndThePoolsRecover(t *testing.T) {
	ctx, server := t.Context(), rig.Postgres(t)
	d := newDatabase(t, server)
	// A commit that did not wait for the log would now stay in memory for seconds.
	d.admin(t, "ALTER SYSTEM SET synchronous_commit = off", "ALTER SYSTEM SET wal_writer_delay = '10s'")
	server.Stop()
	server.Start()

	db := d.open(t)
	// Nested writes leave more connections idle than a call has attempts.
	var nest func(depth int) error
	nest = func(depth int) error {
		if depth == 0 {
			return nil
		}
		return db.Write(ctx, func(*state.Queries) error { return nest(depth - 1) })
	}
	must(t, nest(7))
	must(t, db.WriteLazily(ctx, adding(ctx, "lazy")))
	must(t, add(ctx, db, "a"))
	wantSum(t, db, 2)

	server.Kill()
	server.Start()
	wantSum(t, db, 2)
	must(t, add(ctx, db, "a"))

	server.Stop()
	wantKind(t, db.Check(ctx), errs.Unavailable)
	wantKind(t, add(ctx, db, "a"), errs.Unavailable)
	server.Start()
	must(t, db.Check(ctx))
	must(t, add(ctx, db, "a"))
	wantSum(t, db, 4)
}

// With a synchronous standby that never comes, a commit that waits for anything waits for ever.
func TestEvenALazyWriteWaits(t *testing.T) {
	ctx, server := t.Context(), rig.Postgres(t)
	d := newDatabase(t, server)
	db := d.open(t)
	d.admin(t, "ALTER SYSTEM SET synchronous_standby_names = absent")
	server.Stop()
	server.Start()

	writing, giveUp := context.WithCancel(ctx)
	defer giveUp()
	ended := make(chan error, 1)
	go func() { ended <- db.WriteLazily(writing, adding(writing, "lazy")) }()
	rig.Await(t, "the COMMIT waits for the standby", func() bool {
		return len(ended) > 0 || value[bool](t, db.Read(), "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
	})
	giveUp()
	wantKind(t, <-ended, errs.OutcomeUnknown)
}
