package recycle_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

func TestOrphansAreOldUnnamedAndInSight(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t", "write.data.path", f.at("shared"))
		f.update("t", `{"action": "add-spec", "spec": {"spec-id": 1, "fields": [{"source-id": 1, "field-id": 1000, "name": "_p", "transform": "identity"}]}}`)
		f.write("t", "t/data/live")
		f.put("t/data/old", "t/data/_p=1/old", "t/_other/old", "t/data/.old", "t/data/_q=1/old", "t2/old", "shared/old")
		must(f.bucket.BeginUpload(f.ctx, strings.TrimPrefix(f.at("t/data/stale"), "s3://b/")))
		time.Sleep(minAge + time.Second)
		f.put("t/data/young")
		must(f.bucket.BeginUpload(f.ctx, strings.TrimPrefix(f.at("t/data/running"), "s3://b/")))
		want := []string{"t/data/_p=1/old", "t/data/old", "t/data/stale"}

		dry, before := f.run(), f.under("t")
		dry.Apply = false
		must(f.Recycler.Orphans(f.ctx, id("t"), 0, dry))
		f.equal("would delete", f.with(recycle.WouldDelete), want)
		f.equal("files after a dry run", f.under("t"), before)

		f.deleted(must(f.Recycler.Orphans(f.ctx, id("t"), 2*minAge, f.run())))
		f.deleted(must(f.Recycler.Orphans(f.ctx, id("t"), 0, f.run())), want...)
		f.equal("announced", f.with(recycle.Deleting), want)
		f.equal("uploads", len(must(f.opts.Files.Uploads(f.ctx, f.at("t")))), 1)
		f.whole("t")
	})
}

func TestAliasesNameOneFile(t *testing.T) {
	for store, alias := range map[string]string{
		"s3://b/":                           "s3a://b/",
		"abfss://c@a.dfs.core.windows.net/": "wasbs://c@a.blob.core.windows.net/",
	} {
		inMemoryAt(t, store, func(f *fixture) {
			f.create("t", "t")
			f.write("t", strings.Replace(f.at("t/data/live"), store, alias, 1))
			f.put("t/data/orphan")
			f.deleted(f.orphans("t"), "t/data/orphan")
		})
	}
}

func TestAnUnknownAliasStopsTheRun(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.write("t", "t/data/live")
		f.write("t", "-t/data/live", "="+strings.Replace(f.at("t/data/live"), "s3:", "oss:", 1))
		f.halted(f.expire("t"), recycle.Stopped, "may be another name")
		f.halted(f.orphans("t"), recycle.Stopped, "may be another name")
		f.have(true, "t/data/live")
	})
}

func TestKeysAreTakenLiterally(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t/")
		f.write("t", "t/data/p=a%2Fb/f", "t//data/g")
		f.put("t/data/p=a/b/f", "t/data/g")
		f.deleted(f.orphans("t"), "t/data/g", "t/data/p=a/b/f")
		f.whole("t")
	})
}

func TestOrphansLeaveWhatOthersMayOwn(t *testing.T) {
	hive := func(f *fixture, locations ...string) {
		f.source.hive = []commit.Surveyed{{ID: id("hive"), Pointer: commit.Pointer{Kind: catalog.Foreign}, Locations: locations}}
	}
	for name, place := range map[string]func(*fixture){
		"a table":         func(f *fixture) { f.create("n", "t/n") },
		"its data folder": func(f *fixture) { f.create("n", "n", "write.data.path", f.at("t/n")) },
		"another catalog": func(f *fixture) { f.neighbour().create("n", "n", "write.data.path", f.at("t/n")) },
		"a Hive table":    func(f *fixture) { hive(f, f.at("t//n/")) },
		"a partition":     func(f *fixture) { hive(f, "hdfs://nn/hive", strings.Replace(f.at("t/n"), "s3:", "s3a:", 1)) },
		"a view": func(f *fixture) {
			f.source.hive = []commit.Surveyed{{ID: id("v"), Pointer: commit.Pointer{Kind: catalog.View}, Locations: []string{f.at("t/n")}}}
		},
		"a namespace": func(f *fixture) {
			must(f.CreateNamespace(f.ctx, names.Namespace{"n"}, catalog.Properties{"location": f.at("t/n")}))
		},
		"a dropped table": func(f *fixture) {
			f.create("n", "n", "write.data.path", f.at("t/n"))
			f.ok(f.Drop(f.ctx, catalog.Table, id("n")))
		},
		"a foreign UUID": func(f *fixture) {
			f.create("n", "t/n", "write.metadata.compression-codec", "gzip")
			must(f.UnregisterTable(f.ctx, id("n")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.create("t", "t")
				f.put("t/n/theirs", "t/nearby")
				place(f)
				f.deleted(f.orphans("t"), "t/nearby")
				f.equal("reported as kept", slices.Contains(f.with(recycle.Kept), "t/n/"), true)
			})
		})
	}
}

func TestOrphansSkipALocationThatIsNotTheTablesAlone(t *testing.T) {
	for name, paths := range map[string][2]string{"shared": {"t", "t"}, "inside": {"o/t", "o"}, "a namespace's": {"db.db", "o"}} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.create("t", paths[0])
				f.create("other", paths[1])
				f.put(paths[0] + "/data/theirs")
				f.halted(f.orphans("t"), recycle.Skipped, "not its alone")
			})
		})
	}
}

func TestSwitchesKeepTheRecyclerAway(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t", recycle.PropMaintenance, "false")
		f.put("t/orphan")
		time.Sleep(2 * minAge)
		policy := f.run()
		policy.Unasked = true
		f.halted(must(f.Recycler.Orphans(f.ctx, id("t"), 0, policy)), recycle.Skipped, recycle.PropMaintenance)

		f.Recycler.ReadOnly = true
		f.halted(f.orphans("t"), recycle.Stopped, "read_only")
		f.halted(f.expire("t"), recycle.Stopped, "read_only")
		f.Recycler.ReadOnly = false
		f.deleted(f.orphans("t"), "t/orphan")
	})
}

func TestARestoredCatalogStopsEveryRun(t *testing.T) {
	for _, lost := range []int{1, 3} {
		inMemory(t, func(f *fixture) {
			f.create("t", "t")
			f.write("t", "t/data/a")
			f.write("t", "-t/data/a")
			backup := f.pointer("t")
			for i := range lost {
				f.write("t", fmt.Sprint("t/data/lost", i))
			}
			must(f.Register(f.ctx, catalog.Table, id("t"), backup, true))
			f.halted(f.expire("t"), recycle.Stopped, "newer version")
			f.halted(f.orphans("t"), recycle.Stopped, "newer version")
			f.halted(f.purge("t"), recycle.Stopped, "newer version")

			must(f.Recycler.Undrop(f.ctx, id("t"), "", id("t")))
			f.write("t", "t/data/b")
			f.equal("state after a commit", f.orphans("t").State, recycle.Done)
			f.have(lost > 1, "t/data/lost0") // one alone is what a failed commit leaves
		})
	}
}

func TestACommitThatDiedDoesNotStopAnIdleTableForEver(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		base, location := f.load("t")
		next := must(f.prepare("t", reachtest.Snapshot{}, "t/data/new").Apply(base, location, time.Now()))
		f.ok(f.opts.Files.Put(f.ctx, iceberg.NextFile(next, location, "died"), next.JSON()))
		f.put("t/orphan")
		f.halted(f.orphans("t"), recycle.Stopped, "died.metadata.json")
		time.Sleep(7 * 24 * time.Hour)
		f.deleted(f.orphans("t"), "t/orphan")
	})
}

func TestEachBatchFollowsThePointer(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		for i := range 1000 {
			f.put(fmt.Sprint("t/data/a", i))
		}
		f.put("t/data/y", "t/data/z")
		f.onReport = func([]recycle.File) error {
			f.onReport = nil
			f.write("t", "=t/data/z")
			return nil
		}
		f.equal("deleted", f.orphans("t").Files, int64(1001))
		f.whole("t")
	})
}

func TestAFailureEndsTheRun(t *testing.T) {
	for _, fault := range []*drivertest.Fault{
		{Op: objstore.OpList}, {Op: objstore.OpGet, Contains: "snap-"}, {Op: objstore.OpGet, Contains: "stray"}, {Op: objstore.OpDelete},
	} {
		inMemory(t, func(f *fixture) {
			f.create("t", "t")
			f.write("t", "t/data/live")
			f.put("t/orphan", "t/stray.metadata.json")
			time.Sleep(2 * minAge)
			fault.Err = errDown
			f.faults.Inject(fault)
			result, err := f.Recycler.Orphans(f.ctx, id("t"), 0, f.run())
			if f.fails(errs.Unavailable, err); fault.Fired() == 0 || result.Files > 0 || len(f.with(recycle.Deleted)) > 0 {
				t.Fatalf("a fault of %s fired %d times, and the run gave %+v", fault.Op, fault.Fired(), result)
			}
			f.faults.Clear()
			f.deleted(f.orphans("t"), "t/orphan")
		})
	}
}

func TestAReportThatFailsHoldsBackItsBatch(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.put("t/orphan")
		time.Sleep(2 * minAge)
		paused := errs.Forbidden.Errorf("paused")
		f.onReport = func([]recycle.File) error { return paused }
		if _, err := f.Recycler.Orphans(f.ctx, id("t"), 0, f.run()); !errors.Is(err, paused) {
			t.Fatalf("got %v, want the report's error", err)
		}
		f.have(true, "t/orphan")
	})
}

func TestLocalFiles(t *testing.T) {
	dir := t.TempDir()
	f := newFixture(t, "file://"+dir, drivertest.LocalClient(t), 0)
	orphans := func() recycle.Result {
		f.ok(filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error {
			return os.Chtimes(path, time.Time{}, time.Now().Add(-2*minAge))
		}))
		return must(f.Recycler.Orphans(f.ctx, id("t"), 0, f.run()))
	}
	f.create("t", "t")
	f.write("t", "file:"+dir+"/t/data/live")
	f.put("t/data/.live.crc", "t/data/orphan", "t/data/.orphan.crc", "elsewhere/a", "t/real/b")
	f.ok(os.Symlink("../elsewhere", dir+"/t/link"))
	f.ok(os.Symlink("../real/b", dir+"/t/data/link"))

	f.write("t", "=t/data/link", "=t/link/a")
	f.halted(orphans(), recycle.Stopped, "symbolic link")
	f.write("t", "-t/data/link", "-t/link/a")
	f.expire("t")
	f.equal("kept", f.with(recycle.Kept), []string{"t/data/link", "t/link/a"})
	f.deleted(orphans(), "t/data/orphan", "t/real/b")
	f.have(false, "t/data/.orphan.crc")
	f.have(true, "t/data/.live.crc", "elsewhere/a")

	f.ok(errors.Join(os.Remove(dir+"/t/link"), os.Remove(dir+"/t/data/link")))
	f.purge("t")
	if _, err := os.Stat(dir + "/t"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the purge left %q, and a stat of its folder gives %v", f.under("t"), err)
	}
}
