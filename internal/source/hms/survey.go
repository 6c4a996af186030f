package hms

import (
	"context"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Survey implements [commit.Store]. A table that is renamed during a pass can slip between two listings,
// so it lists again until a pass finds nothing new. A busy metastore never gets that far, and there
// only a table that is renamed during each of the passes can be missed.
func (s *Source) Survey(ctx context.Context, depth catalog.Depth) ([]commit.Surveyed, error) {
	const maxPasses = 4
	v := survey{client: s.client, depth: depth, found: map[hive.TableName]commit.Surveyed{}}
	for pass := range maxPasses {
		if changed, err := v.pass(ctx); err != nil {
			return nil, err
		} else if !changed && pass > 0 {
			break
		}
	}
	return slices.Collect(maps.Values(v.found)), nil
}

type survey struct {
	client *hive.Client
	depth  catalog.Depth
	found  map[hive.TableName]commit.Surveyed // with no Table for a database
}

// pass reads what has not been found yet, and reports whether anything was listed for the first time.
func (v *survey) pass(ctx context.Context) (changed bool, _ error) {
	databases, err := v.client.Databases(ctx)
	if err != nil {
		return false, err
	}
	for _, database := range databases {
		tables, err := v.client.TableNames(ctx, database)
		if err == nil {
			tables = slices.DeleteFunc(tables, func(table string) bool { return v.has(hive.TableName{Database: database, Table: table}) })
			changed = changed || len(tables) > 0
			err = v.read(ctx, database, tables)
		}
		if hive.Threw(err, hive.UnknownDB) || hive.Threw(err, hive.NoSuchObject) { // gone since it was listed
			changed = true
		} else if err != nil {
			return false, err
		}
	}
	return changed, nil
}

func (v *survey) has(name hive.TableName) bool {
	_, ok := v.found[name]
	return ok
}

func (v *survey) add(name hive.TableName, p commit.Pointer, locations ...string) {
	v.found[name] = commit.Surveyed{
		ID: names.ID{Namespace: names.Namespace{name.Database}, Name: name.Table}, Pointer: p,
		Locations: slices.DeleteFunc(locations, func(location string) bool { return location == "" }),
	}
}

func (v *survey) read(ctx context.Context, database string, tables []string) error {
	if name := (hive.TableName{Database: database}); !v.has(name) {
		db, err := v.client.Database(ctx, database)
		if err != nil {
			return err
		}
		v.add(name, commit.Pointer{}, db.Location())
	}
	for batch := range slices.Chunk(tables, listBatch) {
		found, err := v.client.Tables(ctx, database, batch)
		if err != nil {
			return err
		}
		for _, t := range found {
			locations, err := v.locations(ctx, t)
			if err != nil {
				return err
			}
			v.add(t.Name(), entryOf(t).pointer, locations...)
		}
	}
	return nil
}

// locations returns the table's own, and those of the partitions that lie elsewhere.
func (v *survey) locations(ctx context.Context, t hive.Table) ([]string, error) {
	const partitionBatch = 1000
	own, locations := t.Storage().Location(), t.Storage().Folders()
	if v.depth < catalog.ToPartitions || !t.Partitioned() {
		return locations, nil
	}
	all, err := v.client.PartitionNames(ctx, t.Name())
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(all, partitionBatch) {
		partitions, err := v.client.Partitions(ctx, t.Name(), batch)
		if err != nil {
			return nil, err
		}
		for _, p := range partitions {
			if location := p.Storage().Location(); !objstore.Within(own, location) {
				locations = append(locations, location)
			}
		}
	}
	return locations, nil
}
