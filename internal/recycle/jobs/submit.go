package jobs

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/state"
)

// rowsAtOnce keeps a transaction short: on SQLite, every commit waits behind it.
const rowsAtOnce = 200

// A Schedule repeats a job: once in each period, whichever replicas ask, and never two at a time.
type Schedule struct {
	Key    string
	Period time.Duration
	// Respite is the least time to the next job after one was cancelled.
	Respite time.Duration
}

// Submit starts a job on the targets, and returns it.
func (q *Queue) Submit(ctx context.Context, req Request, targets []Target) (Job, error) {
	id, err := q.submit(ctx, req, targets, Schedule{})
	if err != nil {
		return Job{}, err
	}
	return q.Job(ctx, id)
}

// SubmitIfDue starts a job if its schedule says so, and only then asks for the targets.
func (q *Queue) SubmitIfDue(ctx context.Context, s Schedule, req Request, targets func(context.Context) ([]Target, error)) error {
	if due, err := s.due(ctx, q.db.Read()); err != nil || !due {
		return err
	}
	all, err := targets(ctx)
	if err == nil {
		_, err = q.submit(ctx, req, all, s)
	}
	return err
}

func (s Schedule) due(ctx context.Context, db *state.Queries) (bool, error) {
	if s.Key == "" {
		return true, nil
	}
	last, err := readJobs(ctx, db, selectJobs+`WHERE schedule = $1 ORDER BY id DESC LIMIT 1`, s.Key)
	if err != nil || len(last) == 0 {
		return true, err
	}
	job := last[0]
	resting := job.State == Cancelled && time.Since(job.Finished) < s.Respite
	return !job.Finished.IsZero() && !resting && time.Since(job.Created) >= s.Period, nil
}

// submit stores a job unseen, and starts it once it has all its tasks. One that never starts is pruned.
func (q *Queue) submit(ctx context.Context, req Request, targets []Target, s Schedule) (id string, err error) {
	id, now := uuid.Must(uuid.NewV7()).String(), time.Now()
	err = q.db.WriteLazily(ctx, func(db *state.Queries) error {
		_, err := db.Exec(ctx, `INSERT INTO jobs (id, request, schedule, state, tasks, created_at, keep_until) VALUES ($1, $2, '', $3, $4, $5, $6)`,
			id, encode(req), unseen, len(targets), now.UnixMilli(), now.Add(keepReports).UnixMilli())
		return err
	})
	for first := 0; first < len(targets) && err == nil; first += rowsAtOnce {
		err = q.storeTasks(ctx, id, first, targets[first:min(first+rowsAtOnce, len(targets))])
	}
	if err != nil {
		return "", err
	}
	err = q.writer(req)(ctx, func(db *state.Queries) error {
		if due, err := s.due(ctx, db); err != nil || !due {
			return err
		}
		_, err := db.Exec(ctx, `UPDATE jobs SET state = 'running', schedule = $2, keep_until = NULL WHERE id = $1`, id, s.Key)
		if err == nil {
			_, err = q.tally(ctx, db, id, 0, 0) // it may have no tasks
		}
		return err
	})
	if err == nil {
		q.dispatchSoon(ctx)
	}
	return id, err
}

func (q *Queue) storeTasks(ctx context.Context, id string, before int, targets []Target) error {
	return q.db.WriteLazily(ctx, func(db *state.Queries) error {
		for i, t := range targets {
			_, err := db.Exec(ctx, `INSERT INTO job_tasks (job_id, number, target, table_key, state) VALUES ($1, $2, $3, $4, 'waiting')`,
				id, before+i+1, encode(t), t.Key)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

type writer func(context.Context, func(*state.Queries) error) error

// writer waits for the disk only on behalf of a job that deletes.
func (q *Queue) writer(req Request) writer {
	if req.Apply {
		return q.db.Write
	}
	return q.db.WriteLazily
}

// encode is for this package's own types, which always can be. A key in storage need not be UTF-8.
func encode(v any) string {
	text, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return string(text)
}
