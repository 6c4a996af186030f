//go:build interop

package freshness

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive"
)

// The names that a history uses. They are few, so that it reuses them, and no other string in an answer equals one.
var (
	databases = []string{"sales", "sales_eu", "ml"}
	tables    = []string{"orders", "order_lines", "runs"}
	functions = []string{"mask", "score"}
	values    = []string{"a", "b", "e/F"} // of the partition key
)

// absent is a name that nothing has.
const absent = "absent"

func allTables() (all []hive.TableName) {
	for _, database := range databases {
		for _, table := range tables {
			all = append(all, hive.TableName{Database: database, Table: table})
		}
	}
	return all
}

func pick[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }

// spell writes a name in lower, upper or mixed case.
func spell(r *rand.Rand, name string) string {
	return pick(r, []string{name, strings.ToUpper(name), strings.ToUpper(name[:1]) + name[1:]})
}

// rule is the naming rule as docs/names.md tells it, less collisions. It shares no code with lakegate's.
type rule struct {
	include, exclude, includeTables []string
	rename                          map[string]string // "db" or "db.table", to the last part of the new name
}

func randomRule(r *rand.Rand) rule {
	order := r.Perm(len(databases))
	first, second, third := databases[order[0]], databases[order[1]], databases[order[2]]
	n := rule{rename: map[string]string{}}
	switch r.IntN(3) {
	case 0:
		n.include = []string{first, second[:1] + "*"}
	case 1:
		n.exclude = []string{third}
	default:
		n.include, n.exclude = []string{"sales*", "m?"}, []string{pick(r, []string{second, third})}
	}
	n.includeTables = []string{pick(r, []string{first, second}) + "." + pick(r, []string{"order*", "*r?n*", "*es", "orders"})}

	renameOrSwap := func(prefix, one, other, fresh string) {
		if n.rename[prefix+one] = fresh; r.IntN(2) == 0 {
			n.rename[prefix+one], n.rename[prefix+other] = other, one
		}
	}
	renameOrSwap("", first, pick(r, []string{second, third}), "dw")
	for _, database := range []string{first, second} {
		order := r.Perm(len(tables))
		renameOrSwap(database+".", tables[order[0]], tables[order[1]], "purchases")
	}
	return n
}

// keys returns the rule as lines of a catalog's configuration.
func (n rule) keys(r *rand.Rand) (lines []string) {
	add := func(key string, patterns []string) {
		var quoted []string
		for _, pattern := range patterns {
			quoted = append(quoted, `"`+spell(r, pattern)+`"`)
		}
		if quoted != nil {
			lines = append(lines, fmt.Sprintf("%s: [%s]", key, strings.Join(quoted, ", ")))
		}
	}
	add("include_databases", n.include)
	add("exclude_databases", n.exclude)
	add("include_tables", n.includeTables)
	var entries []string
	for _, from := range slices.Sorted(maps.Keys(n.rename)) {
		entries = append(entries, spell(r, from)+": "+n.rename[from])
	}
	if entries != nil {
		lines = append(lines, "rename: {"+strings.Join(entries, ", ")+"}", "name_case: "+pick(r, []string{"preserve", "lower", "insensitive"}))
	}
	return lines
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func (n rule) renamed(key, name string) string {
	if to, ok := n.rename[key]; ok {
		return to
	}
	return name
}

// localDatabase returns "" for one that is hidden, as does localTable.
func (n rule) localDatabase(database string) string {
	if n.include != nil && !matchesAny(database, n.include...) || matchesAny(database, n.exclude...) {
		return ""
	}
	return n.renamed(database, database)
}

func (n rule) localTable(database, table string) string {
	restricted := slices.ContainsFunc(n.includeTables, func(entry string) bool { return strings.HasPrefix(entry, database+".") })
	if n.localDatabase(database) == "" || restricted && !matchesAny(database+"."+table, n.includeTables...) {
		return ""
	}
	return n.renamed(database+"."+table, table)
}

// sourceDatabase returns absent for a local name that stands for nothing, as does sourceTable.
func (n rule) sourceDatabase(local string) string {
	return findOrAbsent(databases, func(database string) bool { return n.localDatabase(database) == local })
}

func (n rule) sourceTable(database, local string) string {
	return findOrAbsent(tables, func(table string) bool { return n.localTable(database, table) == local })
}

func findOrAbsent(names []string, matches func(string) bool) string {
	if i := slices.IndexFunc(names, matches); i >= 0 {
		return names[i]
	}
	return absent
}

// askedFor returns the local names that are worth a read: the source's own, and the new ones.
func (n rule) askedFor(prefix string, own []string) []string {
	all := slices.Clone(own)
	for _, name := range own {
		all = append(all, n.renamed(prefix+name, name))
	}
	slices.Sort(all)
	return slices.Compact(all)
}
