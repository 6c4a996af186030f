package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/cores"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// How a task waits for a claim that is in its way, such as that of the process which it takes over from.
const (
	busyPause    = 500 * time.Millisecond
	busyPatience = 10 * time.Minute
)

// workUntilReload is the [jobs.Work] of every job. A reload interrupts it, as a restart would:
// under the new configuration its catalog may be read_only, or have a new neighbour whose files must stay.
func (p *process) workUntilReload(ctx context.Context, req jobs.Request, target jobs.Target, record *jobs.Record) jobs.Result {
	a := p.use()
	defer a.release()
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	defer context.AfterFunc(a.background.ctx, interrupt)()

	result := a.work(ctx, req, target, record)
	if result.State != jobs.Done && ctx.Err() != nil {
		return jobs.Result{State: jobs.Waiting}
	}
	return result
}

func (a *App) work(ctx context.Context, req jobs.Request, target jobs.Target, record *jobs.Record) jobs.Result {
	ctx = cores.With(ctx, a.cores)
	result, err := a.attempt(ctx, req, target, record)
	for giveUp := time.Now().Add(busyPatience); errors.Is(err, recycle.ErrBusy) && ctx.Err() == nil && time.Now().Before(giveUp); {
		record.Progress(jobs.Progress{Step: "waiting for its folder"})
		select {
		case <-time.After(busyPause):
			result, err = a.attempt(ctx, req, target, record)
		case <-ctx.Done():
		}
	}
	if errs.Is(err, errs.NoSuchTable) || errs.Is(err, errs.NoSuchNamespace) {
		return jobs.Result{State: jobs.Skipped, Reason: "it has been dropped or renamed"}
	} else if err != nil {
		result.State, result.Reason = jobs.Failed, err.Error()
	}
	return result
}

// attempt goes by this process's configuration, which may not be the one that the job began under.
func (a *App) attempt(ctx context.Context, req jobs.Request, target jobs.Target, record *jobs.Record) (jobs.Result, error) {
	m, err := a.mountOf(target.Catalog)
	if err != nil {
		return jobs.Result{}, err
	}
	if req.Apply && m.cfg.ReadOnly {
		return jobs.Result{}, m.errReadOnly()
	}
	recycler := m.recycler
	if req.Operation == jobs.Purge {
		if _, visible := m.rule.LocalID(target.Source); !visible {
			return jobs.Result{State: jobs.Skipped, Reason: "it is no longer served"}, nil
		}
		return resultOf(recycler.Purge(ctx, target.Drop, record.Run(ctx)))
	}
	id, err := m.resolve(ctx, target.ID) // which a hidden name fails
	if err != nil {
		return jobs.Result{}, err
	}
	switch req.Operation {
	case jobs.Orphans:
		return resultOf(recycler.Orphans(ctx, id, time.Since(req.Before), record.Run(ctx)))
	case jobs.Expire:
		return resultOf(recycler.Expire(ctx, id, iceberg.Retention{OlderThan: req.Before, Keep: req.Keep}, record.Run(ctx)))
	case jobs.Check:
		record.Progress(jobs.Progress{Step: "checking"})
		report, err := recycler.Check(ctx, id)
		if err != nil {
			return jobs.Result{}, err
		}
		return verdictOf(report), record.Report(ctx, problemsOf(report))
	default:
		return jobs.Result{}, errs.Unsupported.Errorf("this release of lakegate has no operation %q", req.Operation)
	}
}

func resultOf(r recycle.Result, err error) (jobs.Result, error) {
	return jobs.Result{State: jobs.State(r.State), Reason: r.Reason, Snapshots: r.Snapshots, Refs: r.Refs}, err
}

func verdictOf(report reach.Report) jobs.Result {
	result := jobs.Result{State: jobs.Done, Checked: int64(report.Files)}
	if report.Whole != nil {
		result.WholeSnapshot = &report.Whole.ID
	}
	if len(report.Problems) > 0 {
		result.State, result.Reason = jobs.Failed, fmt.Sprintf("%d of its %d files did not pass", len(report.Problems), report.Files)
	}
	return result
}

func problemsOf(report reach.Report) []jobs.File {
	files := make([]jobs.File, len(report.Problems))
	for i, p := range report.Problems {
		why := p.String()
		if len(p.Snapshots) > 1 {
			why += fmt.Sprintf(", which %d snapshots need", len(p.Snapshots))
		}
		if p.Detail != "" {
			why += ": " + p.Detail
		}
		files[i] = jobs.File{Location: p.Location, Size: p.Size, Reason: why, Outcome: recycle.Outcome(p.State)}
	}
	return files
}
