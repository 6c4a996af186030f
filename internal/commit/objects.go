package commit

import (
	"context"
	"fmt"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// List implements [catalog.Objects].
func (c *Catalog) List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return c.reader.List(ctx, kind, ns, page)
}

// Exists implements [catalog.Objects].
func (c *Catalog) Exists(ctx context.Context, kind catalog.Kind, id names.ID) error {
	p, err := c.reader.Load(ctx, id)
	if err == nil && p.Kind != kind {
		err = kind.ErrMissing(id)
	}
	return err
}

// LoadVersion implements [catalog.Objects].
func (c *Catalog) LoadVersion(ctx context.Context, kind catalog.Kind, metadataLocation string) (catalog.Loaded, error) {
	v, err := c.read(ctx, kind, metadataLocation)
	if err != nil {
		return catalog.Loaded{}, err
	}
	return v.loaded(), nil
}

// create commits m as the first version of id. unique says that its location is of our choosing.
func (c *Catalog) create(ctx context.Context, kind catalog.Kind, id names.ID, m iceberg.Metadata, unique bool) (catalog.Loaded, error) {
	return c.commitOne(ctx, edit{id: id, kind: kind, plan: func(_ context.Context, prev Pointer) (step, error) {
		if prev.Exists() {
			return step{}, kind.ErrTaken(id, prev.Kind)
		}
		s, err := c.advance(nil, m)
		s.unique = unique
		return s, err
	}})
}

// Register implements [catalog.Objects].
func (c *Catalog) Register(ctx context.Context, kind catalog.Kind, id names.ID, metadataLocation string, overwrite bool) (catalog.Loaded, error) {
	if _, err := c.store.LoadNamespace(ctx, id.Namespace); err != nil {
		return catalog.Loaded{}, err
	}
	return c.commitOne(ctx, edit{id: id, kind: kind, plan: func(ctx context.Context, prev Pointer) (step, error) {
		if prev.Exists() && (!overwrite || prev.Kind != kind) {
			return step{}, kind.ErrTaken(id, prev.Kind)
		}
		v, err := c.read(ctx, kind, metadataLocation)
		if err == nil {
			err = c.checkLocations(v.metadata, nil)
		}
		switch {
		case err == nil && prev.Location == metadataLocation:
			c.slot(id).forget()
			return stay(v), nil // a swap that changes nothing could never be seen to land
		case err == nil:
			replaced, _ := c.open(ctx, kind, id, prev) // to overwrite is also how a broken table is mended
			return step{replaced: replaced, next: v}, nil
		case errs.Is(err, errs.NotFound), errs.Is(err, errs.TooLarge):
			return step{}, errs.Invalid.Errorf("metadata-location: %w", err)
		default:
			return step{}, fmt.Errorf("metadata-location: %w", err)
		}
	}})
}

// Rename implements [catalog.Objects].
func (c *Catalog) Rename(ctx context.Context, kind catalog.Kind, from, to names.ID) error {
	return c.vacate(ctx, kind, from, []names.ID{to}, func(prev Pointer) error {
		holder, err := c.store.Load(ctx, to)
		if err != nil {
			return err
		}
		if holder.Exists() {
			return catalog.ErrRenameTaken(from, to, holder.Kind)
		}
		if err := c.checkNoLateDrop(ctx, to); err != nil {
			return err
		}
		return errorOf(c.send(ctx, Write{Action: Rename, Swaps: []Swap{{ID: from, Kind: kind, Prev: prev}}, To: to}, ledger.Receipt{}))
	})
}

// Drop implements [catalog.Objects].
func (c *Catalog) Drop(ctx context.Context, kind catalog.Kind, id names.ID) error {
	return c.vacate(ctx, kind, id, nil, func(prev Pointer) error { return c.drop(ctx, id, prev, ledger.Receipt{}) })
}

func (c *Catalog) drop(ctx context.Context, id names.ID, prev Pointer, receipt ledger.Receipt) error {
	return errorOf(c.send(ctx, Write{Action: Drop, Swaps: []Swap{{ID: id, Kind: prev.Kind, Prev: prev}}}, receipt))
}

// vacate calls remove with the pointer of id, again after each lost race,
// while it has the turn on id and on the other names.
func (c *Catalog) vacate(ctx context.Context, kind catalog.Kind, id names.ID, others []names.ID, remove func(prev Pointer) error) error {
	keys := []string{c.key(id)}
	for _, other := range others {
		keys = append(keys, c.key(other))
	}
	leave, err := c.queue.Enter(ctx, keys...)
	if err != nil {
		return err
	}
	defer leave()
	defer c.slot(id).forget()

	return untilWon(func() error {
		prev, err := c.store.Load(ctx, id)
		if err != nil {
			return err
		}
		if prev.Kind != kind {
			return kind.ErrMissing(id)
		}
		return remove(prev)
	})
}
