package reach_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/manifest"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle/reach"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

func TestWalkNamesEveryKind(t *testing.T) {
	f := newFixture(t, map[string]string{"format-version": "3"})
	var add []reachtest.File
	for content := range manifest.DeletionVectors + 1 {
		add = append(add, reachtest.File{Location: f.data(fmt.Sprint(content)), Content: content})
	}
	f.commit(f.stage(reachtest.Snapshot{Add: add}))
	f.addStatistics(1, "s")
	f.update(`{"action":"set-partition-statistics","partition-statistics":{"snapshot-id":1,"statistics-path":%q,"file-size-in-bytes":1}}`, f.data("p"))

	files, err := f.walk()
	f.must(err)
	wantSame(t, describe(files),
		"0: data file of snapshot 1", "1: position delete file of snapshot 1", "2: equality delete file of snapshot 1",
		"3: deletion vector file of snapshot 1", "s: statistics file of snapshot 1", "p: partition statistics file of snapshot 1",
		"manifest", "manifest", "manifest list", "version hint", "metadata file",
		"previous metadata file", "previous metadata file", "previous metadata file")
}

func TestOnlyOrphansAreUnmarked(t *testing.T) {
	for format := 1; format <= 3; format++ {
		f := newFixture(t, map[string]string{"format-version": strconv.Itoa(format)})
		f.write("a", "p=x%2Fy/b")
		f.write("c", "-a")
		f.commit(f.stage(reachtest.Snapshot{Branch: "side", Add: []reachtest.File{{Location: f.data("d")}}}))
		for _, location := range []string{f.data("orphan"), f.data("p=x/y/b"), f.folder + "/metadata/version-hint.text"} {
			f.must(f.objects.Put(t.Context(), location, nil))
		}
		wantSame(t, f.orphans(nil), "orphan", "b")
	}
}

func TestWalkReadsManifestsThatASnapshotNamesItself(t *testing.T) {
	f := newFixture(t, map[string]string{"format-version": "1"})
	f.write("a")
	f.update(`{"action":"add-snapshot","snapshot":{"snapshot-id":2,"timestamp-ms":1,"manifests":[%q]}},`+
		`{"action":"remove-snapshots","snapshot-ids":[1]}`, f.newestManifest())
	files, err := f.walk()
	f.must(err)
	wantSame(t, describe(files[:3]), "a: data file of snapshot 2", "manifest", "version hint")
}

func TestEachManifestIsReadOnce(t *testing.T) {
	f := newFixture(t, nil)
	w := reach.NewWalker(f.objects, new(reach.Set).Mark)
	for _, commits := range []int{20, 1} {
		for range commits {
			f.write(fmt.Sprint(f.lastID))
		}
		before := f.faults.Attempts()
		f.must(w.Table(t.Context(), f.table, f.pointer))
		if got := f.faults.Attempts() - before; got != 2*commits {
			t.Errorf("%d requests after %d commits, want a list and a manifest for each", got, commits)
		}
	}
}

func TestWalkStops(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*fixture)
		kind  errs.Kind
		text  string
	}{
		"at a missing manifest": {func(f *fixture) { f.remove(f.newestManifest()) }, errs.NotFound, "a manifest of snapshot 1"},
		"at a missing list":     {func(f *fixture) { f.remove(f.table.Snapshots()[0].ManifestList) }, errs.NotFound, "a manifest list of snapshot 1"},
		"at a cut manifest":     {func(f *fixture) { f.truncate(f.newestManifest(), 100) }, errs.Corrupt, "damaged"},
		"at a relative path": {func(f *fixture) {
			f.commit(f.stage(reachtest.Snapshot{Add: []reachtest.File{{Location: "data/b", Absent: true}}}))
		}, errs.Corrupt, `"data/b"`},
		"at an encrypted table": {func(f *fixture) {
			f.update(`{"action":"set-properties","updates":{"encryption.key-id":"k"}}`)
		}, errs.Unsupported, "encrypted"},
		"at an encrypted list": {func(f *fixture) {
			f.update(`{"action":"add-snapshot","snapshot":{"snapshot-id":2,"sequence-number":2,"timestamp-ms":1,"manifest-list":"/l","key-id":"k"}}`)
		}, errs.Unsupported, "encrypted"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.write("a")
			c.spoil(f)
			_, err := f.walk()
			wantError(t, err, c.kind, c.text)
		})
	}
}

func TestAListShorterThanItsSummaryStopsTheWalkUnlessExcused(t *testing.T) {
	f := newFixture(t, nil)
	f.commit(f.stage(reachtest.Snapshot{Summary: map[string]string{"total-data-files": "1"}}))
	_, err := f.walk()
	wantError(t, err, errs.Corrupt, "lakegate.maintenance.check-totals")
	f.update(`{"action":"set-properties","updates":{"lakegate.maintenance.check-totals":"false"}}`)
	_, err = f.walk()
	f.must(err)
}

func TestACancelledWalkFails(t *testing.T) {
	f := newFixture(t, nil)
	f.write("a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := reach.NewWalker(f.objects, new(reach.Set).Mark).Table(ctx, f.table, f.pointer); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFlinksPendingFilesAreRoots(t *testing.T) {
	f := newFixture(t, nil)
	f.write("a")
	pend := func(name string) string {
		location, err := reachtest.FlinkManifest(t.Context(), f.objects, f.table, 7, reachtest.File{Location: f.data(name)})
		f.must(err)
		return location
	}
	pend("in the default folder")
	f.update(`{"action":"set-properties","updates":{"flink.manifests.location":%q}}`, t.TempDir())
	pend("in a folder of its own")
	committed := pend("committed meanwhile")
	vanish := f.faults.Inject(&drivertest.Fault{Op: objstore.OpGet, Contains: committed, Do: func(objstore.Request) { f.remove(committed) }})

	wantSame(t, f.orphans(func(w *reach.Walker) { f.must(w.Flink(t.Context(), f.table)) }), "committed meanwhile")
	if vanish.Fired() != 1 {
		t.Errorf("the manifest vanished %d times", vanish.Fired())
	}

	f.truncate(pend("damaged"), 100)
	wantError(t, reach.NewWalker(f.objects, new(reach.Set).Mark).Flink(t.Context(), f.table), errs.Corrupt, "pending Flink manifest")
}
