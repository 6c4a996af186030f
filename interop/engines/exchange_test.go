//go:build interop

package engines

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestEngines shares one JVM of each engine among its subtests.
func TestEngines(t *testing.T) {
	gate := startGateway(t)
	spark := startSQL(t, "spark", gate.URL, catalogs)
	flink := startSQL(t, "flink", gate.URL, catalogs)
	trino := startSQL(t, "trino", gate.URL, catalogs)
	duckdb := startSQL(t, "duckdb", gate.URL, catalogs)
	clients := map[string]client{
		"spark": spark, "flink": flink, "trino": trino, "duckdb": duckdb, "pyiceberg": pyIceberg{"uri": gate.URL},
	}
	for _, catalog := range catalogs {
		t.Run(catalog, func(t *testing.T) {
			t.Run("exchange", func(t *testing.T) { exchange(t, catalog, clients) })
			t.Run("spark", func(t *testing.T) { sparkFeatures(t, catalog, spark.engine) })
			t.Run("trino", func(t *testing.T) { tableLifecycle(session{t, trino.engine}, catalog, "trino_ddl") })
			t.Run("duckdb", func(t *testing.T) { tableLifecycle(session{t, duckdb.engine}, catalog, "duckdb_ddl") })
		})
	}
}

// exchange has each client write a table of its own in catalog, and then read them all.
func exchange(t *testing.T, catalog string, clients map[string]client) {
	names := slices.Sorted(maps.Keys(clients))
	var tables []string
	var want []totals
	for i, name := range names {
		table, batches := catalog+".by_"+name+".events", makeBatches(10+i)
		if t.Run(name+" writes", func(t *testing.T) { clients[name].write(t, table, batches) }) {
			tables, want = append(tables, table), append(want, totalsOf(batches))
		}
	}
	for _, name := range names {
		t.Run(name+" reads", func(t *testing.T) {
			if diff := cmp.Diff(want, clients[name].read(t, tables)); diff != "" {
				t.Errorf("rows and checksums of %v (-want +got):\n%s", tables, diff)
			}
		})
	}
}

// makeBatches returns two batches of the given size.
func makeBatches(size int) [][]row {
	rows := make([]row, 2*size)
	for i := range rows {
		rows[i] = row{ID: 100*size + i, Name: strings.Repeat("x", 1+i%7)}
	}
	return slices.Collect(slices.Chunk(rows, size))
}

// tableLifecycle is for Trino and DuckDB, which have their own ways to stage a create, commit and drop.
func tableLifecycle(s session, catalog, namespace string) {
	schema := catalog + "." + namespace
	s.run(
		"CREATE SCHEMA "+schema,
		"CREATE TABLE "+schema+".t AS SELECT * FROM (VALUES (1, 10), (2, 20), (3, 30)) AS v(id, n)",
		"DELETE FROM "+schema+".t WHERE id = 1",
		"UPDATE "+schema+".t SET n = n + 1 WHERE id = 2",
	)
	s.expect("SELECT * FROM "+schema+".t ORDER BY id", "2 21", "3 30")
	s.expect("SHOW TABLES FROM "+schema, "t")

	s.run("DROP TABLE " + schema + ".t")
	s.expect("SHOW TABLES FROM " + schema)
	s.run("DROP SCHEMA " + schema)
}
