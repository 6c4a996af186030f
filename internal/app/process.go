package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/lakegate/lakegate/internal/auth/territory"
	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/health"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/queue"
	"github.com/lakegate/lakegate/internal/recycle/cores"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/refresh"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// process is what outlives a reload.
//
// An old [App] finishes its requests while the new one takes others, so the two
// overlap as replicas do. What replicas share through the state database, they
// share under one lease. What a lone process promises beyond that rests on the
// few things that are kept here and in [seat].
type process struct {
	metrics    *prometheus.Registry
	telemetry  *telemetry.Telemetry
	db         *state.DB
	dbHealth   *health.Monitor
	ledger     *ledger.Ledger
	cache      *cache.Cache
	refreshes  *refresh.Log
	cores      *cores.Share
	jobs       *jobs.Queue
	budget     *admit.Budget
	adminShare *admit.Share
	loginShare *admit.Share // apart, since it takes no token to use it up
	placements territory.Placements
	seats      map[string]*seat // by catalog; only an App that is being opened uses the map

	current    atomic.Pointer[App] // the one in force
	lastReload atomic.Pointer[reload]
	reloads    *prometheus.CounterVec
	retiring   sync.WaitGroup
	draining   atomic.Bool
	cutShort   bool // the drain left requests running

	upkeep  *background
	closers []io.Closer // in the order of opening
}

// seat is what every mount of one catalog name shares.
type seat struct {
	share *admit.Share
	scope cache.Scope // whose invalidations reach each mount's own
	// The turns of writes to a name, of those that give a new name, and of those that rely on a Hive client's lock.
	commits, newNames, clientLocks queue.Queue
}

func (p *process) seatOf(catalog string) *seat {
	if p.seats[catalog] == nil {
		p.seats[catalog] = &seat{share: p.budget.NewShare("catalog " + catalog), scope: p.cache.NewRoot()}
	}
	return p.seats[catalog]
}

// New opens the state database and stacks every catalog. It contacts no
// source, so that one which is down cannot keep the others from being served.
func New(ctx context.Context, cfg *config.Config, log *slog.Logger) (*App, error) {
	p := &process{metrics: prometheus.NewRegistry(), seats: map[string]*seat{}, upkeep: newBackground()}
	if err := p.open(ctx, cfg, log); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	a, err := p.openApp(cfg, log)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.putInForce(a)
	if err := a.followRefreshes(ctx); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.metrics.MustRegister(admin.Metrics(func() admin.Status { return p.current.Load().Status() }), jobs.Metrics(p.db))
	return a, nil
}

// open may use only the keys that [fixedKeys] lists.
func (p *process) open(ctx context.Context, cfg *config.Config, log *slog.Logger) (err error) {
	p.upkeep.start()
	p.budget = admit.New(admissionLimits(cfg.Limits), log)
	p.adminShare = p.budget.NewShare("the admin API")
	p.loginShare = p.budget.NewShare("signing in")
	p.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), p.budget)
	p.countReloads()

	if p.telemetry, err = openTelemetry(ctx, cfg, p.metrics, log); err != nil {
		return err
	}
	p.closers = append(p.closers, p.telemetry)
	if p.db, err = openState(ctx, cfg, log); err != nil {
		return err
	}
	p.closers = append(p.closers, p.db)
	p.dbHealth = health.New(p.db.Check)
	if err := p.startLedger(ctx, cfg.Commit, log); err != nil {
		return err
	}
	p.cache = cache.New(int64(cfg.Cache.MaxSize))
	p.cores = cores.New(runtime.GOMAXPROCS(0))
	p.openJobs(cfg.Recycler, log)
	return nil
}

func admissionLimits(l config.Limits) admit.Limits {
	return admit.Limits{Requests: int64(l.Requests), Memory: int64(l.RequestMemory), Connections: int64(l.Connections)}
}

func openState(ctx context.Context, cfg *config.Config, log *slog.Logger) (*state.DB, error) {
	if cfg.StateIsBlank {
		log.WarnContext(ctx, "state has no value, so the state is in SQLite, which no replica shares: give it a postgres:// URL, or remove the key")
	}
	if cfg.State == nil {
		return state.Open(ctx, cfg.Data)
	}
	return state.OpenPostgres(ctx, *cfg.State)
}

func (p *process) startLedger(ctx context.Context, cfg config.Commit, log *slog.Logger) (err error) {
	p.ledger, err = ledger.Start(ctx, p.db, ledger.Options{
		Lease:       time.Duration(cfg.Lease),
		KeyLifetime: time.Duration(cfg.KeyLifetime),
		KeepSettled: time.Duration(cfg.KeepSettled),
		Log:         log,
	})
	if err != nil {
		return err
	}
	p.closers = append(p.closers, p.ledger)
	p.metrics.MustRegister(p.ledger)
	p.upkeep.every(p.ledger.Interval(), log, "keep the lease", p.dbHealth.Watching(p.ledger.Tick))
	p.upkeep.every(10*p.ledger.Interval(), log, "drop old records", func(ctx context.Context) error {
		return errors.Join(p.ledger.Expire(ctx), native.Expire(ctx, p.db))
	})
	return nil
}

// Close releases everything, under whichever configuration is in force. No request may be running,
// unless a drain was cut short: then it does nothing, and the process must end as a killed one does.
// To end the lease would let others release a lock under which a write is still on its way.
func (p *process) Close() (err error) {
	if p.cutShort {
		return nil
	}
	if p.jobs != nil {
		err = p.jobs.Close()
	}
	p.upkeep.close()
	if a := p.current.Load(); a != nil {
		err = errors.Join(err, a.closeParts())
	}
	p.retiring.Wait()
	return errors.Join(err, closeAll(&p.closers))
}

// closeAll closes the last first, and forgets them.
func closeAll(closers *[]io.Closer) (err error) {
	for _, c := range slices.Backward(*closers) {
		err = errors.Join(err, c.Close())
	}
	*closers = nil
	return err
}
