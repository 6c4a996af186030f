package catalog

import (
	"context"

	"github.com/lakegate/lakegate/internal/names"
)

// Inventory says what a source holds, and where. It serves those who decide, so it asks
// the source and no cache, speaks in the source's names, and hides nothing.
type Inventory interface {
	// Holding returns the table or view that has a name: the zero Holding if none does.
	Holding(ctx context.Context, id names.ID) (Holding, error)
	// Holdings returns every namespace, table and view. It is never a short list, even if one is renamed meanwhile.
	Holdings(ctx context.Context, depth Depth) ([]Holding, error)
}

// Depth is how far an inventory looks for locations.
type Depth uint8

// The depths.
const (
	ToTables     Depth = iota
	ToPartitions       // of Hive tables, which can lie anywhere, and can be millions
)

// Holding is a namespace, or a table or view of any format.
type Holding struct {
	ID   names.ID // with no Name for a namespace
	Kind Kind     // zero for a namespace
	// UUID and MetadataLocation are empty unless it is Iceberg's.
	UUID, MetadataLocation string
	// Locations are the folders where it keeps files, as far as they are known: its own,
	// those that its properties name, that of its metadata file, and those of its partitions.
	Locations []string
	// Borrower says that its metadata sets gc.enabled=false, as when it names another table's files.
	Borrower bool
}

// Placement is a write that gives an object a location which it did not have.
type Placement struct {
	ID names.ID // the source's; with no Name for a namespace
	// Locations are the new ones, by the name of the field or property that gives each.
	Locations map[string]string
	// Unique says that the only one is a fresh folder, which lakegate or the source chose.
	Unique bool
}

// AdoptedFile is the field of a placement that adopts a metadata file which is already there.
const AdoptedFile = "metadata-location"

// A Placer may refuse a placement. A source asks before it sends the write, and calls
// done once that is applied, refused or in the ledger.
type Placer func(ctx context.Context, p Placement) (done func(), _ error)

// Placers returns a Placer that asks each in turn, but for those that are nil.
func Placers(all ...Placer) Placer {
	return func(ctx context.Context, p Placement) (func(), error) {
		var undo []func()
		done := func() {
			for _, f := range undo {
				f()
			}
		}
		for _, place := range all {
			if place == nil {
				continue
			}
			f, err := place(ctx, p)
			if err != nil {
				done()
				return nil, err
			}
			undo = append(undo, f)
		}
		return done, nil
	}
}
