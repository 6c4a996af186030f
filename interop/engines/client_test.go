//go:build interop

package engines

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

type row struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}

// client is an engine as the exchange sees it. A table is named catalog.namespace.table.
type client interface {
	// write creates a table, and its namespace, and appends each batch in a commit of its own.
	write(t *testing.T, table string, batches [][]row)
	// read returns each table's totals.
	read(t *testing.T, tables []string) []totals
}

// totals is "ROWS CHECKSUM", where the checksum adds up id times the length of name.
type totals string

func totalsOf(batches [][]row) totals {
	count, checksum := 0, 0
	for _, batch := range batches {
		for _, r := range batch {
			count++
			checksum += r.ID * len(r.Name)
		}
	}
	return totals(fmt.Sprint(count, checksum))
}

// dialect holds the words in which the engines' SQL differs.
type dialect struct{ namespace, text, length, quote string }

var dialects = map[string]dialect{
	"spark":  {"NAMESPACE", "STRING", "length", "`"},
	"flink":  {"DATABASE", "STRING", "char_length", "`"},
	"trino":  {"SCHEMA", "VARCHAR", "length", `"`},
	"duckdb": {"SCHEMA", "VARCHAR", "length", `"`},
}

func (d dialect) quoteCatalog(table string) string {
	return d.quote + strings.Replace(table, ".", d.quote+".", 1)
}

type sqlClient struct {
	dialect
	engine *rig.Engine
}

func startSQL(t *testing.T, engine string, links ...rig.Link) sqlClient {
	t.Helper()
	return sqlClient{dialects[engine], rig.SQL(t, engine, links...)}
}

func (c sqlClient) write(t *testing.T, table string, batches [][]row) {
	s := session{t, c.engine}
	table = c.quoteCatalog(table)
	s.run(
		fmt.Sprintf("CREATE %s %s", c.namespace, table[:strings.LastIndex(table, ".")]),
		fmt.Sprintf("CREATE TABLE %s (id BIGINT, name %s)", table, c.text),
	)
	for _, batch := range batches {
		var values []string
		for _, r := range batch {
			values = append(values, fmt.Sprintf("(%d, '%s')", r.ID, r.Name))
		}
		s.run(fmt.Sprintf("INSERT INTO %s VALUES %s", table, strings.Join(values, ", ")))
	}
}

func (c sqlClient) read(t *testing.T, tables []string) []totals {
	var all []totals
	for _, table := range tables {
		for _, r := range c.engine.Query(t, fmt.Sprintf("SELECT count(*), sum(id * %s(name)) FROM %s", c.length, c.quoteCatalog(table))) {
			all = append(all, totals(strings.Join(r, " ")))
		}
	}
	return all
}

type pyIceberg struct{ rig.Link }

func (p pyIceberg) write(t *testing.T, table string, batches [][]row) {
	p.PyIceberg(t, "pyiceberg_client.py", "write", table, toJSON(t, batches))
}

func (p pyIceberg) read(t *testing.T, tables []string) []totals {
	var all []totals
	output := p.PyIceberg(t, append([]string{"pyiceberg_client.py", "read"}, tables...)...)
	for line := range strings.Lines(output) {
		all = append(all, totals(strings.TrimSpace(line)))
	}
	return all
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
