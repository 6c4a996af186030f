package recycle

import (
	"context"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/recycle/claims"
)

// Place is the [catalog.Placer] that keeps writes out of where a job is deleting.
//
// A fresh folder costs one read. It need not hold off a job that comes later:
// it lies in a namespace's folder, which no job touches, and all in it is new.
func (r *Recycler) Place(ctx context.Context, p catalog.Placement) (done func(), _ error) {
	area := claims.Area{Locations: slices.Sorted(maps.Values(p.Locations)), Outer: p.ID.Name == ""}
	if p.Unique {
		return func() {}, r.claims.Unclaimed(ctx, area)
	}
	done, err := r.claims.Place(ctx, area)
	if location, ok := p.Locations[catalog.AdoptedFile]; ok && err == nil {
		if err = r.refusePurged(ctx, location); err != nil {
			done()
		}
	}
	return done, err
}

// refusePurged stands in for the claim of a purge that was cut short.
func (r *Recycler) refusePurged(ctx context.Context, location string) error {
	for _, n := range r.Neighbours([]string{location}) {
		purging, err := n.dropped.Purging(ctx)
		if err != nil {
			return err
		}
		for _, d := range purging {
			if foldersAt(locationsOf(d)...).overlaps(foldersAt(location)) {
				return errs.Conflict.Errorf("a purge has begun to delete the files at %s: try again when it has ended (see `lakegate jobs`)", location)
			}
		}
	}
	return nil
}
