package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/backup"
)

// leftOut are patterns for the tables that no backup holds.
var leftOut = []string{
	"migrations", "compatibility", "sqlite_*", // the database's own
	"claims", "placements", "placements_epoch", // they end with the job or request that holds them
	"refreshes", "refreshes_head", "refreshes_applied", // they concern caches, which start empty
	"river_*", // each waiting task is summoned again from job_tasks
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filledState has a row in every table that is backed up, and is still open.
func filledState(t *testing.T) (Place, *DB) {
	t.Helper()
	p := Place{Dir: t.TempDir()}
	db := mustOpen(t, p.Dir)
	rows, err := os.ReadFile("testdata/every_table.sql")
	must(t, err)
	must(t, write(t, db, string(rows)))
	return p, db
}

func backupOf(t *testing.T, p Place) string {
	t.Helper()
	var file strings.Builder
	must(t, p.Backup(t.Context(), &file))
	return file.String()
}

// rowsOf leaves out the first line and the last, which depend on the time.
func rowsOf(file string) string {
	return file[strings.Index(file, "\n"):strings.LastIndex(file, `{"sha256"`)]
}

// handMade returns a backup of one table.
func handMade(t *testing.T, schema int64, table backup.Table, rows ...backup.Row) string {
	t.Helper()
	var file strings.Builder
	w, err := backup.NewWriter(&file, schema, time.Now())
	must(t, errors.Join(err, w.Table(table)))
	for _, row := range rows {
		must(t, w.Row(row))
	}
	must(t, w.Close())
	return file.String()
}

func TestEveryTableIsBackedUpOrLeftOutOnPurpose(t *testing.T) {
	p, db := filledState(t)
	_, err := db.engine.openRiver(t.Context())
	must(t, err)
	summary, err := backup.Verify(strings.NewReader(backupOf(t, p)))
	must(t, err)

	var table string
	must(t, db.Read().Each(t.Context(), sqliteDialect.listTables, nil, []any{&table}, func() {
		rows, backedUp := summary.Rows[table]
		left := slices.ContainsFunc(leftOut, func(pattern string) bool {
			matches, _ := path.Match(pattern, table)
			return matches
		})
		if backedUp == left {
			t.Errorf("put %s in exactly one of backedUpTables and leftOut", table)
		} else if backedUp && rows == 0 {
			t.Errorf("add a row of %s to testdata/every_table.sql", table)
		}
	}))
}

func TestARestoreBringsBackEveryRow(t *testing.T) {
	original, db := filledState(t)
	must(t, write(t, db, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO objects SELECT 7, 'many' || i, 'table', i, i FROM n`, 2*rowsAtOnce+1)))
	file := backupOf(t, original)

	// A state that a server has only opened counts as empty.
	opened := Place{Dir: t.TempDir()}
	db = mustOpen(t, opened.Dir)
	must(t, errors.Join(write(t, db, `INSERT INTO leases VALUES ('killed', 0, NULL)`), db.Close()))

	for _, p := range []Place{{Dir: filepath.Join(t.TempDir(), "new ?#%41", "data")}, opened} {
		_, err := p.Restore(t.Context(), strings.NewReader(file), true)
		must(t, err)
		if got := backupOf(t, p); rowsOf(got) != rowsOf(file) {
			t.Errorf("restored:\n%s\nfrom:\n%s", got, file)
		}
	}
}

func TestARestoreDeletesNothingOnTheStrengthOfThePast(t *testing.T) {
	original, _ := filledState(t)
	p := Place{Dir: t.TempDir()}
	restored, err := p.Restore(t.Context(), strings.NewReader(backupOf(t, original)), false)
	must(t, err)
	if restored.PurgesCalledOff != 1 {
		t.Errorf("%d purges were called off, want 1", restored.PurgesCalledOff)
	}
	q := mustOpen(t, p.Dir).Read()
	for rows, want := range map[string]int{
		"dropped_tables WHERE state = 'kept' AND purge = 0":    1,
		"dropped_tables WHERE state = 'purging' AND purge = 1": 1,
		"leases WHERE ended_at IS NULL":                        0,
		"leases WHERE ended_at IS NOT NULL":                    1,
		"ledger WHERE state = 'sending'":                       0,
		"ledger WHERE state = 'abandoned'":                     1,
	} {
		if got := number(t, q, "SELECT count(*) FROM "+rows); got != want {
			t.Errorf("%s: %d rows, want %d", rows, got, want)
		}
	}
}

// duringWrite runs a function at the first write to it.
type duringWrite struct {
	bytes.Buffer
	run func()
}

func (w *duringWrite) Write(p []byte) (int, error) {
	if w.Len() == 0 {
		w.run()
	}
	return w.Buffer.Write(p)
}

func TestABackupIsOfOneMomentAndHoldsUpNoWrite(t *testing.T) {
	p, db := filledState(t)
	must(t, write(t, db, `UPDATE namespaces SET properties = hex(zeroblob(100000))`)) // so that the first table is sent at once
	file := &duringWrite{run: func() { must(t, write(t, db, `UPDATE objects SET metadata_location = 'later'`)) }}
	must(t, p.Backup(t.Context(), file))
	if strings.Contains(file.String(), "later") || !strings.Contains(backupOf(t, p), "later") {
		t.Error("a write during the backup must be in the next one, and only there")
	}
}

var namespaceColumns = backup.Table{Name: "namespaces", Columns: []string{"id", "catalog", "path", "parent_id", "name", "properties"}}

func TestABackupOfTheFirstSchemaIsMigrated(t *testing.T) {
	p := Place{Dir: t.TempDir()}
	_, err := p.Restore(t.Context(), strings.NewReader(handMade(t, 1, namespaceColumns, backup.Row{1, "lake", "a", nil, "a", "{}"})), false)
	must(t, err)
	q := mustOpen(t, p.Dir).Read()
	if number(t, q, countNamespaces) != 1 || number(t, q, "SELECT count(*) FROM operations_horizon") != 1 {
		t.Error("want the backup's row, and the one that a later migration adds")
	}
}

func TestABadBackupLeavesNoTrace(t *testing.T) {
	original, _ := filledState(t)
	whole := backupOf(t, original)
	for want, file := range map[string]string{
		"cut short":               whole[:len(whole)/2],
		"checksum does not match": strings.Replace(whole, `"table","identity"`, `"fable","identity"`, 1),
		"use a newer lakegate":    handMade(t, 9999, namespaceColumns),
		"unknown table":           handMade(t, 1, backup.Table{Name: "objects; DROP TABLE objects", Columns: []string{"a"}}, backup.Row{1}),
		"no column named":         handMade(t, 1, backup.Table{Name: "objects", Columns: []string{`name") SELECT 1; --`}}, backup.Row{1}),
		"FOREIGN KEY":             handMade(t, 1, namespaceColumns, backup.Row{2, "lake", "a", 1, "a", "{}"}),
	} {
		p := Place{Dir: filepath.Join(t.TempDir(), "data")}
		if _, err := p.Restore(t.Context(), strings.NewReader(file), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(p.Dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: the data folder was made: %v", want, err)
		}
	}
}

func TestARestoreRefusesAStateThatIsInUseOrNotEmpty(t *testing.T) {
	original, _ := filledState(t)
	file, p := backupOf(t, original), Place{Dir: t.TempDir()}
	refused := func(want string) {
		t.Helper()
		before := backupOf(t, p)
		if _, err := p.Restore(t.Context(), strings.NewReader(file), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if after := backupOf(t, p); rowsOf(after) != rowsOf(before) {
			t.Errorf("the refusal changed the state to:\n%s", after)
		}
	}
	db := mustOpen(t, p.Dir)
	refused("another lakegate is using")
	must(t, errors.Join(write(t, db, addNamespace), db.Close()))
	refused("not empty")
}

func TestABackupRefusesAStateThatIsAbsentOrNewer(t *testing.T) {
	newer, db := filledState(t)
	must(t, write(t, db, `INSERT INTO migrations (version_id, is_applied) VALUES (9999, 1)`))
	for want, p := range map[string]Place{"there is no state": {Dir: t.TempDir()}, "use a newer lakegate": newer} {
		var file bytes.Buffer
		if err := p.Backup(t.Context(), &file); err == nil || !strings.Contains(err.Error(), want) || file.Len() > 0 {
			t.Errorf("got %v and %d bytes, want %q", err, file.Len(), want)
		}
	}
}
