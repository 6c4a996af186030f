package app

import "github.com/lakegate/lakegate/internal/server/admin"

func (a *App) backupRoutes() []admin.Route { return nil }
