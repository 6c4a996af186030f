// Package app turns a configuration into a running server. It is the one
// place where the parts are stacked.
package app

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/server/rest"
	"github.com/lakegate/lakegate/internal/server/thrift"
)

// App is the whole server under one configuration, less its listeners. A reload makes another.
type App struct {
	*process
	cfg         *config.Config
	authorities string // as they were when it was opened
	log         *slog.Logger
	mounts      []*mount // in the order of their names
	background  *background
	mux         *http.ServeMux
	rest        http.Handler
	handler     http.Handler // of every request, from its first byte
	front       http.Handler // of the listener
	doors       map[doorKey]*thrift.Server
	kerberos    *kerberos.Login // nil without a kerberos section
	storage     *objstore.Client
	identity    identity
	access      access
	vending     vending
	closers     []io.Closer  // in the order of opening
	users       sync.RWMutex // read-locked by each request and job
}

// openApp changes nothing that is in force, and starts no background work.
func (p *process) openApp(cfg *config.Config, log *slog.Logger) (*App, error) {
	a := &App{process: p, cfg: cfg, authorities: authorities(cfg), log: log, mux: http.NewServeMux(), background: newBackground()}
	if err := a.open(); err != nil {
		return nil, errors.Join(err, a.closeParts())
	}
	return a, nil
}

func (a *App) open() error {
	if err := a.nameMounts(); err != nil {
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
	a.storage, a.closers = storage, append(a.closers, storage)

	a.openVending()
	catalogs, err := a.openCatalogs(storage)
	if err != nil {
		return err
	}
	a.expireDelegationTokens()
	a.startRecyclers()
	a.startJobs()
	a.route(catalogs)
	return nil
}

func (a *App) route(catalogs map[string]catalog.Catalog) {
	shares := make(map[string]*admit.Share, len(a.mounts))
	for _, m := range a.mounts {
		shares[m.name] = m.seat.share
	}
	a.rest = rest.New(rest.Options{
		Catalogs:       catalogs,
		Shares:         shares,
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
	a.mux.Handle("/admin/", a.adminShare.Bound(operator))
	a.mux.Handle("/", a.rest) // for its error, which says where to start
	a.handler = a.telemetry.HTTP(a.identity.gate.Before(http.HandlerFunc(a.dispatch)))
}

func (a *App) probes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /healthz": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") },
		"GET /readyz":  a.ready,
	}
}

// ready depends on our own state alone: one source's outage must not take a replica out of service.
func (a *App) ready(w http.ResponseWriter, r *http.Request) {
	if a.draining.Load() {
		http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
		return
	}
	if err := a.db.Check(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// ServeHTTP answers every route, under this configuration.
func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.handler.ServeHTTP(w, r) }

func (a *App) dispatch(w http.ResponseWriter, r *http.Request) {
	if refusal := admit.OverLimit(r); refusal != nil {
		w.Header().Set("Connection", "close")
		if path := r.URL.Path; path != "/healthz" && path != "/readyz" && path != "/metrics" {
			admit.Refuse(w, r, refusal)
			return
		}
	}
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		a.cores.Served()
		a.rest.ServeHTTP(w, r) // directly, since a mux would first clean the names in the path
		return
	}
	a.mux.ServeHTTP(w, r)
}

// closeParts closes what is this configuration's own.
func (a *App) closeParts() error {
	a.background.close()
	return closeAll(&a.closers)
}
