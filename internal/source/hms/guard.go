package hms

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/queue"
)

// Guard takes the writes by which Hive's clients set an Iceberg pointer, and
// gives them the commit protocol. It refuses an alter that was not built on
// the current pointer, so a client that writes back a table which it read
// earlier cannot undo a commit.
type Guard struct {
	source  *Source
	commits *commit.Catalog
	locks   *queue.Queue // of clients, by id: a write that relies on one, and its unlock, take turns
}

// NewGuard returns the guard of a source, whose catalog is commits. All guards of one source must share locks.
func NewGuard(source *Source, commits *commit.Catalog, locks *queue.Queue) *Guard {
	return &Guard{source: source, commits: commits, locks: locks}
}

// forwarded is a client's write, and what is learned on its way.
type forwarded struct {
	hive.TableWrite
	next        entry             // what it would store
	before      map[string]string // the parameters that it would replace
	clientHolds []hive.TableName  // the names that its client has locked
	thrown      error             // the server's last exception
}

// Write sends w, which came from address, unless it has nothing to do with
// Iceberg: then it returns false. A refusal by the server is a [*hive.Exception].
// seen is what [Guard.Place] returned, or nil.
func (g *Guard) Write(ctx context.Context, w hive.TableWrite, seen hive.Table, address string) (taken bool, err error) {
	f := &forwarded{TableWrite: w, next: entryOf(w.Table)}
	if !w.InDefaultCatalog() || w.Creates && !f.next.isIceberg() {
		return false, nil
	}
	current := entryIfAny(seen)
	if seen == nil {
		current, err = g.read(ctx, f)
	}
	if err != nil || !current.isIceberg() && !f.next.isIceberg() {
		return err != nil, err
	}
	if !w.Creates && (!g.source.conditionalAlter || !isLockFree(current.pointer.Kind, current.params)) {
		release, err := g.borrowLocks(ctx, f, address)
		if err != nil {
			return true, err
		}
		defer release()
	}

	first := true
	err = g.commits.Forward(ctx, commit.Forwarded{
		Names:     []names.ID{idOf(w.Name), idOf(f.target())},
		UnderLock: w.Creates || len(f.clientHolds) > 0,
		Plan: func(ctx context.Context) (_ commit.Write, err error) {
			if !first { // the session reads again before it sends, so an earlier look will do
				if current, err = g.read(ctx, f); err != nil {
					return commit.Write{}, err
				}
			}
			first = false
			return f.plan(current)
		},
	})
	switch {
	case errors.Is(err, errDuplicate):
		return true, nil
	case f.thrown != nil && errs.Is(err, errs.NoSuchNamespace):
		return true, f.thrown // the client expects the server's own words
	}
	return true, err
}

// borrowLocks finds the client's locks on the names of f, and keeps them from being released through this process until release.
func (g *Guard) borrowLocks(ctx context.Context, f *forwarded, address string) (release func(), _ error) {
	tables, ids := slices.Compact([]hive.TableName{f.Name, f.target()}), map[hive.TableName]int64{}
	var keys []string
	for _, table := range tables {
		id, err := g.source.client.LockOf(ctx, table, address)
		if err != nil {
			return nil, err
		}
		if id != 0 {
			ids[table], keys = id, append(keys, lockKey(id))
		}
	}
	release, err := g.locks.Enter(ctx, keys...)
	if err != nil {
		return nil, err
	}
	for table, id := range ids {
		// It may have been a neighbour's at the same address, and be gone by now.
		still, err := g.source.client.LockOf(ctx, table, address)
		if err != nil {
			release()
			return nil, err
		}
		if still == id {
			f.clientHolds = append(f.clientHolds, table)
		}
	}
	if len(f.clientHolds) < len(ids) {
		release() // to wait for a lock of our own with another's unlock held up could never end
		f.clientHolds = nil
		return g.borrowLocks(ctx, f, address)
	}
	return release, nil
}

func lockKey(id int64) string { return strconv.FormatInt(id, 10) }

// Unlocking waits until no write relies on a client's lock. None will until done is called.
func (g *Guard) Unlocking(ctx context.Context, id int64) (done func(), _ error) {
	return g.locks.Enter(ctx, lockKey(id))
}

func (g *Guard) read(ctx context.Context, f *forwarded) (entry, error) {
	t, err := g.source.client.TableFor(ctx, f.Caller, f.Name)
	return entryIfAny(t), err
}

func entryIfAny(t hive.Table) entry {
	if t == nil {
		return entry{}
	}
	return entryOf(t)
}

func (e entry) isIceberg() bool { return e.pointer.Exists() && e.pointer.Kind != catalog.Foreign }

func idOf(name hive.TableName) names.ID {
	return names.ID{Namespace: names.Namespace{name.Database}, Name: name.Table}
}

func (f *forwarded) target() hive.TableName { return f.Table.Name().Normal() }
