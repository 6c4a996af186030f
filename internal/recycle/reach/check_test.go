package reach_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle/reach"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

// wantReport checks the table, whose newest whole snapshot must be whole, or none if that is 0.
func (f *fixture) wantReport(whole int64, problems ...string) reach.Report {
	f.Helper()
	report, err := reach.Check(f.Context(), f.objects, f.table, f.pointer)
	f.must(err)
	var got []string
	for _, p := range report.Problems {
		got = append(got, fmt.Sprintf("%s: %s %v", p.Kind, p.State, p.Snapshots))
	}
	wantSame(f, got, problems...)
	if (report.Whole == nil) != (whole == 0) || report.Whole != nil && report.Whole.ID != whole {
		f.Errorf("the newest whole snapshot is %+v, want %d", report.Whole, whole)
	}
	return report
}

func TestCheckFindsDamage(t *testing.T) {
	for name, c := range map[string]struct {
		spoil    func(f *fixture, lastManifest string)
		whole    int64
		problems []string
	}{
		"nothing":            {func(*fixture, string) {}, 4, nil},
		"old metadata":       {func(f *fixture, _ string) { f.remove(f.table.PreviousFiles()[0]) }, 4, nil},
		"a file of the past": {func(f *fixture, _ string) { f.remove(f.data("gone")) }, 4, []string{"data file: missing [2]"}},
		"a file in two manifests": {
			func(f *fixture, _ string) { f.remove(f.data("b")) }, 1, []string{"data file: missing [2 3 4]"},
		},
		"a file of all":  {func(f *fixture, _ string) { f.truncate(f.data("a"), 1) }, 0, []string{"data file: wrong size [1 2 3 4]"}},
		"statistics":     {func(f *fixture, _ string) { f.remove(f.data("s")) }, 4, []string{"statistics file: missing [4]"}},
		"a manifest":     {func(f *fixture, m string) { f.remove(m) }, 2, []string{"manifest: missing [3 4]"}},
		"a cut manifest": {func(f *fixture, m string) { f.truncate(m, 100) }, 2, []string{"manifest: wrong size [3 4]"}},
		"a list": {
			func(f *fixture, _ string) { f.remove(f.table.Snapshots()[3].ManifestList) }, 3, []string{"manifest list: missing [4]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.write("a")
			f.write("b", "gone")
			f.write("c", "-gone")
			lastManifest := f.newestManifest()
			f.write("d")
			f.addStatistics(4, "s")
			c.spoil(f, lastManifest)
			f.wantReport(c.whole, c.problems...)
		})
	}
}

func TestCheckListsRatherThanAsks(t *testing.T) {
	f := newFixture(t, nil)
	f.write("a", "b", "c")
	f.commit(f.stage(reachtest.Snapshot{Add: []reachtest.File{{Location: t.TempDir() + "/outside"}}}))
	if report := f.wantReport(2); report.Files != 9 || f.faults.Attempts(objstore.OpStat) != 1 {
		t.Errorf("%d files took %d stats, want 9 and one for the file outside", report.Files, f.faults.Attempts(objstore.OpStat))
	}
}

func TestCheckDoesNotTakeAFailureForAbsence(t *testing.T) {
	for _, failure := range []error{
		objstore.ReplyError(http.StatusForbidden, nil, "AccessDenied", "", "no"),
		objstore.ReplyError(http.StatusInternalServerError, nil, "InternalError", "", "oops"),
		objstore.TransportError(context.DeadlineExceeded),
	} {
		f := newFixture(t, nil)
		f.write("first")
		f.write("missing", "doubtful")
		f.remove(f.data("missing"))
		listing := f.faults.Inject(&drivertest.Fault{Op: objstore.OpList, Err: errs.Unavailable.Errorf("no listing")})
		f.wantReport(1, "data file: missing [2]")

		stat := f.faults.Inject(&drivertest.Fault{Contains: "/doubtful", Err: failure})
		f.wantReport(0, "data file: missing [2]", "data file: could not verify [2]")

		get := f.faults.Inject(&drivertest.Fault{Contains: f.newestManifest(), Err: failure})
		f.wantReport(0, "manifest: could not verify [2]")
		if listing.Fired() == 0 || stat.Fired() == 0 || get.Fired() == 0 {
			t.Errorf("%v: the faults fired %d, %d and %d times", failure, listing.Fired(), stat.Fired(), get.Fired())
		}
	}
}
