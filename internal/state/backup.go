package state

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/backup"
	"github.com/lakegate/lakegate/internal/errs"
)

// A backedUp table is copied whole. Its columns are found when it is read, so a migration that adds one needs nothing here.
type backedUp struct {
	name  string
	order string // for a table that refers to itself
	// incidental rows appear in a state that has only been opened, and so do not make it less than empty.
	incidental bool
}

// backedUpTables has each table after those that it refers to. A test lists every other table, with the reason to leave it out.
var backedUpTables = []backedUp{
	{name: "namespaces", order: " ORDER BY id"},
	{name: "objects"},
	// By these, the metastore locks that stopped processes left are found.
	{name: "leases", incidental: true},
	{name: "ledger"},
	{name: "idempotency_keys"},
	{name: "operations"},
	{name: "operations_horizon", incidental: true},
	{name: "dropped_tables"},
	{name: "expiries"},
	{name: "jobs"},
	{name: "job_tasks"},
	{name: "job_files"},
	{name: "delegation_tokens"},
}

// Backup writes the state as of one moment, after every write that had returned. It holds up
// no other process, and changes nothing: it does not even migrate.
func (p Place) Backup(ctx context.Context, to io.Writer) error {
	c, err := p.connect()
	if err != nil {
		return err
	}
	defer c.db.Close()
	tx, err := c.begin(ctx, &sql.TxOptions{Isolation: c.snapshot, ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.rollback()

	began := time.Now()
	tables, err := tx.tables(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(tables, "compatibility") {
		return errs.NotFound.Errorf("there is no state in %s", c.name)
	}
	schema, err := tx.schema(ctx)
	if err != nil {
		return err
	}
	w, err := backup.NewWriter(to, schema, began)
	if err != nil {
		return err
	}
	for _, t := range backedUpTables {
		if slices.Contains(tables, t.name) { // an older schema has fewer
			if err := tx.read(ctx, t, w); err != nil {
				return fmt.Errorf("back up %s: %w", t.name, err)
			}
		}
	}
	return w.Close()
}

// A rowSink takes a table's rows.
type rowSink interface {
	Table(backup.Table) error
	Row(backup.Row) error
}

func (tx bulkTx) read(ctx context.Context, t backedUp, to rowSink) error {
	rows, err := tx.QueryContext(ctx, "SELECT * FROM "+t.name+t.order)
	if err != nil {
		return unavailable(err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return unavailable(err)
	}
	if err := to.Table(backup.Table{Name: t.name, Columns: columns}); err != nil {
		return err
	}
	row, dest := make(backup.Row, len(columns)), make([]any, len(columns))
	for i := range row {
		dest[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return unavailable(err)
		}
		if err := to.Row(row); err != nil {
			return err
		}
	}
	return unavailable(rows.Err())
}
