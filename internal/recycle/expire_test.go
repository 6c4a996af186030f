package recycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

// replaced makes a table whose only file, a, has been replaced by b.
func (f *fixture) replaced() (first int64) {
	f.create("t", "t")
	first = f.write("t", "t/data/a")
	f.write("t", "-t/data/a", "t/data/b")
	return first
}

// tidy asserts that a table has all that it needs, and nothing else.
func (f *fixture) tidy(name string) {
	f.Helper()
	f.whole(name)
	f.deleted(f.orphans(name))
}

func (f *fixture) tag(snapshot int64, more string) {
	f.update("t", `{"action": "set-snapshot-ref", "ref-name": "tag", "type": "tag", "snapshot-id": %d%s}`, snapshot, more)
}

func TestExpiryDeletesWhatItsDryRunSaid(t *testing.T) {
	inMemory(t, func(f *fixture) {
		first := f.replaced()
		dry, pointer := f.run(), f.pointer("t")
		dry.Apply = false
		planned := must(f.Recycler.Expire(f.ctx, id("t"), iceberg.Retention{OlderThan: time.Now()}, dry))
		f.equal("snapshots", planned.Snapshots, []int64{first})
		f.equal("pointer after a dry run", f.pointer("t"), pointer)

		want := f.with(recycle.WouldDelete)
		result := f.expire("t")
		f.deleted(result, want...)
		f.equal("result", result, planned)
		f.tidy("t")
	})
}

func TestExpiryOfARefOrAMiddleSnapshotKeepsWhatStays(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.tag(f.write("t", "t/data/first"), `, "max-ref-age-ms": 1`)
		f.write("t", "t/data/a", "t/data/b")
		f.write("t", "-t/data/b")
		f.equal("refs", f.expire("t").Refs, []string{"tag"})
		f.equal("data", f.under("t/data"), []string{"t/data/a", "t/data/first"})
		f.tidy("t")

		f.tag(f.write("t", "t/data/c"), "")
		deleting := f.write("t", "-t/data/c")
		f.write("t", "t/data/d")
		if !slices.Contains(f.expire("t").Snapshots, deleting) {
			t.Fatal("the snapshot that removed the file did not expire")
		}
		f.have(true, "t/data/c")
		f.tidy("t")
	})
}

func TestFlinkCanStillRestore(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		first := f.write("t", "t/data/a")
		summary := map[string]string{"flink.job-id": "job", "flink.max-committed-checkpoint-id": "7"}
		f.ok(f.commit("t", f.prepare("t", reachtest.Snapshot{Summary: summary}, "t/data/b")))
		f.write("t", "-t/data/a", "-t/data/b", "t/data/compacted")
		table, _ := f.load("t")
		pending := must(reachtest.FlinkManifest(f.ctx, f.opts.Files, table, 8, reachtest.File{Location: f.at("t/data/pending"), Size: 1}))

		result := f.expire("t")
		f.equal("snapshots", result.Snapshots, []int64{first})
		f.equal("names the job", strings.Contains(result.Reason, "Flink job job"), true)
		f.tidy("t")
		f.have(true, pending, "t/data/pending", "t/data/b")
	})
}

func TestAMissingManifestStopsExpiryOnlyIfItStays(t *testing.T) {
	inMemory(t, func(f *fixture) {
		manifests := func() []string {
			return slices.DeleteFunc(f.under("t/metadata"), func(path string) bool { return !strings.HasSuffix(path, ".avro") || strings.Contains(path, "snap-") })
		}
		f.create("t", "t")
		f.write("t", "t/data/a")
		expired := manifests()[0]
		f.write("t", "-t/data/a", "t/data/b")
		pointer := f.pointer("t")

		kept := slices.DeleteFunc(manifests(), func(path string) bool { return path == expired })[0]
		content := must(f.opts.Files.Get(f.ctx, f.at(kept), 1<<20))
		f.ok(f.opts.Files.Delete(f.ctx, f.at(kept)))
		f.halted(f.expire("t"), recycle.Stopped, kept)
		f.equal("pointer", f.pointer("t"), pointer)
		f.halted(f.orphans("t"), recycle.Stopped, kept)

		f.ok(f.opts.Files.Put(f.ctx, f.at(kept), content))
		f.ok(f.opts.Files.Delete(f.ctx, f.at(expired)))
		f.equal("state", f.expire("t").State, recycle.Done)
		f.equal("missing", f.with(recycle.Missing), []string{expired})
		f.deleted(f.orphans("t"), "t/data/a")
	})
}

func TestAFileOutsideTheTableIsNeverDeleted(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.create("t", "t")
		f.put("other/a", "t2/b", "other/c")
		f.write("t", "=other/a", "=t2/b", "=t/../other/c")
		f.write("t", "-other/a")
		f.expire("t")
		f.equal("kept by the expiry", f.with(recycle.Kept), []string{"other/a"})
		f.purge("t")
		f.equal("kept by the purge", f.with(recycle.Kept), []string{"t/../other/c", "t2/b"})
		f.equal("left", f.under(""), []string{"other/a", "other/c", "t2/b"})
	})
}

func TestBorrowedFilesStay(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		f.create("borrower", "borrower", "gc.enabled", "false")
		f.write("borrower", "=t/data/a", "=t/data/b")
		f.write("borrower", "borrower/data/own")
		f.halted(f.expire("borrower"), recycle.Skipped, "gc.enabled")
		f.halted(f.orphans("borrower"), recycle.Skipped, "gc.enabled")

		f.expire("t")
		f.deleted(f.orphans("t"))
		f.purge("t")
		f.whole("borrower")
		f.halted(f.purge("borrower"), recycle.Skipped, "gc.enabled")
		f.have(true, "t/data/a", "t/data/b", "borrower/data/own")
	})
}

func TestExpiryIsPlannedAgainAfterALostRace(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		rival := f.rival()
		f.source.send = func(send func() commit.Outcome) commit.Outcome {
			rival.ok(rival.commit("t", rival.prepare("t", reachtest.Snapshot{}, "-t/data/b", "t/data/c")))
			return send()
		}
		f.equal("snapshots", len(f.expire("t").Snapshots), 2)
		f.equal("data", f.under("t/data"), []string{"t/data/c"})
		f.tidy("t")
	})
}

func TestExpiryDeletesOnlyAfterItsCommitIsProved(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		late := f.holdNextWrite()
		f.fails(errs.OutcomeUnknown, errOf(f.tryExpire("t")))
		f.whole("t")

		f.land(late)
		f.equal("files that the next one finds", f.expire("t").Files, int64(3))
		f.tidy("t")
	})
}

func TestAKilledExpiryIsFinishedByTheNext(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.replaced()
		f.onReport = func([]recycle.File) error { return errDown }
		f.fails(errs.Unavailable, errOf(f.tryExpire("t")))
		f.have(true, "t/data/a")

		f.onReport = nil
		f.restart()
		f.ok(f.Rename(f.ctx, catalog.Table, id("t"), id("u")))
		f.write("u", "t/data/c")
		f.expire("u")
		f.tidy("u")
	})
}
