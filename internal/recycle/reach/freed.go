package reach

import (
	"context"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Freed visits, once each and in a [Walker]'s order, the files of before's
// snapshots and statistics that are not in live. live holds all that a Walker
// visited of whatever stays, so only the manifests that go are read.
//
// It returns the lists and manifests that were already missing. What only they
// named is left for orphan removal. Freed does not judge whose a file is: the
// caller must, by where it lies.
func Freed(ctx context.Context, objects *objstore.Client, before *iceberg.Table, live *Set, visit func(File) error) (missing []File, err error) {
	f := &freer{live: live, visit: visit}
	err = newWalker(objects, f).history(ctx, before)
	return f.missing, err
}

type freer struct {
	live    *Set
	visit   func(File) error
	visited Set
	missing []File
}

func (r *freer) wants(f File) bool { return !r.live.Has(f.Place) }

func (r *freer) found(f File, _ objstore.Location) error {
	if r.live.Has(f.Place) || r.visited.Has(f.Place) {
		return nil
	}
	if twin, ok := r.live.twin(f.Place); ok {
		return aliasError(twin.String(), f.Location)
	}
	r.visited.add(f.Place)
	return r.visit(f)
}

func (r *freer) unreadable(f File, err error) error {
	if !errs.Is(err, errs.NotFound) {
		return err
	}
	r.missing = append(r.missing, f)
	return nil
}

func aliasError(needed, unneeded string) error {
	return errs.Corrupt.Errorf("the table needs %s, which may be another name for %s", needed, unneeded)
}
