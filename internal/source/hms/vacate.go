package hms

import (
	"context"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
)

func (s *session) rename(ctx context.Context, from, to names.ID, prev commit.Pointer) commit.Outcome {
	source, _ := tableName(from)
	target, _, err := s.newName(ctx, to)
	if err != nil {
		return refuse(err)
	}
	if source == target { // taken, by the object itself
		return refuse(commit.ErrMoved)
	}
	current, err := s.beginByParameters(ctx, prev, source, target)
	if err != nil {
		return refuse(err)
	}
	if current.table.Type() != hive.VirtualView && !isTrue(current.params[paramExternal]) {
		return refuse(errs.Forbidden.Errorf(
			"%s is a managed table, so the metastore could move its files on a rename; set %s=TRUE on it in Hive first",
			source, paramExternal))
	}

	return s.alter(ctx, source, prev.Location, current.table.WithName(target), s.judgeRename(source, target, prev))
}

func (s *Source) judgeRename(source, target hive.TableName, prev commit.Pointer) verdict {
	return func(ctx context.Context, failure error) (commit.Outcome, error) {
		left, err := s.read(ctx, source)
		if err != nil {
			return nil, err
		}
		arrived, err := s.read(ctx, target)
		switch stayed := left.pointer.SameObject(prev); {
		case err != nil:
			return nil, err
		case !stayed && arrived.pointer.SameObject(prev):
			return commit.Applied{}, nil
		case !stayed:
			return overtaken(failure), nil
		case !left.pointer.Is(prev), arrived.pointer.Exists():
			return refuse(commit.ErrMoved), nil
		}
		return s.refuseIn(ctx, names.Namespace{target.Database}, failure), nil
	}
}

// drop leaves the files. No metastore has a conditional drop, so only
// the lock keeps a commit from landing between the comparison and the drop.
func (s *session) drop(ctx context.Context, id names.ID, prev commit.Pointer) commit.Outcome {
	name, _ := tableName(id)
	_, err := s.beginByParameters(ctx, prev, name)
	if err != nil {
		return refuse(err)
	}

	drop := func() error { return s.client.DropTable(ctx, s.lock, name) }
	return s.write(ctx, drop, func(ctx context.Context, failure error) (commit.Outcome, error) {
		now, err := s.read(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case hive.Threw(failure, hive.NoSuchObject):
			return refuse(commit.ErrMoved), nil
		case now.pointer.SameObject(prev):
			return refuse(failure), nil
		}
		return commit.Applied{}, nil
	})
}
