package jobs

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/state"
)

// keepReports is the longest that a job which changed nothing is kept.
const keepReports = 24 * time.Hour

// Prune drops old jobs with their records, a little at a time. The last job of each of
// the schedules stays, however long its period: it says when the next is due.
func (q *Queue) Prune(ctx context.Context, schedules []Schedule) error {
	last := map[string]bool{}
	var id string
	for _, s := range schedules {
		err := q.db.Read().Each(ctx, `SELECT id FROM jobs WHERE schedule = $1 ORDER BY id DESC LIMIT 1`, []any{s.Key}, []any{&id}, func() { last[id] = true })
		if err != nil {
			return err
		}
	}
	var old []string
	err := q.db.Read().Each(ctx, `SELECT id FROM jobs WHERE keep_until < $1`, []any{time.Now().UnixMilli()}, []any{&id}, func() {
		if !last[id] {
			old = append(old, id)
		}
	})
	for _, id := range old {
		if err == nil {
			err = q.drop(ctx, id)
		}
	}
	if err != nil {
		return err
	}
	return q.pruneRiver(ctx)
}

func (q *Queue) drop(ctx context.Context, id string) error {
	for _, statement := range []string{
		`UPDATE jobs SET state = 'unseen' WHERE id = $1 AND state <> 'unseen'`, // so that nobody reads half a record
		`DELETE FROM job_files WHERE job_id = $1 AND (task, batch) IN (SELECT task, batch FROM job_files WHERE job_id = $1 LIMIT 8)`,
		`DELETE FROM job_tasks WHERE job_id = $1 AND number IN (SELECT number FROM job_tasks WHERE job_id = $1 LIMIT 200)`,
		`DELETE FROM jobs WHERE id = $1`,
	} {
		if err := q.repeat(ctx, statement, id); err != nil {
			return err
		}
	}
	return nil
}

// pruneRiver drops the River jobs that have been answered, and those that dead workers had.
func (q *Queue) pruneRiver(ctx context.Context) error {
	q.dispatching.Lock()
	used := q.usedRiver
	q.dispatching.Unlock()
	if !used {
		return nil
	}
	return q.repeat(ctx, `DELETE FROM river_job WHERE id IN (SELECT id FROM river_job WHERE kind = 'table' AND (state IN ('completed', 'discarded')
		OR state = 'running' AND substr(args ->> 'task', 1, 36) NOT IN (SELECT id FROM jobs WHERE keep_until IS NULL)) LIMIT 200)`)
}

// repeat runs a statement, each time in its own transaction, until it changes nothing.
func (q *Queue) repeat(ctx context.Context, statement string, args ...any) error {
	for ctx.Err() == nil {
		var changed int64
		err := q.db.WriteLazily(ctx, func(db *state.Queries) (err error) {
			changed, err = db.Exec(ctx, statement, args...)
			return err
		})
		if err != nil || changed == 0 {
			return err
		}
	}
	return ctx.Err()
}
