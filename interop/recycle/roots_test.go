//go:build interop

package recycle

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Here are the cases in which lakegate keeps, on purpose, what Spark deletes.

const oneRow = "CREATE TABLE $table USING iceberg AS SELECT 1 AS id, 'a' AS part"

// extraRoots puts in one table's folder each kind of file that only lakegate knows to be needed.
func extraRoots(t *testing.T, tb table) {
	tb.sql(t, oneRow)
	nested := func(t *testing.T, name string) table {
		inner := table{tb.site, tb.catalog, name}
		inner.sql(t, "CREATE TABLE $table USING iceberg LOCATION '"+tb.folder(t)+name+"' AS SELECT 2 AS id")
		return inner
	}
	roots := map[string][]string{}
	for name, add := range map[string]func(){
		"a pending Flink manifest, and its data file": func() { pendingFlinkManifest(t, tb) },
		"a nested table":                func() { nested(t, "live") },
		"a table that can be undropped": func() { nested(t, "dropped").sql(t, "DROP TABLE $table") },
		"a table that no catalog here has": func() {
			tb.gate.rest(t, tb.catalog+"/namespaces/db/tables/"+nested(t, "foreign").name+"/unregister", struct{}{})
		},
	} {
		before := tb.files(t)
		add()
		roots[name] = withoutChecksums(tb.files(t).less(before))
		wantKinds(t, roots[name], `\.parquet$`, `\.avro$`)
	}
	tb.plant(t, oldStrays...)

	old := newCutoff()
	theirs := tb.sparkOrphans(t, old)
	old.reach()
	ours := withoutChecksums(tb.byLakegate(t, "orphans", anyAge).Removed)
	same(t, "lakegate's orphans", slices.Sorted(slices.Values(oldStrays)), ours)
	for name, paths := range roots {
		same(t, "what Spark would delete of "+name, paths, among(theirs, paths))
		ours = append(ours, paths...)
	}
	same(t, "Spark's orphans, against lakegate's and the roots", slices.Sorted(slices.Values(ours)), theirs)
}

// pendingFlinkManifest leaves a manifest and its data file as Flink does between a checkpoint and its commit.
func pendingFlinkManifest(t *testing.T, tb table) {
	const name = "6f1c0a9e4b7d42e8a35c9d0b1e2f3a4b-9d8c7b6a5f4e3d2c1b0a99887766554f-00000-0-7-00001.avro"
	litter := tb.failCommit(t)
	tb.put(t, "metadata/"+name, tb.files(t)[litter[slices.IndexFunc(litter, regexp.MustCompile(manifestFile).MatchString)]])
	tb.remove(t, slices.DeleteFunc(litter, func(p string) bool { return strings.HasPrefix(p, "data/") })...)
}

// flinksLastCheckpoint keeps the snapshot in which a Flink job finds its last commit, and the path from the head to it.
func flinksLastCheckpoint(t *testing.T, tb table) {
	tb.sql(t, script(t, "checkpoint"))
	call := "expire_snapshots('$table', " + newCutoff().timestamp()
	same(t, "the snapshots that Spark keeps", 1, len(tb.bySpark(t, call+", 1)").Kept.Snapshots))
	same(t, "lakegate's expiry, against Spark's when told to keep three", tb.bySpark(t, call+", 3)"),
		tb.byLakegate(t, "expire", func() []string { return append(anyAge(), "--keep", "1") }))
}

// newerMetadata is a catalog restored from a backup: Spark takes the commit that it has forgotten for litter.
func newerMetadata(t *testing.T, tb table) {
	tb.sql(t, oneRow)
	forgotten, before, old := tb.failCommit(t), tb.files(t), newCutoff()
	same(t, "Spark's orphans", withoutChecksums(forgotten), tb.sparkOrphans(t, old))

	old.reach()
	r, status := tb.gate.try(t, "orphans", tb.String(), "--older-than", "0s", "--apply")
	if status != 1 || r.State != "stopped" || !strings.Contains(r.Reason, "newer version") {
		t.Errorf("exit status %d, %+v; want a stop at a newer version", status, r)
	}
	same(t, "the files", before, tb.files(t))
}

func anyAge() []string { return []string{"--older-than", "0s"} }

// among returns those of paths that are in all.
func among(all, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !slices.Contains(all, p) })
}
