package commit

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// CreateView implements [catalog.Views].
func (c *Catalog) CreateView(ctx context.Context, id names.ID, def iceberg.ViewDefinition) (_ catalog.Loaded, err error) {
	viewUUID, unique := uuid.NewString(), def.Location == ""
	if def.Location, err = c.place(ctx, id, def.Location, viewUUID); err != nil {
		return catalog.Loaded{}, err
	}
	view, err := iceberg.NewView(def, viewUUID, time.Now())
	if err != nil {
		return catalog.Loaded{}, err
	}
	return c.create(ctx, catalog.View, id, view, unique)
}

// LoadView implements [catalog.Views].
func (c *Catalog) LoadView(ctx context.Context, id names.ID) (catalog.Loaded, error) {
	v, err := c.current(ctx, catalog.View, id)
	if err != nil {
		return catalog.Loaded{}, err
	}
	return v.loaded(), nil
}

// CommitView implements [catalog.Views].
func (c *Catalog) CommitView(ctx context.Context, id names.ID, change iceberg.ViewChange) (catalog.Loaded, error) {
	return c.commitOne(ctx, edit{id: id, kind: catalog.View, plan: func(ctx context.Context, prev Pointer) (step, error) {
		base, err := c.open(ctx, catalog.View, id, prev)
		if err != nil {
			return step{}, err
		}
		view, err := change.Apply(base.metadata.(*iceberg.View), time.Now())
		if err != nil {
			return step{}, err
		}
		return c.advance(base, view)
	}})
}
