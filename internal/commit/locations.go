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
	var before map[string]string
	if base != nil {
		before = iceberg.NamedLocations(base)
	}
	named := iceberg.NamedLocations(m)
	for _, field := range slices.Sorted(maps.Keys(named)) {
		if location, known := before[field]; known && location == named[field] {
			continue
		}
		if err := c.files.Check(named[field]); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

// obsoleteFiles returns the old metadata files that the table asks to have
// deleted after s. A log that came with a registered file can name anything,
// so only metadata files beside the table's own are taken.
func obsoleteFiles(s step) []string {
	table, ok := s.next.metadata.(*iceberg.Table)
	if !ok || !s.unwritten {
		return nil
	}
	folder := s.next.location[:strings.LastIndexByte(s.next.location, '/')]
	return slices.DeleteFunc(table.ObsoleteFiles(s.base.metadata.(*iceberg.Table)), func(file string) bool {
		isMetadata := strings.HasSuffix(strings.TrimSuffix(file, ".gz"), ".metadata.json")
		return !isMetadata || !objstore.Within(folder, file)
	})
}
