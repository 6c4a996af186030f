package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/state"
)

const (
	interval = time.Second
	keep     = 30 * 24 * time.Hour
)

var (
	deleting  = Request{Operation: Orphans, Name: "lake", By: "ann", Apply: true}
	reporting = Request{Operation: Orphans, Name: "lake", By: "ann"}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// onState runs a test in a bubble, whose clock moves only while everything waits.
func onState(t *testing.T, test func(t *testing.T, db *state.DB)) {
	synctest.Test(t, func(t *testing.T) {
		db := must(state.Open(t.Context(), t.TempDir()))
		t.Cleanup(func() { _ = db.Close() })
		test(t, db)
	})
}

// A replica ticks only when the test says so.
type replica struct {
	*Queue
	lease *ledger.Ledger
}

func start(t *testing.T, db *state.DB, work Work) replica {
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	lease := must(ledger.Start(t.Context(), db, ledger.Options{Lease: 5 * interval, Log: log}))
	q := New(db, Options{Work: work, Holder: lease.Holder, Interval: interval, Workers: 2, Keep: keep, Log: log})
	t.Cleanup(func() { _ = q.Close() })
	return replica{q, lease}
}

func (r replica) tick(t *testing.T) {
	t.Helper()
	if err := r.Tick(t.Context()); err != nil {
		t.Fatal(err)
	}
	time.Sleep(interval)
}

func (r replica) want(t *testing.T, job Job, want State) Job {
	t.Helper()
	if job = must(r.Await(t.Context(), job.ID, time.Minute)); job.State != want {
		t.Fatalf("the job is %s, want %s: %+v", job.State, want, must(r.Tasks(t.Context(), job.ID, 0)))
	}
	return job
}

// record returns "LOCATION OUTCOME" for each file of the job's first table.
func (r replica) record(t *testing.T, job Job) (lines []string) {
	for from, more := int64(0), true; more; more = from != 0 {
		files, next, err := r.Files(t.Context(), job.ID, 1, from)
		if from = next; err != nil {
			t.Fatal(err)
		}
		for _, f := range files {
			lines = append(lines, fmt.Sprint(f.Location, " ", f.Outcome))
		}
	}
	return lines
}

func tables(n int) (targets []Target) {
	for i := range n {
		name := fmt.Sprint("t", i)
		targets = append(targets, Target{Catalog: "lake", ID: names.ID{Namespace: names.Namespace{"db"}, Name: name}, Key: name})
	}
	return targets
}

func nothing(context.Context, Request, Target, *Record) Result { return Result{State: Done} }

// A store loses one file a second to sweep.
type store struct{ left atomic.Int64 }

func storeOf(files int64) *store {
	s := new(store)
	s.left.Store(files)
	return s
}

func (s *store) sweep(ctx context.Context, _ Request, _ Target, r *Record) Result {
	for s.left.Load() > 0 {
		file := []File{{Location: fmt.Sprint("f", s.left.Load()), Size: 10, Outcome: recycle.Deleting}}
		if err := r.Report(ctx, file); err != nil {
			return Result{State: Failed, Reason: err.Error()}
		}
		time.Sleep(time.Second)
		s.left.Add(-1)
		file[0].Outcome = recycle.Deleted
		if err := r.Report(ctx, file); err != nil {
			return Result{State: Failed, Reason: err.Error()}
		}
	}
	return Result{State: Done}
}

func TestAJobNeedsNoTickAndLeavesRiverStopped(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		var worked atomic.Int64
		r := start(t, db, func(_ context.Context, _ Request, target Target, _ *Record) Result {
			worked.Add(1)
			switch target.Key {
			case "t1":
				return Result{State: Stopped, Reason: "in doubt"}
			case "t2":
				return Result{State: Skipped}
			case "t3":
				panic("a bug")
			}
			return Result{State: Done}
		})
		const many = rowsAtOnce + 3
		job := r.want(t, must(r.Submit(t.Context(), reporting, tables(many))), Failed)
		if job.Ended != many || job.Troubled != 2 || worked.Load() != many || job.Finished.Sub(job.Created) >= interval {
			t.Errorf("after %d calls, got %+v", worked.Load(), job)
		}
		first, rest := must(r.Tasks(t.Context(), job.ID, 0)), must(r.Tasks(t.Context(), job.ID, rowsAtOnce))
		if first[1].Name != "lake.db.t1" || first[1].Reason != "in doubt" || !strings.Contains(first[3].Reason, "a bug") || len(rest) != 3 {
			t.Errorf("got %+v, and %d on the second page", first[:4], len(rest))
		}
		synctest.Wait()
		if r.river != nil {
			t.Error("River still polls")
		}
		r.want(t, must(r.Submit(t.Context(), reporting, nil)), Done)
	})
}

func TestOneTableHasOneWorkerAcrossJobsAndReplicas(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		var busy sync.Map
		work := func(_ context.Context, _ Request, target Target, _ *Record) Result {
			if _, shared := busy.LoadOrStore(target.Key, true); shared {
				return Result{State: Failed, Reason: "another worker has the table"}
			}
			defer busy.Delete(target.Key)
			time.Sleep(3 * time.Second)
			return Result{State: Done}
		}
		a, b := start(t, db, work), start(t, db, work)
		all := []Job{must(a.Submit(t.Context(), deleting, tables(4)))}
		for range 3 {
			all = append(all, must(b.Submit(t.Context(), deleting, tables(1))))
		}
		for _, job := range all {
			a.want(t, job, Done)
		}
		workers := map[string]bool{}
		for _, task := range must(a.Tasks(t.Context(), all[0].ID, 0)) {
			workers[task.Worker] = true
		}
		if len(workers) != 2 {
			t.Errorf("%d replicas shared the job, want 2", len(workers))
		}
	})
}

func TestAPurgeDoesNotWaitForOtherJobs(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		r := start(t, db, func(ctx context.Context, req Request, _ Target, _ *Record) Result {
			if req.Operation != Purge {
				<-ctx.Done()
			}
			return Result{State: Done}
		})
		must(r.Submit(t.Context(), deleting, tables(4)))
		must(r.Submit(t.Context(), Request{Operation: Expire, Apply: true}, tables(8)[4:]))
		r.want(t, must(r.Submit(t.Context(), Request{Operation: Purge, Apply: true}, tables(9)[8:])), Done)
	})
}

func TestAnotherReplicaPausesResumesAndCancelsBetweenBatches(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		files := storeOf(9)
		a, b := start(t, db, files.sweep), start(t, db, files.sweep)
		job := must(a.Submit(t.Context(), deleting, tables(1)))
		time.Sleep(1500 * time.Millisecond)
		must(b.Pause(t.Context(), job.ID))
		b.want(t, job, Paused)
		if a.tick(t); files.left.Load() != 7 || a.river != nil {
			t.Errorf("%d files are left during the pause, want 7; River is %v", files.left.Load(), a.river)
		}

		must(b.Resume(t.Context(), job.ID))
		time.Sleep(500 * time.Millisecond)
		if got := must(a.Cancel(t.Context(), job.ID)); got.State != Cancelling {
			t.Errorf("the job is %s in the middle of a batch", got.State)
		}
		job = a.want(t, job, Cancelled)
		if got, want := a.record(t, job), []string{"f9 deleted", "f8 deleted", "f7 deleted"}; !slices.Equal(got, want) || job.Bytes != 30 {
			t.Errorf("recorded %q and %d bytes, want %q and 30", got, job.Bytes, want)
		}
		if _, err := a.Resume(t.Context(), job.ID); !errs.Is(err, errs.Conflict) {
			t.Errorf("resuming a cancelled job gave %v", err)
		}
	})
}

func TestATaskMovesWhenItsLeaseEndsAndItsOldWorkerDeletesNoMore(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		thaw, refused := make(chan struct{}), make(chan error, 1)
		a := start(t, db, func(ctx context.Context, _ Request, _ Target, r *Record) Result {
			_ = r.Report(ctx, []File{{Location: "f2", Outcome: recycle.Deleting}})
			<-thaw
			refused <- r.Report(ctx, []File{{Location: "late", Outcome: recycle.Deleting}})
			return Result{State: Done}
		})
		files := storeOf(2)
		b := start(t, db, files.sweep)
		job := must(a.Submit(t.Context(), deleting, tables(1)))
		time.Sleep(interval)
		b.tick(t)
		if b.tick(t); files.left.Load() != 2 {
			t.Error("the task was taken from a live worker")
		}
		if err := a.lease.Close(); err != nil {
			t.Fatal(err)
		}
		b.tick(t)
		close(thaw)
		if err := <-refused; !errors.Is(err, errInterrupted) {
			t.Errorf("the old worker's next batch got %v, want a refusal", err)
		}
		job = b.want(t, job, Done)
		if got, want := b.record(t, job), []string{"f2 deleting", "f2 deleted", "f1 deleted"}; !slices.Equal(got, want) || job.Files != 2 {
			t.Errorf("recorded %q and counted %d, want %q and 2", got, job.Files, want)
		}
	})
}

func TestAStopInterruptsAReportWhichThenStartsAfresh(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		found := slices.Repeat([]File{{Location: "f\xff", Size: 1, Outcome: recycle.WouldDelete}}, 9*filesAtOnce+1)
		work := func(ctx context.Context, _ Request, _ Target, r *Record) Result {
			_ = r.Report(ctx, found)
			r.Progress(Progress{Step: "marking"})
			select {
			case <-ctx.Done():
				return Result{State: Failed}
			case <-time.After(10 * time.Second):
				return Result{State: Done}
			}
		}
		a, b := start(t, db, work), start(t, db, work)
		job := must(a.Submit(t.Context(), reporting, tables(1)))
		time.Sleep(interval)
		if running := must(b.RunningTasks(t.Context(), job.ID)); len(running) != 1 || running[0].Progress.Step != "marking" {
			t.Errorf("running: %+v", running)
		}
		began := time.Now()
		if err := a.Close(); err != nil || time.Since(began) >= interval {
			t.Errorf("Close took %s: %v", time.Since(began), err)
		}
		b.tick(t) // while the first lease lives
		job = b.want(t, job, Done)
		if got := len(b.record(t, job)); got != len(found) || job.Files != int64(got) {
			t.Errorf("recorded %d and counted %d, want %d", got, job.Files, len(found))
		}
	})
}

func TestATaskThatKeepsLosingItsWorkerFails(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		r := start(t, db, func(ctx context.Context, _ Request, _ Target, _ *Record) Result {
			<-ctx.Done()
			return Result{State: Failed}
		})
		if err := r.lease.Close(); err != nil { // so each attempt looks like a dead one's
			t.Fatal(err)
		}
		job := must(r.Submit(t.Context(), deleting, tables(1)))
		for range 3 * maxDeaths {
			r.tick(t)
		}
		r.want(t, job, Failed)
		if task := must(r.Tasks(t.Context(), job.ID, 0))[0]; task.Attempts != maxDeaths {
			t.Errorf("got %+v", task)
		}
	})
}

func TestAScheduleRunsOnceAPeriodHoweverManyAskAndOldJobsGo(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		a, b := start(t, db, storeOf(1).sweep), start(t, db, nothing)
		schedule := Schedule{Key: "orphans/lake", Period: 2 * keep}
		ask := func(want int) {
			t.Helper()
			// The other replica gets in between this one's look at the schedule and its write.
			err := b.SubmitIfDue(t.Context(), schedule, deleting, func(ctx context.Context) ([]Target, error) {
				return tables(1), a.SubmitIfDue(ctx, schedule, deleting, func(context.Context) ([]Target, error) { return tables(1), nil })
			})
			time.Sleep(3 * interval)
			a.tick(t)
			b.tick(t)
			if pruneErr := a.Prune(t.Context(), []Schedule{schedule}); err != nil || pruneErr != nil {
				t.Fatal(err, pruneErr)
			}
			if got := must(a.Jobs(t.Context(), "")); len(got) != want {
				t.Fatalf("got %+v, want %d jobs", got, want)
			}
		}
		ask(1)
		first := must(a.Jobs(t.Context(), ""))[0]
		must(a.Submit(t.Context(), reporting, tables(1)))
		ask(2)
		time.Sleep(keep + time.Hour)
		ask(1) // the report is gone
		time.Sleep(keep)
		ask(1)
		if _, err := a.Job(t.Context(), first.ID); !errs.Is(err, errs.NotFound) {
			t.Errorf("the first job gave %v after a second period", err)
		}
		var rows int64
		must(db.Read().One(t.Context(), `SELECT (SELECT count(*) FROM job_files) + (SELECT count(*) FROM river_job)
			+ (SELECT count(*) FROM job_tasks WHERE job_id = $1)`, []any{first.ID}, &rows))
		if rows != 0 {
			t.Errorf("%d rows outlive their jobs", rows)
		}
	})
}

func TestACancelledScheduleRests(t *testing.T) {
	onState(t, func(t *testing.T, db *state.DB) {
		r := start(t, db, storeOf(100).sweep)
		due := func() (asked bool) {
			err := r.SubmitIfDue(t.Context(), Schedule{Key: "purge/1", Respite: time.Hour}, deleting, func(context.Context) ([]Target, error) {
				asked = true
				return tables(1), nil
			})
			return must(asked, err)
		}
		got := []bool{due(), due()}
		r.want(t, must(r.Cancel(t.Context(), must(r.Unfinished(t.Context()))[0].ID)), Cancelled)
		got = append(got, due())
		time.Sleep(time.Hour)
		if got, want := append(got, due()), []bool{true, false, false, true}; !slices.Equal(got, want) {
			t.Errorf("due at first, while running, once cancelled and an hour later: %v, want %v", got, want)
		}
	})
}
