package recycle_test

import (
	"context"
	"crypto/rand"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/catalogtest"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/recycletest"
	"github.com/lakegate/lakegate/internal/source/native"
)

func (f *fixture) nothingIsEverDue() {
	f.Helper()
	time.Sleep(2 * keep)
	f.ok(f.Recycler.Tick(f.ctx))
	f.equal("purges due", len(must(f.Recycler.Due(f.ctx))), 0)
}

func (f *fixture) undrop(uuid, as string) error {
	return errOf(f.Recycler.Undrop(f.ctx, id("t"), uuid, id(as)))
}

func TestAPurgeWaitsAndThenLeavesNothing(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t", "write.metadata.previous-versions-max", "1", "write.data.path", f.at("shared"))
		f.write("t", "t/data/a")
		f.write("t", "shared/b")
		f.put("t/_hidden", "shared/theirs")
		f.ok(f.PurgeTable(f.ctx, id("t")))

		time.Sleep(keep - time.Second)
		f.equal("purges due", len(must(f.Recycler.Due(f.ctx))), 0)
		f.halted(must(f.Recycler.Purge(f.ctx, must(f.Recycler.Dropped(f.ctx))[0].ID, f.run())), recycle.Stopped, "kept until")
		f.opts.KeepDropped = time.Second
		f.put("t/data/of-a-staged-create")
		f.purgeDue()
		f.equal("left", f.under(""), []string{"shared/theirs", "t/data/of-a-staged-create"})
		f.fails(errs.NoSuchTable, f.undrop("", "t"))
	})
}

func TestAPlainDropCanBeUndoneAndNeverDeletes(t *testing.T) {
	inMemory(t, func(f *fixture) {
		var uuids []string
		for _, path := range []string{"first", "second", "third"} {
			f.create("t", path)
			f.write("t", path+"/data/a")
			table, _ := f.load("t")
			uuids = append(uuids, table.UUID())
			f.ok(f.Drop(f.ctx, catalog.Table, id("t")))
		}
		f.ok(f.undrop("", "t"))
		f.fails(errs.AlreadyExists, f.undrop(uuids[0], "t"))
		f.ok(f.undrop(uuids[0], "old"))
		for name, uuid := range map[string]string{"t": uuids[2], "old": uuids[0]} {
			table, _ := f.load(name)
			f.equal("UUID of "+name, table.UUID(), uuid)
		}
		f.equal("dropped", len(must(f.Recycler.Dropped(f.ctx))), 1)

		f.nothingIsEverDue()
		f.fails(errs.NoSuchTable, f.undrop(uuids[1], "late"))
		f.ok(f.Recycler.Forget(f.ctx))
		f.have(true, "second/data/a")
	})
}

func TestAPurgeBesideAnotherTableTakesOnlyItsOwn(t *testing.T) {
	for name, path := range map[string]string{"shared": "t", "nested": "t/data", "default": ""} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.create("a", "t")
				f.write("a", "t/data/own", "t/data/both")
				f.ok(f.Rename(f.ctx, catalog.Table, id("a"), id("b")))
				f.create("a", path)
				table, _ := f.load("a")
				f.write("a", table.Location()+"/theirs")
				if path != "" {
					f.write("a", "=t/data/both")
				}
				f.put("t/unknown")
				pointer := f.pointer("b")

				f.equal("state", f.purge("b").State, recycle.Done)
				f.have(false, "t/data/own", pointer)
				f.have(path != "", "t/data/both", "t/unknown")
				f.equal("state of the orphans", f.orphans("a").State, recycle.Done)
				f.whole("a")
			})
		})
	}
}

func TestAPurgeLeavesAHiveTablesFiles(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.write("t", "t/hive/migrated")
		f.source.hive = []commit.Surveyed{{ID: id("hive"), Pointer: commit.Pointer{Kind: catalog.Foreign}, Locations: []string{f.at("t/hive")}}}
		f.purge("t")
		f.equal("left", f.under("t"), []string{"t/hive/migrated"})
	})
}

func TestAPurgeSparesATableThatLivesOn(t *testing.T) {
	t.Run("registered twice", func(t *testing.T) {
		inMemory(t, func(f *fixture) {
			f.replaced()
			other := f.neighbour()
			must(other.Register(f.ctx, catalog.Table, id("twin"), f.pointer("t"), false))
			f.halted(f.purge("t"), recycle.Skipped, "its UUID is registered")
			other.whole("twin")
		})
	})
	t.Run("registered again, and gone around lakegate", func(t *testing.T) {
		inMemory(t, func(f *fixture) {
			f.replaced()
			table, _ := f.load("t")
			f.ok(f.PurgeTable(f.ctx, id("t")))
			must(f.Register(f.ctx, catalog.Table, id("u"), table.PreviousFiles()[1], false))
			f.fails(errs.AlreadyExists, f.undrop("", "t"))
			f.ok(f.Commits.Drop(f.ctx, catalog.Table, id("u")))
			f.nothingIsEverDue()
		})
	})
	for name, leave := range map[string]func(*fixture) error{
		"dropped again": func(f *fixture) error { return f.Drop(f.ctx, catalog.Table, id("twin")) },
		"unregistered":  func(f *fixture) error { return errOf(f.UnregisterTable(f.ctx, id("twin"))) },
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.replaced()
				must(f.Register(f.ctx, catalog.Table, id("twin"), f.pointer("t"), false))
				f.ok(f.PurgeTable(f.ctx, id("t")))
				f.ok(leave(f))
				f.nothingIsEverDue()
			})
		})
	}
	t.Run("renamed while its drop was in doubt", func(t *testing.T) {
		inMemory(t, func(f *fixture) {
			f.replaced()
			rival := f.rival()
			f.source.blind, f.source.send = true, func(func() commit.Outcome) commit.Outcome {
				f.ok(rival.Rename(f.ctx, catalog.Table, id("t"), id("u")))
				return commit.InDoubt{Cause: errDown}
			}
			f.halted(f.purge("t"), recycle.Skipped, "its UUID is registered")
			f.whole("u")
		})
	})
}

// rival returns another replica.
func (f *fixture) rival() *fixture {
	rival := *f
	rival.opts.Ledger = nil
	rival.restart()
	return &rival
}

// upstream can only drop whatever a name holds, and notes the purges that it is asked for.
type upstream struct {
	catalog.Catalog
	beforeDrop func()
	purged     []string
}

func (u *upstream) Drop(ctx context.Context, kind catalog.Kind, id names.ID) error {
	if u.beforeDrop != nil {
		u.beforeDrop()
	}
	return u.Catalog.Drop(ctx, kind, id)
}

func (u *upstream) PurgeTable(ctx context.Context, id names.ID) error {
	u.purged = append(u.purged, id.Name)
	return u.Catalog.PurgeTable(ctx, id)
}

func TestACommitBeforeTheDropIsNotLost(t *testing.T) {
	for name, race := range map[string]func(f *fixture, commit func()){
		"conditional": func(f *fixture, first func()) {
			f.source.send = func(send func() commit.Outcome) commit.Outcome { first(); return send() }
		},
		"upstream": func(f *fixture, first func()) { f.Recycler.Catalog = &upstream{Catalog: f.Commits, beforeDrop: first} },
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.replaced()
				rival, last := f.rival(), ""
				race(f, func() {
					rival.write("t", "t/data/last")
					last = rival.pointer("t")
				})
				f.ok(f.PurgeTable(f.ctx, id("t")))
				f.ok(f.undrop("", "t"))
				f.equal("pointer", f.pointer("t"), last)
			})
		})
	}
}

func TestAPurgeIsForwardedOnlyIfTheFilesAreOutOfReach(t *testing.T) {
	inMemory(t, func(f *fixture) {
		u := &upstream{Catalog: f.Commits}
		f.create("near", "near/t")
		f.create("far", "far/t")
		f.Recycler.Catalog, f.Recycler.Files = u, must(f.opts.Files.Confine(f.at("near")))
		f.ok(f.PurgeTable(f.ctx, id("near")))
		f.ok(f.PurgeTable(f.ctx, id("far")))
		f.equal("forwarded", u.purged, []string{"far"})
		f.purgeDue()
		f.equal("left", f.under("near"), []string(nil))
	})
}

func TestATableThatCannotBeReadCanBeDropped(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		f.put(f.pointer("t"))
		f.halted(f.purge("t"), recycle.Skipped, "cannot be read")
		f.equal("dropped", len(must(f.Recycler.Dropped(f.ctx))), 0)
	})
}

func TestADropOutlivesItsProcess(t *testing.T) {
	for _, sent := range []bool{true, false} {
		inMemory(t, func(f *fixture) {
			f.replaced()
			f.source.send = func(send func() commit.Outcome) commit.Outcome {
				if sent {
					send()
				}
				runtime.Goexit()
				return nil
			}
			var request sync.WaitGroup
			request.Go(func() { _ = f.PurgeTable(f.ctx, id("t")) })
			request.Wait()
			f.restart()
			f.ok(f.Recycler.Tick(f.ctx))
			if sent {
				f.purgeDue()
				f.equal("left", f.under("t"), []string(nil))
				return
			}
			f.ok(f.Commits.Drop(f.ctx, catalog.Table, id("t"))) // around lakegate, which proves nothing
			f.nothingIsEverDue()
		})
	}
}

func TestAnAbandonedDropIsNeverPurged(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		late := f.holdNextWrite()
		f.fails(errs.OutcomeUnknown, f.PurgeTable(f.ctx, id("t")))
		f.land(late)
		f.nothingIsEverDue()
		must(f.opts.Ledger.CloseEntry(f.ctx, f.entry(ledger.Abandoned).ID))
		f.nothingIsEverDue()
	})
}

func TestAnEarlierDropInDoubtDoesNotCallOffAPurge(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		f.holdNextWrite()
		f.fails(errs.OutcomeUnknown, f.Drop(f.ctx, catalog.Table, id("t")))
		f.purge("t")
		f.equal("left", f.under("t"), []string(nil))
	})
}

func TestADropThatLosesARaceDoesNotCallOffThePurge(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		rival, announced := f.rival(), make(chan struct{})
		var loser sync.WaitGroup
		f.source.send = func(send func() commit.Outcome) commit.Outcome {
			f.source.send = func(send func() commit.Outcome) commit.Outcome {
				close(announced)
				time.Sleep(time.Second)
				return send()
			}
			loser.Go(func() {
				if err := rival.Drop(f.ctx, catalog.Table, id("t")); !errs.Is(err, errs.NoSuchTable) {
					t.Errorf("the second drop gave %v, want no such table", err)
				}
			})
			<-announced
			return send()
		}
		f.ok(f.PurgeTable(f.ctx, id("t")))
		loser.Wait()
		f.purgeDue()
		f.equal("left", f.under("t"), []string(nil))
	})
}

func TestAPurgeThatWasCutShortBarsTheWayBackAndResumes(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		pointer := f.pointer("t")
		f.ok(f.PurgeTable(f.ctx, id("t")))
		time.Sleep(keep)
		fault := f.faults.Inject(&drivertest.Fault{Op: objstore.OpDeleteBatch, Contains: "snap-", Err: errDown})
		f.fails(errs.Unavailable, errOf(f.Recycler.Purge(f.ctx, must(f.Recycler.Due(f.ctx))[0].ID, f.run())))
		f.equal("faults and failures", []int{fault.Fired(), len(f.with(recycle.Failed))}, []int{1, 2})
		first := f.with(recycle.Deleted)

		f.faults.Clear()
		f.restart()
		f.fails(errs.Conflict, f.undrop("", "t"))
		f.fails(errs.Conflict, errOf(f.Register(f.ctx, catalog.Table, id("t"), pointer, false)))
		f.purgeDue()
		f.equal("left", f.under("t"), []string(nil))
		f.equal("deleted twice", slices.ContainsFunc(f.with(recycle.Deleted), func(path string) bool { return slices.Contains(first, path) }), false)
	})
}

func TestKeepingPassesTheCatalogSuite(t *testing.T) {
	name, files := rand.Text(), drivertest.Client(t, "s3://b/", &recycletest.Bucket{})
	catalogtest.Run(t, catalogtest.Harness{Open: func(t *testing.T) catalog.Catalog {
		return recycletest.NewGateway(native.New(db, name), recycle.Options{
			Name: name, Location: "s3://b/" + name, Files: files, DB: db, Ledger: committest.Ledger(t, db), KeepDropped: keep,
		})
	}})
}
