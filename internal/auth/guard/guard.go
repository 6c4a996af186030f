// Package guard is where grants are checked, for every door, and where writes and denials are recorded.
package guard

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/audit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// A Guard judges the caller of a context. Its paths are local names: they start with
// a catalog, unless it came from [Guard.In]. The empty path is all that it guards.
//
// It never looks at what exists, so its answers tell nothing of that.
// A nil Guard allows everything and records nothing.
type Guard struct {
	grants  *auth.Grants // nil allows everything
	audit   *audit.Log
	catalog string
}

// New returns the guard of the whole server, which is nil if both arguments are.
func New(grants *auth.Grants, log *audit.Log) *Guard {
	if grants == nil && log == nil {
		return nil
	}
	return &Guard{grants: grants, audit: log}
}

// In returns the guard of one catalog, whose paths start with a namespace; or with no name, that of the whole server.
func (g *Guard) In(catalog string) *Guard {
	if g == nil {
		return nil
	}
	return &Guard{grants: g.grants, audit: g.audit, catalog: catalog}
}

// Path returns the path of a table or view or, if id has no Name, of a namespace.
func Path(id names.ID) []string {
	if id.Name == "" {
		return id.Namespace
	}
	return id.Namespace.Child(id.Name)
}

// Allows reports whether the caller has a level on the whole of path.
func (g *Guard) Allows(ctx context.Context, level auth.Level, path ...string) bool {
	return g.rights(ctx, path).Whole >= level
}

// Sees reports whether the caller has a grant at, above or below path. That shows
// a catalog or namespace. A table needs Allows, since a namespace can share its name.
func (g *Guard) Sees(ctx context.Context, path ...string) bool {
	return g.rights(ctx, path).Part >= auth.Read
}

// Require is [Guard.Allows] for an operation: its denial is recorded, and returned as Forbidden.
func (g *Guard) Require(ctx context.Context, operation string, level auth.Level, path ...string) error {
	if g.Allows(ctx, level, path...) {
		return nil
	}
	return g.deny(ctx, operation, path, fmt.Sprintf("%s on %s", level, g.format(path)))
}

// RequireSome is [Guard.Require] for an operation that the level on any part of path allows.
func (g *Guard) RequireSome(ctx context.Context, operation string, level auth.Level, path ...string) error {
	if g.rights(ctx, path).Part >= level {
		return nil
	}
	return g.deny(ctx, operation, path, fmt.Sprintf("%s on %s, or on something in it", level, g.format(path)))
}

// Record notes how a write to the paths ended, or a denial that was not the
// guard's own. Those of Require have their line already, and get no second.
func (g *Guard) Record(ctx context.Context, operation string, err error, paths ...[]string) {
	if _, recorded := errors.AsType[denial](err); recorded || g == nil || g.audit == nil {
		return
	}
	objects := make([]string, max(1, len(paths)))
	for i, path := range paths {
		objects[i] = g.format(path)
	}
	g.audit.Record(ctx, operation, err, objects[0], objects[1:]...)
}

// A denial has been recorded.
type denial string

func (d denial) Error() string      { return string(d) }
func (denial) ErrorKind() errs.Kind { return errs.Forbidden }

func (g *Guard) deny(ctx context.Context, operation string, path []string, needs string) error {
	err := denial(fmt.Sprintf("%s is denied to %q: it needs a grant of %s", operation, auth.RequestOf(ctx).Caller.Name, needs))
	g.audit.Record(ctx, operation, err, g.format(path))
	return err
}

func (g *Guard) rights(ctx context.Context, path []string) auth.Rights {
	if g == nil || g.grants == nil {
		return auth.Rights{Whole: auth.Admin, Part: auth.Admin}
	}
	var room [4]string // for most names, on the stack
	return g.grants.Of(auth.RequestOf(ctx).Caller, g.appendName(room[:0], path))
}

func (g *Guard) appendName(to, path []string) []string {
	if g.catalog != "" {
		to = append(to, g.catalog)
	}
	return append(to, path...)
}

// format writes path as a grant would.
func (g *Guard) format(path []string) string {
	if name := g.appendName(nil, path); len(name) > 0 {
		return names.Format(name...)
	}
	return "*"
}
