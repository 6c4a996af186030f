// Package app turns a configuration into a running server. It is the one
// place where the parts are stacked.
package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/recycle/cores"
	"github.com/lakegate/lakegate/internal/recycle/jobs"
	"github.com/lakegate/lakegate/internal/refresh"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/internal/server/rest"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
)

// App is the whole server, less its listeners.
type App struct {
	cfg        *config.Config
	log        *slog.Logger
	metrics    *prometheus.Registry
	db         *state.DB
	ledger     *ledger.Ledger
	cache      *cache.Cache
	refreshes  *refresh.Log
	mounts     []*mount // in the order of their names
	background *background
	mux        *http.ServeMux
	rest       http.Handler
	handler    http.Handler    // of every request, from its first byte
	kerberos   *kerberos.Login // nil without a kerberos section
	identity   identity
	access     access
	vending    vending
	cores      *cores.Share
	jobs       *jobs.Queue
	closers    []io.Closer // in the order of opening
}

// New opens the state database and stacks every catalog. It contacts no
// source, so that one which is down cannot keep the others from being served.
func New(ctx context.Context, cfg *config.Config, log *slog.Logger) (*App, error) {
	a := &App{cfg: cfg, log: log, metrics: prometheus.NewRegistry(), mux: http.NewServeMux(), background: newBackground()}
	a.cores = cores.New(runtime.GOMAXPROCS(0))
	if err := a.open(ctx); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *App) open(ctx context.Context) (err error) {
	a.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	if a.db, err = openState(ctx, a.cfg); err != nil {
		return err
	}
	a.closers = append(a.closers, a.db)

	if err := a.startLedger(ctx); err != nil {
		return err
	}

	if err := a.openKerberos(); err != nil {
		return err
	}
	if err := a.openAccess(); err != nil {
		return err
	}
	if err := a.openIdentity(); err != nil {
		return err
	}

	storage, err := OpenStorage(a.cfg, a.catalogLocations(), a.kerberos, a.log, a.metrics)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, storage)

	a.openVending()
	a.cache = cache.New(int64(a.cfg.Cache.MaxSize))
	catalogs, err := a.openCatalogs(storage)
	if err != nil {
		return err
	}
	if err := a.followRefreshes(ctx); err != nil {
		return err
	}
	a.expireDelegationTokens()
	a.startRecyclers()
	a.startJobs()
	a.route(catalogs)
	return nil
}

func (a *App) route(catalogs map[string]catalog.Catalog) {
	a.metrics.MustRegister(admin.Metrics(a.Status))
	a.rest = rest.New(rest.Options{
		Catalogs:       catalogs,
		UserSessions:   a.userSessions(),
		DefaultCatalog: a.cfg.DefaultCatalog,
		KeyLifetime:    time.Duration(a.cfg.Commit.KeyLifetime),
		MaxRequestSize: int64(a.cfg.Limits.RequestSize),
		Log:            a.log,
	})
	for pattern, probe := range a.probes() {
		a.mux.Handle(pattern, probe)
	}
	a.access.routes = slices.Concat(a.access.routes, a.browseRoutes(), a.connectRoutes(), a.backupRoutes())
	a.routeConsole()
	operator := a.adminHandler()
	a.mux.Handle("GET /metrics", operator)
	a.mux.Handle("/admin/", operator)
	a.mux.Handle("/", a.rest) // for its error, which says where to start
	a.handler = a.identity.gate.Before(http.HandlerFunc(a.dispatch))
}

func openState(ctx context.Context, cfg *config.Config) (*state.DB, error) {
	if cfg.State == nil {
		return state.Open(ctx, cfg.Data)
	}
	return state.OpenPostgres(ctx, *cfg.State)
}

func (a *App) startLedger(ctx context.Context) (err error) {
	cfg := a.cfg.Commit
	a.ledger, err = ledger.Start(ctx, a.db, ledger.Options{
		Lease:       time.Duration(cfg.Lease),
		KeyLifetime: time.Duration(cfg.KeyLifetime),
		KeepSettled: time.Duration(cfg.KeepSettled),
		Log:         a.log,
	})
	if err != nil {
		return err
	}
	a.closers = append(a.closers, a.ledger)
	a.metrics.MustRegister(a.ledger)
	a.background.every(a.ledger.Interval(), a.log, "keep the lease", a.ledger.Tick)
	a.background.every(10*a.ledger.Interval(), a.log, "drop old records", func(ctx context.Context) error {
		return errors.Join(a.ledger.Expire(ctx), native.Expire(ctx, a.db))
	})
	return nil
}

func (a *App) probes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /healthz": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") },
		"GET /readyz":  a.ready,
	}
}

// ready depends on our own state alone: one source's outage must not take a replica out of service.
func (a *App) ready(w http.ResponseWriter, r *http.Request) {
	if err := a.db.Check(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// ServeHTTP answers every route.
func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.handler.ServeHTTP(w, r) }

func (a *App) dispatch(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		a.cores.Served()
		a.rest.ServeHTTP(w, r) // directly, since a mux would first clean the names in the path
		return
	}
	a.mux.ServeHTTP(w, r)
}

// Close releases everything. No request may be running.
func (a *App) Close() (err error) {
	a.background.close()
	for _, c := range slices.Backward(a.closers) {
		err = errors.Join(err, c.Close())
	}
	a.closers = nil
	return err
}
