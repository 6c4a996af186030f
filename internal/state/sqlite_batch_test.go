package state

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
)

// inOneBatch runs each change once the next is waiting for its turn, and says how each write ended.
func inOneBatch(t *testing.T, db *DB, changes ...func(*Queries) error) []string {
	waiting := &db.engine.(*sqlite).writers[synced].waiting
	outcomes := make([]string, len(changes))
	var writes sync.WaitGroup
	var start func(i int)
	start = func(i int) {
		writes.Go(func() {
			outcomes[i] = "panic"
			defer func() { _ = recover() }()
			outcomes[i] = outcomeOf(db.Write(t.Context(), func(q *Queries) error {
				if i+1 < len(changes) {
					for start(i + 1); waiting.Load() == 0; {
						runtime.Gosched()
					}
				}
				return changes[i](q)
			}))
		})
	}
	start(0)
	writes.Wait()
	return outcomes
}

var errOwn = errors.New("its own error")

func outcomeOf(err error) string {
	switch {
	case err == nil:
		return "applied"
	case errs.Is(err, errs.OutcomeUnknown):
		return "in doubt"
	case errs.Is(err, errs.Unavailable):
		return "unavailable"
	}
	return err.Error()
}

func TestWritesThatQueueShareACommit(t *testing.T) {
	run := func(result error, statements ...string) func(*Queries) error {
		return func(q *Queries) error {
			for _, statement := range statements {
				if _, err := q.Exec(t.Context(), statement); err != nil {
					return err
				}
			}
			return result
		}
	}
	add := func(name string) string {
		return fmt.Sprintf("INSERT INTO namespaces (catalog, path, name, properties) VALUES ('c', '%s', 'n', '{}')", name)
	}
	for name, c := range map[string]struct {
		third func(*Queries) error // after one write that succeeds and one that fails, and before another that succeeds
		want  []string
		rows  int
	}{
		"each keeps its own outcome": {run(nil, add("c")), []string{"applied", "its own error", "applied", "applied"}, 3},
		"a failed COMMIT is a doubt for all that it could have applied": {
			run(nil, "PRAGMA defer_foreign_keys = ON", "INSERT INTO objects VALUES (99, 't', 'table', 'i', 'l')"),
			[]string{"in doubt", "unavailable", "in doubt", "in doubt"},
			0,
		},
		"SQLite's own rollback fails the earlier ones": {
			run(nil, "INSERT OR ROLLBACK INTO compatibility VALUES (NULL)"), []string{"unavailable", "unavailable", "unavailable", "applied"}, 1,
		},
		"so does a panic": {func(*Queries) error { panic("a bug") }, []string{"unavailable", "unavailable", "panic", "applied"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			db := mustOpen(t, t.TempDir())
			got := inOneBatch(t, db, run(nil, add("a")), run(errOwn, add("b")), c.third, run(nil, add("d")))
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
			if rows := number(t, db.Read(), countNamespaces); rows != c.rows {
				t.Errorf("%d rows were stored, want %d", rows, c.rows)
			}
		})
	}
}

func TestABatchIsBounded(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	changes, visible := make([]func(*Queries) error, maxBatch+1), 0
	for i := range changes {
		changes[i] = func(q *Queries) error {
			visible = number(t, db.Read(), countNamespaces)
			if visible != 0 && i < maxBatch {
				t.Errorf("write %d began after a commit", i)
			}
			_, err := q.Exec(t.Context(), "INSERT INTO namespaces (catalog, path, name, properties) VALUES ('c', $1, 'n', '{}')", fmt.Sprint(i))
			return err
		}
	}
	if inOneBatch(t, db, changes...); visible != maxBatch {
		t.Errorf("the last write saw %d committed, want %d", visible, maxBatch)
	}
}
