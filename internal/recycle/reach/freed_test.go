package reach_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle/reach"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

// expire removes snapshots, and returns what that frees.
func (f *fixture) expire(ids string) (freed, missing []reach.File, err error) {
	f.Helper()
	before := f.table
	f.update(`{"action":"remove-snapshots","snapshot-ids":[%s]}`, ids)
	var live reach.Set
	f.must(reach.NewWalker(f.objects, live.Mark).Table(f.Context(), f.table, f.pointer))
	missing, err = reach.Freed(f.Context(), f.objects, before, &live, collect(&freed))
	return freed, missing, err
}

func TestFreedIsWhatNoKeptSnapshotReaches(t *testing.T) {
	for ids, want := range map[string][]string{
		"1":   {"manifest list"},
		"1,2": {"b: data file of snapshot 2", "manifest", "manifest list", "manifest list", "s: statistics file of snapshot 2"},
		"3":   {"manifest list"}, // it deleted b, which its parent still needs
	} {
		f := newFixture(t, nil)
		f.write("first")
		f.write("a", "b")
		f.addStatistics(2, "s")
		f.write("-b")
		f.write("c")
		freed, missing, err := f.expire(ids)
		if d := cmp.Diff(want, describe(freed)); d != "" || missing != nil || err != nil {
			t.Errorf("expiring %s: missing %v, error %v\n%s", ids, missing, err, d)
		}
	}
}

func TestFreedVisitsAFileOnce(t *testing.T) {
	f := newFixture(t, nil)
	f.write("a", "b")
	f.write("-a")
	f.write("-b")
	freed, _, err := f.expire("1,2")
	if err != nil || len(freed) != 6 {
		t.Errorf("got %q, %v; want two each of data files, manifests and lists", describe(freed), err)
	}
}

func TestFreedGoesOnPastAMissingManifestOnly(t *testing.T) {
	prepare := func() (*fixture, string) {
		f := newFixture(t, nil)
		f.write("a")
		lost := f.newestManifest()
		f.write("b")
		f.write("-a", "-b")
		return f, lost
	}
	f, lost := prepare()
	f.remove(lost)
	freed, missing, err := f.expire("1,2")
	if err != nil || len(missing) != 1 || missing[0].Location != lost {
		t.Errorf("got missing %v and error %v, want %s", missing, err, lost)
	}
	wantSame(t, describe(freed), "b: data file of snapshot 2", "manifest", "manifest list", "manifest list")

	f, denied := prepare()
	f.faults.Inject(&drivertest.Fault{Op: objstore.OpGet, Contains: denied, Err: errs.Unavailable.Errorf("access denied")})
	_, _, err = f.expire("1,2")
	wantError(t, err, errs.Unavailable, "access denied")
}

func TestFreedStopsAtWhatMayBeAnAlias(t *testing.T) {
	f := newFixture(t, nil)
	f.write("a")
	alias := fmt.Sprintf("viewfs://cluster%s/data/a", f.folder)
	f.commit(f.stage(reachtest.Snapshot{Remove: []string{f.data("a")}, Add: []reachtest.File{{Location: alias, Absent: true}}}))
	freed, _, err := f.expire("1")
	wantError(t, err, errs.Corrupt, alias)
	wantSame(t, describe(freed))
}
