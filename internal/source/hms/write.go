package hms

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
)

// verdict reloads what a failed write was about, and says how the write ended
// if the server has finished with it.
type verdict func(ctx context.Context, failure error) (commit.Outcome, error)

// write sends one call, if the lease allows, and says how it ended.
func (s *session) write(ctx context.Context, call func() error, judge verdict) commit.Outcome {
	if err := s.lease.BeforeSend(ctx); err != nil {
		return refuse(err)
	}
	failure := call()
	if failure == nil {
		return commit.Applied{}
	}
	if _, unsent := errors.AsType[*hive.NotSentError](failure); unsent {
		return refuse(failure)
	}
	if _, answered := errors.AsType[*hive.Exception](failure); !answered {
		return commit.InDoubt{Cause: failure}
	}
	outcome, err := judge(ctx, failure)
	if err != nil {
		return commit.InDoubt{Cause: fmt.Errorf("%w; and then: %w", failure, err)}
	}
	if !isApplied(outcome) && !provesRefusal(failure) {
		return commit.InDoubt{Cause: failure}
	}
	return outcome
}

// earlyFailures are parts of the MetaExceptions that a server raises before it asks its database to commit.
var earlyFailures = []string{
	"The table has been modified", "Event not set up correctly",
	"AccessControlException", "Permission denied", "not permitted", "AuthorizationException",
	"is not a directory or unable to create one", "Unable to create database", "Failed to create external path",
	"Insert of object", "Update of object", "Put request failed", "Add request failed", "Error executing SQL query", "Comparisons between",
}

// provesRefusal reports whether an exception, and a reload that shows no sign
// of the write, rule it out. A MetaException that is not known could be the
// server's own lost COMMIT, which may yet take effect.
func provesRefusal(failure error) bool {
	return !hive.Threw(failure, hive.Meta) || lacksFileSystem(failure) ||
		slices.ContainsFunc(earlyFailures, func(text string) bool { return metaSays(failure, text) })
}

// begin locks a name and any others, unless its writers take no lock. It returns
// what the name holds then, or commit.ErrMoved if that is not prev.
func (s *session) begin(ctx context.Context, lockFree bool, prev commit.Pointer, name hive.TableName, others ...hive.TableName) (entry, error) {
	if lockFree && !s.conditionalAlter && !slices.Contains(s.clientHolds, name) {
		return entry{}, errs.Forbidden.Errorf(
			"%s is read-only here: it sets %s=false, so only the metastore's conditional alter keeps its writers apart; "+
				"set conditional_alter: true on this catalog if every server is Hive 2.3.10, or 4.0.1 or later",
			name, propLockEnabled)
	}
	if !lockFree {
		if err := s.acquire(ctx, append([]hive.TableName{name}, others...)...); err != nil {
			return entry{}, err
		}
	}
	return s.readExpecting(ctx, prev, name)
}

func (s *Source) readExpecting(ctx context.Context, prev commit.Pointer, name hive.TableName) (entry, error) {
	current, err := s.read(ctx, name)
	if err == nil && !current.pointer.Is(prev) {
		err = commit.ErrMoved
	}
	return current, err
}

// beginByParameters is begin for a write that has not read the table's
// properties, and so goes by their copy in the metastore.
func (s *session) beginByParameters(ctx context.Context, prev commit.Pointer, name hive.TableName, others ...hive.TableName) (entry, error) {
	seen, err := s.readExpecting(ctx, prev, name)
	if err != nil {
		return entry{}, err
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
func (s *session) alter(ctx context.Context, name hive.TableName, expected string, table hive.Table, judge verdict) commit.Outcome {
	environment := map[string]string{paramKeepStats: "true"}
	if s.lock == nil || !s.omitExpectedPointer {
		environment[hive.ExpectedKey] = paramLocation
		environment[hive.ExpectedValue] = expected
	}
	return s.write(ctx, func() error { return s.client.AlterTable(ctx, s.lock, name, table, environment) }, judge)
}

// overtaken judges a write after which other writers have left no trace of it
// in the pointer. A server runs a call again after trouble with its database,
// so even a failed condition or a taken name can follow the write's own success.
func overtaken(failure error) commit.Outcome {
	if hive.Threw(failure, hive.Meta) || hive.Threw(failure, hive.AlreadyExists) {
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
