//go:build interop

// Package backup tests backup and restore with the real binary, on SQLite and on PostgreSQL.
package backup

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/lakegate/lakegate/internal/state"
	"github.com/lakegate/lakegate/interop/rig"
)

const (
	writers = 4
	schema  = `{"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]}`
)

// site is a state, and the configuration of its servers.
type site struct {
	t            *testing.T
	config, data string
	postgres     string // empty for SQLite
}

func newSite(t *testing.T, postgres *rig.PostgresServer, engine, warehouse string) site {
	s := site{t: t, config: filepath.Join(t.TempDir(), "lakegate.yaml"), data: t.TempDir()}
	text := fmt.Sprintf("data: %s\ncatalogs: {lake: {type: native, location: %s}}\n", s.data, warehouse)
	if engine == "PostgreSQL" {
		s.postgres = postgres.NewDatabase(t)
		text += "state: " + s.postgres + "\n"
	}
	must(t, os.WriteFile(s.config, []byte(text), 0o600))
	return s
}

func (s site) serve() *rig.Server {
	return rig.Lakegate(s.t, "", "--config", s.config, "--data", s.data)
}

// rows returns the sorted lines of a backup, less the two that depend on the time.
func (s site) rows() []string {
	file := filepath.Join(s.t.TempDir(), "backup")
	succeed(s.t, "backup", "--config", s.config, file)
	text, err := os.ReadFile(file)
	must(s.t, err)
	lines := slices.Collect(strings.Lines(string(text)))
	return slices.Sorted(slices.Values(lines[1 : len(lines)-1]))
}

func (s site) exec(statement string) {
	conn, err := pgx.Connect(s.t.Context(), s.postgres)
	must(s.t, err)
	defer conn.Close(s.t.Context())
	_, err = conn.Exec(s.t.Context(), statement)
	must(s.t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func succeed(t *testing.T, args ...string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), rig.Binary(t), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("lakegate %s: %v\n%s", args, err, out)
	}
}

func fail(t *testing.T, want string, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), rig.Binary(t), args...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
		t.Errorf("lakegate %s: got %v and %q, want a failure with %q", args, err, out, want)
	}
}

func lakeOf(gate *rig.Server) rig.Caller { return rig.Caller{URL: gate.URL + "/v1/lake"} }

func pairOf(writer int) [2]string {
	return [2]string{fmt.Sprint("left", writer), fmt.Sprint("right", writer)}
}

// count sets a writer's two tables to n, in one transaction.
func count(ctx context.Context, gate *rig.Server, writer int, n int64) error {
	var changes []string
	for _, table := range pairOf(writer) {
		changes = append(changes, fmt.Sprintf(`{"identifier": {"namespace": ["db"], "name": %q}, "requirements": [],
			"updates": [{"action": "set-properties", "updates": {"n": "%d"}}]}`, table, n))
	}
	status, reply, err := lakeOf(gate).Try(ctx, "POST /transactions/commit", `{"table-changes": [`+strings.Join(changes, ",")+`]}`)
	if err == nil && status != http.StatusNoContent {
		return fmt.Errorf("the commit got %d %s", status, reply)
	}
	return err
}

func countOf(t *testing.T, gate *rig.Server, table string) int64 {
	var loaded struct {
		Metadata struct {
			Properties map[string]string `json:"properties"`
		} `json:"metadata"`
	}
	must(t, json.Unmarshal([]byte(lakeOf(gate).Want(t, "GET /namespaces/db/tables/"+table, "", http.StatusOK)), &loaded))
	n, err := strconv.ParseInt(loaded.Metadata.Properties["n"], 10, 64)
	must(t, err)
	return n
}

// backUpUnderLoad returns what each writer had been told before the backup began. All commit again after it.
func backUpUnderLoad(t *testing.T, gate *rig.Server, file string) (before [writers]int64) {
	lakeOf(gate).Want(t, "POST /namespaces", `{"namespace": ["db"]}`, http.StatusOK)
	var (
		acknowledged [writers]atomic.Int64
		stop         atomic.Bool
		load         sync.WaitGroup
	)
	defer load.Wait()
	defer stop.Store(true)
	for w := range writers {
		for _, table := range pairOf(w) {
			lakeOf(gate).Want(t, "POST /namespaces/db/tables", fmt.Sprintf(`{"name": %q, "schema": %s}`, table, schema), http.StatusOK)
		}
		load.Go(func() {
			for n := int64(1); !stop.Load(); n++ {
				if err := count(t.Context(), gate, w, n); err != nil {
					t.Error(err)
					return
				}
				acknowledged[w].Store(n)
			}
		})
	}
	awaitMore := func() {
		for w := range writers {
			goal := acknowledged[w].Load() + 3
			rig.Await(t, "commits", func() bool { return acknowledged[w].Load() >= goal || t.Failed() })
		}
	}
	awaitMore()
	for w := range writers {
		before[w] = acknowledged[w].Load()
	}
	succeed(t, "backup", "--server", gate.URL, file)
	awaitMore()
	return before
}

func TestBackup(t *testing.T) {
	postgres, engines := rig.Postgres(t), []string{"SQLite", "PostgreSQL"}

	for _, from := range engines {
		t.Run("under load on "+from, func(t *testing.T) {
			warehouse, file := t.TempDir(), filepath.Join(t.TempDir(), "backup")
			gate := newSite(t, postgres, from, warehouse).serve()
			acknowledged := backUpUnderLoad(t, gate, file)
			gate.Kill()
			for _, into := range engines {
				t.Run("into "+into, func(t *testing.T) {
					s := newSite(t, postgres, into, warehouse)
					succeed(t, "restore", "--config", s.config, file)
					checkRestored(t, s.serve(), acknowledged)
				})
			}
		})
	}

	original := newSite(t, postgres, "SQLite", t.TempDir())
	fillEveryTable(t, original.data)
	file := filepath.Join(t.TempDir(), "backup")
	succeed(t, "backup", "--data", original.data, file)

	t.Run("PostgreSQL holds every row", func(t *testing.T) {
		s := newSite(t, postgres, "PostgreSQL", t.TempDir())
		succeed(t, "restore", "--final", "--config", s.config, file)
		if got, want := s.rows(), original.rows(); !slices.Equal(got, want) {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
		fail(t, "not empty", "restore", "--config", s.config, file)
	})

	t.Run("PostgreSQL is filled whole or not at all", func(t *testing.T) {
		s := newSite(t, postgres, "PostgreSQL", t.TempDir())
		fail(t, "there is no state", "backup", "--config", s.config, filepath.Join(t.TempDir(), "backup"))
		gate := s.serve()
		fail(t, "another lakegate is using", "restore", "--config", s.config, file)
		gate.Stop()

		before := s.rows()
		s.exec("ALTER TABLE delegation_tokens ADD CONSTRAINT last_table_fails CHECK (false)")
		fail(t, "last_table_fails", "restore", "--config", s.config, file)
		if after := s.rows(); !slices.Equal(after, before) {
			t.Errorf("the failure left:\n%s", after)
		}
		s.exec("ALTER TABLE delegation_tokens DROP CONSTRAINT last_table_fails")
		succeed(t, "restore", "--config", s.config, file)
	})
}

func checkRestored(t *testing.T, gate *rig.Server, acknowledged [writers]int64) {
	for w, atLeast := range acknowledged {
		pair := pairOf(w)
		if left, right := countOf(t, gate, pair[0]), countOf(t, gate, pair[1]); left < atLeast || left != right {
			t.Errorf("%v are at commits %d and %d, and %d had been acknowledged", pair, left, right, atLeast)
		}
	}
	// The tables have newer files than their pointers, so the recycler must not take those for orphans.
	fail(t, "newer", "orphans", "lake.db.left0", "--apply", "--server", gate.URL)

	must(t, count(t.Context(), gate, 1, 0))
	lakeOf(gate).Want(t, "POST /namespaces", `{"namespace": ["db", "new"]}`, http.StatusOK)
}

func fillEveryTable(t *testing.T, data string) {
	rows, err := os.ReadFile(filepath.Join(rig.Root(t), "internal/state/testdata/every_table.sql"))
	must(t, err)
	db, err := state.Open(t.Context(), data)
	must(t, err)
	defer db.Close()
	must(t, db.Write(t.Context(), func(q *state.Queries) error {
		_, err := q.Exec(t.Context(), string(rows))
		return err
	}))
}
