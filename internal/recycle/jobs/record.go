package jobs

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/state"
)

const (
	// filesAtOnce share a row.
	filesAtOnce = 1000
	// watchInterval is the longest between a running task's looks at its job.
	watchInterval = 500 * time.Millisecond
)

var errInterrupted = errors.New("the job was paused or cancelled, or another worker has taken it over")

// Record is where one attempt at a task puts its files and its progress. It is safe for concurrent use.
type Record struct {
	attempt
	queue     *Queue
	req       Request
	target    Target
	created   time.Time // the job
	interrupt context.CancelFunc
	progress  atomic.Pointer[Progress]

	mu           sync.Mutex
	batches      int64            // of all attempts
	unconfirmed  map[string]int64 // the batches that are being deleted, by their first file
	files, bytes int64            // of this one
}

// Progress notes what the task is at. It is cheap.
func (r *Record) Progress(p Progress) { r.progress.Store(&p) }

// Run returns the recycler's orders for the task, under which it reports here.
func (r *Record) Run(ctx context.Context) recycle.Run {
	return recycle.Run{
		Apply: r.req.Apply, Unasked: r.req.queue() == policyQueue, Since: r.created,
		Progress: func(p recycle.Progress) { r.Progress(Progress{Step: string(p.Phase), Done: p.Done, Total: p.Total}) },
		Report: func(batch []recycle.File) error {
			files := make([]File, len(batch))
			for i, f := range batch {
				files[i] = File(f)
			}
			return r.Report(ctx, files)
		},
	}
}

// Report records files. A batch that is [recycle.Deleting] is on disk when it returns, so that no
// crash loses a key, and must not be deleted if it fails. That batch's outcomes then replace it.
func (r *Record) Report(ctx context.Context, files []File) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for some := range slices.Chunk(files, filesAtOnce) {
		var err error
		first := some[0]
		if batch, sent := r.unconfirmed[first.Location]; sent && first.Outcome != recycle.Deleting {
			delete(r.unconfirmed, first.Location)
			err = r.replace(context.WithoutCancel(ctx), batch, some)
		} else if first.Outcome == recycle.Deleting {
			r.unconfirmed[first.Location] = r.batches
			err = r.append(ctx, r.queue.db.Write, some)
		} else {
			err = r.append(ctx, r.queue.db.WriteLazily, some)
		}
		if err != nil {
			if ctx.Err() == nil && !errors.Is(err, errInterrupted) {
				r.queue.opts.Log.WarnContext(ctx, "a job could not record its files, and will be resumed", "job", r.job, "error", err)
			}
			r.interrupt() // so that the task is resumed, not failed
			return err
		}
	}
	return nil
}

func (r *Record) append(ctx context.Context, write writer, files []File) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	batch, text := r.batches, encode(files)
	r.batches++
	return r.write(ctx, write, files, func(db *state.Queries) error {
		if err := r.proceed(ctx, db); err != nil {
			return err
		}
		_, err := db.Exec(ctx, `INSERT INTO job_files (job_id, task, batch, files) VALUES ($1, $2, $3, $4)`, r.job, r.number, batch, text)
		if err == nil {
			_, err = db.Exec(ctx, `UPDATE job_tasks SET batches = $3 WHERE job_id = $1 AND number = $2`, r.job, r.number, batch+1)
		}
		return err
	})
}

// replace goes ahead even if the job has been stopped: the files are gone.
func (r *Record) replace(ctx context.Context, batch int64, files []File) error {
	text := encode(files)
	return r.write(ctx, r.queue.db.WriteLazily, files, func(db *state.Queries) error {
		_, err := db.Exec(ctx, `UPDATE job_files SET files = $4 WHERE job_id = $1 AND task = $2 AND batch = $3`, r.job, r.number, batch, text)
		return err
	})
}

// write makes a change, and adds to the totals those of files that the job is after.
func (r *Record) write(ctx context.Context, write writer, files []File, change func(*state.Queries) error) error {
	var count, bytes int64
	for _, f := range files {
		if f.Outcome == recycle.Deleted || f.Outcome == recycle.WouldDelete || r.req.Operation == Check {
			count, bytes = count+1, bytes+max(f.Size, 0)
		}
	}
	err := write(ctx, func(db *state.Queries) error {
		if err := change(db); err != nil || count == 0 {
			return err
		}
		return r.add(ctx, db, count, bytes)
	})
	if err == nil {
		r.files, r.bytes = r.files+count, r.bytes+bytes
	}
	return err
}

func (r *Record) add(ctx context.Context, db *state.Queries, files, bytes int64) error {
	_, err := db.Exec(ctx, `UPDATE job_tasks SET files = files + $3, bytes = bytes + $4 WHERE job_id = $1 AND number = $2`, r.job, r.number, files, bytes)
	if err == nil {
		_, err = db.Exec(ctx, `UPDATE jobs SET files = files + $2, bytes = bytes + $3 WHERE id = $1`, r.job, files, bytes)
	}
	return err
}

// restart sets aside what earlier attempts reported, since this one will report it again.
func (r *Record) restart(ctx context.Context, db *state.Queries) error {
	var files, bytes int64
	_, err := db.One(ctx, `UPDATE job_tasks SET first_batch = batches WHERE job_id = $1 AND number = $2 RETURNING files, bytes`,
		[]any{r.job, r.number}, &files, &bytes)
	if err != nil {
		return err
	}
	return r.add(ctx, db, -files, -bytes)
}

// proceed fails unless the task is still this attempt's, and its job is running.
func (r *Record) proceed(ctx context.Context, db *state.Queries) error {
	wanted, err := db.One(ctx, `SELECT 1 FROM job_tasks t JOIN jobs j ON j.id = t.job_id
		WHERE t.job_id = $1 AND t.number = $2 AND t.attempt = $3 AND t.state = 'running' AND j.state = 'running'`,
		[]any{r.job, r.number, r.count}, new(int64))
	if err == nil && !wanted {
		return errInterrupted
	}
	return err
}

// watch publishes the progress, and interrupts work that is no longer wanted but is far from its next batch.
func (r *Record) watch(ctx context.Context) {
	ticker := time.NewTicker(min(r.queue.opts.Interval, watchInterval))
	defer ticker.Stop()
	for published := (*Progress)(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := r.proceed(ctx, r.queue.db.Read()); errors.Is(err, errInterrupted) && r.betweenBatches() {
			r.interrupt()
		} else if p := r.progress.Load(); p != published && r.publish(ctx, p) == nil {
			published = p
		}
	}
}

func (r *Record) betweenBatches() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.unconfirmed) == 0
}

func (r *Record) publish(ctx context.Context, p *Progress) error {
	return r.queue.db.WriteLazily(ctx, func(db *state.Queries) error {
		_, err := db.Exec(ctx, `UPDATE job_tasks SET progress = $4 WHERE job_id = $1 AND number = $2 AND attempt = $3 AND state = 'running'`,
			r.job, r.number, r.count, encode(p))
		return err
	})
}

// log tells of an attempt that changed something, or that was meant to and could not.
func (r *Record) log(ctx context.Context, result Result) {
	level := slog.LevelDebug
	if r.req.Apply && result.State.troubled() {
		level = slog.LevelWarn
	} else if r.req.Apply && r.files+int64(len(result.Snapshots)) > 0 {
		level = slog.LevelInfo
	}
	r.queue.opts.Log.Log(ctx, level, "the recycler worked on a table", "job", r.job, "operation", r.req.Operation,
		"table", r.target.name(), "state", result.State, "reason", result.Reason, "files", r.files, "bytes", r.bytes)
}
