package rest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

var kinds = []catalog.Kind{catalog.Table, catalog.View}

// Holding implements [catalog.Inventory].
func (c *Catalog) Holding(ctx context.Context, id names.ID) (catalog.Holding, error) {
	for _, kind := range kinds {
		h := catalog.Holding{ID: id, Kind: kind}
		if err := c.describe(catalog.WithoutUserToken(ctx), &h); err == nil {
			return h, nil
		} else if !catalog.Absent(err) {
			return catalog.Holding{}, err
		}
	}
	return catalog.Holding{}, nil
}

// describe fills in h from its name and kind. Even if it fails, it sets the metadata file if the upstream has named that.
func (c *Catalog) describe(ctx context.Context, h *catalog.Holding) error {
	if h.Kind == 0 {
		props, err := c.LoadNamespace(ctx, h.ID.Namespace)
		if location := props[catalog.LocationProperty]; location != "" {
			h.Locations = []string{location}
		}
		return err
	}
	loaded, m, err := c.inspect(ctx, outline(h.Kind, h.ID))
	h.MetadataLocation = cmp.Or(loaded.MetadataLocation, complaintIn(err).missingFile())
	if err != nil {
		return err
	}
	table, isTable := m.(*iceberg.Table)
	h.UUID, h.Borrower = m.UUID(), isTable && !table.GCEnabled()
	h.Locations = slices.Sorted(maps.Values(iceberg.NamedLocations(m)))
	if folder := objstore.FolderOf(loaded.MetadataLocation); folder != "" {
		h.Locations = append(h.Locations, folder)
	}
	return nil
}

// Holdings implements [catalog.Inventory].
func (c *Catalog) Holdings(ctx context.Context, _ catalog.Depth) (all []catalog.Holding, err error) {
	const tries = 8
	for range tries {
		if all, err = c.survey(catalog.WithoutUserToken(ctx)); !catalog.Absent(err) {
			return all, err
		}
	}
	return nil, errs.Unavailable.Errorf("catalog %s changed each of the %d times that it was surveyed: %w", c.opts.Name, tries, err)
}

// survey lists the catalog twice, since one pass misses what is renamed from ahead of
// it to behind it. It fails with an absence if a name goes between listing and loading.
func (c *Catalog) survey(ctx context.Context) (all []catalog.Holding, _ error) {
	known := map[string]bool{}
	for range 2 {
		listed, err := c.walk(ctx, nil)
		if err != nil {
			return nil, err
		}
		listed = slices.DeleteFunc(listed, func(h catalog.Holding) bool {
			key := h.Kind.String() + h.ID.Key()
			again := known[key]
			known[key] = true
			return again
		})
		if err := c.describeAll(ctx, listed); err != nil {
			return nil, err
		}
		all = append(all, listed...)
	}
	return all, nil
}

func (c *Catalog) describeAll(ctx context.Context, holdings []catalog.Holding) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, c.opts.MaxConnections/2)) // the rest are for clients
	for i := range holdings {
		group.Go(func() error {
			h := &holdings[i]
			if err := c.describe(ctx, h); err != nil {
				if !iceberg.IsMetadataFile(h.MetadataLocation) {
					return fmt.Errorf("find where %s lies: %w", nameOf(h.ID), err)
				}
				h.Locations = []string{iceberg.HomeOf(h.MetadataLocation)} // one broken table must not stop all work on the others
			}
			return nil
		})
	}
	return group.Wait()
}

// walk returns the name and kind of all that is below parent.
func (c *Catalog) walk(ctx context.Context, parent names.Namespace) (all []catalog.Holding, _ error) {
	children, err := c.ListNamespaces(ctx, parent, catalog.Page{})
	if err != nil {
		return nil, err
	}
	for _, level := range children.Names {
		ns := parent.Child(level)
		all = append(all, catalog.Holding{ID: names.ID{Namespace: ns}})
		for _, kind := range kinds {
			objects, err := c.List(ctx, kind, ns, catalog.Page{})
			if err != nil {
				return nil, err
			}
			for _, name := range objects.Names {
				all = append(all, catalog.Holding{ID: names.ID{Namespace: ns, Name: name}, Kind: kind})
			}
		}
		below, err := c.walk(ctx, ns)
		if err != nil {
			return nil, err
		}
		all = append(all, below...)
	}
	return all, nil
}
