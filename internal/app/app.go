// Package app turns a configuration into a running server. It is the one
// place where the parts are stacked.
package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/server/rest"
	"github.com/lakegate/lakegate/internal/state"
)

// App is the whole server, less its listener.
type App struct {
	cfg     *config.Config
	log     *slog.Logger
	metrics *prometheus.Registry
	db      *state.DB
	mux     *http.ServeMux
	rest    http.Handler
	closers []io.Closer // in the order of opening
}

// New opens the state database and stacks every catalog. It contacts no
// source, so that one which is down cannot keep the others from being served.
func New(ctx context.Context, cfg *config.Config, log *slog.Logger) (*App, error) {
	a := &App{cfg: cfg, log: log, metrics: prometheus.NewRegistry(), mux: http.NewServeMux()}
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

	storage, err := OpenStorage(a.cfg, a.log, a.metrics)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, storage)

	catalogs, err := a.openCatalogs(storage)
	if err != nil {
		return err
	}
	a.rest = rest.New(rest.Options{
		Catalogs:       catalogs,
		DefaultCatalog: a.cfg.DefaultCatalog,
		MaxRequestSize: int64(a.cfg.Limits.RequestSize),
		Log:            a.log,
	})
	a.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	a.mux.HandleFunc("GET /readyz", a.ready)
	a.mux.Handle("GET /metrics", promhttp.HandlerFor(a.metrics, promhttp.HandlerOpts{}))
	a.mux.Handle("/", a.rest) // for its error, which says where to start
	return nil
}

func openState(ctx context.Context, cfg *config.Config) (*state.DB, error) {
	if cfg.State == nil {
		return state.Open(ctx, cfg.Data)
	}
	return state.OpenPostgres(ctx, *cfg.State)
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
func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		a.rest.ServeHTTP(w, r) // directly, since a mux would first clean the names in the path
		return
	}
	a.mux.ServeHTTP(w, r)
}

// Close releases everything. No request may be running.
func (a *App) Close() (err error) {
	for _, c := range slices.Backward(a.closers) {
		err = errors.Join(err, c.Close())
	}
	a.closers = nil
	return err
}
