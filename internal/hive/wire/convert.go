package wire

import (
	"maps"
	"slices"
)

// Args returns a struct of the values, numbered from 1 as most arguments are.
func Args(values ...Value) Struct {
	s := make(Struct, len(values))
	for i, v := range values {
		s[i] = Field{int16(i + 1), v}
	}
	return s
}

// StringList returns a list<string>.
func StringList(items []string) List {
	l := List{Elem: TypeString, Items: make([]Value, len(items))}
	for i, item := range items {
		l.Items[i] = String(item)
	}
	return l
}

// Strings returns the items of a list<string>, and none of any other list.
func (l List) Strings() []string {
	items := make([]string, 0, len(l.Items))
	for _, item := range l.Items {
		if s, ok := item.(String); ok {
			items = append(items, string(s))
		}
	}
	return items
}

// StructList returns a list of structs.
func StructList(items ...Struct) List {
	l := List{Elem: TypeStruct, Items: make([]Value, len(items))}
	for i, item := range items {
		l.Items[i] = item
	}
	return l
}

// Structs returns the items of a list of structs, and none of any other list.
func (l List) Structs() []Struct {
	items := make([]Struct, 0, len(l.Items))
	for _, item := range l.Items {
		if s, ok := item.(Struct); ok {
			items = append(items, s)
		}
	}
	return items
}

// StringMap returns a map<string,string> in key order.
func StringMap(entries map[string]string) Map {
	m := Map{Key: TypeString, Elem: TypeString, Entries: make([]Entry, 0, len(entries))}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		m.Entries = append(m.Entries, Entry{String(key), String(entries[key])})
	}
	return m
}

// Strings returns the entries of a map<string,string>, and none of any other
// map. The result is never nil.
func (m Map) Strings() map[string]string {
	entries := make(map[string]string, len(m.Entries))
	for _, e := range m.Entries {
		key, keyOK := e.Key.(String)
		value, valueOK := e.Value.(String)
		if keyOK && valueOK {
			entries[string(key)] = string(value)
		}
	}
	return entries
}
