package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Reloads says when a server reloads its configuration, and from where.
type Reloads struct {
	Signals <-chan os.Signal
	Load    func() (*config.Config, error)
	Level   *slog.LevelVar // of the server's logger
}

// reload is how an attempt to reload ended.
type reload struct {
	At  time.Time
	Err error
}

// The results of a reload, as they are counted.
const (
	reloadApplied   = "applied"
	reloadUnchanged = "unchanged"
	reloadFailed    = "failed"
)

func (p *process) countReloads() {
	p.reloads = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "lakegate_reloads_total", Help: "Attempts to reload the configuration.",
	}, []string{"result"})
	for _, result := range []string{reloadApplied, reloadUnchanged, reloadFailed} {
		p.reloads.WithLabelValues(result)
	}
	p.metrics.MustRegister(p.reloads, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "lakegate_last_reload_failed", Help: "1 while older settings are in force than the file's.",
	}, func() float64 {
		if last := p.lastReload.Load(); last != nil && last.Err != nil {
			return 1
		}
		return 0
	}))
}

// hangUp reopens the audit log whatever becomes of the reload, since that may be all that the signal was for.
func (s *server) hangUp(ctx context.Context, r *Reloads) {
	old := s.current.Load()
	if err := old.ReopenAudit(); err != nil {
		s.log.ErrorContext(ctx, "the audit log could not be reopened, so the old file stays in use", "error", err)
	} else if path := old.cfg.Audit.Path; path != "" {
		s.log.InfoContext(ctx, "reopened the audit log", "path", path)
	}

	result := reloadApplied
	cfg, err := r.Load()
	if err == nil && reflect.DeepEqual(cfg, old.cfg) && authorities(cfg) == old.authorities {
		result = reloadUnchanged // which keeps the cache warm, and jobs running
	} else if err == nil {
		err = s.reload(ctx, old, cfg)
	}
	if err != nil {
		result = reloadFailed
		s.log.ErrorContext(ctx, "the configuration was not reloaded, so the old settings stay in force", "error", err)
	} else {
		s.log.InfoContext(ctx, "reloaded the configuration", "result", result)
		r.Level.Set(cfg.Log.Level)
	}
	s.lastReload.Store(&reload{At: time.Now(), Err: err})
	s.reloads.WithLabelValues(result).Inc()
}

// reload does all that can fail before it changes anything.
func (s *server) reload(ctx context.Context, old *App, cfg *config.Config) (err error) {
	if keys := fixedKeys(old.cfg, cfg); len(keys) > 0 {
		return fmt.Errorf("a change to %s takes a restart", strings.Join(keys, ", "))
	}
	names := objstore.KnownHDFSNames() // which are the whole process's, and which opening the storage sets
	defer func() {
		if err != nil {
			objstore.UseHDFSNames(names)
		}
	}()
	a, err := s.openApp(cfg, s.log)
	if err != nil {
		return err
	}
	listeners, err := s.prepare(a)
	if err != nil {
		return errors.Join(err, a.closeParts())
	}
	s.stopDoors(a)
	s.putInForce(a)
	s.serveUnder(ctx, a, listeners)
	s.retiring.Go(old.retire)
	return nil
}

// fixedKeys returns the keys that differ, of those which a running process cannot change.
func fixedKeys(old, cfg *config.Config) (changed []string) {
	for _, k := range []struct {
		name     string
		from, to any
	}{
		{"listen", old.Listen, cfg.Listen},
		{"whether tls is set", old.TLS != nil, cfg.TLS != nil},
		{"data", old.Data, cfg.Data},
		{"state", old.State, cfg.State},
		{"commit.lease", old.Commit.Lease, cfg.Commit.Lease},
		{"commit.key_lifetime", old.Commit.KeyLifetime, cfg.Commit.KeyLifetime},
		{"commit.keep_settled", old.Commit.KeepSettled, cfg.Commit.KeepSettled},
		{"cache.max_size", old.Cache.MaxSize, cfg.Cache.MaxSize},
		{"recycler.workers", old.Recycler.Workers, cfg.Recycler.Workers},
		{"recycler.keep_jobs", old.Recycler.KeepJobs, cfg.Recycler.KeepJobs},
		{"log.format", old.Log.Format, cfg.Log.Format},
		{"tracing", old.Tracing, cfg.Tracing},
	} {
		if !reflect.DeepEqual(k.from, k.to) {
			changed = append(changed, k.name)
		}
	}
	return changed
}

// authorities returns what the ca_file of each store and catalog now holds, since some are read only once.
func authorities(cfg *config.Config) string {
	contents := map[string]string{}
	read := func(path string) {
		content, _ := os.ReadFile(path) // a failure is for whoever needs the file to report
		contents[path] = string(content)
	}
	for _, s := range cfg.Storage {
		read(s.CAFile)
	}
	for _, c := range cfg.Catalogs {
		read(c.CAFile)
	}
	return fmt.Sprint(contents) // in the order of the paths
}

// putInForce gives a every request from now on.
func (p *process) putInForce(a *App) {
	p.budget.Set(admissionLimits(a.cfg.Limits))
	for _, m := range a.mounts {
		m.seat.commits.SetLimit(a.cfg.Limits.CommitQueue, p.budget.CountFullQueue)
	}
	if old := p.current.Swap(a); old != nil {
		old.background.stop()
	}
	a.background.start()
}

// use returns the App in force, which stays open until it is released.
func (p *process) use() *App {
	for {
		// Only an App that has been replaced is ever locked.
		if a := p.current.Load(); a.users.TryRLock() {
			return a
		}
	}
}

func (a *App) release() { a.users.RUnlock() }

// retire closes an App that has been replaced, once it has finished its work or the process is closing.
func (a *App) retire() {
	ctx := a.upkeep.ctx
	unused := make(chan struct{})
	go func() {
		a.users.Lock()
		close(unused)
	}()
	select {
	case <-unused:
	case <-ctx.Done():
	}
	a.background.close()
	for _, m := range a.mounts {
		if m.source != nil { // our lease lives on, so nobody else would free those locks
			m.source.Client().AwaitUnlocks(ctx)
		}
		m.scope.ClearTree()
	}
	if err := a.closeParts(); err != nil {
		a.log.Warn("a part of the old configuration did not close", "error", err)
	}
}
