package state

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
)

func TestTheSchemaBeforeRefreshesIsKeptAndMayStillBeUsed(t *testing.T) {
	dir := t.TempDir()
	old, err := sql.Open("sqlite", filepath.Join(dir, FileName))
	if err != nil {
		t.Fatal(err)
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, old, os.DirFS("migrations/sqlite"), goose.WithTableName("migrations"))
	if err != nil {
		t.Fatal(err)
	}
	_, migrateErr := provider.UpTo(t.Context(), 2)
	_, insertErr := old.ExecContext(t.Context(), addNamespace+`;
		INSERT INTO leases VALUES ('h', 7, NULL);
		INSERT INTO ledger VALUES ('e', 'c', 'open', 'h', '', 1, 1, '{}')`)
	if err := errors.Join(migrateErr, insertErr, old.Close()); err != nil {
		t.Fatal(err)
	}

	db := mustOpen(t, dir)
	for _, query := range []string{
		countNamespaces,
		"SELECT count(*) FROM leases JOIN ledger USING (holder) WHERE beat = 7",
		"SELECT count(*) FROM refreshes_head WHERE id = 0",
		"SELECT oldest_reader FROM compatibility",
	} {
		if got := number(t, db.Read(), query); got != 1 {
			t.Errorf("%s gave %d, want 1", query, got)
		}
	}
	if err := write(t, db, "INSERT INTO refreshes_applied VALUES ('h', 0)", "DELETE FROM leases"); err != nil {
		t.Errorf("the previous release could not drop a lease: %v", err)
	}
}
