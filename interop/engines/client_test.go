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
type dialect struct{ namespace, text, length string }

var dialects = map[string]dialect{
	"spark":  {"NAMESPACE", "STRING", "length"},
	"flink":  {"DATABASE", "STRING", "char_length"},
	"trino":  {"SCHEMA", "VARCHAR", "length"},
	"duckdb": {"SCHEMA", "VARCHAR", "length"},
}

type sqlClient struct {
	dialect
	engine *rig.Engine
}

func startSQL(t *testing.T, engine, url string, catalogs []string, settings ...string) sqlClient {
	t.Helper()
	return sqlClient{dialects[engine], rig.SQL(t, engine, url, catalogs, settings...)}
}

func (c sqlClient) write(t *testing.T, table string, batches [][]row) {
	s := session{t, c.engine}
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
		for _, r := range c.engine.Query(t, fmt.Sprintf("SELECT count(*), sum(id * %s(name)) FROM %s", c.length, table)) {
			all = append(all, totals(strings.Join(r, " ")))
		}
	}
	return all
}

// pyIceberg is PyIceberg with these catalog properties.
type pyIceberg map[string]string

func (p pyIceberg) write(t *testing.T, table string, batches [][]row) {
	rig.Run(t, "engines/python", "pyiceberg_client.py", toJSON(t, p), "write", table, toJSON(t, batches))
}

func (p pyIceberg) read(t *testing.T, tables []string) []totals {
	var all []totals
	output := rig.Run(t, "engines/python", append([]string{"pyiceberg_client.py", toJSON(t, p), "read"}, tables...)...)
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
