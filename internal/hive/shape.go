package hive

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Shape says where a struct names databases and tables.
type Shape []Spot

// Spot is one place in a [Shape]: two fields of the struct at Path, which
// leads through fields and through every item of a list. A field holds a name
// or a list of them, and either may be [NoField].
type Spot struct {
	Path            []int16
	Database, Table int16
}

// NoField stands for a field that a [Spot] lacks.
const NoField = -1

func named(database, table int16) Shape { return Shape{{Database: database, Table: table}} }

// in returns the shape of a struct that holds one of shape s at path.
func (s Shape) in(path ...int16) Shape {
	outer := slices.Clone(s)
	for i := range outer {
		outer[i].Path = slices.Concat(path, outer[i].Path)
	}
	return outer
}

func (s Shape) and(more ...Shape) Shape { return slices.Concat(s, slices.Concat(more...)) }

// Names returns what is named in v, in the order of the shape. A database has no Table.
func (s Shape) Names(v wire.Struct) []TableName {
	var found []TableName
	_, _ = s.Rewrite(v, func(name TableName) (TableName, bool) { // fails only on a spooled reply
		found = append(found, name)
		return name, true
	})
	return found
}

// Subject returns the name at the first spot, which must lie in no list.
func (s Shape) Subject(v wire.Struct) TableName {
	if len(s) == 0 {
		return TableName{}
	}
	for _, id := range s[0].Path {
		v = wire.Get[wire.Struct](v, id)
	}
	name := TableName{Database: v.Text(s[0].Database)}
	if s[0].Table != NoField {
		name.Table = v.Text(s[0].Table)
	}
	return name
}

// Rewrite returns v with each name replaced. Where rename returns false, the
// item is left out of the nearest list, unless that is spooled.
func (s Shape) Rewrite(v wire.Struct, rename func(TableName) (_ TableName, keep bool)) (wire.Struct, error) {
	w := rewriter{rename: rename}
	for _, w.spot = range s {
		v, _ = w.fields(v, w.spot.Path)
	}
	return v, w.err
}

type rewriter struct {
	spot   Spot
	rename func(TableName) (TableName, bool)
	err    error
}

func (w *rewriter) fields(s wire.Struct, path []int16) (_ wire.Struct, keep bool) {
	if len(path) == 0 {
		return w.names(s)
	}
	// Every copy of a repeated field, since a server may read any of them.
	s, keep = slices.Clone(s), true
	for i, f := range s {
		if f.ID == path[0] {
			var kept bool
			s[i].Value, kept = w.value(f.Value, path[1:])
			keep = keep && kept
		}
	}
	return s, keep
}

func (w *rewriter) value(v wire.Value, path []int16) (_ wire.Value, keep bool) {
	switch v := v.(type) {
	case wire.Struct:
		return w.fields(v, path)
	case wire.List:
		return filter(v, func(item wire.Value) (wire.Value, bool) { return w.value(item, path) }), true
	case wire.Spooled:
		mapped, err := v.Map(func(item wire.Struct) wire.Struct {
			item, _ = w.fields(item, path)
			return item
		})
		w.err = cmp.Or(w.err, err)
		return mapped, true
	default:
		return v, true
	}
}

func filter(l wire.List, change func(wire.Value) (wire.Value, bool)) wire.List {
	items := make([]wire.Value, 0, len(l.Items))
	for _, item := range l.Items {
		if item, keep := change(item); keep {
			items = append(items, item)
		}
	}
	return wire.List{Elem: l.Elem, Items: items}
}

func (w *rewriter) names(s wire.Struct) (_ wire.Struct, keep bool) {
	dbField, tableField := w.spot.Database, w.spot.Table
	database, hasDatabase := wire.Lookup[wire.String](s, dbField)
	table, hasTable := wire.Lookup[wire.String](s, tableField)
	if dbField == NoField {
		database, hasDatabase = "", false
	}
	if tableField == NoField {
		table, hasTable = "", false
	}

	if list, ok := wire.Lookup[wire.List](s, dbField); ok && !hasDatabase && dbField != NoField {
		return s.With(dbField, filter(list, func(item wire.Value) (wire.Value, bool) {
			name, ok := item.(wire.String)
			to, keep := w.rename(TableName{Database: string(name)})
			return wire.String(to.Database), ok && keep
		})), true
	}
	if !hasDatabase && dbField != NoField {
		return s, true
	}
	if list, ok := wire.Lookup[wire.List](s, tableField); ok && !hasTable && tableField != NoField {
		s = s.With(tableField, filter(list, func(item wire.Value) (wire.Value, bool) {
			name, ok := item.(wire.String)
			to, keep := w.rename(TableName{Database: string(database), Table: string(name)})
			return wire.String(to.Table), ok && keep
		}))
	}
	if !hasDatabase && !hasTable {
		return s, true
	}

	to, keep := w.rename(TableName{Database: string(database), Table: string(table)})
	if hasDatabase && to.Database != string(database) {
		s = s.With(dbField, wire.String(to.Database))
	}
	if hasTable && to.Table != string(table) {
		s = s.With(tableField, wire.String(to.Table))
	}
	return s, keep
}

// collect returns the values at path. Lists on the way are entered, but not one at its end.
func collect(v wire.Value, path []int16) []wire.Value {
	if len(path) == 0 {
		return []wire.Value{v}
	}
	var found []wire.Value
	switch v := v.(type) {
	case wire.Struct:
		if field, ok := wire.Lookup[wire.Value](v, path[0]); ok {
			found = collect(field, path[1:])
		}
	case wire.List:
		for _, item := range v.Items {
			found = append(found, collect(item, path)...)
		}
	}
	return found
}

// SplitCatalog splits a database's name as clients since Hive 3 write it, @catalog#database.
// The prefix has both marks, and is empty if there is none.
func SplitCatalog(name string) (prefix, database string) {
	if end := strings.IndexByte(name, '#'); end > 0 && name[0] == '@' {
		return name[:end+1], name[end+1:]
	}
	return "", name
}

// Normal returns the name under which a server would look n up.
func (n TableName) Normal() TableName {
	_, database := SplitCatalog(n.Database)
	return TableName{Database: normal(database), Table: normal(n.Table)}
}

func normal(name string) string {
	return strings.ToLower(strings.TrimFunc(name, func(r rune) bool { return r <= ' ' }))
}
