package app

import (
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/internal/state"
)

// StateOf returns where cfg keeps the state.
func StateOf(cfg *config.Config) state.Place { return state.Place{Dir: cfg.Data, Postgres: cfg.State} }

func (a *App) backupRoutes() []admin.Route {
	return []admin.Route{admin.BackupRoute(StateOf(a.cfg).Backup, a.log)}
}
