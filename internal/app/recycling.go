package app

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/recycle"
)

// recycling has the recycler of each catalog. It is complete before any is used.
type recycling map[*mount]*recycle.Recycler

func (a *App) recyclerOf(m *mount) *recycle.Recycler { return a.recycling[m] }

// checkingClaims is stacked before the source is opened, and so before there is a recycler.
func (a *App) checkingClaims(m *mount) catalog.Placer {
	return func(ctx context.Context, p catalog.Placement) (func(), error) { return a.recyclerOf(m).Place(ctx, p) }
}

// keepingDropped gives m its recycler, and returns c with its drops recorded there.
func (a *App) keepingDropped(m *mount, c catalog.Catalog) catalog.Catalog {
	if a.recycling == nil {
		a.recycling = recycling{}
	}
	a.recycling[m] = recycle.New(recycle.Options{
		Name:       m.name,
		Location:   m.cfg.Location,
		Catalog:    c,
		Inventory:  m.inventory,
		Files:      m.files,
		HasStorage: len(m.locations()) > 0,
		ReadOnly:   m.cfg.ReadOnly,
		Neighbours: func(locations []string) (recyclers []*recycle.Recycler) {
			for _, neighbour := range a.neighbours(m, locations) {
				recyclers = append(recyclers, a.recyclerOf(neighbour))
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
	return a.recyclerOf(m).Keeping()
}

// startRecyclers comes after every catalog is stacked, since each recycler looks into its neighbours.
func (a *App) startRecyclers() {
	for m, r := range a.recycling {
		a.background.every(a.ledger.Interval(), m.log, "settle drops, and clear what refused writes left", r.Tick)
		a.background.every(10*a.ledger.Interval(), m.log, "forget old drops", r.Forget)
	}
}

func (a *App) droppedHoldings(ctx context.Context, m *mount) ([]catalog.Holding, error) {
	return a.recyclerOf(m).DroppedHoldings(ctx)
}
