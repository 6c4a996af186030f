package app

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
)

// A policy repeats one operation on every table of a catalog.
type policy struct {
	app       *App
	mount     *mount
	operation jobs.Operation
	schedule  jobs.Schedule

	failure error // of the last listing of the catalog, which is too costly to repeat at every tick
	retryAt time.Time
}

func (a *App) policiesOf(m *mount) (policies []*policy) {
	for operation, period := range map[jobs.Operation]config.Duration{
		jobs.Expire: m.cfg.Maintenance.ExpireEvery, jobs.Orphans: m.cfg.Maintenance.OrphansEvery,
	} {
		if period > 0 {
			schedule := jobs.Schedule{Key: string(operation) + "/" + m.name, Period: time.Duration(period)}
			policies = append(policies, &policy{app: a, mount: m, operation: operation, schedule: schedule})
		}
	}
	return policies
}

func (p *policy) tick(ctx context.Context) error {
	if time.Now().Before(p.retryAt) {
		return p.failure
	}
	req := jobs.Request{Operation: p.operation, Name: names.Format(p.mount.name), Apply: true}
	if p.operation == jobs.Orphans {
		req.Before = p.app.defaultOrphanCutoff()
	}
	return p.app.jobs.SubmitIfDue(ctx, p.schedule, req, func(ctx context.Context) (targets []jobs.Target, _ error) {
		if targets, p.failure = p.mount.targetsUnder(ctx, nil); p.failure != nil {
			p.retryAt = time.Now().Add(min(p.schedule.Period, time.Minute))
		}
		return targets, p.failure
	})
}

// startPurges gives each purge that is due a job. One that does not finish it is followed by others, ever more rarely.
func (a *App) startPurges(ctx context.Context, m *mount) error {
	const shortestPause, longestPause, afterCancel = 10 * time.Second, 6 * time.Hour, 24 * time.Hour
	due, err := m.recycler.Due(ctx)
	if err != nil {
		return err
	}
	for _, t := range due {
		local, visible := m.rule.LocalID(t.Name)
		if !visible {
			continue
		}
		key := "purge/" + t.ID
		schedule := jobs.Schedule{Key: key, Period: min(max(time.Since(t.Until)/2, shortestPause), longestPause), Respite: afterCancel}
		req := jobs.Request{Operation: jobs.Purge, Name: m.object(guard.Path(local)).Name, Apply: true}
		err := a.jobs.SubmitIfDue(ctx, schedule, req, func(context.Context) ([]jobs.Target, error) {
			return []jobs.Target{{Catalog: m.name, ID: local, Drop: t.ID, Source: t.Name, Key: key}}, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
