package app

import (
	"context"
	"log/slog"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// defaultOrphanAge leaves a writer that is slow, or down over a weekend, time to commit its files.
const defaultOrphanAge = 3 * 24 * time.Hour

func (p *process) openJobs(cfg config.Recycler, log *slog.Logger) {
	p.jobs = jobs.New(p.db, jobs.Options{
		Work:     p.workUntilReload,
		Holder:   p.ledger.Holder,
		Interval: p.ledger.Interval(),
		Workers:  cfg.Workers,
		Keep:     time.Duration(cfg.KeepJobs),
		Log:      log,
	})
}

// startJobs needs the mounts.
func (a *App) startJobs() {
	interval := a.ledger.Interval()
	a.access.routes = append(a.access.routes, admin.MaintenanceRoutes(a, a.access.guard)...)
	a.access.routes = append(a.access.routes, admin.JobRoutes(a.jobs, a.access.guard)...)

	var schedules []jobs.Schedule
	for _, m := range a.mounts {
		if m.cfg.ReadOnly {
			continue
		}
		a.background.every(interval, m.log, "purge dropped tables", func(ctx context.Context) error { return a.startPurges(ctx, m) })
		for _, p := range a.policiesOf(m) {
			a.background.every(interval, m.log, "start the maintenance job "+string(p.operation), p.tick)
			schedules = append(schedules, p.schedule)
		}
	}
	a.background.every(interval, a.log, "run jobs", a.jobs.Tick)
	a.background.every(60*interval, a.log, "drop old jobs", func(ctx context.Context) error { return a.jobs.Prune(ctx, schedules) })
}

// Order implements [admin.Keeper].
func (a *App) Order(ctx context.Context, o admin.Order) (jobs.Job, error) {
	m, err := a.mountOf(o.Name[0])
	if err != nil {
		return jobs.Job{}, err
	}
	if o.Apply && m.cfg.ReadOnly {
		return jobs.Job{}, m.errReadOnly()
	}
	req := jobs.Request{Operation: o.Operation, Name: names.Format(o.Name...), By: auth.RequestOf(ctx).Caller.Name, Apply: o.Apply, Keep: o.Keep}
	switch floor := time.Duration(a.cfg.Recycler.MinAge); {
	case o.Operation == jobs.Orphans && o.OlderThan == nil:
		req.Before = a.defaultOrphanCutoff()
	case o.Operation == jobs.Orphans && *o.OlderThan < floor:
		return jobs.Job{}, errs.Invalid.Errorf("an age of %s is under recycler.min_age, %s: a newer file may belong to a write that has yet to commit",
			*o.OlderThan, floor)
	case o.OlderThan != nil:
		req.Before = time.Now().Add(-*o.OlderThan).UTC()
	}
	targets, err := m.targetsUnder(ctx, o.Name[1:])
	if err != nil {
		return jobs.Job{}, err
	}
	return a.jobs.Submit(ctx, req, targets)
}

func (a *App) defaultOrphanCutoff() time.Time {
	return time.Now().Add(-max(defaultOrphanAge, time.Duration(a.cfg.Recycler.MinAge))).UTC()
}

func (m *mount) errReadOnly() error {
	return errs.Forbidden.Errorf("catalog %s is read_only, so the recycler changes nothing in it", m.name)
}
