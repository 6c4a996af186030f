package state

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"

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

func TestOnlyALazyWriteSkipsTheSync(t *testing.T) {
	const normal, full = 1, 2
	db := mustOpen(t, t.TempDir())
	var levels []int
	note := func(q *Queries) error {
		levels = append(levels, number(t, q, "PRAGMA synchronous"))
		return nil
	}
	ctx := t.Context()
	err := errors.Join(db.Write(ctx, note), db.WriteLazily(ctx, note), db.Write(ctx, note))
	if want := []int{full, normal, full}; err != nil || !slices.Equal(levels, want) {
		t.Errorf("synchronous = %v, %v; want %v", levels, err, want)
	}
}

func TestNeitherReadsNorWritesNeedATemporaryFolder(t *testing.T) {
	const memory = 2
	db := mustOpen(t, t.TempDir())
	stores := []int{number(t, db.Read(), "PRAGMA temp_store")}
	err := db.Write(t.Context(), func(q *Queries) error {
		stores = append(stores, number(t, q, "PRAGMA temp_store"))
		return nil
	})
	if want := []int{memory, memory}; err != nil || !slices.Equal(stores, want) {
		t.Errorf("temp_store = %v, %v; want %v", stores, err, want)
	}
}

func TestAFolderInUseIsRefused(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	_, err := Open(t.Context(), dir)
	if err == nil || !strings.Contains(err.Error(), "using the data folder "+dir) || !strings.Contains(err.Error(), "PostgreSQL") {
		t.Errorf("got %v, want a refusal that names the folder and PostgreSQL", err)
	}
	if err := write(t, db, addNamespace); err != nil {
		t.Errorf("the folder's owner cannot write: %v", err)
	}
}

func TestAnUpgradeKeepsTheCatalog(t *testing.T) {
	dir := olderDatabase(t, 1, addNamespace)
	q := mustOpen(t, dir).Read()
	if kept, added := number(t, q, countNamespaces), number(t, q, "SELECT count(*) FROM operations_horizon"); kept != 1 || added != 1 {
		t.Errorf("%d namespaces and %d horizons after the upgrade, want 1 of each", kept, added)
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

// olderDatabase returns the folder of a database at an earlier version, with rows in it.
func olderDatabase(t *testing.T, version int64, rows string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	old, err := sql.Open("sqlite", filepath.Join(dir, FileName))
	if err != nil {
		t.Fatal(err)
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, old, os.DirFS("migrations/sqlite"), goose.WithTableName("migrations"))
	if err != nil {
		t.Fatal(err)
	}
	_, migrateErr := provider.UpTo(t.Context(), version)
	_, insertErr := old.ExecContext(t.Context(), rows)
	if err := errors.Join(migrateErr, insertErr, old.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}
