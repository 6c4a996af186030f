package rest

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

// locationField is the name of an object's own location, among those of its properties.
const locationField = "location"

// admit checks and places the locations that a client gives id, but for those that it had before.
func (c *Catalog) admit(ctx context.Context, id names.ID, chosen map[string]string, before sighting) (done func(), _ error) {
	had := before.properties
	if before.metadata != nil {
		had = iceberg.NamedLocations(before.metadata)
	}
	maps.DeleteFunc(chosen, func(field, location string) bool { old, ok := had[field]; return ok && old == location })
	if err := c.checkLocations(chosen); err != nil {
		return nil, err
	}
	return c.place(ctx, id, chosen)
}

// admitNew is admit for a create. If it names no location, the upstream will choose one, so the placer
// is asked about the folder that most choose. A table that was renamed or dropped may still lie there.
func (c *Catalog) admitNew(ctx context.Context, id names.ID, chosen map[string]string) (done func(), _ error) {
	if err := c.checkLocations(chosen); err != nil {
		return nil, err
	}
	if chosen[locationField] == "" {
		ns, err := c.lookBefore(ctx, 0, names.ID{Namespace: id.Namespace})
		if err != nil {
			return nil, err
		}
		if parent := ns.properties[catalog.LocationProperty]; parent != "" {
			chosen[locationField] = objstore.Join(parent, url.QueryEscape(id.Name))
		}
	}
	return c.place(ctx, id, chosen)
}

func (c *Catalog) checkLocations(chosen map[string]string) error {
	if !c.opts.Confined {
		return nil
	}
	for _, field := range slices.Sorted(maps.Keys(chosen)) {
		if err := c.opts.Files.Check(chosen[field]); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

func (c *Catalog) place(ctx context.Context, id names.ID, locations map[string]string) (done func(), _ error) {
	if len(locations) == 0 {
		return func() {}, nil
	}
	return c.opts.Place(ctx, catalog.Placement{ID: id, Locations: locations})
}

// locationsIn returns the places that a metadata file names, and its own folder. Of a file
// that lakegate may not read, all that it knows is its home.
func (c *Catalog) locationsIn(ctx context.Context, kind catalog.Kind, file string) (map[string]string, error) {
	if !c.opts.Confined {
		return map[string]string{catalog.AdoptedFile: iceberg.HomeOf(file)}, nil
	}
	switch m, err := c.readFile(ctx, kind, file); {
	case errs.Is(err, errs.NotFound), errs.Is(err, errs.TooLarge):
		return nil, errs.Invalid.Errorf("%s: %w", catalog.AdoptedFile, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", catalog.AdoptedFile, err)
	default:
		named := iceberg.NamedLocations(m)
		named[catalog.AdoptedFile] = objstore.FolderOf(file)
		return named, nil
	}
}
