package recycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
)

// lateDrop is how long a drop that the ledger knows nothing of is waited for.
const lateDrop = 10 * time.Minute

// Tick does what needs no policy. It settles the drops that outlived their
// requests, and deletes the metadata files of doubts that were proved refused.
func (r *Recycler) Tick(ctx context.Context) error {
	return errors.Join(r.settleDrops(ctx), r.clearRefused(ctx))
}

// Forget drops the records of tables that can no longer be undropped, and await no purge.
func (r *Recycler) Forget(ctx context.Context) error { return r.dropped.Expire(ctx) }

func (r *Recycler) settleDrops(ctx context.Context) error {
	unproved, err := r.dropped.Unproved(ctx)
	if err != nil || len(unproved) == 0 {
		return err
	}
	doubts, err := r.Ledger.Doubts(ctx)
	if err != nil {
		return err
	}
	doubts = slices.DeleteFunc(doubts, func(e ledger.Entry) bool { return e.Catalog != r.Name || e.Operation != string(commit.Drop) })
	for _, d := range unproved {
		err = errors.Join(err, r.settleDrop(ctx, d, doubts))
	}
	return err
}

// settleDrop goes by the ledger, and where that is silent by whether the table is gone.
// A purge stands only if the table went by this drop, as far as anything can show.
func (r *Recycler) settleDrop(ctx context.Context, d dropped.Table, doubts []ledger.Entry) error {
	var verdict ledger.State
	for _, e := range doubts {
		if !e.Created.Before(d.Dropped) && slices.Contains(e.Names, d.Name.String()) {
			if verdict = e.State; verdict != ledger.Refused { // after which it may have been sent again
				break
			}
		}
	}
	if verdict == ledger.Open || verdict == ledger.Abandoned {
		return nil
	}
	h, err := r.Inventory.Holding(ctx, d.Name)
	if err != nil && !errs.KindOf(err).Final() && !errs.Is(err, errs.Corrupt) {
		return err
	}
	switch there := err != nil || isTable(h, d); {
	case verdict == ledger.Applied, !there:
		d.State, d.Purge = dropped.Kept, d.Purge && (verdict == ledger.Applied || verdict == "")
		d.GoneBy = time.Now() // it may have arrived late, at a source that compares nothing
	case verdict != "", time.Since(d.Dropped) > lateDrop:
		return r.dropped.Forget(ctx, d)
	case !d.Purge:
		return nil
	default:
		d.Purge = false
	}
	return r.dropped.Settle(ctx, d)
}
