//go:build interop

package recycle

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

func TestAgainstSpark(t *testing.T) {
	s := newSite(t)
	t.Run("agreement", func(t *testing.T) { agreement(t, s) })

	catalogs := []string{onDisk}
	if rig.Full() {
		catalogs = append(catalogs, onS3)
	}
	for _, catalog := range catalogs {
		t.Run("extra_roots/"+catalog, func(t *testing.T) { extraRoots(t, table{s, catalog, "host"}) })
		t.Run("flinks_last_checkpoint/"+catalog, func(t *testing.T) { flinksLastCheckpoint(t, table{s, catalog, "streamed"}) })
		t.Run("newer_metadata/"+catalog, func(t *testing.T) { newerMetadata(t, table{s, catalog, "restored"}) })
	}
}

// A story is a script in testdata, named for the table that it writes, and how that table is expired.
type story struct {
	name string
	// keep is how many snapshots stay however old. Zero leaves both that and the age to the table's properties.
	keep int
	// expires matches files that must be among those that expire, so that the comparison is not idle.
	expires []string
}

const (
	dataFile     = `^data/.*\d\.parquet$`
	manifestFile = `-m\d+\.avro$`
	manifestList = `/snap-.*\.avro$`
	metadataFile = `\.metadata\.json$`
)

var stories = []story{
	{name: "v1", expires: []string{dataFile, manifestFile, manifestList}},
	{name: "v2", keep: 1, expires: []string{`%2F.*\d\.parquet$`, `-deletes\.parquet$`, `\.stats$`, `/partition-stats-`}},
	{name: "v3", keep: 2, expires: []string{dataFile, `-deletes\.puffin$`}},
}

// Files that no table names. Spark passes over hidden names, and so does lakegate.
var (
	oldStrays    = []string{"stray", "data/stray.parquet", "data/part=a%2Fb/x y+z.parquet", "metadata/stray.avro", "other/deep/er/stray"}
	hiddenStrays = []string{"_SUCCESS", "data/.hidden", "data/_temporary/0/part.parquet", ".staging/part.parquet"}
	youngStrays  = []string{"data/young.parquet", "metadata/young.avro"}
)

// trial is a story on one store.
type trial struct {
	story
	table
	litter []string            // what a failed commit left
	read   map[string][]string // the rows of each snapshot, before any cleaning
}

// agreement takes all trials through each step together, so that they share the pauses around a cutoff.
func agreement(t *testing.T, s *site) {
	var trials []*trial
	for _, story := range stories {
		for _, catalog := range []string{onDisk, onS3} {
			if rig.Full() || catalog == onDisk || story.name == "v2" {
				trials = append(trials, &trial{story: story, table: table{s, catalog, story.name}})
			}
		}
	}
	step := func(name string, do func(*trial, *testing.T)) {
		for _, tr := range trials {
			t.Run(name+"/"+tr.String(), func(t *testing.T) { do(tr, t) })
		}
	}

	step("write", (*trial).writeOld)
	old := newCutoff()
	old.pass()
	step("write_more", (*trial).writeYoung)
	if t.Failed() {
		return
	}
	step("orphans", func(tr *trial, t *testing.T) { tr.orphans(t, old) })
	step("expire", func(tr *trial, t *testing.T) { tr.expire(t, old) })
	step("read", (*trial).readAgain)
	step("check", (*trial).check)
}

func (tr *trial) halves(t *testing.T) (old, young string) {
	t.Helper()
	old, young, _ = strings.Cut(script(t, tr.story.name), "-- cutoff\n")
	return old, young
}

func (tr *trial) writeOld(t *testing.T) {
	old, _ := tr.halves(t)
	tr.sql(t, old)
	tr.litter = withoutChecksums(tr.failCommit(t))
	tr.plant(t, slices.Concat(oldStrays, hiddenStrays)...)
}

func (tr *trial) writeYoung(t *testing.T) {
	_, young := tr.halves(t)
	tr.sql(t, young)
	tr.plant(t, youngStrays...)
	tr.read = tr.rows(t)
}

func (tr *trial) orphans(t *testing.T, old cutoff) {
	theirs := tr.sparkOrphans(t, old)
	ours := tr.byLakegate(t, "orphans", func() []string { return []string{"--older-than", old.age()} })
	same(t, "lakegate's orphans, against Spark's", theirs, withoutChecksums(ours.Removed))

	// Any others are metadata files that fell off the log.
	others := slices.DeleteFunc(theirs, func(p string) bool {
		return strings.HasSuffix(p, ".metadata.json") && !slices.Contains(tr.litter, p)
	})
	same(t, "the orphans, against those planted", slices.Sorted(slices.Values(slices.Concat(oldStrays, tr.litter))), others)
}

func (tr *trial) expire(t *testing.T, old cutoff) {
	call, flags := "expire_snapshots('$table')", func() []string { return nil }
	if keep := strconv.Itoa(tr.keep); tr.keep > 0 {
		call = "expire_snapshots('$table', " + old.timestamp() + ", " + keep + ")"
		flags = func() []string { return []string{"--older-than", old.age(), "--keep", keep} }
	}
	theirs := tr.bySpark(t, call)
	wantKinds(t, theirs.Removed, tr.expires...)
	same(t, "lakegate's expiry, against Spark's", theirs, tr.byLakegate(t, "expire", flags))
	t.Logf("%d of %d snapshots stay, and %d files go", len(theirs.Kept.Snapshots), len(tr.read), len(withoutChecksums(theirs.Removed)))
}

func (tr *trial) readAgain(t *testing.T) {
	want := map[string][]string{}
	for _, snapshot := range tr.load(t).Metadata.History.Snapshots {
		id := strconv.FormatInt(snapshot.ID, 10)
		want[id] = tr.read[id]
	}
	same(t, "the rows of the kept snapshots", want, tr.rows(t))
}

// check passes on the cleaned table, and names a file of each kind once that is gone.
func (tr *trial) check(t *testing.T) {
	if r := tr.gate.run(t, "check", tr.String()); len(r.Files) > 0 {
		t.Errorf("check finds fault with %+v", r.Files)
	}

	needed := slices.Concat(tr.sql(t, `
		SELECT min(file_path) FROM $table.all_files GROUP BY content UNION ALL SELECT min(path) FROM $table.all_manifests`)...)
	h := tr.load(t).Metadata.History
	needed = append(needed, h.Snapshots[0].ManifestList)
	for _, of := range slices.Concat(h.Statistics, h.PartitionStatistics) {
		needed = append(needed, of.Statistics)
	}
	all := tr.files(t)
	for _, gone := range tr.paths(t, needed...) {
		tr.remove(t, gone)
		r, status := tr.gate.try(t, "check", tr.String())
		same(t, "check's exit status without "+path.Base(gone), 1, status)
		same(t, "the files that check reports", []string{gone}, slices.Collect(maps.Keys(tr.sizes(t, r))))
		tr.put(t, gone, all[gone])
	}
}

func wantKinds(t *testing.T, paths []string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !slices.ContainsFunc(paths, regexp.MustCompile(pattern).MatchString) {
			t.Errorf("nothing matches %s among %q", pattern, paths)
		}
	}
}
