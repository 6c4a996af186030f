package recycle

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// Due returns the dropped tables whose purge may begin, or has yet to end.
func (r *Recycler) Due(ctx context.Context) ([]dropped.Table, error) {
	if r.ReadOnly {
		return nil, nil
	}
	return r.dropped.Due(ctx)
}

// Purge deletes the files of a drop that is due. If the table is alone in its
// location, that is all that was there when it was dropped; otherwise, what only
// its own metadata names. Once it is Done or Skipped the table is forgotten.
func (r *Recycler) Purge(ctx context.Context, dropID string, run Run) (Result, error) {
	d, found, err := r.dropped.Get(ctx, dropID)
	switch {
	case err != nil:
		return Result{State: Stopped}, err
	case !found || !d.Purge:
		return Result{State: Skipped, Reason: "it has been purged or brought back"}, nil
	case r.ReadOnly:
		return Result{State: Stopped, Reason: "catalog " + r.Name + " is read_only"}, nil
	case d.State == dropped.Sending:
		return Result{State: Stopped, Reason: "its drop is in doubt"}, nil
	case d.State == dropped.Kept && time.Now().Before(d.Until):
		return Result{State: Stopped, Reason: "it is kept until " + d.Until.UTC().Format(time.RFC3339)}, nil
	}
	result, err := r.do(ctx, run, func(j *job) error { return j.purge(ctx, d) })
	if err == nil && result.State != Stopped && run.Apply {
		err = r.dropped.Forget(ctx, d)
	}
	return result, err
}

func (j *job) purge(ctx context.Context, d dropped.Table) error {
	j.drop = d.ID
	v, err := j.lastVersion(ctx, d)
	switch kind := errs.KindOf(err); {
	case kind == errs.NotFound && d.State == dropped.Purging: // that file goes last
		return nil
	case kind == errs.NotFound, kind == errs.Invalid:
		return skip("its metadata cannot be read, so its files are left: %v", err)
	case err != nil:
		return err
	}
	if err := j.adopt(v); err != nil {
		return err
	}
	if err := j.claimLocations(ctx); err != nil {
		return err
	}
	var listed reach.Listing
	if err := j.list(ctx, j.Files.List, j.own, listed.Add); err != nil {
		return err
	}

	j.enter(Marking, 0)
	if err := j.markDoubts(ctx); err != nil {
		return err
	}
	if err := j.markOthers(ctx); err != nil {
		return err
	}
	named, err := j.namedFiles(ctx, &listed)
	if err != nil {
		return err
	}
	rest, err := listed.Unmarked()
	if err != nil {
		return err
	}

	// A newer file may be the first of a table that is being created in its place.
	before := slices.MaxFunc([]time.Time{d.Dropped, time.Now().Add(-j.MinAge)}, time.Time.Compare)
	alone := len(j.owners) == 0
	piles := named.piles("a %s of the purged table")
	piles = slices.Insert(piles, max(len(piles)-1, 0), pile{reason: "left in the purged table's folder", files: filter(rest, func(e objstore.Entry) bool {
		return alone && strings.HasPrefix(e.Location, j.home) && modifiedBefore(e.Modified, before)
	})})

	if j.run.Apply {
		d.MetadataLocation, d.GoneBy = v.location, time.Time{} // which could not be worked out again
		if begun, err := j.dropped.BeginPurge(ctx, d); err != nil || !begun {
			return cmp.Or(err, errs.Conflict.Errorf("%w: it is being brought back", ErrBusy))
		}
	}
	if err := j.reportOwners(); err != nil {
		return err
	}
	if err := j.sweep(ctx, piles...); err != nil || !alone || !j.run.Apply {
		return err
	}
	if err := j.removeShell(ctx, before); err != nil {
		j.Log.WarnContext(ctx, "empty folders of a purged table were left", "location", j.home, "error", err)
	}
	return nil
}

// namedFiles marks the listed files that the table names, and returns them and those that lie elsewhere.
func (j *job) namedFiles(ctx context.Context, listed *reach.Listing) (freed, error) {
	named := freed{}
	take := func(f reach.File) error {
		if j.advance(1); !listed.Marked(f.Location) {
			_ = listed.Mark(f)
		} else if j.inside(f.Place) {
			return nil // it is gone already
		}
		return named.add(f)
	}
	if _, err := reach.Freed(ctx, j.Files, j.table.Table, new(reach.Set), take); err != nil {
		return nil, err
	}
	current := canonical(j.table.location)
	for _, entry := range j.metadataFiles {
		f := reach.File{Location: entry.Location, Size: entry.Size, Kind: reach.PreviousMetadata}
		if entry.Location == current {
			f.Kind = reach.Metadata
		}
		var err error
		// Those that are not the table's have all been marked.
		if f.Place, err = objstore.ParseLocation(f.Location); err == nil && !j.othersNeed(f.Place) {
			err = take(f)
		}
		if err != nil {
			return nil, err
		}
	}
	return named, nil
}

// removeShell deletes the folders that are empty now, and the checksums of files that are gone.
func (j *job) removeShell(ctx context.Context, before time.Time) error {
	store, err := objstore.ParseLocation(j.home)
	if err != nil {
		return err
	}
	var shell []string
	for query := (objstore.ListQuery{Prefix: j.home}); ; {
		page, err := j.Files.ListPage(ctx, query)
		if err != nil {
			return err
		}
		for _, o := range page.Objects {
			location := store.Store() + "/" + o.Key
			isFolder := o.Folder || strings.HasSuffix(o.Key, "/") && o.Size == 0
			if !isFolder && (!isChecksum(location) || !modifiedBefore(o.Modified, before)) {
				return nil // something stays
			}
			shell = append(shell, location)
		}
		if query.Token = page.Next; query.Token == "" {
			break
		}
	}
	slices.Sort(shell)
	return j.claim.During(ctx, func(ctx context.Context) error {
		for _, location := range slices.Backward(shell) { // a store refuses to delete a folder that is not empty
			if err := j.Files.Delete(ctx, location); err != nil {
				return err
			}
		}
		return nil
	})
}
