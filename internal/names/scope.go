package names

import "slices"

// A Scope is a [Rule] as it applies to the names in one listing.
type Scope struct {
	rule     *Rule
	holds    holding
	database string // the source's, unless it holds the databases
	below    string // the levels between that and the names, for messages
	renames  renames
}

type holding uint8

const (
	databases holding = iota
	tables
	nested // a namespace below a database, or a table in one
)

// Namespaces returns the scope of the children of the source's namespace.
// Those of the root are the databases.
func (r *Rule) Namespaces(parent Namespace) Scope {
	if len(parent) == 0 {
		return r.databaseScope()
	}
	return Scope{rule: r, holds: nested, database: parent[0], below: parent[1:].String()}
}

// Tables returns the scope of the tables and views in the source's namespace.
func (r *Rule) Tables(ns Namespace) Scope {
	if len(ns) > 1 {
		return Scope{rule: r, holds: nested, database: ns[0], below: ns[1:].String()}
	}
	renames, _ := lookup(r.tables, r.source, ns[0])
	return Scope{rule: r, holds: tables, database: ns[0], renames: renames}
}

func (r *Rule) databaseScope() Scope { return Scope{rule: r, holds: databases, renames: r.databases} }

func (s Scope) shows(source string) bool {
	switch s.holds {
	case databases:
		return s.rule.showsDatabase(source)
	case tables:
		return s.rule.showsTable(s.database, source)
	default: // include_tables lists all that its databases show
		return !s.rule.HidesTablesIn(s.database)
	}
}

// Renames reports whether a local name in s can differ from the source's, and so collide.
func (s Scope) Renames() bool { return s.rule.NeedsListing() || len(s.renames.localOf) > 0 }

// Transparent reports whether s hides nothing and changes no name.
func (s Scope) Transparent() bool {
	if s.Renames() {
		return false
	}
	if s.holds == databases {
		return len(s.rule.include)+len(s.rule.exclude) == 0
	}
	return !s.rule.HidesTablesIn(s.database)
}

// Local returns what one of the source's names is here.
func (s Scope) Local(source string) (local string, visible bool) {
	local, renamed := lookup(s.renames.localOf, s.rule.source, source)
	if !renamed {
		local = s.rule.shown(source)
	}
	return local, s.shows(source)
}

// Source returns where a local name leads.
func (s Scope) Source(local string) Origin {
	plain := s.rule.shown(local)
	_, renamedAway := lookup(s.renames.localOf, s.rule.source, plain)
	visible := !renamedAway && s.shows(plain)

	source, renamed := lookup(s.renames.sourceOf, s.rule.local, local)
	switch {
	case !renamed:
		return Origin{Name: plain, Visible: visible}
	case visible:
		return Origin{Name: source, Visible: true, Rival: plain}
	default:
		return Origin{Name: source, Visible: true}
	}
}

// Find returns the one among the source's names that a local name refers to, if there is one.
func (s Scope) Find(local string, source []string) (name string, found bool, err error) {
	key := s.rule.Key(local)
	holders := map[string]string{}
	for _, candidate := range source {
		if shown, visible := s.Local(candidate); visible && s.rule.Key(shown) == key {
			if err := s.claim(holders, shown, candidate); err != nil {
				return "", false, err
			}
		}
	}
	name, found = holders[key]
	return name, found, nil
}

// Listing returns the local names of the visible ones among the source's, or a
// [Collision]. They are in the source's order, or sorted if any has changed.
func (s Scope) Listing(source []string) ([]string, error) {
	listing := make([]string, 0, len(source))
	holders := map[string]string{}
	changed := false
	for _, name := range source {
		local, visible := s.Local(name)
		if !visible {
			continue
		}
		if err := s.claim(holders, local, name); err != nil {
			return nil, err
		}
		listing = append(listing, local)
		changed = changed || local != name
	}
	if changed {
		slices.Sort(listing)
	}
	return listing, nil
}

// claim gives local to source, unless a rename has reserved it or it has another holder.
func (s Scope) claim(holders map[string]string, local, source string) error {
	if owner, reserved := lookup(s.renames.sourceOf, s.rule.local, local); reserved && owner != s.rule.source.key(source) {
		return s.Collision(local, owner, source)
	}
	key := s.rule.Key(local)
	if holder, held := holders[key]; held && s.rule.source.key(holder) != s.rule.source.key(source) {
		return s.Collision(local, holder, source)
	}
	holders[key] = source
	return nil
}

// Collision is [Collision] for two names in s, written in full.
func (s Scope) Collision(local, one, other string) error {
	if s.holds == databases {
		return Collision(local, one, other)
	}
	localDB, _ := s.rule.LocalDatabase(s.database)
	between := "."
	if s.below != "" {
		between += s.below + "."
	}
	return Collision(localDB+s.rule.shown(between)+local, s.database+between+one, s.database+between+other)
}

// shown returns the local form of a name that is not renamed.
func (r *Rule) shown(name string) string {
	if r.lowers {
		return anyCase.key(name)
	}
	return name
}
