package hms

import (
	"cmp"
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
)

// swap commits one table or view. That takes four calls: lock, read, alter and unlock.
func (s *session) swap(ctx context.Context, swaps []commit.Swap) commit.Outcome {
	if len(swaps) != 1 {
		return refuse(errs.Unsupported.Errorf("a Hive Metastore commits one table at a time, not %d", len(swaps)))
	}
	if !swaps[0].Prev.Exists() {
		return s.create(ctx, swaps[0])
	}
	return s.replace(ctx, swaps[0])
}

// newName returns the name that id is to be given, and its database.
func (s *Source) newName(ctx context.Context, id names.ID) (hive.TableName, hive.Database, error) {
	db, err := s.database(ctx, id.Namespace)
	if err != nil {
		return hive.TableName{}, nil, err
	}
	return hive.TableName{Database: db.Name(), Table: fold(id.Name)}, db, checkNewName("name", id.Name)
}

func (s *session) create(ctx context.Context, swap commit.Swap) commit.Outcome {
	name, db, err := s.newName(ctx, swap.ID)
	if err != nil {
		return refuse(err)
	}
	props := swap.Metadata.Properties()
	if len(props[propTableOwner]) > maxOwner {
		return refuse(errs.Invalid.Errorf("property %q: a Hive Metastore allows at most %d bytes", propTableOwner, maxOwner))
	}
	// A create needs no condition, so it is safe without the lock on any server.
	_, err = s.begin(ctx, s.conditionalAlter && isLockFree(swap.Kind, props), commit.Pointer{}, name)
	if err != nil {
		return refuse(err)
	}

	typ, location := hive.ExternalTable, swap.Metadata.Location()
	if swap.Kind == catalog.View {
		// The server takes any location for a new view, but 3.1 then fails on every alter.
		typ, location = hive.VirtualView, safeLocation(location, db.Location(), "")
	}
	blank := hive.NewTable(name, typ, cmp.Or(props[propTableOwner], s.client.Owner(ctx)), time.Now())
	send := func(location string) commit.Outcome {
		create := func() error { return s.client.CreateTable(ctx, s.lock, mirror(blank, swap, location)) }
		return s.write(ctx, create, s.judgeCreate(name, swap, swap.Metadata.UUID()))
	}
	outcome := send(location)
	if lacksFileSystem(reasonOf(outcome)) {
		return send("") // Iceberg's readers need only the pointer
	}
	return outcome
}

func (s *Source) judgeCreate(name hive.TableName, swap commit.Swap, uuid string) verdict {
	return func(ctx context.Context, failure error) (commit.Outcome, error) {
		now, err := s.read(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case now.follows(swap.Next):
			return commit.Applied{}, nil
		case uuid != "" && now.params[paramUUID] == uuid:
			return overtaken(failure), nil
		case now.pointer.Exists(), hive.Threw(failure, hive.AlreadyExists):
			return refuse(commit.ErrMoved), nil
		}
		return s.refuseIn(ctx, swap.ID.Namespace, failure), nil
	}
}

// refuseIn refuses a write for its failure, or for the namespace that has gone since it began.
func (s *Source) refuseIn(ctx context.Context, ns names.Namespace, failure error) commit.Outcome {
	if _, err := s.database(ctx, ns); errs.Is(err, errs.NoSuchNamespace) {
		return refuse(err)
	}
	return refuse(failure)
}

// follows reports whether e points at the file, or did one commit ago.
func (e entry) follows(file string) bool {
	return e.pointer.Location == file || e.pointer.Previous == file
}

// safeLocation returns want if it is on the same sort of file system as a
// location that the server has accepted, and otherwise the fallback. An alter
// cannot just try: given a scheme that it lacks, 3.1 hangs up.
func safeLocation(want, accepted, fallback string) string {
	if accepted != "" && sameScheme(want, accepted) {
		return want
	}
	return fallback
}

func (s *session) replace(ctx context.Context, swap commit.Swap) commit.Outcome {
	name, _ := tableName(swap.ID)
	current, err := s.beginSwap(ctx, name, swap)
	if err != nil {
		return refuse(err)
	}
	if _, sealed := current.params[paramHash]; sealed {
		return refuse(errs.Forbidden.Errorf(
			"%s is read-only here: it is encrypted, and only Java's HiveCatalog can renew its %s", name, paramHash))
	}

	stored := current.table.Storage()
	next := mirror(current.table, swap, safeLocation(swap.Metadata.Location(), stored.Location(), stored.Location()))

	judge := s.judgeReplace(name, swap, current)

	// A server refuses to change the type at a position, as dropping or moving
	// a column does, but lets the list shrink and grow. So a first alter cuts
	// the list before the first such change. Only then is the pointer moved: a
	// late alter that followed the commit could undo later ones unnoticed.
	before, after := stored.Columns(), next.Storage().Columns()
	if kept := unchangedTypes(before, after); swap.Kind == catalog.Table && kept < min(len(before), len(after)) {
		cut := current.table.WithStorage(stored.WithColumns(before[:kept]))
		if outcome := s.alter(ctx, name, swap.Prev.Location, cut, judge); !isApplied(outcome) {
			return outcome
		}
	}
	return s.alter(ctx, name, swap.Prev.Location, next, judge)
}

func (s *session) beginSwap(ctx context.Context, name hive.TableName, swap commit.Swap) (entry, error) {
	if swap.Base == nil {
		return s.beginByParameters(ctx, swap.Prev, name)
	}
	return s.begin(ctx, isLockFree(swap.Kind, swap.Base.Properties()), swap.Prev, name)
}

func (s *Source) judgeReplace(name hive.TableName, swap commit.Swap, before entry) verdict {
	return func(ctx context.Context, failure error) (commit.Outcome, error) {
		now, err := s.read(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case now.pointer.Is(before.pointer): // first, since a register may name the previous file
			return refuse(failure), nil
		case now.follows(swap.Next):
			return commit.Applied{}, nil
		case now.follows(swap.Prev.Location):
			return refuse(commit.ErrMoved), nil
		}
		return overtaken(failure), nil
	}
}
