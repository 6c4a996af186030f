// Package backup is the format of a backup of the state, which is the same for every database.
//
// A backup is lines of JSON: a [Header], then each table's name and columns followed by
// its rows, and last the SHA-256 of all that came before.
//
//	{"lakegate_backup":1,"schema":6,"created_at":"2026-01-02T03:04:05Z"}
//	{"table":"objects","columns":["namespace_id","name"]}
//	[1,"orders"]
//	{"sha256":"9f86d0..."}
package backup

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"time"

	"github.com/go-json-experiment/json"
)

// format is raised by any change that an earlier release would misread.
const format = 1

// Header is the first line.
type Header struct {
	Format    int       `json:"lakegate_backup"`
	Schema    int64     `json:"schema"` // the last migration of the database that it was taken from
	CreatedAt time.Time `json:"created_at"`
}

// Table says what the rows that follow are.
type Table struct {
	Name    string   `json:"table,omitempty"`
	Columns []string `json:"columns,omitempty"`
}

// Row holds a value for each column: an int64, a string or nil.
type Row []any

// mark is a line that starts a table, or ends the backup.
type mark struct {
	Table  `json:",inline"`
	SHA256 string `json:"sha256,omitempty"`
}

// Writer writes a backup, which is not whole until Close.
type Writer struct {
	to  *bufio.Writer
	sum hash.Hash
}

// NewWriter starts the backup of a database as it was at a time.
func NewWriter(to io.Writer, schema int64, at time.Time) (*Writer, error) {
	w := &Writer{to: bufio.NewWriterSize(to, 64<<10), sum: sha256.New()}
	return w, w.line(Header{Format: format, Schema: schema, CreatedAt: at.UTC().Truncate(time.Millisecond)})
}

// Table starts a table.
func (w *Writer) Table(t Table) error { return w.line(mark{Table: t}) }

// Row adds to the table.
func (w *Writer) Row(r Row) error { return w.line(r) }

// Close writes the checksum.
func (w *Writer) Close() error {
	if err := w.line(mark{SHA256: hex.EncodeToString(w.sum.Sum(nil))}); err != nil {
		return err
	}
	return w.to.Flush()
}

func (w *Writer) line(v any) error {
	line, err := json.Marshal(v)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	w.sum.Write(line)
	_, err = w.to.Write(line)
	return err
}
