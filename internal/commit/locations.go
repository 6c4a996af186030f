package commit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

// namespaceLocation is where a namespace lies unless it says otherwise.
func (c *Catalog) namespaceLocation(ns names.Namespace) string {
	folders := make([]string, len(ns))
	for i, level := range ns {
		folders[i] = folderName(level) + ".db"
	}
	return objstore.Join(c.location, folders...)
}

// place returns the location of a new object: the requested one, or else a
// folder that no other object has had. It fails if the namespace is missing.
func (c *Catalog) place(ctx context.Context, id names.ID, requested, uuid string) (string, error) {
	props, err := c.store.LoadNamespace(ctx, id.Namespace)
	if err != nil || requested != "" {
		return requested, err
	}
	parent := props[catalog.LocationProperty]
	if parent == "" || c.files.Check(parent) != nil { // a database that was made around lakegate
		parent = c.namespaceLocation(id.Namespace)
	}
	return objstore.Join(parent, folderName(id.Name)+"-"+strings.ReplaceAll(uuid, "-", "")), nil
}

// folderName returns as much of name as every store and engine takes literally in a path.
func folderName(name string) string {
	const maxLength = 64
	safe := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, name)
	return safe[:min(len(safe), maxLength)]
}

// checkLocations refuses metadata that names a place outside the catalog's,
// unless base, which may be nil, already did.
func (c *Catalog) checkLocations(m, base iceberg.Metadata) error {
	named := newLocations(m, base)
	for _, field := range slices.Sorted(maps.Keys(named)) {
		if err := c.files.Check(named[field]); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

// newLocations returns the places that m names and base, which may be nil, did not.
func newLocations(m, base iceberg.Metadata) map[string]string {
	named := iceberg.NamedLocations(m)
	if base != nil {
		for field, location := range iceberg.NamedLocations(base) {
			if named[field] == location {
				delete(named, field)
			}
		}
	}
	return named
}

// admit asks the placer about the locations that s brings, if there are any.
func (c *Catalog) admit(ctx context.Context, id names.ID, s step) (done func(), _ error) {
	var base iceberg.Metadata
	if s.base != nil {
		base = s.base.metadata
	}
	named := newLocations(s.next.metadata, base)
	if s.base == nil && !s.unwritten && s.next.location != "" { // a file that is being registered
		named[catalog.AdoptedFile] = objstore.FolderOf(s.next.location)
	}
	if len(named) == 0 {
		return func() {}, nil
	}
	return c.placer(ctx, catalog.Placement{ID: id, Locations: named, Unique: s.unique && len(named) == 1})
}

// obsoleteFiles returns the old metadata files that the table asks to have
// deleted after s. A log that came with a registered file can name anything,
// so only metadata files beside the table's own are taken.
func obsoleteFiles(s step) []string {
	table, ok := s.next.metadata.(*iceberg.Table)
	if !ok || !s.unwritten {
		return nil
	}
	folder := objstore.FolderOf(s.next.location)
	return slices.DeleteFunc(table.ObsoleteFiles(s.base.metadata.(*iceberg.Table)), func(file string) bool {
		return !iceberg.IsMetadataFile(file) || !objstore.Within(folder, file)
	})
}
