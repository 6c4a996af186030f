package recycle_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

// holdNextWrite leaves the next write in doubt until it is abandoned, and returns what delivers it.
func (f *fixture) holdNextWrite() (deliver func() commit.Outcome) {
	var held func() commit.Outcome
	f.source.blind, f.source.send = true, func(send func() commit.Outcome) commit.Outcome {
		held = send
		return commit.InDoubt{Cause: errDown}
	}
	return func() commit.Outcome { return held() }
}

func (f *fixture) land(deliver func() commit.Outcome) {
	f.Helper()
	f.equal("outcome of the late write", deliver(), commit.Applied{})
	f.ok(commit.NewSettler(f.Commits).Tick(f.ctx))
}

func (f *fixture) entry(state ledger.State) ledger.Entry {
	f.Helper()
	doubts := must(f.opts.Ledger.Doubts(f.ctx))
	i := slices.IndexFunc(doubts, func(e ledger.Entry) bool { return e.Catalog == f.opts.Name && e.State == state })
	if i < 0 {
		f.Fatalf("no entry is %s", state)
	}
	return doubts[i]
}

func (f *fixture) loseNextWrite() {
	f.source.send = func(func() commit.Outcome) commit.Outcome { return commit.InDoubt{Cause: errDown} }
}

func TestARefusedDoubtsFileIsDeletedUnasked(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.loseNextWrite()
		f.write("t", "t/data/a")
		litter := f.entry(ledger.Refused).Files[0]
		f.have(true, litter)
		f.ok(f.Recycler.Tick(f.ctx))
		f.have(false, litter)
		f.tidy("t")
	})
}

func TestARefusedDoubtsFileStaysIfItIsRegistered(t *testing.T) {
	t.Run("by the refused request", func(t *testing.T) {
		inMemory(t, func(f *fixture) {
			f.create("t", "t")
			file := must(f.UnregisterTable(f.ctx, id("t"))).MetadataLocation
			f.loseNextWrite()
			must(f.Register(f.ctx, catalog.Table, id("t"), file, false))
			must(f.UnregisterTable(f.ctx, id("t")))
			f.equal("the entry's files", f.entry(ledger.Refused).Files, []string{file})
			f.ok(f.Recycler.Tick(f.ctx))
			f.have(true, file)
		})
	})
	t.Run("since", func(t *testing.T) {
		inMemory(t, func(f *fixture) {
			f.create("t", "t")
			f.loseNextWrite()
			f.write("t", "t/data/a")
			must(f.Register(f.ctx, catalog.Table, id("t"), f.entry(ledger.Refused).Files[0], true))
			f.ok(f.Recycler.Tick(f.ctx))
			f.whole("t")
		})
	})
}

func TestAnAbandonedDoubtProtectsItsFilesUntilItIsClosed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.write("t", "t/data/a")
		f.holdNextWrite()
		f.fails(errs.OutcomeUnknown, f.commit("t", f.prepare("t", reachtest.Snapshot{}, "t/data/doubted")))
		e := f.entry(ledger.Abandoned)
		f.write("t", "-t/data/a")

		f.ok(f.Recycler.Tick(f.ctx))
		f.deleted(f.expire("t"))
		f.deleted(f.orphans("t"))
		denied := f.faults.Inject(&drivertest.Fault{Contains: e.Files[0], Times: 1, Err: errs.Forbidden.Errorf("access denied")})
		f.halted(f.orphans("t"), recycle.Stopped, "access denied")
		f.equal("denials", denied.Fired(), 1)
		f.halted(f.purge("t"), recycle.Stopped, e.ID)
		must(f.Recycler.Undrop(f.ctx, id("t"), "", id("t")))

		must(f.opts.Ledger.CloseEntry(f.ctx, e.ID))
		f.orphans("t")
		f.have(false, e.Files[0], "t/data/doubted", "t/data/a")
		f.whole("t")
	})
}

func TestADoubtThatNamesNoFileHoldsUpItsTable(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.create("other", "other")
		f.put("t/orphan", "other/orphan")
		f.opts.Ledger.Save(f.ctx, ledger.Entry{
			ID: commit.NewWriteID(), Catalog: f.opts.Name, State: ledger.Abandoned,
			Details: ledger.Details{Operation: "commit", Names: []string{"db.t"}, Write: []byte("{}")},
		})
		f.halted(f.orphans("t"), recycle.Stopped, "in doubt")
		f.deleted(f.orphans("other"), "other/orphan")
	})
}

func TestAClaimRefusesWhatWouldBePlacedInIt(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "dir/t")
		f.create("other", "other")
		f.put("dir/t/orphan")
		f.onReport = func([]recycle.File) error {
			f.onReport = nil
			for _, path := range []string{"dir", "dir/t", "dir/t/n"} {
				f.fails(errs.Conflict, f.tryCreate("n", path))
			}
			f.fails(errs.Conflict, errOf(f.Register(f.ctx, catalog.Table, id("n"), f.pointer("t"), false)))
			f.fails(errs.Conflict, f.commit("other", reachtest.Change(`{"requirements": [], "updates": [{"action": "set-location", "location": "`+f.at("dir/t/n")+`"}]}`)))
			f.fails(errs.Conflict, errOf(f.CreateNamespace(f.ctx, names.Namespace{"n"}, catalog.Properties{"location": f.at("dir/t/n")})))
			f.equal("a second job is busy", errors.Is(errOf(f.Recycler.Orphans(f.ctx, id("t"), 0, recycle.Run{Apply: true})), recycle.ErrBusy), true)

			must(f.CreateNamespace(f.ctx, names.Namespace{"above"}, catalog.Properties{"location": f.at("dir")}))
			f.create("beside", "dir/t2")
			f.create("default", "")
			return nil
		}
		f.deleted(f.orphans("t"), "dir/t/orphan")
		f.create("n", "dir/t/n")
	})
}

func TestAClaimEndsWithItsLease(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.put("t/n/old")
		time.Sleep(2 * minAge)
		f.onReport = func([]recycle.File) error {
			f.onReport = nil
			time.Sleep(time.Minute) // a stall, for which others take it for dead
			f.restart()
			f.create("n", "t/n")
			return nil
		}
		if _, err := f.Recycler.Orphans(f.ctx, id("t"), 0, f.run()); !errors.Is(err, ledger.ErrLeaseEnded) {
			t.Fatalf("got %v, want the end of the lease", err)
		}
		f.have(true, "t/n/old")
	})
}

func TestAPlacementOnItsWayHoldsOffAClaim(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		busy := func() bool { return errors.Is(errOf(f.Recycler.Orphans(f.ctx, id("t"), 0, f.run())), recycle.ErrBusy) }
		placement := catalog.Placement{ID: id("n"), Locations: map[string]string{"location": f.at("t/n")}}
		done := must(f.Recycler.Place(f.ctx, placement))
		f.equal("busy while it is on its way", busy(), true)
		done()
		f.equal("busy once it is done", busy(), false)

		must(f.Recycler.Place(f.ctx, placement))
		f.restart()
		f.equal("busy just after its process died", busy(), true)
		time.Sleep(time.Hour)
		f.equal("busy long after", busy(), false)
	})
}

func TestRunsShareASurveyUntilSomethingIsPlaced(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.create("n", "t/n")
		since := time.Now()
		surveys := func(name string, since time.Time) int {
			f.Helper()
			before := f.source.surveys
			f.equal("state", must(f.Recycler.Orphans(f.ctx, id(name), 0, recycle.Run{Apply: true, Since: since})).State, recycle.Done)
			return f.source.surveys - before
		}
		f.equal("surveys at first", surveys("t", since), 1)
		f.create("default", "")
		f.equal("for another table", surveys("default", since), 0)
		f.create("placed", "placed")
		f.equal("after a placement", surveys("t", since), 1)
		f.ok(f.Rename(f.ctx, catalog.Table, id("n"), id("m")))
		f.equal("after a rename that matters", surveys("t", since), 1)
		time.Sleep(time.Second)
		f.equal("for a later request", surveys("t", time.Now()), 1)
		time.Sleep(time.Minute)
		f.equal("after a minute", surveys("t", since), 1)
	})
}
