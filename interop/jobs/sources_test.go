//go:build interop

package jobs

import (
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/recycle/jobs/jobstest"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/interop/rig"
)

const (
	keeping = "recycler: {keep_dropped: 5s}"
	// promptly is how soon after keep_dropped a purge is promised to start.
	promptly = 10 * time.Second
)

func TestANativeCatalogKeepsAndPurges(t *testing.T) {
	t.Parallel()
	testKeepAndPurge(t, start(t, t.TempDir(), keeping, "catalogs: {lake: {type: native, location: FOLDER}}"))
}

func TestAMetastoreKeepsAndPurges(t *testing.T) {
	hms := rig.Metastore(t, rig.Hive3)
	testKeepAndPurge(t, start(t, t.TempDir(), keeping, "catalogs: {lake: {type: hms, location: FOLDER, uri: '"+hms.URI+"'}}"))
}

func TestAnUpstream(t *testing.T) {
	upstream := rig.Reference(t)
	folder := upstream.Dir + "/warehouse"

	t.Run("whose storage is in reach keeps and purges", func(t *testing.T) {
		testKeepAndPurge(t, start(t, folder, keeping, "catalogs: {lake: {type: rest, location: FOLDER, uri: '"+upstream.URL+"'}}"))
	})

	t.Run("whose storage is out of reach is left to purge", func(t *testing.T) {
		g := start(t, folder, keeping, "catalogs: {lake: {type: rest, uri: '"+upstream.URL+"'}}")
		all := g.addTables(t, "far", 1, jobstest.Shape{Live: 2, Orphans: 1})
		g.want(t, "ls lake.far", 0, "lake.far.t0")
		g.want(t, "check lake.far", 1, "lake.far.t0")
		g.Purge(t, "far.t0")
		all.wantFiles(t, "live", 0)
		g.want(t, "ls --dropped", 0, "No dropped table")
		g.want(t, "undrop lake.far.t0", 1, "no dropped table")
	})
}

func testKeepAndPurge(t *testing.T, g gateway) {
	all := g.addTables(t, "db", 3, jobstest.Shape{Live: 2, Orphans: 1})
	restored, unregistered, purged := all[:1], all[1:2], all[2:]
	files := purged.files("")

	g.Purge(t, "db.t0")
	g.want(t, "ls lake.db --dropped", 0, restored[0].UUID+"  kept")
	g.want(t, "undrop lake.db.t0 --as lake.db.back", 0, "Restored lake.db.back")
	g.Call(t, "DELETE", "namespaces/db/tables/t1", "")
	g.Purge(t, "db.t2")

	until := read[admin.DroppedTables](t, g, "ls lake.db.t2 --dropped").Tables[0].KeptUntil
	rig.Await(t, "the purge begins", func() bool { return len(purged.files("")) < len(files) })
	if late := time.Since(until); late < 0 || late > promptly {
		t.Errorf("the purge began %s after keep_dropped had passed", late)
	} else {
		t.Logf("the purge began %s after keep_dropped had passed", late)
	}
	g.finish(t, g.newestJob(t).ID, files)
	purged.wantFiles(t, "", 0)
	g.want(t, "undrop lake.db.t2", 1, "no dropped table")

	g.want(t, "ls lake.db", 0, "table  lake.db.back\n")
	g.want(t, "expire lake --apply", 0, "lake.db.back: 1 snapshot expired")
	g.want(t, "orphans lake.db --apply", 0, "lake.db.back: 1 file (3 B) deleted")
	g.want(t, "check lake.db.back", 0, "whole")
	unregistered.wantFiles(t, "live", 2)
	unregistered.wantFiles(t, "o", 2) // old and orphan
}
