package app

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/recycle"
)

// checkingClaims is stacked before the source is opened, and so before there is a recycler.
func (m *mount) checkingClaims() catalog.Placer {
	return func(ctx context.Context, p catalog.Placement) (func(), error) { return m.recycler.Place(ctx, p) }
}

// keepingDropped gives m its recycler, and returns c with its drops recorded there.
func (a *App) keepingDropped(m *mount, c catalog.Catalog) catalog.Catalog {
	m.recycler = recycle.New(recycle.Options{
		Name:       m.name,
		Location:   m.cfg.Location,
		Catalog:    c,
		Inventory:  m.inventory,
		Files:      m.files,
		HasStorage: len(m.locations()) > 0,
		ReadOnly:   m.cfg.ReadOnly,
		Neighbours: func(locations []string) (recyclers []*recycle.Recycler) {
			for _, neighbour := range a.neighbours(m, locations) {
				recyclers = append(recyclers, neighbour.recycler)
			}
			return recyclers
		},
		DB:              a.db,
		Ledger:          a.ledger,
		KeepDropped:     time.Duration(a.cfg.Recycler.KeepDropped),
		MinAge:          time.Duration(a.cfg.Recycler.MinAge),
		MaxMetadataSize: int64(a.cfg.Limits.MetadataSize),
		Log:             m.log,
	})
	return m.recycler.Keeping()
}

// startRecyclers comes after every catalog is stacked, since each recycler looks into its neighbours.
func (a *App) startRecyclers() {
	for _, m := range a.mounts {
		a.background.every(a.ledger.Interval(), m.log, "settle drops, and clear what refused writes left", m.recycler.Tick)
		a.background.every(10*a.ledger.Interval(), m.log, "forget old drops", m.recycler.Forget)
	}
}
