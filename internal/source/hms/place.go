package hms

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Place asks the catalog's placer about each location that a client's write would give to a
// database, table or partition which did not have it. The caller must call done after the write.
//
// To be thorough is for a client that is not trusted: it also finds the folder that the server
// would choose for a new table, and the locations inside a new metadata file.
//
// seen is the table that an alter would replace, if Place has only just read it.
func (g *Guard) Place(ctx context.Context, call hive.Call, thorough bool) (seen hive.Table, done func(), err error) {
	var name hive.TableName
	if named := call.Method.Args.Names(call.Args); len(named) > 0 {
		name = named[0].Normal()
	}
	p := catalog.Placement{ID: idOf(name), Locations: map[string]string{}}
	if w, ok := call.AsTableWrite(); ok {
		if !w.Creates {
			seen, err = g.source.client.TableFor(ctx, w.Caller, w.Name)
		}
		if err == nil {
			err = g.placeTable(ctx, w, seen, p.Locations, thorough)
		}
	} else if folders := call.PartitionFolders(); len(folders) > 0 {
		var current hive.Table
		current, err = g.source.client.TableFor(ctx, call.Caller, name)
		addOutside(p.Locations, "partition location", folders, current.Storage().Folders())
	} else if folders := call.DatabaseFolders(); len(folders) > 0 {
		var current hive.Database
		current, err = g.source.client.Database(ctx, name.Database)
		addOutside(p.Locations, "location", folders, []string{current.Location()})
	}
	if err != nil || len(p.Locations) == 0 {
		return seen, func() {}, err
	}
	done, err = g.commits.Place(ctx, p) // which can take long
	return nil, done, err
}

func (g *Guard) placeTable(ctx context.Context, w hive.TableWrite, replaced hive.Table, locations map[string]string, thorough bool) error {
	next, current := entryOf(w.Table), entryIfAny(replaced)
	folders := w.Table.Storage().Folders()
	if w.Creates && thorough && w.Table.Storage().Location() == "" && w.Table.Type() != hive.VirtualView {
		db, err := g.source.client.Database(ctx, w.Name.Database)
		if err != nil {
			return err
		}
		if db.Location() != "" {
			folders = append(folders, objstore.Join(db.Location(), w.Name.Table))
		}
	}
	own := current.folders()
	addOutside(locations, "location", folders, own)
	if next.pointer.Location == "" || next.pointer.Location == current.pointer.Location {
		return nil
	}
	addOutside(locations, catalog.AdoptedFile, next.folders()[:1], own)
	if !thorough {
		return nil
	}
	inside, err := g.locationsIn(ctx, next)
	if err != nil {
		return err
	}
	before, err := g.locationsIn(ctx, current)
	addOutside(locations, "a location in the metadata file", inside, append(own, before...))
	return err
}

// folders returns where the metastore says that the object's files are, its metadata first.
func (e entry) folders() []string {
	if e.pointer.Location == "" {
		return e.table.Storage().Folders()
	}
	folder, _ := path.Split(e.pointer.Location)
	return append([]string{strings.TrimSuffix(folder, "/")}, e.table.Storage().Folders()...)
}

// locationsIn returns those that an Iceberg object's metadata names: none, if lakegate may never read it.
func (g *Guard) locationsIn(ctx context.Context, e entry) ([]string, error) {
	if !e.isIceberg() {
		return nil, nil
	}
	named, err := g.commits.LocationsIn(ctx, e.pointer.Kind, e.pointer.Location)
	if err != nil && !errs.Is(err, errs.Forbidden) {
		return nil, fmt.Errorf("%s: %w", paramLocation, err)
	}
	return slices.Sorted(maps.Values(named)), nil
}

// addOutside adds the folders that lie in none of own, under a field's name.
func addOutside(locations map[string]string, field string, folders, own []string) {
	n := 0
	for _, folder := range folders {
		if slices.ContainsFunc(own, func(prefix string) bool { return prefix == folder || objstore.Within(prefix, folder) }) {
			continue
		}
		if n++; n == 1 {
			locations[field] = folder
		} else {
			locations[fmt.Sprintf("%s (%d)", field, n)] = folder
		}
	}
}
