package recycle

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// beginMark has the table's files marked with mark from now on. It marks those
// that Flink has yet to commit, and then reads the ledger and the table afresh.
func (j *job) beginMark(ctx context.Context, mark func(reach.File) error, needs func(objstore.Location) bool) error {
	j.enter(Marking, 0)
	j.needs = needs
	j.walker = reach.NewWalker(j.Files, func(f reach.File) error {
		if len(j.links) > 0 && slices.Contains(j.links, f.Place.String()+"/") {
			return stop("the table needs %s, a symbolic link, which may lead to any other file", f.Location)
		}
		if j.progress.Phase == Marking {
			j.advance(1)
		}
		return mark(f)
	})
	if err := j.walker.Flink(ctx, j.table.Table); err != nil {
		return err
	}
	return j.reload(ctx)
}

// reload marks the doubts, and only then reads the pointer that one of them may have reached.
func (j *job) reload(ctx context.Context) error {
	if err := j.markDoubts(ctx); err != nil {
		return err
	}
	v, err := j.current(ctx, j.table.id)
	if errs.Is(err, errs.NoSuchTable) {
		return skip("it was renamed or dropped meanwhile")
	} else if err != nil {
		return err
	}
	return j.adopt(v)
}

// markTable marks the files of t, which is the job's version or what is about to follow it.
func (j *job) markTable(ctx context.Context, t *iceberg.Table) error {
	err := j.walker.Table(ctx, t, j.table.location)
	if errs.Is(err, errs.NotFound) { // another's expiry may have deleted it
		if moved, _ := j.moved(ctx); moved {
			return errChanged
		}
	}
	return err
}

// catchUp marks what the table has gained. It cannot wait for a busy table to
// rest, and need not: any check is out of date by the time that a delete arrives.
func (j *job) catchUp(ctx context.Context) error {
	for range maxAttempts {
		if moved, err := j.moved(ctx); err != nil || !moved {
			return err
		}
		if err := j.reload(ctx); err != nil {
			return err
		}
		if err := j.markTable(ctx, j.table.Table); err != nil {
			return err
		}
	}
	return nil
}
