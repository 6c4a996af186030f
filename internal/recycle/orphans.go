package recycle

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// Orphans deletes the files and unfinished uploads under a table's location that
// nothing names, and that are older than both olderThan and the minimum age.
//
// It does not look where write.data.path or the like lead out of the location:
// tables often share such a folder, and leave no sign of themselves in it.
func (r *Recycler) Orphans(ctx context.Context, id names.ID, olderThan time.Duration, run Run) (Result, error) {
	before := time.Now().Add(-max(olderThan, r.MinAge))
	return r.do(ctx, run, func(j *job) error { return j.orphans(ctx, id, before) })
}

func (j *job) orphans(ctx context.Context, id names.ID, before time.Time) error {
	if err := j.open(ctx, id); err != nil {
		return err
	}
	if err := j.claimLocations(ctx); err != nil {
		return err
	}
	var listed reach.Listing
	if err := j.list(ctx, j.Files.ListNames, foldersAt(j.table.Location(), metadataFolder(j.table)), listed.Add); err != nil {
		return err
	}

	if err := j.beginMark(ctx, listed.Mark, func(place objstore.Location) bool { return listed.Marked(place.String()) }); err != nil {
		return err
	}
	if err := j.markTable(ctx, j.table.Table); err != nil {
		return err
	}
	if err := j.markOthers(ctx); err != nil {
		return err
	}
	if o, shared := j.ownerOf(j.home, false); shared {
		return skip("its location is not its alone: %s", o)
	}
	orphans, err := j.pickOrphans(ctx, &listed, before)
	if err != nil {
		return err
	}

	if err := j.reportOwners(); err != nil {
		return err
	}
	if err := j.sweep(ctx, pile{reason: "no snapshot or version names it", files: orphans}); err != nil {
		return err
	}
	return j.abortUploads(ctx, before)
}

// pickOrphans returns the unmarked files that are old, in sight and in nobody else's folder.
func (j *job) pickOrphans(ctx context.Context, listed *reach.Listing, before time.Time) (iter.Seq[objstore.Entry], error) {
	unmarked, err := listed.Unmarked()
	if err != nil {
		return nil, err
	}
	hidden, err := j.hiddenPaths()
	if err != nil {
		return nil, err
	}
	var orphans reach.Listing
	for e := range unmarked {
		path, inside := strings.CutPrefix(e.Location, j.home)
		if _, owned := j.ownerOf(e.Location, false); !inside || owned || hidden(path) {
			continue
		}
		var err error
		if e.Modified.IsZero() { // the listing gave only its name
			if e.Object, err = j.Files.Stat(ctx, e.Location); errs.Is(err, errs.NotFound) {
				continue
			}
		}
		if err == nil && modifiedBefore(e.Modified, before) {
			err = orphans.Add(e)
		}
		if err != nil {
			return nil, err
		}
	}
	return orphans.Unmarked()
}

// modifiedBefore allows for stores that round a time down to the second, or give none.
func modifiedBefore(modified, limit time.Time) bool {
	if modified.Nanosecond() == 0 && !modified.IsZero() {
		return !modified.Add(time.Second).After(limit)
	}
	return !modified.IsZero() && modified.Before(limit)
}

func filter[T any](all iter.Seq[T], wanted func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for item := range all {
			if wanted(item) && !yield(item) {
				return
			}
		}
	}
}

// hiddenPaths returns Spark's test for a path that is another tool's: a part of
// it starts with "_" or ".", and is not the folder of a partition so named.
func (j *job) hiddenPaths() (func(path string) bool, error) {
	o, err := outlineOf(j.table.Table)
	var partitions []string
	for _, spec := range o.Specs {
		for _, field := range spec.Fields {
			partitions = append(partitions, field.Name)
		}
	}
	return func(path string) bool {
		for part := range strings.SplitSeq(path, "/") {
			name, _, isPartition := strings.Cut(part, "=")
			if (strings.HasPrefix(part, "_") || strings.HasPrefix(part, ".")) && (!isPartition || !slices.Contains(partitions, name)) {
				return true
			}
		}
		return false
	}, err
}

// reportOwners tells of the folders that are left alone, in place of each file in them.
func (j *job) reportOwners() error {
	var kept []File
	for _, o := range j.owners {
		kept = append(kept, File{Location: o.folder, Size: -1, Reason: "the folder of " + o.what, Outcome: Kept})
	}
	return j.report(kept...)
}

// abortUploads discards stale uploads. A store takes only a whole prefix, so the table must be alone in it.
func (j *job) abortUploads(ctx context.Context, before time.Time) error {
	if len(j.owners) > 0 {
		return nil
	}
	home, err := objstore.ParseLocation(j.table.Location())
	if err != nil {
		return err
	}
	uploads, err := j.Files.Uploads(ctx, j.table.Location())
	if errs.Is(err, errs.Forbidden) {
		j.result.Reason = "unfinished uploads were left: " + err.Error()
		return nil
	} else if err != nil && !errs.Is(err, errs.Unsupported) {
		return failure{err}
	}
	var stale []File
	for _, u := range uploads {
		if !u.Started.IsZero() && u.Started.Before(before) {
			stale = append(stale, File{Location: j.spell(home.Store() + "/" + u.Key), Size: -1, Reason: "an upload that was never finished"})
		}
	}
	return j.remove(ctx, stale, func(ctx context.Context, _ []File) (map[string]error, error) {
		_, err := j.Files.AbortStaleUploads(ctx, j.table.Location(), before)
		return nil, err
	})
}
