package refresh_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/refresh"
	"github.com/lakegate/lakegate/internal/state"
)

const wait = 15 * time.Second

var (
	orders = refresh.Target{Catalog: "lake", ID: names.ID{Namespace: names.Namespace{"a.b", "c"}, Name: "orders"}}
	whole  = refresh.Target{Catalog: "hive"}
	all    = refresh.Target{Catalog: "every catalog"}
)

type replica struct {
	*refresh.Log
	t      *testing.T
	ledger *ledger.Ledger
	forgot chan refresh.Target
}

func start(t *testing.T, db *state.DB) *replica {
	r := &replica{t: t, ledger: committest.Ledger(t, db), forgot: make(chan refresh.Target, 100)}
	r.Log = refresh.New(db, refresh.Options{
		Holder: r.ledger.Holder, Wait: wait,
		Forget:    func(target refresh.Target) { r.forgot <- target },
		ForgetAll: func() { r.forgot <- all },
	})
	r.poll(all)
	return r
}

// withReplicas runs test on fake time, with two processes on one database.
func withReplicas(t *testing.T, test func(t *testing.T, db *state.DB, a, b *replica)) {
	synctest.Test(t, func(t *testing.T) {
		db := committest.State(t)
		test(t, db, start(t, db), start(t, db))
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// poll polls, and checks what has been forgotten since the last check.
func (r *replica) poll(want ...refresh.Target) {
	r.t.Helper()
	must(r.t, r.Poll(r.t.Context()))
	var got []refresh.Target
	for len(r.forgot) > 0 {
		got = append(got, <-r.forgot)
	}
	if !slices.EqualFunc(got, want, func(a, b refresh.Target) bool { return a.Catalog == b.Catalog && a.Key() == b.Key() }) {
		r.t.Errorf("forgot %v, want %v", got, want)
	}
}

// send starts a refresh. The result checks that it ends with that many replicas, and an error only if it has these parts.
func (r *replica) send(targets ...refresh.Target) (want func(replicas int, failure ...string)) {
	var got int
	done := make(chan error, 1)
	go func() {
		var err error
		got, err = r.Send(r.t.Context(), targets...)
		done <- err
	}()
	synctest.Wait()
	return func(replicas int, failure ...string) {
		r.t.Helper()
		err := <-done
		if got != replicas || errs.Is(err, errs.Unavailable) != (failure != nil) || failure == nil && err != nil {
			r.t.Fatalf("got %d replicas and %v, want %d and %q", got, err, replicas, failure)
		}
		for _, part := range failure {
			if !strings.Contains(err.Error(), part) {
				r.t.Errorf("want %q in: %v", part, err)
			}
		}
	}
}

func TestSendWaitsForEveryReplica(t *testing.T) {
	withReplicas(t, func(_ *testing.T, _ *state.DB, a, b *replica) {
		want := a.send(orders, whole)
		time.Sleep(wait - time.Second)
		b.poll(orders, whole)
		want(2)
		a.poll(orders, whole)
		b.poll()
	})
}

func TestALateReplicaIsNamedAndCatchesUp(t *testing.T) {
	withReplicas(t, func(t *testing.T, _ *state.DB, a, b *replica) {
		a.send(orders)(1, "only 1 of 2 replicas", "15s", b.ledger.Holder()+" is behind")
		must(t, a.Expire(t.Context()))
		b.poll(orders)
	})
}

func TestAReplicaOfAReleaseThatCannotPollIsNamed(t *testing.T) {
	withReplicas(t, func(t *testing.T, db *state.DB, a, b *replica) {
		older := committest.Ledger(t, db)
		want := a.send(whole)
		b.poll(whole)
		want(2, "only 2 of 3", older.Holder()+" has never polled")
	})
}

func TestAReplicaTakenForDeadIsNotAwaitedAndForgetsEverything(t *testing.T) {
	withReplicas(t, func(t *testing.T, db *state.DB, a, b *replica) {
		want := a.send(orders)
		for range 7 {
			must(t, a.ledger.Tick(t.Context()))
			time.Sleep(a.ledger.Interval())
		}
		want(1)

		must(t, errors.Join(b.ledger.Tick(t.Context()), a.Expire(t.Context())))
		var places int
		if _, err := db.Read().One(t.Context(), "SELECT count(*) FROM refreshes_applied", nil, &places); places != 1 {
			t.Errorf("%d places are kept (%v), want only the living one", places, err)
		}
		b.poll(all)
	})
}

func TestAReplicaThatMissedAnExpiredRecordForgetsEverything(t *testing.T) {
	withReplicas(t, func(t *testing.T, _ *state.DB, a, b *replica) {
		a.send(orders)(1, "is behind")
		time.Sleep(time.Hour)
		must(t, a.Expire(t.Context()))
		want := a.send(whole)
		b.poll(all)
		want(2)
		a.poll(orders, whole)
	})
}

func TestAReplicaThatStartsLaterCounts(t *testing.T) {
	withReplicas(t, func(t *testing.T, db *state.DB, a, b *replica) {
		want := a.send(orders)
		start(t, db)
		b.poll(orders)
		want(3)
	})
}

func TestSendEndsWithItsCaller(t *testing.T) {
	withReplicas(t, func(t *testing.T, _ *state.DB, a, b *replica) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := a.Send(ctx, orders); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		b.poll(orders)
	})
}

func TestSendSaysWhetherAFailingDatabaseHasTheRecord(t *testing.T) {
	withReplicas(t, func(t *testing.T, db *state.DB, a, _ *replica) {
		drop := func(statement string) {
			must(t, db.Write(t.Context(), func(q *state.Queries) error {
				_, err := q.Exec(t.Context(), statement)
				return err
			}))
		}
		drop("DROP TABLE refreshes_applied")
		a.send(orders)(0, "is recorded, but no replica")
		drop("DROP TABLE refreshes")
		a.send(orders)(0, "record the refresh")
	})
}
