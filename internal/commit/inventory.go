package commit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Surveyed is a namespace, table or view, as a [Store] knows it.
type Surveyed struct {
	ID        names.ID // with no Name for a namespace
	Pointer   Pointer  // zero for a namespace
	Locations []string
}

// surveyed keeps what the last survey found in each metadata file. It cannot be stale, since those never change.
type surveyed = atomic.Pointer[map[Pointer]contents]

type contents struct {
	uuid      string
	locations []string
	borrower  bool
}

func contentsOf(v *version) contents {
	table, isTable := v.metadata.(*iceberg.Table)
	return contents{
		uuid: v.metadata.UUID(), borrower: isTable && !table.GCEnabled(),
		locations: append(slices.Sorted(maps.Values(iceberg.NamedLocations(v.metadata))), objstore.FolderOf(v.location)),
	}
}

// Holding implements [catalog.Inventory].
func (c *Catalog) Holding(ctx context.Context, id names.ID) (h catalog.Holding, err error) {
	err = untilWon(func() error {
		p, err := c.store.Load(ctx, id)
		if err != nil || !p.Exists() {
			h = catalog.Holding{}
			return err
		}
		if h = (catalog.Holding{ID: c.store.Fold(id), Kind: p.Kind, MetadataLocation: p.Location}); p.Kind == catalog.Foreign {
			return nil
		}
		v, err := c.open(ctx, p.Kind, id, p)
		if err == nil {
			found := contentsOf(v)
			h.UUID, h.Locations, h.Borrower = found.uuid, found.locations, found.borrower
		}
		return err
	})
	return h, err
}

// Holdings implements [catalog.Inventory].
func (c *Catalog) Holdings(ctx context.Context, depth catalog.Depth) ([]catalog.Holding, error) {
	const readers = 16
	all, err := c.store.Survey(ctx, depth)
	if err != nil {
		return nil, err
	}
	var before map[Pointer]contents
	if last := c.surveyed.Load(); last != nil {
		before = *last
	}
	found, lasting := make([]contents, len(all)), make([]bool, len(all))
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, s := range all {
		if found[i], lasting[i] = before[s.Pointer]; !lasting[i] && s.Pointer.Location != "" {
			group.Go(func() (err error) {
				found[i], lasting[i], err = c.lookInto(reading, s)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	holdings, now := make([]catalog.Holding, len(all)), make(map[Pointer]contents, len(all))
	for i, s := range all {
		if lasting[i] {
			now[s.Pointer] = found[i]
		}
		if s.ID.Name == "" && len(s.Locations) == 0 {
			s.Locations = []string{c.namespaceLocation(s.ID.Namespace)}
		}
		holdings[i] = catalog.Holding{
			ID: s.ID, Kind: s.Pointer.Kind, UUID: found[i].uuid, MetadataLocation: s.Pointer.Location,
			Locations: slices.Concat(found[i].locations, s.Locations), Borrower: found[i].borrower,
		}
	}
	c.surveyed.Store(&now)
	return holdings, nil
}

// lookInto reads an object's metadata, and says whether the answer holds for as long as its pointer does.
func (c *Catalog) lookInto(ctx context.Context, s Surveyed) (_ contents, lasting bool, _ error) {
	v, err := c.read(ctx, s.Pointer.Kind, s.Pointer.Location)
	if err == nil {
		return contentsOf(v), !s.Pointer.Vague, nil
	}
	if errs.Is(err, errs.NotFound) { // later commits may have deleted the file
		if h, err := c.Holding(ctx, s.ID); err == nil && len(h.Locations) > 0 {
			return contents{h.UUID, h.Locations, h.Borrower}, false, nil
		}
	}
	if !errs.KindOf(err).Final() {
		return contents{}, false, fmt.Errorf("read the metadata file of %s: %w", s.ID, err)
	}
	// One broken table must not stop all work on the others. It is taken to own the folder above its metadata.
	return contents{uuid: s.Pointer.UUID, locations: []string{iceberg.HomeOf(s.Pointer.Location)}}, false, nil
}
