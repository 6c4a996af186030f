package territory

import (
	"context"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Catalog is one catalog's part of the [Map].
type Catalog struct {
	Name  string
	Guard *guard.Guard
	Rule  *names.Rule
	// Roots are its location and allowed locations. With none, it may have tables anywhere.
	Roots []string
	// PlainFolders says that the source can put a new table in a folder that is simply its name.
	PlainFolders bool
	// Holdings asks the source afresh for all whose files are still wanted.
	Holdings func(context.Context) ([]catalog.Holding, error)
}

type site struct {
	Catalog
	roots   []folder
	surveys cache.Shared[[]catalog.Holding]
}

// near reports whether s may have anything at, inside or above a wish.
func (s *site) near(wishes []wish) bool {
	return len(s.roots) == 0 || slices.ContainsFunc(wishes, func(w wish) bool { return slices.ContainsFunc(s.roots, w.Overlaps) })
}

// checkRoots refuses a folder into which objects that do not exist yet would be put. The caller may not write all of s.
func (s *site) checkRoots(ctx context.Context, c *claim) error {
	for _, w := range c.wishes {
		for _, root := range s.roots {
			if w.Holds(root) {
				return w.refuse("at or above the folder of a catalog")
			}
			ns, isDefault := namespaceIn(w.folder, root)
			if isDefault && (c.id.Name != "" || !s.allows(ctx, auth.Write, names.ID{Namespace: ns})) {
				return w.refuse("the default folder of a namespace")
			}
		}
	}
	return nil
}

// checkHolder refuses a claim on the folders of one of the source's objects. The caller may not write all of s.
func (s *site) checkHolder(ctx context.Context, c *claim, holder names.ID, folders []folder) error {
	for _, w := range c.wishes {
		for _, f := range folders {
			if where := s.trespass(ctx, c.id, w.folder, holder, f); where != "" {
				return w.refuse(where)
			}
		}
	}
	return nil
}

// trespass says why id may not have the wanted folder while holder has held, if it may not.
func (s *site) trespass(ctx context.Context, id names.ID, wanted folder, holder names.ID, held folder) (where string) {
	switch {
	case !wanted.Overlaps(held):
	case holder.Name != "":
		if !s.allows(ctx, auth.Write, holder) {
			return "at, inside or above the files of " + s.describe(ctx, holder)
		}
	case wanted.Holds(held):
		// No table, even in the caller's own namespace: whoever reads it would read all later ones.
		if id.Name != "" || !s.allows(ctx, auth.Write, holder) {
			return "at or above the folder of a namespace"
		}
	case s.PlainFolders:
		if name, ok := tableIn(wanted, held); ok && !s.allows(ctx, auth.Write, names.ID{Namespace: holder.Namespace, Name: name}) {
			return "the default folder of a table that the caller may not write"
		}
	}
	return ""
}

// allows is false for a hidden object, which has no name for a grant to cover.
func (s *site) allows(ctx context.Context, level auth.Level, id names.ID) bool {
	local, visible := s.Rule.LocalID(id)
	return visible && s.Guard.Allows(ctx, level, guard.Path(local)...)
}

// describe names a table only to those who may read it.
func (s *site) describe(ctx context.Context, id names.ID) string {
	if !s.allows(ctx, auth.Read, id) {
		return "a table that the caller may not write"
	}
	local, _ := s.Rule.LocalID(id)
	return names.Format(slices.Insert(guard.Path(local), 0, s.Name)...) + ", which the caller may not write"
}

// A wish is one of the locations of a placement.
type wish struct {
	folder
	field string
}

func wishFor(field, location string) (wish, error) {
	f, _ := objstore.Loosely(location) // which fails only where ParseLocation does
	var err error
	if strings.HasPrefix(location, "//") { // a host to Hadoop, and a path to the operating system
		err = errs.Invalid.Errorf("location %q has a host and no scheme", location)
	} else if !f.Storeless() {
		_, err = objstore.ParseLocation(location)
	}
	if err == nil && slices.Contains(strings.Split(location, "/"), "..") {
		err = errs.Invalid.Errorf(`location %q has a ".." part`, location)
	}
	if err != nil {
		return wish{}, errs.Invalid.Errorf("%s: %w", field, err)
	}
	return wish{f, field}, nil
}

// refuse does not repeat the location, which may come from a file that the caller cannot read.
func (w wish) refuse(where string) error {
	return errs.Forbidden.Errorf("%s: is %s; choose a folder of its own", w.field, where)
}
