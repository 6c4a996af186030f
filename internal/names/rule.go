package names

import (
	"slices"

	"github.com/lakegate/lakegate/internal/errs"
)

// A Rule maps a source's names to local ones, and says which are visible. It is
// safe for concurrent use. Its methods for one name do not allocate unless they
// change its case, and return a name that nothing changes as it was given.
type Rule struct {
	source, local matching // how each side compares its names
	lowers        bool

	include, exclude []pattern
	includeTables    []tablePattern

	databases renames
	tables    map[string]renames // by the key of the source's database
}

type tablePattern struct{ database, table pattern }

// renames are those of the databases, or of one database's tables.
type renames struct {
	localOf, sourceOf map[string]string // each by the other side's key
}

// Origin is where a local name leads.
type Origin struct {
	// Name is the source's name, whether or not anything has it.
	Name string
	// Visible is false if a filter hides Name, or if Name is shown as something else.
	Visible bool
	// Rival is a visible source name that a rename has taken for Name. If the
	// source has an object called Rival, the caller must fail with [Collision].
	Rival string
}

// Collision says that two of the source's names have the same local one.
// It is the operator's to repair, and says nothing about the request.
func Collision(local, one, other string) error {
	return errs.Corrupt.Errorf("name collision: %q and %q in the source would both be called %q; hide one, or give it another name under rename",
		min(one, other), max(one, other), local)
}

// Transparent reports whether r hides nothing and changes no name.
func (r *Rule) Transparent() bool {
	return len(r.include)+len(r.exclude)+len(r.includeTables) == 0 && !r.Renames()
}

// Renames reports whether a local name can differ from the source's.
func (r *Rule) Renames() bool {
	return len(r.databases.localOf)+len(r.tables) > 0 || r.NeedsListing()
}

// NeedsListing reports whether r ignores case and its source does not. Then only a
// listing tells what a local name refers to, and an [Origin] is what a new object is called.
func (r *Rule) NeedsListing() bool { return r.source != r.local }

// Key returns the spelling that stands for every way to write a local name.
func (r *Rule) Key(local string) string { return r.local.key(local) }

// HidesTablesIn reports whether any table of the database could be hidden.
func (r *Rule) HidesTablesIn(sourceDB string) bool {
	return !r.showsDatabase(sourceDB) ||
		slices.ContainsFunc(r.includeTables, func(p tablePattern) bool { return p.database.matches(sourceDB) })
}

// LocalDatabase returns what the source's database is called here. It does not
// look for collisions: the name may be one that a rename has taken.
func (r *Rule) LocalDatabase(source string) (local string, visible bool) {
	return r.databaseScope().Local(source)
}

// LocalTable is [Rule.LocalDatabase] for a table, which is hidden if its database is.
func (r *Rule) LocalTable(sourceDB, sourceTable string) (localTable string, visible bool) {
	return r.Tables(Namespace{sourceDB}).Local(sourceTable)
}

// SourceDatabase returns where a local database's name leads.
func (r *Rule) SourceDatabase(local string) Origin { return r.databaseScope().Source(local) }

// SourceTable returns where a local table's name leads, within the source's database.
func (r *Rule) SourceTable(sourceDB, localTable string) Origin {
	return r.Tables(Namespace{sourceDB}).Source(localTable)
}

func (r *Rule) showsDatabase(source string) bool {
	return (len(r.include) == 0 || anyMatches(r.include, source)) && !anyMatches(r.exclude, source)
}

func (r *Rule) showsTable(sourceDB, source string) bool {
	restricted := false
	for _, p := range r.includeTables {
		if p.database.matches(sourceDB) {
			if p.table.matches(source) {
				return r.showsDatabase(sourceDB)
			}
			restricted = true
		}
	}
	return !restricted && r.showsDatabase(sourceDB)
}

// LocalID returns what the source's table or, with no Name, namespace is called here, whether or not it
// exists. One whose name a rename has given to another is not visible, so that one's grants cannot apply to it.
func (r *Rule) LocalID(source ID) (local ID, visible bool) {
	in := func(scope Scope, name string) (string, bool) {
		local, visible := scope.Local(name)
		return local, visible && r.Key(scope.Source(local).Name) == r.Key(name)
	}
	local.Namespace = make(Namespace, len(source.Namespace))
	for i, level := range source.Namespace {
		if local.Namespace[i], visible = in(r.Namespaces(source.Namespace[:i]), level); !visible {
			return ID{}, false
		}
	}
	if source.Name == "" {
		return local, true
	}
	local.Name, visible = in(r.Tables(source.Namespace), source.Name)
	return local, visible
}
