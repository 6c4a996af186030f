package app

import "github.com/lakegate/lakegate/internal/catalog"

type recycling struct{}

func (a *App) checkingClaims(*mount) catalog.Placer { return nil }

func (a *App) keepingDropped(_ *mount, c catalog.Catalog) catalog.Catalog { return c }
