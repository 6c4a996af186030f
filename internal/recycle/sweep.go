package recycle

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

const batchSize = 1000

// A pile is the files that are to go for one reason.
type pile struct {
	reason string
	named  bool // by the table, at some time
	files  iter.Seq[objstore.Entry]
}

// sweep deletes the piles in order. It finishes one in which a file fails, and leaves the rest.
func (j *job) sweep(ctx context.Context, piles ...pile) error {
	var total int64
	for _, p := range piles {
		for range p.files {
			total++
		}
	}
	j.enter(Sweeping, total)
	for _, p := range piles {
		var failed error
		for batch := range batches(p.files) {
			if j.run.Apply {
				if err := j.catchUp(ctx); err != nil {
					return err
				}
			}
			doomed, kept := j.sift(p, batch)
			if err := j.report(kept...); err != nil {
				return err
			}
			err := j.remove(ctx, doomed, j.deleteFiles)
			if _, partly := errors.AsType[*objstore.DeleteError](err); err != nil && (!partly || ctx.Err() != nil) {
				return err
			} else if failed == nil {
				failed = err
			}
			j.advance(len(batch))
		}
		if failed != nil {
			return failed
		}
	}
	return nil
}

func batches[T any](all iter.Seq[T]) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var batch []T
		for item := range all {
			if batch = append(batch, item); len(batch) == batchSize {
				if !yield(batch) {
					return
				}
				batch = nil
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

// sift is the last word on each file: nothing is deleted that has not passed it.
func (j *job) sift(p pile, batch []objstore.Entry) (doomed, kept []File) {
	for _, entry := range batch {
		place, err := objstore.ParseLocation(entry.Location)
		if err != nil || j.needs != nil && j.needs(place) {
			continue
		}
		f := File{Location: j.spell(entry.Location), Size: entry.Size, Reason: p.reason}
		if objection := j.objection(place, p.named); objection != "" {
			f.Reason, f.Outcome = objection, Kept
			kept = append(kept, f)
		} else {
			doomed = append(doomed, f)
		}
	}
	return doomed, kept
}

func (j *job) objection(place objstore.Location, named bool) string {
	location := place.String()
	o, owned := j.ownerOf(location, named)
	switch {
	case !j.inside(place):
		return "it lies outside the table's locations"
	case j.links.holds(location + "/"):
		return "it is a symbolic link, or lies behind one"
	case j.othersNeed(place):
		return "another table, another version of this one or a write in doubt may need it"
	case owned:
		return o.String()
	}
	return ""
}

// inside reports whether place is a file in one of the table's own locations.
func (j *job) inside(place objstore.Location) bool {
	return j.own.holds(place.String()) && !strings.HasSuffix(place.Key, "/") && !strings.Contains("/"+place.Key+"/", "/../")
}

// remove has del delete a batch, between the two reports of it. del returns the failure of each file that may remain.
func (j *job) remove(ctx context.Context, batch []File, del func(context.Context, []File) (map[string]error, error)) error {
	if len(batch) == 0 {
		return nil
	}
	outcome := WouldDelete
	var failures map[string]error
	var err error
	if j.run.Apply {
		if err := j.report(withOutcome(batch, Deleting)...); err != nil {
			return err
		}
		outcome = Deleted
		err = j.claim.During(ctx, func(ctx context.Context) (err error) {
			failures, err = del(ctx, batch)
			return err
		})
	}

	batch = withOutcome(batch, outcome)
	for i, f := range batch {
		cause := failures[f.Location]
		if failures == nil {
			cause = err
		}
		if cause != nil {
			batch[i].Outcome, batch[i].Reason = Failed, cause.Error()
			continue
		}
		j.result.Files++
		j.result.Bytes += max(f.Size, 0)
	}
	if unreported := j.report(batch...); unreported != nil || err == nil {
		return unreported
	}
	return failure{err}
}

func withOutcome(files []File, outcome Outcome) []File {
	files = slices.Clone(files)
	for i := range files {
		files[i].Outcome = outcome
	}
	return files
}

func (j *job) deleteFiles(ctx context.Context, batch []File) (map[string]error, error) {
	var locations []string
	for _, f := range batch {
		if locations = append(locations, f.Location); isLocal(canonical(f.Location)) {
			locations = append(locations, checksumOf(f.Location))
		}
	}
	err := j.Files.Delete(ctx, locations...)
	partly, ok := errors.AsType[*objstore.DeleteError](err)
	if !ok {
		return nil, err
	}
	failures := map[string]error{}
	for _, f := range partly.Failures {
		if !isChecksum(canonical(f.Location)) {
			failures[f.Location] = f
		}
	}
	if len(failures) == 0 {
		return nil, nil
	}
	return failures, err
}
