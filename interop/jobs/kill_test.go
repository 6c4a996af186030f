//go:build interop

package jobs

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/recycle/jobs/jobstest"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// slowLake deletes slowly enough for a test to step in.
const slowLake = `
commit: {lease: 2s}
recycler: {keep_dropped: 0s, workers: 1}
catalogs: {lake: {type: native, location: FOLDER}}
storage: [{prefix: "file://FOLDER/", limits: {recycler: {writes_per_second: 100}}}]`

// interruptMidway calls interrupt once some of the files have gone, and proves that some were left.
func interruptMidway(t *testing.T, left func() []string, total int, interrupt func()) {
	t.Helper()
	rig.Await(t, "a file is deleted", func() bool { return len(left()) < total })
	if interrupt(); len(left()) == 0 {
		t.Fatal("the job had finished before it was interrupted")
	}
}

func TestOnSQLite(t *testing.T) {
	t.Parallel()
	testOneProcess(t, "")
}

func testOneProcess(t *testing.T, state string) {
	g := start(t, t.TempDir(), slowLake, state)

	t.Run("orphans are deleted after a kill", func(t *testing.T) {
		all := g.addTables(t, "a", 1, jobstest.Shape{Live: 3, Orphans: 150})
		orphans := all.files("orphan")
		_, wait := g.background(t, "orphans lake.a --apply")
		interruptMidway(t, func() []string { return all.files("orphan") }, len(orphans), g.Kill)
		g.Start()
		id := g.newestJob(t).ID
		wantEnd(t, wait, 1, "lakegate jobs show --wait "+id)
		if r := g.finish(t, id, orphans); r.Tables[0].Attempts < 2 {
			t.Errorf("it took %d attempts", r.Tables[0].Attempts)
		}
		all.wantFiles(t, "orphan", 0)
		g.want(t, "check lake.a", 0, "whole")
	})

	t.Run("a purge ends after a kill", func(t *testing.T) {
		all := g.addTables(t, "b", 1, jobstest.Shape{Live: 150, Orphans: 2})
		files := all.files("")
		g.Purge(t, "b.t0")
		interruptMidway(t, func() []string { return all.files("live") }, 150, g.Kill)
		g.Start()
		g.want(t, "undrop lake.b.t0", 1, "purge has begun")
		g.finish(t, g.newestJob(t).ID, files)
		all.wantFiles(t, "", 0)
		g.want(t, "ls --dropped", 0, "No dropped table")
	})

	t.Run("a job outlives Ctrl-C and a graceful stop, which does not wait for it", func(t *testing.T) {
		all := g.addTables(t, "c", 1, jobstest.Shape{Live: 1, Orphans: 200})
		orphans := all.files("orphan")
		cmd, wait := g.background(t, "orphans lake.c --apply")
		interruptMidway(t, func() []string { return all.files("orphan") }, len(orphans), func() {
			if err := cmd.Process.Signal(os.Interrupt); err != nil {
				t.Fatal(err)
			}
			wantEnd(t, wait, 1, "The job goes on")
			g.Stop()
		})
		g.Start()
		g.finish(t, g.newestJob(t).ID, orphans)
		all.wantFiles(t, "orphan", 0)
	})
}

func TestOnPostgreSQL(t *testing.T) {
	t.Parallel()
	postgres := rig.Postgres(t)
	t.Run("one process", func(t *testing.T) { testOneProcess(t, "state: "+postgres.NewDatabase(t)) })
	t.Run("two replicas", func(t *testing.T) { testReplicas(t, "state: "+postgres.NewDatabase(t)) })
	t.Run("the wire is quiet after a job", func(t *testing.T) { testQuiet(t, postgres) })
	t.Run("a job outlives a crash of the database", func(t *testing.T) { testCrash(t, postgres) })
}

func testReplicas(t *testing.T, state string) {
	folder := t.TempDir()
	a, b := start(t, folder, slowLake, state), start(t, folder, slowLake, state)

	t.Run("both run their first job at once", func(t *testing.T) {
		a.addTables(t, "first", 2, jobstest.Shape{Live: 1})
		_, wait := a.background(t, "check lake")
		b.want(t, "check lake", 0, "in 2 tables")
		wantEnd(t, wait, 0, "in 2 tables")
	})

	t.Run("they share a job, and one finishes what the other was killed in", func(t *testing.T) {
		all := a.addTables(t, "a", 3, jobstest.Shape{Live: 1, Orphans: 150})
		orphans := all.files("orphan")
		_, wait := b.background(t, "orphans lake.a --apply")
		rig.Await(t, "both are deleting", func() bool {
			return len(slices.DeleteFunc(slices.Clone(all), func(table jobstest.Table) bool {
				left := len(table.Files("orphan"))
				return left == 0 || left == 150
			})) == 2
		})
		a.Kill()
		wantEnd(t, wait, 0, "in 3 tables")
		var attempts int64
		for _, table := range b.finish(t, b.newestJob(t).ID, orphans).Tables {
			attempts += table.Attempts
		}
		if attempts < 4 {
			t.Errorf("3 tables took %d attempts, so none was taken over", attempts)
		}
		all.wantFiles(t, "orphan", 0)
		b.want(t, "check lake", 0, "0 problems")
	})

	t.Run("one finishes the purge that the other was killed in", func(t *testing.T) {
		all := b.addTables(t, "b", 1, jobstest.Shape{Live: 200})
		files := all.files("")
		b.Purge(t, "b.t0")
		rig.Await(t, "the purge has begun", func() bool { return len(all.files("live")) < 200 })
		a.Start()
		interruptMidway(t, func() []string { return all.files("live") }, 200, b.Kill)
		a.finish(t, a.newestJob(t).ID, files)
		all.wantFiles(t, "", 0)
		b.Start()
	})

	t.Run("one pauses, resumes and cancels what the other was asked for", func(t *testing.T) {
		all := a.addTables(t, "c", 8, jobstest.Shape{Live: 1, Orphans: 80})
		left := func() []string { return all.files("orphan") }
		_, wait := a.background(t, "orphans lake.c --apply")
		var id string
		interruptMidway(t, left, 8*80, func() {
			id = b.newestJob(t).ID
			b.want(t, "jobs pause "+id, 0, "paused")
			rig.Await(t, "its workers stop", func() bool {
				for _, table := range read[record](t, b, "jobs show "+id).Tables {
					if table.State == jobs.Running {
						return false
					}
				}
				return true
			})
		})
		paused := len(left())
		time.Sleep(time.Second) // more than two ticks
		all.wantFiles(t, "orphan", paused)

		b.want(t, "jobs resume "+id, 0, "running")
		interruptMidway(t, left, paused, func() {
			b.want(t, "jobs cancel "+id, 0, "cancel")
			wantEnd(t, wait, 1, "the job was cancelled")
		})
		if deleted := 8*80 - len(left()); deleted%80 != 0 || b.newestJob(t).Files != int64(deleted) {
			t.Errorf("%d files are gone, in batches of 80, and the job says %+v", deleted, b.newestJob(t))
		}
	})
}

func testCrash(t *testing.T, postgres *rig.PostgresServer) {
	g := start(t, t.TempDir(), slowLake, "state: "+postgres.NewDatabase(t))
	all := g.addTables(t, "a", 2, jobstest.Shape{Live: 1, Orphans: 100})
	orphans := all.files("orphan")
	_, wait := g.background(t, "orphans lake --apply")
	interruptMidway(t, func() []string { return all.files("orphan") }, len(orphans), postgres.Kill)
	wantEnd(t, wait, 1, "The job goes on")
	rig.Await(t, "the job misses the database", func() bool { return strings.Contains(g.Log(), "could not record its files") })
	postgres.Start()
	g.finish(t, g.newestJob(t).ID, orphans)
	all.wantFiles(t, "orphan", 0)
}

func testQuiet(t *testing.T, postgres *rig.PostgresServer) {
	wire := faultproxy.StartPostgres(t, postgres.Addr)
	g := start(t, t.TempDir(), "commit: {lease: 24h}", "catalogs: {lake: {type: native, location: FOLDER}}",
		"state: "+strings.Replace(postgres.NewDatabase(t), postgres.Addr, wire.Addr, 1))
	g.addTables(t, "a", 5, jobstest.Shape{Live: 1, Orphans: 1})
	g.want(t, "orphans lake --apply", 0, "5 files")
	rig.Await(t, "nothing is sent for longer than River's polls are apart", func() bool {
		before := len(wire.History())
		time.Sleep(3 * time.Second)
		return len(wire.History()) == before
	})
}
