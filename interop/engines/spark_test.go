//go:build interop

package engines

import (
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

// sparkFeatures runs each feature in a namespace of its own, which is the session's current one.
func sparkFeatures(t *testing.T, catalog string, spark *rig.Engine) {
	for _, feature := range []struct {
		name string
		test func(session)
	}{
		{"create_as_select", createAsSelect},
		{"replace_table", replaceTable},
		{"merge_into", mergeInto},
		{"schema_evolution", schemaEvolution},
		{"partition_evolution", partitionEvolution},
		{"branches_and_tags", branchesAndTags},
		{"view_lifecycle", viewLifecycle},
		{"format_v3", formatV3},
	} {
		t.Run(feature.name, func(t *testing.T) {
			s := session{t, spark}
			s.run("CREATE NAMESPACE "+catalog+"."+feature.name, "USE "+catalog+"."+feature.name)
			feature.test(s)
		})
	}
}

func createAsSelect(s session) {
	s.run("CREATE TABLE t USING iceberg PARTITIONED BY (odd) AS SELECT id, id % 2 AS odd FROM range(101)")
	s.expect("SELECT count(*), sum(id) FROM t", "101 5050")
	s.expect("SELECT partition.odd, record_count FROM "+s.meta("partitions")+" ORDER BY 1", "0 51", "1 50")
	s.refuses("CREATE TABLE t USING iceberg AS SELECT 1 AS id", "TABLE_OR_VIEW_ALREADY_EXISTS")

	s.refuses("CREATE TABLE failed USING iceberg AS SELECT 1 / (id - 3) AS n FROM range(5)", "DIVIDE_BY_ZERO")
	s.run("ALTER TABLE t RENAME TO create_as_select.renamed")
	s.expect("SHOW TABLES", "create_as_select renamed false")
	s.expect("SELECT count(*) FROM renamed", "101")
	s.run("DROP TABLE renamed")
	s.expect("SHOW TABLES")
}

func replaceTable(s session) {
	s.run("CREATE TABLE t USING iceberg AS SELECT id FROM range(10)")
	before := s.value("SELECT snapshot_id FROM " + s.meta("snapshots"))

	s.run("REPLACE TABLE t USING iceberg PARTITIONED BY (name) AS SELECT 'a' AS name, 2.5 AS price")
	s.expect("SELECT * FROM t", "a 2.5")
	s.expect("SELECT count(*), sum(id) FROM t VERSION AS OF "+before, "10 45")

	s.run("CREATE OR REPLACE TABLE t (flag BOOLEAN) USING iceberg")
	s.expect("SELECT count(flag), count(*) FROM t", "0 0")
	s.refuses("REPLACE TABLE missing USING iceberg AS SELECT 1 AS id", "TABLE_OR_VIEW_NOT_FOUND")
}

func mergeInto(s session) {
	for _, mode := range []string{"copy-on-write", "merge-on-read"} {
		s.run(
			"CREATE OR REPLACE TABLE t (id INT, n INT) USING iceberg TBLPROPERTIES ('write.merge.mode' = '"+mode+"')",
			"INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)",
			`MERGE INTO t USING (SELECT * FROM VALUES (1, 0), (2, 5), (4, 40) AS v(id, n)) AS change ON t.id = change.id
			WHEN MATCHED AND change.n = 0 THEN DELETE
			WHEN MATCHED THEN UPDATE SET n = t.n + change.n
			WHEN NOT MATCHED THEN INSERT *`,
		)
		s.expect("SELECT * FROM t ORDER BY id", "2 25", "3 30", "4 40")
	}
	s.expect("SELECT sum(record_count) FROM "+s.meta("delete_files"), "2")
}

func schemaEvolution(s session) {
	s.run(
		"CREATE TABLE t (id INT, name STRING, note STRING, at STRUCT<x: INT>) USING iceberg",
		"INSERT INTO t VALUES (1, 'one', 'old', struct(7))",
		"ALTER TABLE t ALTER COLUMN id TYPE BIGINT",
		"ALTER TABLE t RENAME COLUMN name TO label",
		"ALTER TABLE t ALTER COLUMN label FIRST",
		"ALTER TABLE t ADD COLUMN at.y INT",
		"ALTER TABLE t DROP COLUMN note",
		"ALTER TABLE t ADD COLUMN note STRING", // A new column: the old one's values must not come back.
		"INSERT INTO t VALUES ('two', 5000000000, struct(8, 9), 'new')",
	)
	s.expect("SELECT label, id, at.x, at.y, note FROM t ORDER BY id", "one 1 7 NULL NULL", "two 5000000000 8 9 new")
}

func partitionEvolution(s session) {
	s.run(
		"CREATE TABLE t (id INT, ts TIMESTAMP) USING iceberg",
		"INSERT INTO t VALUES (1, TIMESTAMP '2026-01-01 10:00:00')",
		"ALTER TABLE t ADD PARTITION FIELD day(ts)",
		"INSERT INTO t VALUES (2, TIMESTAMP '2026-01-01 11:00:00'), (3, TIMESTAMP '2026-01-02 11:00:00')",
		"ALTER TABLE t REPLACE PARTITION FIELD ts_day WITH truncate(10, id)",
		"ALTER TABLE t WRITE ORDERED BY ts",
		"INSERT INTO t VALUES (4, TIMESTAMP '2026-01-02 12:00:00'), (5, TIMESTAMP '2026-01-03 12:00:00')",
	)
	s.expect("SELECT spec_id, count(*), sum(record_count) FROM "+s.meta("partitions")+" GROUP BY 1 ORDER BY 1",
		"0 1 1", "1 2 2", "2 1 2")
	s.expect("SELECT id FROM t WHERE ts >= TIMESTAMP '2026-01-02 00:00:00' ORDER BY id", "3", "4", "5")
}

func branchesAndTags(s session) {
	table := s.value("SELECT current_catalog()") + ".branches_and_tags.t"
	s.run(
		"CREATE TABLE t USING iceberg AS SELECT 1 AS id",
		"ALTER TABLE t CREATE TAG first RETAIN 7 DAYS",
		"ALTER TABLE t CREATE BRANCH audit",
		"INSERT INTO "+table+".branch_audit VALUES (2)",
		"INSERT INTO "+table+".branch_audit VALUES (3)",
	)
	s.expect("SELECT id FROM t", "1")
	s.expect("SELECT id FROM t VERSION AS OF 'audit' ORDER BY id", "1", "2", "3")

	s.run("CALL system.fast_forward('"+table+"', 'main', 'audit')", "ALTER TABLE t DROP BRANCH audit")
	s.expect("SELECT name, type, max_reference_age_in_ms FROM "+s.meta("refs")+" ORDER BY name",
		"first TAG 604800000", "main BRANCH NULL")

	s.run("CALL system.expire_snapshots('" + table + "', TIMESTAMP '2100-01-01 00:00:00')")
	s.expect("SELECT count(*) FROM "+s.meta("snapshots"), "2")
	s.expect("SELECT id FROM t ORDER BY id", "1", "2", "3")
	s.expect("SELECT id FROM t VERSION AS OF 'first'", "1")
}

func viewLifecycle(s session) {
	s.run(
		"CREATE TABLE t USING iceberg AS SELECT id FROM range(10)",
		"CREATE VIEW v AS SELECT id FROM t WHERE id < 3",
	)
	s.expect("SELECT count(*), sum(id) FROM v", "3 3")

	s.run(
		"CREATE OR REPLACE VIEW v AS SELECT id * 2 AS twice FROM t",
		"ALTER VIEW v SET TBLPROPERTIES ('team' = 'sales')",
		"ALTER VIEW v RENAME TO view_lifecycle.w",
	)
	s.expect("SELECT count(*), sum(twice) FROM w", "10 90")
	s.expect("SHOW TBLPROPERTIES w ('team')", "team sales")
	s.expect("SHOW VIEWS", "view_lifecycle w false")
	s.expect("SHOW TABLES", "view_lifecycle t false")

	s.run("DROP VIEW w")
	s.expect("SHOW VIEWS")
}

func formatV3(s session) {
	s.run(
		`CREATE TABLE t (id BIGINT, doc VARIANT) USING iceberg TBLPROPERTIES
		('format-version' = '3', 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')`,
		`INSERT INTO t SELECT id, parse_json('{"n": ' || id * 10 || '}') FROM range(0, 3, 1, 1)`,
		`INSERT INTO t VALUES (3, parse_json('{"n": 30}'))`,
		"DELETE FROM t WHERE id = 0",
		`UPDATE t SET doc = parse_json('{"n": -1}') WHERE id = 1`,
	)
	// Row ids come from the catalog's next-row-id, and survive an update.
	s.expect("SELECT id, variant_get(doc, '$.n', 'int'), _row_id, _last_updated_sequence_number FROM t ORDER BY id",
		"1 -1 1 4", "2 20 2 1", "3 30 3 2")
	s.expect("SELECT file_format, record_count FROM "+s.meta("delete_files"), "PUFFIN 2")
}

// meta names a metadata table of the table t in Spark's current namespace.
func (s session) meta(name string) string {
	s.t.Helper()
	return s.value("SELECT current_schema()") + ".t." + name
}
