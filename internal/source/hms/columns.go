package hms

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/iceberg"
)

// The longest name and comment that every server can store for a column.
const (
	maxColumnName    = 767
	maxColumnComment = 256
)

// columnsOf returns what Hive is told of a schema, given what it was told before.
// No reader of Iceberg depends on it, so it yields where the server would refuse.
func columnsOf(schema *iceberg.Schema, stored []hive.Column) []hive.Column {
	columns := make([]hive.Column, 0, len(schema.Fields))
	seen := make(map[string]bool, len(schema.Fields))
	for _, f := range schema.Fields {
		c := hive.Column{Name: strings.ToLower(f.Name), Type: hiveType(f.Type), Comment: f.Doc}
		if seen[c.Name] || len(c.Name) > maxColumnName {
			continue
		}
		seen[c.Name] = true
		if len(c.Comment) > maxColumnComment {
			c.Comment = fmt.Sprintf("%.*s", maxColumnComment, c.Comment)
		}
		// Hive 3's client has a type for timestamptz that 2.3's lacks. Do not undo its choice.
		if i := len(columns); i < len(stored) && stored[i].Name == c.Name &&
			strings.ReplaceAll(stored[i].Type, " with local time zone", "") == c.Type {
			c.Type = stored[i].Type
		}
		columns = append(columns, c)
	}
	return columns
}

// unchangedTypes returns how many columns, from the first, have the same types in a and b.
func unchangedTypes(a, b []hive.Column) int {
	n := 0
	for n < min(len(a), len(b)) && a[n].Type == b[n].Type {
		n++
	}
	return n
}

var primitiveTypes = map[iceberg.Primitive]string{
	"boolean": "boolean", "int": "int", "long": "bigint", "float": "float", "double": "double",
	"date": "date", "time": "string", "string": "string", "uuid": "string",
	"timestamp": "timestamp", "timestamptz": "timestamp", "timestamp_ns": "timestamp", "timestamptz_ns": "timestamp",
	"unknown": "void",
}

func hiveType(t iceberg.Type) string {
	switch t := t.(type) {
	case *iceberg.Struct:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = f.Name + ":" + hiveType(f.Type)
		}
		return "struct<" + strings.Join(members, ",") + ">"
	case *iceberg.List:
		return "array<" + hiveType(t.Element) + ">"
	case *iceberg.Map:
		return "map<" + hiveType(t.Key) + "," + hiveType(t.Value) + ">"
	case iceberg.Primitive:
		if strings.HasPrefix(string(t), "decimal(") {
			return strings.ReplaceAll(string(t), " ", "")
		}
		return cmp.Or(primitiveTypes[t], "binary")
	}
	panic(fmt.Sprintf("hms: unknown type %T", t))
}
