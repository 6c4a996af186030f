package commit

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// Forwarded is a write that a client of the source composed itself, files and all.
type Forwarded struct {
	Names []names.ID // that it touches
	// UnderLock says that the client may hold the source's lock. Our own writers
	// may then be waiting for that with their turn, so it joins another queue.
	UnderLock bool
	// Plan checks the write against the source, and describes it. It is called again after a lost race.
	Plan func(context.Context) (Write, error)
}

// Forward sends and settles a write as a commit is, and fails as one does. It deletes no file.
func (c *Catalog) Forward(ctx context.Context, f Forwarded) error {
	keys := make([]string, len(f.Names))
	for i, id := range f.Names {
		if keys[i] = c.key(id); f.UnderLock {
			keys[i] += names.Separator
		}
	}
	leave, err := c.queue.Enter(ctx, keys...)
	if err != nil {
		return err
	}
	defer leave()

	return untilWon(func() error {
		w, err := f.Plan(ctx)
		switch {
		case err == nil && w.Creates():
			err = c.checkNoLateDrop(ctx, w.Swaps[0].ID)
		case err == nil && w.Action == Rename:
			err = c.checkNoLateDrop(ctx, w.To)
		}
		if err != nil {
			return err
		}
		return errorOf(c.send(ctx, w, ledger.Receipt{}))
	})
}

// Place asks the catalog's placer, for a write that goes around the catalog or through [Catalog.Forward].
func (c *Catalog) Place(ctx context.Context, p catalog.Placement) (done func(), _ error) {
	return c.placer(ctx, p)
}

// LocationsIn returns the [iceberg.NamedLocations] of a metadata file.
func (c *Catalog) LocationsIn(ctx context.Context, kind catalog.Kind, file string) (map[string]string, error) {
	v, err := c.read(ctx, kind, file)
	if err != nil {
		return nil, err
	}
	return iceberg.NamedLocations(v.metadata), nil
}
