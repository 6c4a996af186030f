package jobs

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

// Pause stops a job between batches, on every replica, until it is resumed.
func (q *Queue) Pause(ctx context.Context, id string) (Job, error) { return q.steer(ctx, id, Paused) }

// Resume lets a paused job go on.
func (q *Queue) Resume(ctx context.Context, id string) (Job, error) { return q.steer(ctx, id, Running) }

// Cancel stops a job between batches, for good.
func (q *Queue) Cancel(ctx context.Context, id string) (Job, error) {
	return q.steer(ctx, id, Cancelling)
}

func (q *Queue) steer(ctx context.Context, id string, to State) (Job, error) {
	err := q.db.Write(ctx, func(db *state.Queries) error {
		job, err := readJob(ctx, db, id)
		switch {
		case err != nil || job.State == to:
			return err
		case job.State != Running && job.State != Paused:
			return errs.Conflict.Errorf("job %s can no longer be paused, resumed or cancelled: its state is %s", id, job.State)
		}
		if _, err := db.Exec(ctx, `UPDATE jobs SET state = $2 WHERE id = $1`, id, to); err != nil || to != Cancelling {
			return err
		}
		ended, err := db.Exec(ctx, `UPDATE job_tasks SET state = 'cancelled' WHERE state = 'waiting' AND job_id = $1`, id)
		if err == nil {
			_, err = q.tally(ctx, db, id, ended, 0)
		}
		return err
	})
	if err != nil {
		return Job{}, err
	}
	q.announce()
	q.dispatchSoon(ctx)
	return q.Job(ctx, id)
}

// tally counts tasks that have ended, and finishes the job with its last.
func (q *Queue) tally(ctx context.Context, db *state.Queries, id string, ended, troubled int64) (finished bool, _ error) {
	_, err := db.Exec(ctx, `UPDATE jobs SET ended = ended + $2, troubled = troubled + $3 WHERE id = $1`, id, ended, troubled)
	if err != nil {
		return false, err
	}
	job, err := readJob(ctx, db, id)
	if err != nil || job.Ended < job.Tasks {
		return false, err
	}
	outcome, keep, now := Done, q.opts.Keep, time.Now()
	if job.State == Cancelling {
		outcome = Cancelled
	} else if job.Troubled > 0 {
		outcome = Failed
	}
	if !job.Apply {
		keep = min(keep, keepReports)
	}
	_, err = db.Exec(ctx, `UPDATE jobs SET state = $2, finished_at = $3, keep_until = $4 WHERE id = $1`,
		id, outcome, now.UnixMilli(), now.Add(keep).UnixMilli())
	return true, err
}
