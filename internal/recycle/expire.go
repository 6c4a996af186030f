package recycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/reach"
	"github.com/lakegate/lakegate/internal/state"
)

// maxLostRaces bounds how often an expiry is planned again because a writer got there first.
const maxLostRaces = 8

// Expire removes a table's old snapshots and refs by a commit, and then deletes
// the files that only they needed. It commits nothing unless all that stays can be read.
//
// The version that it starts from is noted before the commit. If it is killed, the
// next expiry finishes its work, while that version is in the table's log. After that the files are orphans.
func (r *Recycler) Expire(ctx context.Context, id names.ID, retention iceberg.Retention, run Run) (Result, error) {
	var resumed Result
	if run.Apply {
		var err error
		if resumed, err = r.do(ctx, run, func(j *job) error { return j.resumeExpiry(ctx, id) }); err != nil || resumed.State != Done {
			return resumed, err
		}
	}
	result, err := r.do(ctx, run, func(j *job) error {
		if len(j.result.Snapshots)+len(j.result.Refs) > 0 && run.Apply { // the attempt before this one has committed
			return j.resumeExpiry(ctx, id)
		}
		return j.expire(ctx, id, retention)
	})
	result.Files += resumed.Files
	result.Bytes += resumed.Bytes
	return result, err
}

func (j *job) expire(ctx context.Context, id names.ID, retention iceberg.Retention) error {
	if err := j.open(ctx, id); err != nil {
		return err
	}
	now := time.Now()
	if e, err := j.table.Expiry(retention, now); err != nil || e.Empty() {
		j.noteExpiry(e)
		return err
	}
	live, err := j.prepareExpiry(ctx)
	if err != nil {
		return err
	}

	for lost := 0; ; lost++ {
		before := j.table
		e, err := before.Expiry(retention, now)
		if err != nil || e.Empty() {
			return err
		}
		after, err := e.Change.Apply(before.Table, before.location, time.Now())
		if err == nil {
			err = j.markTable(ctx, after)
		}
		if err == nil && lost == 0 {
			err = j.markOthers(ctx)
		}
		if err != nil {
			return err
		}
		if j.run.Apply {
			err = j.commitExpiry(ctx, e)
		}
		switch {
		case errs.Is(err, errs.Conflict) && lost < maxLostRaces:
			if err := j.reload(ctx); err != nil {
				return err
			}
			continue
		case err != nil:
			return err
		}
		j.noteExpiry(e)
		if lost > 0 { // snapshots that an earlier plan kept are marked
			return errChanged
		}
		return j.free(ctx, before.Table, live)
	}
}

// prepareExpiry does all that comes before the table's own mark, and returns the set that this will fill.
func (j *job) prepareExpiry(ctx context.Context) (*reach.Set, error) {
	if err := j.claimLocations(ctx); err != nil {
		return nil, err
	}
	where := foldersAt(metadataFolder(j.table))
	if slices.ContainsFunc(j.own, isLocal) { // only a listing shows links
		where = j.own
	}
	if err := j.list(ctx, j.Files.List, where, func(objstore.Entry) error { return nil }); err != nil {
		return nil, err
	}
	if err := j.ignoreOldMetadata(); err != nil {
		return nil, err
	}
	live := new(reach.Set)
	return live, j.beginMark(ctx, live.Mark, live.Has)
}

// ignoreOldMetadata spares each expiry from reading the versions that have left the table's log.
func (j *job) ignoreOldMetadata() error {
	o, err := outlineOf(j.table.Table)
	limit, current := o.horizon(), canonical(j.table.location)
	for _, entry := range j.metadataFiles {
		if entry.Location == current && entry.Modified.Before(limit) {
			limit = entry.Modified
		}
	}
	j.metadataFiles = slices.DeleteFunc(j.metadataFiles, func(e objstore.Entry) bool { return modifiedBefore(e.Modified, limit.Add(-clockSkew)) })
	return err
}

func (j *job) noteExpiry(e iceberg.Expiry) {
	j.result.Snapshots, j.result.Refs = e.Snapshots, e.Refs
	if len(e.Holds) > 0 {
		h := e.Holds[0]
		j.result.Reason = fmt.Sprintf("Flink job %s keeps snapshot %d, and all that follows it on branch %s", h.JobID, h.SnapshotID, h.Branch)
	}
}

func (j *job) commitExpiry(ctx context.Context, e iceberg.Expiry) error {
	err := j.DB.Write(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `INSERT INTO expiries (catalog, uuid, metadata_location) VALUES ($1, $2, $3)
			ON CONFLICT (catalog, uuid) DO UPDATE SET metadata_location = $3`, j.Name, j.table.UUID(), j.table.location)
		return err
	})
	if err == nil {
		_, err = j.Catalog.CommitTables(ctx, []catalog.TableCommit{{ID: j.table.id, Change: e.Change}})
	}
	return err
}

// resumeExpiry deletes what an earlier expiry let go and did not get to.
func (j *job) resumeExpiry(ctx context.Context, id names.ID) error {
	if err := j.open(ctx, id); err != nil {
		return err
	}
	var from string
	found, err := j.DB.Read().One(ctx, `SELECT metadata_location FROM expiries WHERE catalog = $1 AND uuid = $2`, []any{j.Name, j.table.UUID()}, &from)
	if err != nil || !found || from == j.table.location { // its commit has not landed, if it ever will
		return err
	}
	before, err := j.readTable(ctx, from)
	if !follows(j.table.Table, from) || errs.Is(err, errs.NotFound) {
		return j.endExpiry(ctx)
	} else if err != nil {
		return err
	}
	live, err := j.prepareExpiry(ctx)
	if err == nil {
		err = j.markTable(ctx, j.table.Table)
	}
	if err == nil {
		err = j.markOthers(ctx)
	}
	if err != nil {
		return err
	}
	return j.free(ctx, before, live)
}

// free deletes the files of before that the table no longer needs.
func (j *job) free(ctx context.Context, before *iceberg.Table, live *reach.Set) error {
	files := freed{}
	missing, err := reach.Freed(ctx, j.Files, before, live, files.add)
	if err == nil {
		err = j.reportMissing(missing)
	}
	if err == nil {
		err = j.sweep(ctx, files.piles("a %s that only expired snapshots need")...)
	}
	// What stops it now would stop every later expiry too, so that is left to the removal of orphans.
	if h, halted := haltOf(err); j.run.Apply && (err == nil || halted && h.state == Stopped) {
		if err := j.endExpiry(ctx); err != nil {
			return err
		}
	}
	return err
}

func (j *job) endExpiry(ctx context.Context) error {
	return j.DB.WriteLazily(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `DELETE FROM expiries WHERE catalog = $1 AND uuid = $2`, j.Name, j.table.UUID())
		return err
	})
}
