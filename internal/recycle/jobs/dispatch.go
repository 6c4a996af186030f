package jobs

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/riverqueue/river"
)

// River's queues.
const (
	purgeQueue  = "purges"
	policyQueue = "policies"
	userQueue   = "commands"
)

type taskID struct {
	job    string
	number int64
}

// summons is the River job of a task.
type summons struct {
	Task string `json:"task"` // JOB/NUMBER: SQLite and PostgreSQL read a string out of JSON alike
}

func (summons) Kind() string { return "table" }

func (s summons) id() (taskID, error) {
	job, number, _ := strings.Cut(s.Task, "/")
	n, err := strconv.ParseInt(number, 10, 64)
	return taskID{job, n}, err
}

// Tick frees the tasks of dead workers, and has every task that can run summoned. With no work, it is one read.
func (q *Queue) Tick(ctx context.Context) error {
	q.dispatching.Lock()
	defer q.dispatching.Unlock()
	if q.life.Err() != nil {
		return nil
	}
	jobs, err := q.Unfinished(ctx)
	if err != nil {
		return err
	}
	var running map[string]int64
	if len(jobs) > 0 {
		if running, err = q.rescue(ctx); err != nil {
			return err
		}
	}
	ready := map[string]*river.InsertOpts{}
	for _, job := range jobs {
		if job.State == Running && job.Ended+running[job.ID] < job.Tasks {
			ready[job.ID] = job.place()
		}
	}
	if len(ready) > 0 {
		return q.summon(ctx, ready)
	}
	if q.idle() {
		q.stopRiver()
	}
	return nil
}

// dispatchSoon saves the wait for the next tick, which makes up for a failure.
func (q *Queue) dispatchSoon(ctx context.Context) {
	if err := q.Tick(context.WithoutCancel(ctx)); err != nil && q.life.Err() == nil {
		q.opts.Log.WarnContext(ctx, "a job will be started later", "error", err)
	}
}

// rescue gives up the attempts that no worker is making, and counts the others by job.
func (q *Queue) rescue(ctx context.Context) (running map[string]int64, _ error) {
	var (
		a      attempt
		holder string
		alive  bool
		lost   []attempt
	)
	running = map[string]int64{}
	err := q.db.Read().Each(ctx, `SELECT job_id, number, attempt, holder, holder IN (SELECT holder FROM leases WHERE ended_at IS NULL)
		FROM job_tasks WHERE state = 'running'`, nil, []any{&a.job, &a.number, &a.count, &holder, &alive}, func() {
		// Our own is lost if the write that took or ended it was.
		if !alive || holder == q.opts.Holder() && !q.holds(a.taskID) {
			lost = append(lost, a)
		} else {
			running[a.job]++
		}
	})
	for _, a := range lost {
		if err == nil {
			_, err = q.conclude(ctx, q.db.Write, a, Result{State: Waiting}, true)
		}
	}
	return running, err
}

// summon inserts a River job for each waiting task of the jobs that has none, unless its table is being worked on.
func (q *Queue) summon(ctx context.Context, jobs map[string]*river.InsertOpts) error {
	if err := q.startRiver(ctx); err != nil {
		return err
	}
	var due []river.InsertManyParams
	var s summons
	// Under NOT IN, PostgreSQL would compare each task with each of River's jobs once those outgrow work_mem.
	err := q.db.Read().Each(ctx, `SELECT task FROM (
			SELECT job_id || '/' || number AS task FROM job_tasks
			WHERE state = 'waiting' AND table_key NOT IN (SELECT table_key FROM job_tasks WHERE state = 'running')
			EXCEPT SELECT args ->> 'task' FROM river_job WHERE state = 'available' AND kind = 'table'
		) AS unsummoned ORDER BY substr(task, 1, 36), length(task), task`, nil, []any{&s.Task}, func() {
		if id, err := s.id(); err == nil && jobs[id.job] != nil && !q.holds(id) {
			due = append(due, river.InsertManyParams{Args: s, InsertOpts: jobs[id.job]})
		}
	})
	for some := range slices.Chunk(due, rowsAtOnce) {
		if err == nil {
			_, err = q.river.InsertMany(ctx, some)
		}
	}
	return err
}

func (j Job) place() *river.InsertOpts {
	opts := &river.InsertOpts{Queue: j.queue(), MaxAttempts: 1}
	if j.Tasks > 1 {
		opts.Priority = 2 // one table does not wait for a whole catalog
	}
	return opts
}

func (r Request) queue() string {
	switch {
	case r.Operation == Purge:
		return purgeQueue
	case r.By == "":
		return policyQueue
	default:
		return userQueue
	}
}

func (q *Queue) startRiver(ctx context.Context) error {
	if q.river != nil {
		return nil
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.answer))
	each := river.QueueConfig{MaxWorkers: q.opts.Workers}
	client, err := q.db.NewRiver(ctx, &river.Config{
		Queues:              map[string]river.QueueConfig{purgeQueue: each, policyQueue: each, userQueue: each},
		Workers:             workers,
		FetchOnlyKnownKinds: true,
		FetchCooldown:       river.FetchCooldownMin,
		FetchPollInterval:   q.opts.Interval,
		JobTimeout:          -1,
		// A leader would rescue, schedule and prune, which leases, schedules and Prune do here.
		LeaderElectionDisabled: true,
		Logger:                 slog.New(warnings{q.opts.Log.Handler(), q.life}),
	})
	if err == nil {
		q.usedRiver = true
		err = client.Start(q.life)
	}
	if err == nil {
		q.river = client
	}
	return err
}

// stopRiver does not wait, since its caller may be one of River's workers.
func (q *Queue) stopRiver() {
	if client := q.river; client != nil {
		q.river = nil
		q.stopping.Go(func() { _ = client.Stop(context.Background()) }) // which fails only with its context
	}
}

// warnings keeps River's starts and stops out of the log, and its complaints about being stopped.
type warnings struct {
	slog.Handler
	life context.Context
}

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.life.Err() == nil && w.Handler.Enabled(ctx, level)
}
