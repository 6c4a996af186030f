package state

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
)

func mustOpen(t *testing.T, dir string) *DB {
	t.Helper()
	db, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func write(t *testing.T, db *DB, statements ...string) error {
	t.Helper()
	return db.Write(t.Context(), func(q *Queries) error {
		for _, statement := range statements {
			if _, err := q.Exec(t.Context(), statement); err != nil {
				return err
			}
		}
		return nil
	})
}

func number(t *testing.T, q *Queries, query string) (n int) {
	t.Helper()
	if found, err := q.One(t.Context(), query, nil, &n); !found || err != nil {
		t.Fatalf("%s: found %v, error %v", query, found, err)
	}
	return n
}

const (
	addNamespace    = "INSERT INTO namespaces (catalog, path, name, properties) VALUES ('c', 'a', 'a', '{}')"
	countNamespaces = "SELECT count(*) FROM namespaces"
)

func TestAWriteSurvivesReopening(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%41", "data")
	db := mustOpen(t, dir)
	if err := errors.Join(write(t, db, addNamespace), db.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, FileName)); err != nil {
		t.Errorf("the database is not where it was asked for: %v", err)
	}
	if n := number(t, mustOpen(t, dir).Read(), countNamespaces); n != 1 {
		t.Errorf("%d namespaces after reopening, want 1", n)
	}
}

func TestEveryCommitIsSynced(t *testing.T) {
	const full = 2
	if level := number(t, mustOpen(t, t.TempDir()).writer, "PRAGMA synchronous"); level != full {
		t.Errorf("synchronous = %d, want %d", level, full)
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	if err := write(t, db, addNamespace, addNamespace); !errs.Is(err, errs.Unavailable) {
		t.Errorf("a broken constraint gave %v, want unavailable", err)
	}
	func() {
		defer func() { _ = recover() }()
		_ = db.Write(t.Context(), func(q *Queries) error {
			_, _ = q.Exec(t.Context(), addNamespace)
			panic("a bug")
		})
	}()
	if err := write(t, db, addNamespace); err != nil {
		t.Errorf("the next write failed: %v", err)
	}
}

func TestAFailedCommitIsADoubt(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	err := write(t, db, "PRAGMA defer_foreign_keys = ON", "INSERT INTO objects VALUES (7, 't', 'table', 'i', 'l')")
	if !errs.Is(err, errs.OutcomeUnknown) {
		t.Errorf("got %v, want an unknown outcome", err)
	}
	if err := write(t, db, addNamespace); err != nil {
		t.Errorf("the next write failed: %v", err)
	}
}

func TestOnlyASchemaMarkedIncompatibleIsRefused(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	if err := errors.Join(write(t, db, "INSERT INTO migrations (version_id, is_applied) VALUES (999, 1)"), db.Close()); err != nil {
		t.Fatal(err)
	}
	db = mustOpen(t, dir)
	if err := errors.Join(write(t, db, "UPDATE compatibility SET oldest_reader = 999"), db.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "needs schema version 999") {
		t.Errorf("got %v, want a refusal that names the version", err)
	}
}

func TestAFileThatIsNoDatabaseIsNamedAndKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	text := strings.Repeat("someone's notes\n", 100)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want an error that names the file", err)
	}
	if got, _ := os.ReadFile(path); string(got) != text {
		t.Error("the file was changed")
	}
}
