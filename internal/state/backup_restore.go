package state

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pressly/goose/v3"

	"github.com/lakegate/lakegate/internal/backup"
	"github.com/lakegate/lakegate/internal/errs"
)

// Restored is what a restore brought back.
type Restored struct {
	backup.Summary  `json:",inline"`
	PurgesCalledOff int64 `json:"purges_called_off"`
}

// Restore fills a state that is empty or absent, and that nothing is using, in one transaction.
// It first loads the backup into a scratch database of its own schema and migrates that,
// so p is not touched for a backup that is damaged.
//
// final says that nothing was written to the original after the backup.
func (p Place) Restore(ctx context.Context, from io.Reader, final bool) (restored Restored, _ error) {
	dir, err := os.MkdirTemp("", "lakegate-restore-")
	if err != nil {
		return restored, err
	}
	defer os.RemoveAll(dir)
	scratch, err := connectSQLite(filepath.Join(dir, FileName), "synchronous(OFF)")
	if err != nil {
		return restored, err
	}
	defer scratch.db.Close()

	if restored.Summary, err = scratch.load(ctx, from); err != nil {
		return restored, err
	}
	source, err := scratch.begin(ctx, nil)
	if err != nil {
		return restored, err
	}
	defer source.rollback()
	if !final {
		if restored.PurgesCalledOff, err = source.disarm(ctx); err != nil {
			return restored, err
		}
	}
	if p.Postgres != nil {
		return restored, p.fillPostgres(ctx, source)
	}
	return restored, p.fillSQLite(ctx, source)
}

// load makes c, a new SQLite database, hold a backup under the newest schema.
func (c bulk) load(ctx context.Context, from io.Reader) (summary backup.Summary, _ error) {
	r, err := backup.NewReader(from)
	if err != nil {
		return summary, err
	}
	if err := checkKnown("backup", r.Header.Schema); err != nil {
		return summary, err
	}
	files, err := fs.Sub(migrations, "migrations/sqlite")
	if err != nil {
		return summary, err
	}
	migrator, err := goose.NewProvider(goose.DialectSQLite3, c.db, files, goose.WithTableName("migrations"))
	if err != nil {
		return summary, err
	}
	if _, err := migrator.UpTo(ctx, r.Header.Schema); err != nil {
		return summary, err
	}

	tx, err := c.begin(ctx, nil)
	if err != nil {
		return summary, err
	}
	defer tx.rollback()
	in := &inserter{ctx: ctx, tx: tx}
	summary, err = r.Rows(func(t backup.Table, row backup.Row) error {
		if t.Name != in.table.Name {
			if err := in.Table(t); err != nil {
				return err
			}
		}
		return in.Row(row)
	})
	if err == nil {
		err = in.flush()
	}
	if err == nil {
		err = tx.Commit()
	}
	if err == nil {
		_, err = migrator.Up(ctx)
	}
	return summary, err
}

// disarm removes what would do harm on the strength of a past that has since moved on:
//   - A live lease would run out here, and its holder, who may still be running, would lose its metastore locks.
//   - A write that was on its way has probably been acknowledged. Settled against
//     the restored pointer, it would count as refused, and lose its file.
//   - A dropped table may have been brought back.
func (tx bulkTx) disarm(ctx context.Context) (purges int64, _ error) {
	if _, err := tx.ExecContext(ctx, `DELETE FROM leases WHERE ended_at IS NULL; DELETE FROM ledger WHERE state = 'sending'`); err != nil {
		return 0, err
	}
	result, err := tx.ExecContext(ctx, `UPDATE dropped_tables SET purge = 0 WHERE purge = 1 AND state <> 'purging'`)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (p Place) fillSQLite(ctx context.Context, source bulkTx) error {
	// Opening migrates, which a refusal must not.
	if err := p.transact(ctx, func(tx bulkTx) error { return tx.checkEmpty(ctx) }); err != nil && !errs.Is(err, errs.NotFound) {
		return err
	}
	owner, err := Open(ctx, p.Dir) // which keeps every server out
	if err != nil {
		return err
	}
	return errors.Join(p.transact(ctx, func(tx bulkTx) error { return tx.fill(ctx, source) }), owner.Close())
}

func (p Place) fillPostgres(ctx context.Context, source bulkTx) error {
	if err := p.transact(ctx, func(tx bulkTx) error { return tx.checkUnused(ctx) }); err != nil {
		return err
	}
	migrated, err := OpenPostgres(ctx, *p.Postgres)
	if err != nil {
		return err
	}
	defer migrated.Close()
	return p.transact(ctx, func(tx bulkTx) error {
		// A server takes a lease before all else, so one that starts now waits for the restore.
		if _, err := tx.ExecContext(ctx, `LOCK TABLE leases`); err != nil {
			return unavailable(err)
		}
		if err := tx.checkUnused(ctx); err != nil {
			return err
		}
		if err := tx.fill(ctx, source); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `SELECT setval(pg_get_serial_sequence('namespaces', 'id'), max(id)) FROM namespaces`)
		return unavailable(err)
	})
}

// transact runs work in a transaction on p, and commits unless it fails.
func (p Place) transact(ctx context.Context, work func(bulkTx) error) error {
	c, err := p.connect()
	if err != nil {
		return err
	}
	defer c.db.Close()
	tx, err := c.begin(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.rollback()
	if err := work(tx); err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	if err := tx.Commit(); err != nil {
		return inDoubt(err)
	}
	return nil
}

func (tx bulkTx) checkEmpty(ctx context.Context) error {
	for _, t := range backedUpTables {
		if t.incidental {
			continue
		}
		if found, err := tx.has(ctx, t.name, "TRUE"); err != nil {
			return err
		} else if found {
			return errs.NotEmpty.Errorf("the state is not empty (it has rows in %s): restore into a new data folder or database", t.name)
		}
	}
	return nil
}

func (tx bulkTx) checkUnused(ctx context.Context) error {
	if err := tx.checkEmpty(ctx); err != nil {
		return err
	}
	found, err := tx.has(ctx, "leases", "ended_at IS NULL")
	if found {
		return errs.Conflict.Errorf("another lakegate is using the state, or was killed while it did: stop it, or restore into a new database")
	}
	return err
}

// has reports whether a table exists and has a row that meets a condition.
func (tx bulkTx) has(ctx context.Context, table, condition string) (found bool, _ error) {
	tables, err := tx.tables(ctx)
	if err != nil || !slices.Contains(tables, table) {
		return false, err
	}
	err = tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM "+table+" WHERE "+condition+")").Scan(&found)
	return found, unavailable(err)
}

// fill copies source, which has the same schema.
func (tx bulkTx) fill(ctx context.Context, source bulkTx) error {
	if _, err := tx.schema(ctx); err != nil {
		return err
	}
	if err := tx.checkEmpty(ctx); err != nil {
		return err
	}
	in := &inserter{ctx: ctx, tx: tx}
	for _, t := range backedUpTables {
		if err := source.read(ctx, t, in); err != nil {
			return err
		}
	}
	return in.flush()
}
