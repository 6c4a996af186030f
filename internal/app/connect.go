package app

import "github.com/lakegate/lakegate/internal/server/admin"

func (a *App) connectRoutes() []admin.Route { return nil }
