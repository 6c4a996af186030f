package recycle

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/claims"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// maxAttempts bounds how often a run starts again because what it had read has changed.
const maxAttempts = 3

var errChanged = errs.Unavailable.Errorf("tables kept changing while they were being marked")

// A job is one attempt at a run.
type job struct {
	*Recycler
	run    Run
	result *Result

	table version
	drop  string  // the ID of the table's record, in a purge
	home  string  // its location, as a folder
	own   folders // where it may delete
	claim *claims.Claim

	// From the listing.
	links         folders // symbolic links, which may stand for files too
	metadataFiles []objstore.Entry

	// walker marks what the table itself needs, and needs tells of it. A purge has neither.
	walker *reach.Walker
	needs  func(objstore.Location) bool
	others

	progress Progress
}

// A halt ends a run with a state other than Done.
type halt struct {
	state  State
	reason string
}

func (h halt) Error() string { return h.reason }

func skip(format string, args ...any) error { return halt{Skipped, fmt.Sprintf(format, args...)} }
func stop(format string, args ...any) error { return halt{Stopped, fmt.Sprintf(format, args...)} }

// A failure is an error that says nothing of the table, whatever its kind.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// do runs work, from the start again if that fails with errChanged.
func (r *Recycler) do(ctx context.Context, run Run, work func(*job) error) (result Result, err error) {
	for range maxAttempts {
		j := &job{Recycler: r, run: run, result: &result}
		if err = work(j); j.claim != nil {
			j.claim.Release(ctx)
		}
		if !errors.Is(err, errChanged) {
			break
		}
		run.Since = time.Time{}
	}
	if result.State = Done; err == nil {
		return result, nil
	}
	if h, ok := haltOf(err); ok && ctx.Err() == nil {
		result.State, result.Reason = h.state, h.reason
		return result, nil
	}
	result.State = Stopped
	return result, err
}

// haltOf says how an error ends a run, unless another try may get past it.
func haltOf(err error) (halt, bool) {
	if h, ok := errors.AsType[halt](err); ok {
		return h, true
	}
	_, failed := errors.AsType[failure](err)
	switch kind := errs.KindOf(err); {
	case failed, kind == errs.Conflict, !kind.Final() && kind != errs.Corrupt:
		return halt{}, false
	case kind == errs.Unsupported, kind == errs.NoSuchTable:
		return halt{Skipped, err.Error()}, true
	default:
		return halt{Stopped, err.Error()}, true
	}
}

// open makes a live table the job's, if it may be worked on.
func (j *job) open(ctx context.Context, id names.ID) error {
	if j.ReadOnly && j.run.Apply {
		return stop("catalog %s is read_only", j.Name)
	}
	v, err := j.current(ctx, id)
	if errs.Is(err, errs.Forbidden) && unusable(err) { // as outside allowed_locations
		return skip("%v", err)
	} else if err != nil {
		return err
	}
	return j.adopt(v)
}

// adopt makes v the version that the job works from.
func (j *job) adopt(v version) error {
	reachable := slices.DeleteFunc(namedLocations(v), func(location string) bool { return j.Files.Check(location) != nil })
	switch own := foldersAt(reachable...); {
	case j.table.Table != nil && (v.UUID() != j.table.UUID() || v.Location() != j.table.Location() || !slices.Equal(own, j.own)):
		return errChanged
	case !v.GCEnabled():
		return skip("it sets gc.enabled=false, so other tables may share its files")
	case j.run.Unasked && j.drop == "" && strings.EqualFold(v.Properties()[PropMaintenance], "false"):
		return skip("it sets %s=false", PropMaintenance)
	case v.UUID() == "":
		return skip("it has no UUID, so its files cannot be told from another table's")
	case j.Files.Check(v.Location()) != nil:
		return skip("its location is outside the catalog's location and allowed_locations")
	default:
		j.table, j.own, j.home = v, own, foldersAt(v.Location())[0]
		return nil
	}
}

// claimLocations claims the table's locations, unless nothing is to be deleted.
func (j *job) claimLocations(ctx context.Context) (err error) {
	if j.run.Apply {
		j.claim, err = j.claims.Claim(ctx, claims.Area{Locations: append(slices.Clone(j.own), objstore.FolderOf(j.table.location))})
	}
	return err
}

// moved reports whether the table's name no longer holds the job's version.
func (j *job) moved(ctx context.Context) (bool, error) {
	if j.drop != "" {
		return false, nil
	}
	h, err := j.Inventory.Holding(ctx, j.table.id)
	return err == nil && (h.MetadataLocation != j.table.location || h.UUID != j.table.UUID()), err
}

type lister func(ctx context.Context, prefix string) iter.Seq2[objstore.Entry, error]

// list visits the files in some folders, but for links and checksums, and notes the metadata files among them.
func (j *job) list(ctx context.Context, list lister, where folders, visit func(objstore.Entry) error) error {
	j.enter(Listing, 0)
	for _, folder := range where.outermost() {
		for entry, err := range ahead(list)(ctx, folder) {
			switch {
			case err != nil:
				return err
			case entry.Link:
				j.links = append(j.links, entry.Location+"/")
				continue
			case isChecksum(entry.Location):
				continue
			case iceberg.IsMetadataFile(entry.Location):
				j.metadataFiles = append(j.metadataFiles, entry)
			}
			if err := visit(entry); err != nil {
				return err
			}
			j.advance(1)
		}
	}
	return nil
}

// spell returns a listed file's location as the table spells its folder.
func (j *job) spell(location string) string {
	if rest, ok := strings.CutPrefix(location, j.home); ok {
		return strings.TrimSuffix(j.table.Location(), "/") + "/" + rest
	}
	return location
}

func (j *job) enter(phase Phase, total int64) {
	if j.progress = (Progress{Phase: phase, Total: total}); j.run.Progress != nil {
		j.run.Progress(j.progress)
	}
}

func (j *job) advance(files int) {
	before := j.progress.Done
	j.progress.Done += int64(files)
	if j.run.Progress != nil && (j.progress.Phase == Sweeping || before/batchSize != j.progress.Done/batchSize) {
		j.run.Progress(j.progress)
	}
}

func (j *job) report(files ...File) error {
	if j.run.Report == nil || len(files) == 0 {
		return nil
	}
	if err := j.run.Report(files); err != nil {
		return failure{err}
	}
	return nil
}
