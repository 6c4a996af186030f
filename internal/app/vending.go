package app

import (
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/objstore"
)

type vending struct{}

func (a *App) openVending(*objstore.Client) error { return nil }

func (a *App) vended(_ *mount, c catalog.Catalog) catalog.Catalog { return c }
