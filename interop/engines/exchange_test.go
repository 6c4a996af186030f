//go:build interop

package engines

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/interop/rig"
)

// TestEngines shares one JVM of each engine among its subtests.
func TestEngines(t *testing.T) {
	open, guarded := rig.Link{Gate: startGateway(t)}, startGuarded(t)
	spark := startSQL(t, "spark", open, guarded)
	flink := startSQL(t, "flink", open, guarded)
	trino := startSQL(t, "trino", open, guarded)
	duckdb := startSQL(t, "duckdb", open, guarded)
	clients := func(python rig.Link) map[string]client {
		return map[string]client{"spark": spark, "flink": flink, "trino": trino, "duckdb": duckdb, "pyiceberg": pyIceberg{python}}
	}
	for _, catalog := range catalogs {
		t.Run(catalog, func(t *testing.T) {
			t.Run("exchange", func(t *testing.T) { exchange(t, catalog, clients(open)) })
			if slices.Contains(rig.OneOf(catalogs...), catalog) {
				t.Run("spark", func(t *testing.T) { sparkFeatures(t, catalog, spark.engine) })
			}
			t.Run("trino", func(t *testing.T) { tableLifecycle(session{t, trino.engine}, catalog, "trino_ddl") })
			t.Run("duckdb", func(t *testing.T) { tableLifecycle(session{t, duckdb.engine}, catalog, "duckdb_ddl") })
		})
	}
	t.Run("guarded", func(t *testing.T) { seeAnothersCommit(t, guardedCatalog+".db.t", clients(guarded), duckdb) })
}

// seeAnothersCommit has each client read a table before and after a commit, which an engine's cache would hide.
func seeAnothersCommit(t *testing.T, table string, clients map[string]client, writer sqlClient) {
	batches := [][]row{{{ID: 1, Name: "a"}}}
	readAll := func() {
		for name, c := range clients {
			if got, want := c.read(t, []string{table}), totalsOf(batches); !slices.Equal(got, []totals{want}) {
				t.Errorf("%s read %q, want %q", name, got, want)
			}
		}
	}
	writer.write(t, table, batches)
	readAll()
	writer.engine.Query(t, "INSERT INTO "+writer.quoteCatalog(table)+" VALUES (2, 'b')")
	batches = append(batches, []row{{ID: 2, Name: "b"}})
	readAll()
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
