package jobs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

// lookInterval is how often Await looks for what another replica has done.
const lookInterval = 100 * time.Millisecond

const (
	selectJobs  = `SELECT id, request, state, tasks, ended, troubled, files, bytes, created_at, coalesce(finished_at, 0) FROM jobs `
	selectTasks = `SELECT number, target, state, result, progress, attempt, holder, files, bytes, batches > first_batch FROM job_tasks `
)

// Job returns one job, or errs.NotFound.
func (q *Queue) Job(ctx context.Context, id string) (Job, error) {
	return readJob(ctx, q.db.Read(), id)
}

// Await returns a job as soon as it has finished, or as it is after patience.
func (q *Queue) Await(ctx context.Context, id string, patience time.Duration) (Job, error) {
	for deadline := time.Now().Add(patience); ; {
		changed := q.nextChange()
		job, err := q.Job(ctx, id)
		left := time.Until(deadline)
		if err != nil || !job.Finished.IsZero() || left <= 0 {
			return job, err
		}
		select {
		case <-changed:
		case <-time.After(min(left, lookInterval)):
		case <-ctx.Done():
			return job, ctx.Err()
		}
	}
}

// Jobs returns a page of the jobs that are older than the one with an id, or with none, of all: newest first.
func (q *Queue) Jobs(ctx context.Context, before string) ([]Job, error) {
	return readJobs(ctx, q.db.Read(), selectJobs+`WHERE id < $1 AND state <> 'unseen' ORDER BY id DESC LIMIT $2`,
		cmp.Or(before, uuid.Max.String()), rowsAtOnce)
}

// Unfinished returns the jobs that have work left, oldest first.
func (q *Queue) Unfinished(ctx context.Context) ([]Job, error) {
	return readJobs(ctx, q.db.Read(), selectJobs+`WHERE keep_until IS NULL ORDER BY created_at`)
}

func readJob(ctx context.Context, db *state.Queries, id string) (Job, error) {
	if uuid.Validate(id) == nil {
		if found, err := readJobs(ctx, db, selectJobs+`WHERE id = $1 AND state <> 'unseen'`, id); err != nil {
			return Job{}, err
		} else if len(found) > 0 {
			return found[0], nil
		}
	}
	return Job{}, errs.NotFound.Errorf("no job has the id %q", id)
}

func readJobs(ctx context.Context, db *state.Queries, query string, args ...any) (jobs []Job, _ error) {
	var (
		row               Job
		request           string
		created, finished int64
		corrupt           error
	)
	dest := []any{&row.ID, &request, &row.State, &row.Tasks, &row.Ended, &row.Troubled, &row.Files, &row.Bytes, &created, &finished}
	err := db.Each(ctx, query, args, dest, func() {
		job := row
		if job.Created = time.UnixMilli(created).UTC(); finished != 0 {
			job.Finished = time.UnixMilli(finished).UTC()
		}
		corrupt = cmp.Or(corrupt, decode(request, &job.Request))
		jobs = append(jobs, job)
	})
	return jobs, cmp.Or(err, corrupt)
}

// Tasks returns a page of a job's tasks, from the one after a number. It is empty at the end.
func (q *Queue) Tasks(ctx context.Context, id string, after int64) ([]Task, error) {
	return q.readTasks(ctx, selectTasks+`WHERE job_id = $1 AND number > $2 ORDER BY number LIMIT $3`, id, after, rowsAtOnce)
}

// RunningTasks returns those of a job's tasks that a worker has.
func (q *Queue) RunningTasks(ctx context.Context, id string) ([]Task, error) {
	return q.readTasks(ctx, selectTasks+`WHERE state = 'running' AND job_id = $1 ORDER BY number`, id)
}

func (q *Queue) readTasks(ctx context.Context, query string, args ...any) (tasks []Task, _ error) {
	var (
		row                      Task
		target, result, progress string
		corrupt                  error
	)
	dest := []any{&row.Number, &target, &row.State, &result, &progress, &row.Attempts, &row.Worker, &row.Files, &row.Bytes, &row.HasRecord}
	err := q.db.Read().Each(ctx, query, args, dest, func() {
		task, table := row, Target{}
		corrupt = cmp.Or(corrupt, errors.Join(decode(target, &table), decode(result, &task.Result), decode(progress, &task.Progress)))
		task.Name, task.State = table.name(), row.State
		tasks = append(tasks, task)
	})
	return tasks, cmp.Or(err, corrupt)
}

// Files returns a page of a task's record, from a position that is 0 at first. next is 0 at the end.
func (q *Queue) Files(ctx context.Context, id string, task, from int64) (files []File, next int64, _ error) {
	const batchesAtOnce = 8
	var (
		batch, batches int64
		text           string
		corrupt        error
	)
	err := q.db.Read().Each(ctx, `SELECT f.batch, t.batches, f.files FROM job_files f JOIN job_tasks t ON t.job_id = f.job_id AND t.number = f.task
		WHERE f.job_id = $1 AND f.task = $2 AND f.batch >= $3 AND f.batch >= t.first_batch ORDER BY f.batch LIMIT $4`,
		[]any{id, task, from, batchesAtOnce}, []any{&batch, &batches, &text}, func() {
			var some []File
			corrupt = cmp.Or(corrupt, decode(text, &some))
			files = append(files, some...)
		})
	if batch+1 < batches {
		next = batch + 1
	}
	return files, next, cmp.Or(err, corrupt)
}

func decode(text string, into any) error {
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return errs.Corrupt.Errorf("a job in the state database cannot be read: %w", err)
	}
	return nil
}
