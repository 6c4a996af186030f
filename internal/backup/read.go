package backup

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
)

// Summary is what a whole backup holds.
type Summary struct {
	Schema    int64            `json:"schema"`
	CreatedAt time.Time        `json:"created_at"`
	Rows      map[string]int64 `json:"rows"` // by table
	SHA256    string           `json:"sha256"`
}

// Reader reads a backup. Nothing that it gives can be trusted until [Reader.Rows] has returned no error.
type Reader struct {
	Header Header

	from *bufio.Reader
	sum  hash.Hash
	line int
}

// NewReader reads the header.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{from: bufio.NewReader(from), sum: sha256.New(), line: 1}
	first, err := r.from.ReadSlice('\n') // which bounds what is read of some other file
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	r.sum.Write(first)
	switch err := json.Unmarshal(first, &r.Header); {
	case r.Header.Format > format:
		return nil, errs.Unsupported.Errorf("the backup is in format %d, and this binary reads up to %d: use a newer lakegate", r.Header.Format, format)
	case err != nil || r.Header.Format < 1 || r.Header.Schema < 1:
		return nil, errs.Corrupt.Errorf("it is not a backup of lakegate: if it is compressed or encrypted, undo that first")
	}
	return r, nil
}

// Verify reads a backup to its end.
func Verify(from io.Reader) (Summary, error) {
	r, err := NewReader(from)
	if err != nil {
		return Summary{}, err
	}
	return r.Rows(func(Table, Row) error { return nil })
}

// Rows visits every row, and checks the sum. If a visit fails it reads on, since damage would be the better explanation.
func (r *Reader) Rows(visit func(Table, Row) error) (Summary, error) {
	summary := Summary{Schema: r.Header.Schema, CreatedAt: r.Header.CreatedAt, Rows: map[string]int64{}}
	var table Table
	var refusal error
	for {
		r.line++
		line, err := r.from.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return Summary{}, errs.Corrupt.Errorf("the backup is cut short: it ends in line %d, with no checksum", r.line)
		} else if err != nil {
			return Summary{}, err
		}

		var m mark
		switch row, isRow := parseRow(line); {
		case isRow && len(row) == len(table.Columns):
			if summary.Rows[table.Name]++; refusal == nil {
				refusal = visit(table, row)
			}
		case json.Unmarshal(line, &m) != nil, m.Name == "" && m.SHA256 == "":
			return Summary{}, damaged("line %d cannot be read", r.line)
		case m.SHA256 == "":
			table, summary.Rows[m.Name] = m.Table, 0
		default:
			if err := r.checkEnd(m.SHA256); err != nil {
				return Summary{}, err
			}
			summary.SHA256 = m.SHA256
			return summary, refusal
		}
		r.sum.Write(line)
	}
}

func (r *Reader) checkEnd(sum string) error {
	if sum != hex.EncodeToString(r.sum.Sum(nil)) {
		return damaged("its checksum does not match")
	}
	switch _, err := r.from.Peek(1); {
	case err == nil:
		return damaged("there is more after its checksum")
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

func damaged(format string, args ...any) error {
	return errs.Corrupt.Errorf("the backup is damaged: %s", fmt.Sprintf(format, args...))
}

// parseRow keeps all 64 bits of a number.
func parseRow(line []byte) (_ Row, ok bool) {
	var values []jsontext.Value
	if json.Unmarshal(line, &values) != nil || len(values) == 0 {
		return nil, false
	}
	row := make(Row, len(values))
	for i, v := range values {
		var err error
		switch v.Kind() {
		case 'n':
		case '"':
			var text []byte
			text, err = jsontext.AppendUnquote(nil, v)
			row[i] = string(text)
		default:
			row[i], err = strconv.ParseInt(string(v), 10, 64)
		}
		if err != nil {
			return nil, false
		}
	}
	return row, true
}
