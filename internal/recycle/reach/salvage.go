package reach

import (
	"context"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Salvage adds to a set as much as can be read of the files of t's snapshots. It
// goes on past each list or manifest whose failure is tolerated, and holds none to its summary.
func Salvage(ctx context.Context, objects *objstore.Client, t *iceberg.Table, into *Set, tolerated func(error) bool) error {
	return newWalker(objects, salvager{into, tolerated}).snapshots(ctx, withoutTotals(t.Snapshots()))
}

type salvager struct {
	set       *Set
	tolerated func(error) bool
}

func (s salvager) wants(f File) bool                       { return !s.set.Has(f.Place) }
func (s salvager) found(f File, _ objstore.Location) error { return s.set.Mark(f) }

func (s salvager) unreadable(_ File, err error) error {
	if s.tolerated(err) {
		return nil
	}
	return err
}
