package recycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/recycle/claims"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
)

// lateDrop is how long a drop that the ledger knows nothing of is waited for.
const lateDrop = 10 * time.Minute

// Tick does what needs no policy. It settles the drops that outlived their requests, forgets
// those that have run out, and deletes the metadata files of doubts that were proved refused.
func (r *Recycler) Tick(ctx context.Context) error {
	unproved, err := r.dropped.Unproved(ctx)
	if err != nil {
		return err
	}
	doubts, err := r.Ledger.Doubts(ctx)
	if err != nil {
		return err
	}
	doubts = slices.DeleteFunc(doubts, func(e ledger.Entry) bool { return e.Catalog != r.Name })
	for _, d := range unproved {
		err = errors.Join(err, r.settleDrop(ctx, d, doubts))
	}
	return errors.Join(err, r.clearRefused(ctx, doubts))
}

// Forget drops the records of tables that can no longer be undropped, and await no purge.
func (r *Recycler) Forget(ctx context.Context) error { return r.dropped.Expire(ctx) }

// settleDrop goes by the ledger, and where that is silent by whether the table is gone.
// A purge stands only if the table went by this drop, as far as anything can show.
func (r *Recycler) settleDrop(ctx context.Context, d dropped.Table, doubts []ledger.Entry) error {
	var verdict ledger.State
	for _, e := range doubts {
		if e.Operation == string(commit.Drop) && !e.Created.Before(d.Dropped) && slices.Contains(e.Names, d.Name.String()) {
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

// writtenBy returns the metadata files that e's request made, rather than adopted.
func writtenBy(e ledger.Entry) (files []string) {
	var w commit.Write
	if len(e.Files) == 0 || json.Unmarshal(e.Write, &w) != nil {
		return nil
	}
	for _, swap := range w.Swaps {
		if swap.Written {
			files = append(files, swap.Next)
		}
	}
	return files
}

func (r *Recycler) clearRefused(ctx context.Context, doubts []ledger.Entry) (failures error) {
	cleared := map[string]bool{}
	for _, e := range doubts {
		if e.State != ledger.Refused || r.ReadOnly {
			continue
		}
		var err error
		if !r.cleared[e.ID] {
			for _, file := range writtenBy(e) {
				err = errors.Join(err, r.clear(ctx, file))
			}
		}
		if cleared[e.ID] = err == nil || errs.KindOf(err).Final() && !errors.Is(err, ErrBusy); !errors.Is(err, ErrBusy) {
			failures = errors.Join(failures, err)
		}
	}
	r.cleared = cleared
	return failures
}

// clear deletes the file of a refused write, unless somebody has registered it since.
func (r *Recycler) clear(ctx context.Context, file string) error {
	t, err := r.readTable(ctx, file)
	if errs.Is(err, errs.NotFound) || err == nil && !t.GCEnabled() {
		return nil
	} else if err != nil && !errs.Is(err, errs.Invalid) { // which a view's is
		return err
	}
	claim, err := r.claims.Claim(ctx, claims.Area{Locations: []string{file}, Inner: true})
	if err != nil {
		return err
	}
	defer claim.Release(ctx)
	for _, n := range r.Neighbours([]string{file}) {
		if adopted, err := n.hasAdopted(ctx, file); err != nil || adopted {
			return err
		}
	}
	if err := claim.During(ctx, func(ctx context.Context) error { return r.Files.Delete(ctx, file) }); err != nil {
		return err
	}
	r.Log.InfoContext(ctx, "deleted the metadata file of a write that was refused", "file", file)
	return nil
}

// hasAdopted reports whether a metadata file is, was or may become the version of anything in the catalog.
func (r *Recycler) hasAdopted(ctx context.Context, file string) (bool, error) {
	is := func(other string) bool { return canonical(other) == canonical(file) }
	doubts, err := r.Ledger.Unsettled(ctx, r.Name)
	if err != nil || slices.ContainsFunc(doubts, func(e ledger.Entry) bool { return slices.ContainsFunc(e.Files, is) }) {
		return true, err
	}
	live, err := r.Inventory.Holdings(ctx, catalog.ToTables)
	if err != nil {
		return true, err
	}
	kept, err := r.DroppedHoldings(ctx)
	if err != nil {
		return true, err
	}
	for _, h := range slices.Concat(live, kept) {
		if is(h.MetadataLocation) {
			return true, nil
		}
		if h.Kind == catalog.Table && foldersAt(h.Locations...).holds(canonical(file)) {
			if t, err := r.readTable(ctx, h.MetadataLocation); err != nil || follows(t, file) {
				return true, err
			}
		}
	}
	return false, nil
}
