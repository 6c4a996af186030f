package app

import "github.com/lakegate/lakegate/internal/server/admin"

func (a *App) browseRoutes() []admin.Route { return nil }
