package vend

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
)

// A need is the folders of a table that one credential serves.
type need struct {
	store   *Store
	folders []string // as the table spells them
	key     string   // the same for equal needs
}

// needsOf returns what a table needs, that of its location first. It parses each version once.
func (d *decorator) needsOf(ctx context.Context, loaded catalog.Loaded) ([]need, error) {
	version := "needs\x00" + loaded.ETag + loaded.MetadataLocation
	if needs, ok := cache.Get[[]need](d.Cache, version); ok {
		return needs, nil
	}
	table, err := iceberg.ParseTable(loaded.Metadata)
	if err != nil {
		return nil, err
	}
	needs := d.plan(ctx, iceberg.NamedLocations(table))
	if loaded.ETag != "" {
		item := cache.Item[[]need]{Value: needs}
		for _, n := range needs {
			item.Size += 2 * int64(len(n.key))
		}
		cache.Put(d.Cache, version, item)
	}
	return needs, nil
}

// plan groups the named locations that can be vended.
func (d *decorator) plan(ctx context.Context, named map[string]string) (needs []need) {
	for _, field := range slices.Sorted(maps.Keys(named)) { // "location" sorts before "write.*"
		folder := named[field]
		store := d.storeOf(folder)
		if store == nil || !store.vends() {
			continue
		}
		if err := d.check(folder); err != nil {
			d.Log.WarnContext(ctx, "no credential is vended for a table's "+field, "error", err)
			continue
		}
		i := slices.IndexFunc(needs, func(n need) bool { return n.store == store && (!store.onePerFolder() || n.overlaps(folder)) })
		if i < 0 {
			i, needs = len(needs), append(needs, need{store: store})
		}
		needs[i].add(folder)
	}
	return needs
}

// storeOf returns the store with the longest prefix of location, or nil.
func (d *decorator) storeOf(location string) (found *Store) {
	for i, s := range d.Stores {
		if objstore.Within(s.Prefix.String(), location) && (found == nil || len(s.Prefix.Key) > len(found.Prefix.Key)) {
			found = &d.Stores[i]
		}
	}
	return found
}

func (d *decorator) check(folder string) error {
	if slices.ContainsFunc(d.Roots, func(root string) bool { return objstore.Within(folder, root) }) {
		return errs.Forbidden.Errorf("location %q holds all of a catalog's location, or of one of its allowed_locations", folder)
	}
	return d.Files.CheckVendable(folder)
}

func (n *need) overlaps(folder string) bool {
	return slices.ContainsFunc(n.folders, func(f string) bool { return objstore.Within(f, folder) || objstore.Within(folder, f) })
}

// add keeps only the outermost folders, as a policy has little room.
func (n *need) add(folder string) {
	if slices.ContainsFunc(n.folders, func(f string) bool { return objstore.Within(f, folder) }) {
		return
	}
	n.folders = append(slices.DeleteFunc(n.folders, func(f string) bool { return objstore.Within(folder, f) }), folder)
	n.key = fmt.Sprintf("%q", n.folders)
}

// prefix is what a client matches a file's location with, as text, to choose this credential.
func (n *need) prefix() string {
	var common string
	for _, folder := range n.folders {
		folder = strings.TrimSuffix(folder, "/") + "/"
		common = cmp.Or(common, folder)
		for !strings.HasPrefix(folder, common) && len(common) > 1 {
			common = common[:len(common)-1]
		}
	}
	return cmp.Or(common[:strings.LastIndexByte(common, '/')+1], common)
}
