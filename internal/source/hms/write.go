package hms

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
)

// A turn is one writer's time with some names: under Hive's lock, or with none
// for a table whose writers take none. It must be ended.
type turn struct {
	lock *hive.Lock
	// landed is set by a write that got no answer, and tells when it has taken effect.
	landed func(context.Context) bool
}

// verdict reloads what a failed write was about, and says how the write ended
// if the server has finished with it.
type verdict func(ctx context.Context, failure error) (commit.Outcome, error)

// outcome says how a write ended, given the error of its only attempt.
func (t *turn) outcome(ctx context.Context, failure error, judge verdict) commit.Outcome {
	if failure == nil {
		return commit.Applied{}
	}
	if _, unsent := errors.AsType[*hive.NotSentError](failure); unsent {
		return refuse(failure)
	}
	if _, answered := errors.AsType[*hive.Exception](failure); !answered {
		t.landed = func(ctx context.Context) bool {
			outcome, _ := judge(ctx, failure)
			return isApplied(outcome)
		}
		return commit.InDoubt{Cause: failure}
	}
	outcome, err := judge(ctx, failure)
	if err != nil {
		return commit.InDoubt{Cause: fmt.Errorf("%w; and then: %w", failure, err)}
	}
	return outcome
}

// end releases the lock, but not under a write that may still arrive: that
// would erase the next writer's commit on a server with no conditional alter.
func (t *turn) end(ctx context.Context) {
	switch {
	case t.lock == nil:
	case t.landed != nil:
		t.lock.ReleaseWhen(t.landed)
	default:
		t.lock.Release(ctx)
	}
}

// begin takes a turn on a name, and on any others. It returns what the name
// holds then, or commit.ErrMoved if that is not prev.
func (s *Source) begin(ctx context.Context, lockFree bool, prev commit.Pointer, name hive.TableName, others ...hive.TableName) (*turn, entry, error) {
	var t turn
	if lockFree && !s.conditionalAlter {
		return nil, entry{}, errs.Forbidden.Errorf(
			"%s is read-only here: it sets %s=false, so only the metastore's conditional alter keeps its writers apart; "+
				"set conditional_alter: true on this catalog if every server is Hive 2.3.10, or 4.0.1 or later",
			name, propLockEnabled)
	}
	if !lockFree {
		var err error
		if t.lock, err = s.client.Lock(ctx, append([]hive.TableName{name}, others...)...); err != nil {
			return nil, entry{}, err
		}
	}
	current, err := s.read(ctx, name)
	if err == nil && current.pointer != prev {
		err = commit.ErrMoved
	}
	if err != nil {
		t.end(ctx)
		return nil, entry{}, err
	}
	return &t, current, nil
}

// beginByParameters is begin for a write that has not read the table's
// properties, and so goes by their copy in the metastore.
func (s *Source) beginByParameters(ctx context.Context, prev commit.Pointer, name hive.TableName, others ...hive.TableName) (*turn, entry, error) {
	seen, err := s.read(ctx, name)
	if err != nil {
		return nil, entry{}, err
	}
	if seen.pointer != prev {
		return nil, entry{}, commit.ErrMoved
	}
	return s.begin(ctx, isLockFree(prev.Kind, seen.params), prev, name, others...)
}

func isLockFree(kind catalog.Kind, props map[string]string) bool {
	value, set := props[propLockEnabled]
	return kind == catalog.Table && set && !isTrue(value)
}

// isTrue reads a property as Java does.
func isTrue(value string) bool { return strings.EqualFold(value, "true") }

// alter replaces the table at name, on the condition that it points at expected.
func (s *Source) alter(ctx context.Context, t *turn, name hive.TableName, expected string, table hive.Table) error {
	environment := map[string]string{paramKeepStats: "true"}
	if t.lock == nil || !s.omitExpectedPointer {
		environment["expected_parameter_key"] = paramLocation
		environment["expected_parameter_value"] = expected
	}
	return s.client.AlterTable(ctx, t.lock, name, table, environment)
}

// overtaken judges a write after which other writers have left no trace of it
// either way. Only a MetaException can follow a change, and not the one for a
// failed condition.
func overtaken(failure error) commit.Outcome {
	if hive.Threw(failure, hive.Meta) && !metaSays(failure, "The table has been modified") {
		return commit.InDoubt{Cause: failure}
	}
	return refuse(commit.ErrMoved)
}

// lacksFileSystem reports whether a server refused a location for its scheme.
// For a database, Hive 4 says only that it could not make the folder.
func lacksFileSystem(err error) bool {
	return metaSays(err, "No FileSystem for scheme") || metaSays(err, "ClassNotFoundException") ||
		metaSays(err, "Failed to create external path")
}

// metaSays reads a MetaException's text, which is all that tells its causes apart.
func metaSays(err error, text string) bool {
	thrown, ok := errors.AsType[*hive.Exception](err)
	return ok && thrown.Type == hive.Meta && strings.Contains(thrown.Message, text)
}

func refuse(reason error) commit.Outcome { return commit.Refused{Reason: reason} }

func isApplied(outcome commit.Outcome) bool {
	_, applied := outcome.(commit.Applied)
	return applied
}

// reasonOf returns why a write was refused, or nil if it was not.
func reasonOf(outcome commit.Outcome) error {
	refused, _ := outcome.(commit.Refused)
	return refused.Reason
}
