package state

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/lakegate/lakegate/internal/backup"
	"github.com/lakegate/lakegate/internal/errs"
)

// An inserter sends its rows when it has this many, or this much text.
const (
	rowsAtOnce  = 100
	bytesAtOnce = 4 << 20
)

// inserter replaces the rows of tables.
type inserter struct {
	ctx    context.Context
	tx     bulkTx
	table  backup.Table
	values []any // of the rows that have yet to be sent
	size   int
}

func (in *inserter) Table(t backup.Table) error {
	if err := in.flush(); err != nil {
		return err
	}
	if !slices.ContainsFunc(backedUpTables, func(known backedUp) bool { return known.name == t.Name }) {
		return errs.Corrupt.Errorf("the backup has an unknown table, %q", t.Name)
	}
	in.table = t
	_, err := in.tx.ExecContext(in.ctx, "DELETE FROM "+t.Name) // any incidental rows
	return in.failure(err)
}

func (in *inserter) Row(row backup.Row) error {
	in.values = append(in.values, row...)
	for _, v := range row {
		text, _ := v.(string)
		in.size += len(text)
	}
	if len(in.values) < rowsAtOnce*len(row) && in.size < bytesAtOnce {
		return nil
	}
	return in.flush()
}

func (in *inserter) flush() error {
	if len(in.values) == 0 {
		return nil
	}
	var columns, rows []string
	for _, name := range in.table.Columns {
		columns = append(columns, pgx.Identifier{name}.Sanitize()) // SQLite quotes alike
	}
	parameters := make([]string, len(in.values))
	for i := range parameters {
		parameters[i] = "$" + strconv.Itoa(i+1)
	}
	for row := range slices.Chunk(parameters, len(columns)) {
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	statement := fmt.Sprintf("INSERT INTO %s (%s) %s VALUES %s", in.table.Name, strings.Join(columns, ", "), in.tx.insertion, strings.Join(rows, ", "))
	_, err := in.tx.ExecContext(in.ctx, statement, in.values...)
	in.values, in.size = in.values[:0], 0
	return in.failure(err)
}

func (in *inserter) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("restore %s: %w", in.table.Name, err)
}
