package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/lakegate/lakegate/internal/state"
)

// maxDeaths ends a task that may itself be what kills its workers.
const maxDeaths = 10

// An attempt is one worker's tenure of a task. Its writes count only while the task's row names it.
type attempt struct {
	taskID
	count int64
}

// answer is River's worker.
func (q *Queue) answer(ctx context.Context, s *river.Job[summons]) error {
	id, err := s.Args.id()
	if err != nil || !q.hold(id) {
		return err
	}
	again, err := q.work(ctx, id)
	q.letGo(id)
	if err != nil && ctx.Err() == nil {
		q.opts.Log.WarnContext(ctx, "a job's work on a table will be resumed", "job", id.job, "error", err)
	}
	if again {
		q.dispatchSoon(ctx)
	}
	return err
}

// work does a task if it is free to be done. It reports whether what should be running has changed.
func (q *Queue) work(ctx context.Context, id taskID) (changed bool, _ error) {
	record, err := q.take(ctx, id)
	if record == nil {
		return false, err
	}
	result := q.perform(ctx, record)
	ctx = context.WithoutCancel(ctx)
	finished, err := q.conclude(ctx, q.writer(record.req), record.attempt, result, false)
	if err != nil {
		return false, err
	}
	record.log(ctx, result)
	if finished || result.State == Waiting {
		return true, nil
	}
	return q.db.Read().One(ctx, `SELECT 1 FROM job_tasks WHERE table_key = $1 AND state = 'waiting' LIMIT 1`, []any{record.target.Key}, new(int64))
}

// take returns nil unless the task was waiting, its job running and its table free.
func (q *Queue) take(ctx context.Context, id taskID) (*Record, error) {
	var r *Record
	var free bool
	err := q.db.WriteLazily(ctx, func(db *state.Queries) (err error) {
		var request, target string
		var created int64
		r = &Record{queue: q, attempt: attempt{taskID: id}, unconfirmed: map[string]int64{}}
		free, err = db.One(ctx, `SELECT j.request, j.created_at, t.target, t.table_key, t.attempt + 1, t.batches
			FROM job_tasks t JOIN jobs j ON j.id = t.job_id
			WHERE t.job_id = $1 AND t.number = $2 AND t.state = 'waiting' AND j.state = 'running'
			AND NOT EXISTS (SELECT 1 FROM job_tasks rival WHERE rival.table_key = t.table_key AND rival.state = 'running')`,
			[]any{id.job, id.number}, &request, &created, &target, &r.target.Key, &r.count, &r.batches)
		if err != nil || !free {
			return err
		}
		r.created = time.UnixMilli(created + 1) // not before it was asked for
		if err := errors.Join(decode(request, &r.req), decode(target, &r.target)); err != nil {
			return err
		}
		_, err = db.Exec(ctx, `UPDATE job_tasks SET state = 'running', holder = $3, attempt = $4 WHERE job_id = $1 AND number = $2`,
			id.job, id.number, q.opts.Holder(), r.count)
		if err == nil && r.count > 1 && !r.req.Apply {
			err = r.restart(ctx, db)
		}
		return err
	})
	if err != nil || !free {
		return nil, err
	}
	return r, nil
}

// perform returns the state Waiting for work that was interrupted.
func (q *Queue) perform(ctx context.Context, r *Record) (result Result) {
	ctx, r.interrupt = context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { r.watch(ctx) })
	defer watcher.Wait()
	defer r.interrupt()
	defer func() {
		if bug := recover(); bug != nil {
			q.opts.Log.ErrorContext(ctx, "a job panicked", "job", r.job, "panic", bug, "stack", string(debug.Stack()))
			result = Result{State: Failed, Reason: fmt.Sprintf("a fault in lakegate, which its log describes: %v", bug)}
		}
	}()

	result = q.opts.Work(ctx, r.req, r.target, r)
	if result.State != Done && ctx.Err() != nil {
		return Result{State: Waiting}
	}
	return result
}

// conclude ends an attempt, unless that has been done. It reports whether that finished the job.
func (q *Queue) conclude(ctx context.Context, write writer, a attempt, result Result, died bool) (finished bool, _ error) {
	err := write(ctx, func(db *state.Queries) error {
		finished = false
		var deaths int64
		var job State
		current, err := db.One(ctx, `SELECT t.deaths, j.state FROM job_tasks t JOIN jobs j ON j.id = t.job_id
			WHERE t.job_id = $1 AND t.number = $2 AND t.attempt = $3 AND t.state = 'running'`, []any{a.job, a.number, a.count}, &deaths, &job)
		if err != nil || !current {
			return err
		}
		if died {
			deaths++
		}
		result := result
		if result.State == Waiting && job == Cancelling {
			result.State = Cancelled
		} else if deaths >= maxDeaths {
			result = Result{State: Failed, Reason: fmt.Sprintf("the process that was working on it was lost %d times", deaths)}
		}
		_, err = db.Exec(ctx, `UPDATE job_tasks SET state = $3, result = $4, deaths = $5, progress = '{}' WHERE job_id = $1 AND number = $2`,
			a.job, a.number, result.State, encode(result), deaths)
		if err != nil || result.State == Waiting {
			return err
		}
		var troubled int64
		if result.State.troubled() {
			troubled = 1
		}
		finished, err = q.tally(ctx, db, a.job, 1, troubled)
		return err
	})
	if finished {
		q.announce()
	}
	return finished, err
}
