package commit

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// DropAnnounced drops a table, but first shows announce the very version that is
// to go, and again after each lost race. If that fails, nothing is sent.
// A table whose metadata cannot be read is announced with what its pointer says.
func (c *Catalog) DropAnnounced(ctx context.Context, id names.ID, announce func(catalog.Holding) error) error {
	return c.vacate(ctx, catalog.Table, id, nil, func(prev Pointer) error {
		last := catalog.Holding{ID: c.store.Fold(id), Kind: prev.Kind, UUID: prev.UUID, MetadataLocation: prev.Location}
		if v, err := c.open(ctx, prev.Kind, id, prev); err == nil {
			found := contentsOf(v)
			last.UUID, last.Locations, last.Borrower = found.uuid, found.locations, found.borrower
		} else if lostRace(err) {
			return err
		}
		if err := announce(last); err != nil {
			return err
		}
		return c.drop(ctx, id, prev, ledger.Receipt{Versions: []string{prev.Location}})
	})
}
