package recycle

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/recycle/claims"
)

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

// clearRefused comes back to an entry only if another try may go better.
func (r *Recycler) clearRefused(ctx context.Context) error {
	refusals, failures := r.Ledger.Refusals(ctx, r.Name)
	if failures != nil || r.ReadOnly {
		return failures
	}
	cleared := make(map[string]bool, len(refusals))
	for _, e := range refusals {
		if cleared[e.ID] = true; r.cleared[e.ID] {
			continue
		}
		for _, file := range writtenBy(e) {
			if err := r.clear(ctx, file); errors.Is(err, ErrBusy) {
				cleared[e.ID] = false
			} else if err != nil {
				cleared[e.ID], failures = cleared[e.ID] && errs.KindOf(err).Final(), errors.Join(failures, err)
			}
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
