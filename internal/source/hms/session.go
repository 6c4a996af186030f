package hms

import (
	"context"
	"errors"
	"slices"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
)

// A session keeps the lock that its write took until it ends, so that a write
// in doubt is looked for, sent again and fenced with no other writer in between.
type session struct {
	*Source
	lease commit.Lease
	lock  *hive.Lock // nil until needed, and for a table whose writers take none
	// clientHolds are the names whose lock is held by the Hive client whose write this is.
	clientHolds []hive.TableName
	// touched is invalidated whatever the outcome, and again at the end, by when a write in doubt may have landed.
	touched hive.Change
}

// Conditional implements [commit.Store]. No metastore has a condition for a drop, or for altering a database.
func (s *Source) Conditional(w commit.Write) bool {
	altersTable := w.Action == commit.SwapPointers || w.Action == commit.Amend || w.Action == commit.Rename
	return w.Creates() || altersTable && s.conditionalAlter && !isUnconditioned(w)
}

// Begin implements [commit.Store].
func (s *Source) Begin(lease commit.Lease) commit.Session { return &session{Source: s, lease: lease} }

// ReleaseLocks implements [commit.Store].
func (s *Source) ReleaseLocks(ctx context.Context, holders []string) error {
	return s.client.ReleaseLocksOf(ctx, holders)
}

func (s *session) Send(ctx context.Context, w commit.Write) commit.Outcome {
	s.touched = changeOf(w)
	defer s.invalidate()
	if f, ok := w.Verbatim.(*forwarded); ok {
		s.clientHolds = f.clientHolds
		return s.forward(ctx, w, f)
	}
	switch w.Action {
	case commit.SwapPointers:
		return s.swap(ctx, w.Swaps)
	case commit.Rename:
		return s.rename(ctx, w.Swaps[0].ID, w.To, w.Swaps[0].Prev)
	case commit.Drop:
		return s.drop(ctx, w.Swaps[0].ID, w.Swaps[0].Prev)
	case commit.CreateNamespace:
		return s.createNamespace(ctx, w.Namespace, w.Set)
	case commit.UpdateNamespace:
		return s.updateNamespace(ctx, w.Namespace, w.Set, w.Remove)
	case commit.DropNamespace:
		return s.dropNamespace(ctx, w.Namespace)
	default:
		return refuse(errs.Unsupported.Errorf("unknown action %q", w.Action))
	}
}

var noRecord = commit.InDoubt{Cause: errors.New("a metastore keeps no record of writes")}

// Recall takes the table's lock. Java's HiveCatalog compares under that lock
// and then overwrites, so a late alter of ours could be seen, and then erased.
func (s *session) Recall(ctx context.Context, w commit.Write) (commit.Outcome, error) {
	if w.Action != commit.SwapPointers || w.Creates() {
		return noRecord, nil
	}
	if s.lock != nil {
		if held, err := s.lock.Held(ctx); held || err != nil {
			return noRecord, err
		}
		s.End(ctx)
	}
	name, _ := tableName(w.Swaps[0].ID)
	current, err := s.read(ctx, name)
	if err != nil || isLockFree(current.pointer.Kind, current.params) {
		return noRecord, err
	}
	return noRecord, s.acquire(ctx, name)
}

// acquire locks the names, unless the session's write already has, or its client.
func (s *session) acquire(ctx context.Context, names ...hive.TableName) (err error) {
	names = slices.DeleteFunc(names, func(name hive.TableName) bool { return slices.Contains(s.clientHolds, name) })
	if s.lock == nil && len(names) > 0 {
		s.lock, err = s.client.Lock(ctx, s.lease.Holder, names...)
	}
	return err
}

func (s *session) End(ctx context.Context) {
	s.invalidate()
	if s.lock != nil {
		s.lock.Release(ctx)
		s.lock = nil
	}
}
