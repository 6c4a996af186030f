//go:build interop

package jobs

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/state"
	"github.com/lakegate/lakegate/interop/rig"
)

// PostgreSQL plans differently for what does not fit work_mem. By default that is a backlog of about 150,000 tables.
func TestABacklogBeyondWorkMemHoldsUpNoJob(t *testing.T) {
	t.Parallel()
	ctx, log := t.Context(), slog.New(slog.NewTextHandler(t.Output(), nil))
	db, err := state.OpenPostgres(ctx, credential.NewSecret(rig.Postgres(t).NewDatabase(t)+"&work_mem=64kB"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	lease, err := ledger.Start(ctx, db, ledger.Options{Lease: time.Hour, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	queue := jobs.New(db, jobs.Options{
		Work: func(context.Context, jobs.Request, jobs.Target, *jobs.Record) jobs.Result {
			return jobs.Result{State: jobs.Done}
		},
		Holder: lease.Holder, Interval: time.Second, Workers: 1, Keep: time.Hour, Log: log,
	})
	defer queue.Close()
	purge := func() {
		t.Helper()
		job, err := queue.Submit(ctx, jobs.Request{Operation: jobs.Purge}, []jobs.Target{{Key: "t"}})
		if err == nil {
			job, err = queue.Await(ctx, job.ID, time.Minute)
		}
		if err != nil || job.State != jobs.Done {
			t.Fatalf("got %+v, %v", job, err)
		}
	}

	purge() // which makes River's tables
	for _, statement := range []string{
		`INSERT INTO job_tasks (job_id, number, target, table_key, state) SELECT 'backlog', n, '{}', n, 'waiting' FROM generate_series(1, 40000) AS n`,
		`INSERT INTO river_job (kind, queue, max_attempts, args)
			SELECT 'table', 'unserved', 1, jsonb_build_object('task', 'backlog/' || n) FROM generate_series(1, 40000) AS n`,
		`ANALYZE job_tasks, river_job`,
	} {
		err := db.Write(ctx, func(q *state.Queries) error {
			_, err := q.Exec(ctx, statement)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	purge()
}
