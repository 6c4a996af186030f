package hive

import (
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// The keys of an alter's environment that make it conditional, on the servers that honour them.
const (
	ExpectedKey   = "expected_parameter_key"
	ExpectedValue = "expected_parameter_value"
)

// TableWrite is a view of a call that creates or replaces a table.
type TableWrite struct {
	Call
	Name    TableName // that the call is sent to
	Table   Table     // what is to be stored, under another name in a rename
	Creates bool
}

// AsTableWrite returns false for any other call.
func (c Call) AsTableWrite() (TableWrite, bool) {
	creates := strings.HasPrefix(c.Method.name, "create_table")
	if !creates && !strings.HasPrefix(c.Method.name, "alter_table") || c.Method.Args == nil {
		return TableWrite{}, false
	}
	path := c.Method.Args[1].Path
	if creates {
		path = c.Method.Args[0].Path
	}
	tables, names := collect(c.Args, path), c.Method.Args.Names(c.Args)
	if len(tables) != 1 || len(names) == 0 {
		return TableWrite{}, false // the server will refuse it
	}
	table, ok := tables[0].(wire.Struct)
	return TableWrite{Call: c, Name: names[0].Normal(), Table: Table(table), Creates: creates}, ok
}

// InDefaultCatalog reports whether the table is in the catalog that all of the client's own calls go to.
func (w TableWrite) InDefaultCatalog() bool {
	const tableCatalog = 17
	prefix, _ := SplitCatalog(w.Method.Args.Names(w.Args)[0].Database)
	catalogs := []string{strings.Trim(prefix, "@#"), wire.Struct(w.Table).Text(tableCatalog)}
	if w.Method.name == "alter_table_req" { // whose table need not repeat it
		catalogs = append(catalogs, wire.Get[wire.Struct](w.Args, 1).Text(1))
	}
	for _, catalog := range catalogs {
		if catalog != "" && !strings.EqualFold(catalog, "hive") {
			return false
		}
	}
	return true
}

// Success returns the reply that says the write was applied.
func (w TableWrite) Success() wire.Struct {
	if w.Method.name == "alter_table_req" {
		return wire.Struct{{ID: 0, Value: wire.Struct{}}}
	}
	return wire.Struct{}
}

func (w TableWrite) environment() map[string]string {
	switch w.Method.name {
	case "alter_table_req":
		return wire.Get[wire.Map](alterEnvironment(wire.Get[wire.Struct](w.Args, 1)).(wire.Struct), 1).Strings()
	case "alter_table_with_cascade":
		if wire.Get[wire.Bool](w.Args, 4) {
			return map[string]string{"CASCADE": "true"}
		}
		return map[string]string{}
	default:
		return wire.Get[wire.Map](wire.Get[wire.Struct](w.Args, 4), 1).Strings()
	}
}

// Condition returns the parameter that an alter expects, and its value. The key is empty if there is none.
func (w TableWrite) Condition() (key, value string) {
	environment := w.environment()
	return environment[ExpectedKey], environment[ExpectedValue]
}

// Expecting returns the alter, on the condition that a parameter has a value.
// Its method may be another, with the same exceptions and result.
func (w TableWrite) Expecting(key, value string) Call {
	environment := w.environment()
	environment[ExpectedKey], environment[ExpectedValue] = key, value
	encoded, call := wire.Args(wire.StringMap(environment)), w.Call
	if call.Method.name == "alter_table_req" {
		request := wire.Get[wire.Struct](call.Args, 1)
		call.Args = call.Args.With(1, request.With(5, encoded).With(10, wire.String(key)).With(11, wire.String(value)))
	} else {
		call.Method, call.Args = alterTable, call.Args.With(4, encoded)
	}
	return call
}
