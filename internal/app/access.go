package app

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/server/admin"
)

type access struct{}

func (a *App) openAccess() error { return nil }

func (a *App) guarded(_ *mount, c catalog.Catalog) catalog.Catalog { return c }

func (a *App) checkingLocations(*mount) catalog.Placer { return nil }

func (a *App) adminHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(a.metrics, promhttp.HandlerOpts{}))
	mux.Handle("/admin/", admin.New(a, a.ledger, a.log))
	return mux
}
