//go:build interop

package recycle

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// effect is what a cleaner did to a table.
type effect struct {
	Removed []string // paths, sorted
	Kept    history
}

// bySpark has Spark really call a procedure, and then puts the table and its files back as they were.
func (tb table) bySpark(t *testing.T, call string) effect {
	t.Helper()
	pointer, before := tb.load(t).Pointer, tb.files(t)
	tb.sql(t, "CALL system."+call)
	after := tb.files(t)
	e := effect{Removed: before.less(after), Kept: tb.load(t).Metadata.History}

	for _, path := range e.Removed {
		tb.put(t, path, before[path])
	}
	tb.gate.register(t, tb.catalog, tb.name, pointer)
	tb.remove(t, after.less(before)...)
	return e
}

// failCommit has Spark insert a row, takes the swap back, and returns the files that this leaves.
func (tb table) failCommit(t *testing.T) []string {
	t.Helper()
	pointer, before := tb.load(t).Pointer, tb.files(t)
	tb.sql(t, "INSERT INTO $table VALUES (0, 'lost')")
	tb.gate.register(t, tb.catalog, tb.name, pointer)
	litter := tb.files(t).less(before)
	wantKinds(t, litter, dataFile, manifestFile, manifestList, metadataFile)
	return litter
}

// sparkOrphans is what a dry run of remove_orphan_files lists. A real run could not be undone, since files that are
// put back are young.
func (tb table) sparkOrphans(t *testing.T, olderThan cutoff) []string {
	t.Helper()
	arguments := "table => '$table', dry_run => true, older_than => " + olderThan.timestamp()
	if tb.catalog == onS3 {
		arguments += ", prefix_listing => true" // Hadoop has no file system for S3 here.
	}
	return tb.paths(t, slices.Concat(tb.sql(t, "CALL system.remove_orphan_files("+arguments+")")...)...)
}

// byLakegate runs a command dry and then with --apply. The first must change nothing, and each must report the files
// that the second removes.
func (tb table) byLakegate(t *testing.T, command string, flags func() []string) effect {
	t.Helper()
	pointer, before := tb.load(t).Pointer, tb.files(t)
	dry := tb.gate.run(t, append([]string{command, tb.String()}, flags()...)...)
	same(t, "the pointer after a dry run", pointer, tb.load(t).Pointer)
	same(t, "the files after a dry run", before, tb.files(t))

	applied := tb.gate.run(t, append([]string{command, tb.String(), "--apply"}, flags()...)...)
	e := effect{Removed: before.less(tb.files(t)), Kept: tb.load(t).Metadata.History}
	sizes := map[string]int64{}
	for _, path := range withoutChecksums(e.Removed) {
		sizes[path] = int64(len(before[path]))
	}
	same(t, "the dry run's report", sizes, tb.sizes(t, dry))
	same(t, "the report", sizes, tb.sizes(t, applied))
	return e
}

// sizes returns a report's files by path, but for what it says was kept.
func (tb table) sizes(t *testing.T, r report) map[string]int64 {
	t.Helper()
	sizes := map[string]int64{}
	for _, file := range r.Files {
		if file.Outcome == "kept" {
			continue
		}
		path := tb.paths(t, file.Location)[0]
		if _, ok := sizes[path]; ok {
			t.Errorf("%s is reported twice", path)
		}
		sizes[path] = file.Size
	}
	return sizes
}

// withoutChecksums leaves out each .NAME.crc whose NAME is among paths. On local disk Hadoop writes one beside every
// file, and deletes the two as one.
func withoutChecksums(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
		folder, name := path.Split(p)
		name, hidden := strings.CutPrefix(name, ".")
		name, checksum := strings.CutSuffix(name, ".crc")
		return hidden && checksum && slices.Contains(paths, folder+name)
	})
}

func same[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
