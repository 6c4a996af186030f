package names

import (
	"errors"
	"fmt"
	"strings"
)

// A rename is one entry of [RuleOptions.Rename].
type rename struct {
	written  string // its key
	from, to []string
}

func parseRename(from, to string) (rename, error) {
	source, err := parseLiteral(from)
	if err != nil {
		return rename{}, err
	}
	local, err := parseLiteral(to)
	switch {
	case err != nil:
		return rename{}, err
	case len(source) > 2 || len(local) > 2:
		return rename{}, errors.New("only a DATABASE or a DATABASE.TABLE can be renamed; a name with a dot needs quotes")
	case len(local) > len(source):
		return rename{}, fmt.Errorf("a database's new name has one part, got %q; a name with a dot needs quotes", to)
	}
	return rename{from, source, local}, nil
}

func parseLiteral(text string) ([]string, error) {
	parts, _ := split(text) // Parse reports the error
	for _, p := range parts {
		if !p.quoted && strings.ContainsAny(p.text, "*?") {
			return nil, fmt.Errorf("%q has a wildcard, and a rename takes none", text)
		}
	}
	return Parse(text)
}

// A renameAdder adds renames to a rule that has its filters.
type renameAdder struct {
	rule             *Rule
	sources, targets map[string]string // the entry that has each, by its key
}

func (a renameAdder) add(entry rename) error {
	r := a.rule
	source, local := r.source.key(entry.from[len(entry.from)-1]), entry.to[len(entry.to)-1]
	if r.lowers || r.source != exactly {
		local = r.Key(local)
	}

	scope, database := r.databaseScope(), ""
	if len(entry.from) == 2 {
		database = r.source.key(entry.from[0])
		scope = r.Tables(Namespace{database})
		if len(entry.to) == 2 && !a.isCalled(database, entry.to[0]) {
			return fmt.Errorf("a table stays in its database, so it cannot be called %s", Format(entry.to...))
		}
	}

	sourceKey, targetKey := database+Separator+source, database+Separator+r.Key(local)
	if other, ok := a.sources[sourceKey]; ok {
		return fmt.Errorf("renames the same object as %s", other)
	}
	if other, ok := a.targets[targetKey]; ok {
		return fmt.Errorf("%s is also the new name of %s", Format(entry.to...), other)
	}
	a.sources[sourceKey], a.targets[targetKey] = entry.written, entry.written

	if !scope.shows(source) || source == local {
		return nil
	}
	if scope.renames.localOf == nil {
		scope.renames = renames{localOf: map[string]string{}, sourceOf: map[string]string{}}
	}
	scope.renames.localOf[source], scope.renames.sourceOf[r.Key(local)] = local, source
	if scope.holds == databases {
		r.databases = scope.renames
	} else {
		r.tables[database] = scope.renames
	}
	return nil
}

// isCalled reports whether name is the database's on either side, even if it is hidden.
func (a renameAdder) isCalled(database, name string) bool {
	key := a.rule.Key(name)
	entry, renamed := a.sources[Separator+database]
	return key == a.rule.Key(database) || renamed && a.targets[Separator+key] == entry
}
