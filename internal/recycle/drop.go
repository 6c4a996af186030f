package recycle

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
)

// Keeping returns the recycler's catalog, with each table that leaves it recorded first.
func (r *Recycler) Keeping() catalog.Catalog { return keeper{r.Catalog, r} }

type keeper struct {
	catalog.Catalog
	recycler *Recycler
}

// An announcer is a catalog that can drop the very version which it announces.
type announcer interface {
	DropAnnounced(ctx context.Context, id names.ID, announce func(catalog.Holding) error) error
}

func (k keeper) Drop(ctx context.Context, kind catalog.Kind, id names.ID) error {
	if kind != catalog.Table {
		return k.Catalog.Drop(ctx, kind, id)
	}
	return k.recycler.drop(ctx, id, false)
}

func (k keeper) PurgeTable(ctx context.Context, id names.ID) error {
	return k.recycler.drop(ctx, id, true)
}

// UnregisterTable keeps no record, since the table is bound for another catalog, and is not ours to bring back.
func (k keeper) UnregisterTable(ctx context.Context, id names.ID) (catalog.Loaded, error) {
	h, err := k.recycler.Inventory.Holding(ctx, id)
	if err == nil {
		err = k.recycler.dropped.Spare(ctx, h.UUID)
	}
	if err != nil && !errs.KindOf(err).Final() {
		return catalog.Loaded{}, err
	}
	return k.Catalog.UnregisterTable(ctx, id)
}

// Register holds the file's place from before it is read, so that no run can come and go in between.
func (k keeper) Register(ctx context.Context, kind catalog.Kind, id names.ID, metadataLocation string, overwrite bool) (catalog.Loaded, error) {
	done, err := k.recycler.Place(ctx, catalog.Placement{ID: id, Locations: map[string]string{catalog.AdoptedFile: metadataLocation}})
	if err != nil {
		return catalog.Loaded{}, err
	}
	defer done()
	loaded, err := k.Catalog.Register(ctx, kind, id, metadataLocation, overwrite)
	if err != nil || kind != catalog.Table {
		return loaded, err
	}
	if t, err := iceberg.ParseTable(loaded.Metadata); err == nil {
		k.recycler.dropped.Revived(ctx, t.UUID(), metadataLocation)
	}
	return loaded, nil
}

func (r *Recycler) drop(ctx context.Context, id names.ID, purge bool) error {
	d := dropped.Table{ID: uuid.Must(uuid.NewV7()).String(), Purge: purge, State: dropped.Sending}
	source, exact := r.Catalog.(announcer)
	announce := func(h catalog.Holding) error {
		d.UUID, d.Dropped = h.UUID, time.Now()
		d.Details = dropped.Details{Name: h.ID, MetadataLocation: h.MetadataLocation, Locations: h.Locations, Borrower: h.Borrower}
		return r.dropped.Announce(ctx, d)
	}
	var err error
	if exact {
		err = source.DropAnnounced(ctx, id, announce)
	} else {
		err = r.dropUpstream(ctx, id, purge, announce)
	}

	switch {
	case d.Dropped.IsZero():
	case err == nil:
		if d.State = dropped.Kept; !exact {
			d.GoneBy = time.Now()
		}
		r.dropped.Save(ctx, d)
	case errs.Is(err, errs.OutcomeUnknown):
		r.dropped.Save(ctx, d)
	default:
		r.dropped.Withdraw(ctx, d)
	}
	return err
}

// dropUpstream leaves a purge to the source if the table's files are out of reach.
func (r *Recycler) dropUpstream(ctx context.Context, id names.ID, purge bool, announce func(catalog.Holding) error) error {
	var h catalog.Holding
	var err error
	if r.HasStorage {
		h, err = r.Inventory.Holding(ctx, id)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil: // it may be only the table that is broken, and that must not keep it from being dropped
		r.Log.WarnContext(ctx, "a table that cannot be read is dropped with its files left, and cannot be undropped", "table", id.String(), "error", err)
	case h.Kind == catalog.Table && r.Files.Check(h.MetadataLocation) == nil:
		if err := announce(h); err != nil {
			return err
		}
	case purge:
		return r.Catalog.PurgeTable(ctx, id)
	}
	return r.Catalog.Drop(ctx, catalog.Table, id)
}
