//go:build interop

package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

func TestRaces(t *testing.T) {
	onFreshDatabases(t, map[string]func(*testing.T, database){
		"a lost update is run again":        aLostUpdateIsRunAgain,
		"a refused COMMIT is run again":     aRefusedCommitIsRunAgain,
		"a deadlock is run again":           aDeadlockIsRunAgain,
		"writers of one row all finish":     writersOfOneRowAllFinish,
		"writers of their own rows go on":   writersOfTheirOwnRowsGoOn,
		"writers of new rows all finish":    writersOfNewRowsAllFinish,
		"a waiting writer obeys its caller": aWaitingWriterObeysItsCaller,
	})
}

// increment reads a counter, calls meanwhile, and writes the counter back.
func increment(ctx context.Context, q *state.Queries, counter string, meanwhile func() error) error {
	var n int
	if _, err := q.One(ctx, readCounter, []any{counter}, &n); err != nil {
		return err
	}
	if err := meanwhile(); err != nil {
		return err
	}
	_, err := q.Exec(ctx, setCounter, counter, n+1)
	return err
}

func aLostUpdateIsRunAgain(t *testing.T, d database) {
	const defeats = 10
	ctx, db := t.Context(), d.open(t)
	must(t, add(ctx, db, "a"))
	runs := 0
	must(t, db.Write(ctx, func(q *state.Queries) error {
		return increment(ctx, q, "a", func() error {
			if runs++; runs > defeats {
				return nil
			}
			return add(ctx, db, "a")
		})
	}))
	wantSum(t, db, 1+defeats+1)
}

// Each of two writers adds a row only if there is none. No statement fails, but both cannot commit.
func aRefusedCommitIsRunAgain(t *testing.T, d database) {
	ctx, db := t.Context(), d.open(t)
	addIfNone := func(q *state.Queries, counter string) error {
		if value[int](t, q, sumOfCounters) > 0 {
			return nil
		}
		return adding(ctx, counter)(q)
	}
	runs := 0
	must(t, db.Write(ctx, func(q *state.Queries) error {
		must(t, addIfNone(q, "ours"))
		if runs++; runs == 1 {
			must(t, db.Write(ctx, func(q *state.Queries) error { return addIfNone(q, "theirs") }))
		}
		return nil
	}))
	if runs != 2 {
		t.Errorf("the change ran %d times, want 2", runs)
	}
	wantSum(t, db, 1)
}

func aDeadlockIsRunAgain(t *testing.T, d database) {
	ctx, db := t.Context(), d.open(t)
	var holding sync.WaitGroup
	holding.Add(2)
	var deadlocks atomic.Int64
	var writers errgroup.Group
	for first, second := range map[string]string{"a": "b", "b": "a"} {
		meet := sync.OnceFunc(func() { holding.Done(); holding.Wait() })
		writers.Go(func() error {
			return db.Write(ctx, func(q *state.Queries) error {
				err := adding(ctx, first)(q)
				if meet(); err == nil {
					err = adding(ctx, second)(q)
				}
				if answer, ok := errors.AsType[*pgconn.PgError](err); ok && answer.Code == "40P01" {
					deadlocks.Add(1)
				}
				return err
			})
		})
	}
	must(t, writers.Wait())
	if deadlocks.Load() == 0 {
		t.Error("there was no deadlock")
	}
	wantSum(t, db, 4)
}

const crowd, writesEach = 48, 5

// contend has a crowd of writers, on three replicas, each make a change that adds one to the counters.
// It returns how many of those changes were run again.
func contend(t *testing.T, d database, change func(q *state.Queries, writer int) error) (reruns int) {
	t.Helper()
	ctx, replicas := t.Context(), []*state.DB{d.open(t), d.open(t), d.open(t)}
	for writer := range crowd {
		must(t, add(ctx, replicas[0], strconv.Itoa(writer)))
	}
	d.admin(t, "ANALYZE") // the planner now knows that the tables are small

	var runs atomic.Int64
	var writers errgroup.Group
	for writer := range crowd {
		writers.Go(func() (err error) {
			for range writesEach {
				err = errors.Join(err, replicas[writer%len(replicas)].Write(ctx, func(q *state.Queries) error {
					runs.Add(1)
					return change(q, writer)
				}))
			}
			return err
		})
	}
	must(t, writers.Wait())
	wantSum(t, replicas[0], crowd+crowd*writesEach)
	t.Logf("%d writes took %d runs", crowd*writesEach, runs.Load())
	return int(runs.Load()) - crowd*writesEach
}

func writersOfOneRowAllFinish(t *testing.T, d database) {
	reruns := contend(t, d, func(q *state.Queries, _ int) error {
		return increment(t.Context(), q, "0", func() error { return nil })
	})
	if reruns == 0 {
		t.Error("no write was run again")
	}
}

func writersOfTheirOwnRowsGoOn(t *testing.T, d database) {
	reruns := contend(t, d, func(q *state.Queries, writer int) error {
		return increment(t.Context(), q, strconv.Itoa(writer), func() error {
			_, err := q.Exec(t.Context(), "INSERT INTO operations VALUES ($1, 1) ON CONFLICT DO NOTHING", rand.Text())
			return err
		})
	})
	if reruns > crowd*writesEach/2 {
		t.Errorf("writes that share no row were run again %d times", reruns)
	}
}

// Looking for an absent key watches its page of the index, which in a small table is everyone's.
func writersOfNewRowsAllFinish(t *testing.T, d database) {
	contend(t, d, func(q *state.Queries, _ int) error {
		counter := rand.Text()
		if _, err := q.One(t.Context(), readCounter, []any{counter}, new(int)); err != nil {
			return err
		}
		return adding(t.Context(), counter)(q)
	})
}

func aWaitingWriterObeysItsCaller(t *testing.T, d database) {
	ctx, db := t.Context(), d.open(t)
	must(t, db.Write(ctx, func(q *state.Queries) error {
		must(t, adding(ctx, "held")(q))
		hurried, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		err := add(hurried, db, "other", "held")
		if wantKind(t, err, errs.Unavailable); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the deadline as its cause", err)
		}
		return nil
	}))
	wantSum(t, db, 1)
}
