package hive

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Hive 4's clients call some methods that older servers have, in forms that those refuse.

// Simplify returns a call that means the same as the given one, that every server with the method accepts, and whose reply has its names.
func Simplify(m *Method, args wire.Struct) (*Method, wire.Struct) {
	switch m.name {
	case "get_table_names_by_filter":
		return filterAsPattern(m, args)
	case "drop_partitions_req":
		const context = 7
		request := wire.Get[wire.Struct](args, 1)
		if filled := environment(context)(request); filled != nil {
			args = args.With(1, request.With(context, filled))
		}
	case getTablesReq.name:
		args = projectingNames(args)
	}
	return m, args
}

// projectingNames adds the names to a projection of tables, since filters, renames and grants go by those in the reply.
func projectingNames(args wire.Struct) wire.Struct {
	const projectionField, fieldList = 7, 1
	request := wire.Get[wire.Struct](args, 1)
	projection := wire.Get[wire.Struct](request, projectionField)
	fields := wire.Get[wire.List](projection, fieldList).Strings()
	if len(fields) == 0 {
		return args.With(1, request.Without(projectionField))
	}
	for _, name := range []string{"dbName", "tableName"} {
		if !slices.Contains(fields, name) {
			fields = append(fields, name)
		}
	}
	return args.With(1, request.With(projectionField, projection.With(fieldList, wire.StringList(fields))))
}

// nameFilter is the filter that Hive 4.2's client makes of each alternative in a pattern.
var nameFilter = regexp.MustCompile(`^hive_filter_field_tableName__ like "\(\?i\)([^"|]+)"$`)

// filterAsPattern turns such a filter back into a pattern, which can also be matched against local names.
func filterAsPattern(m *Method, args wire.Struct) (*Method, wire.Struct) {
	const filter, limit = 2, 3
	if fieldOr(limit, noLimit)(args) != noLimit {
		return m, args
	}
	match := nameFilter.FindStringSubmatch(args.Text(filter))
	if match == nil {
		return m, args
	}
	return methods["get_tables"], wire.Args(wire.String(args.Text(1)), wire.String(strings.ReplaceAll(match[1], ".*", "*")))
}

// detour returns the translation for a call that a server may have the method for and yet refuse, or nil.
func detour(m *Method, args wire.Struct) translation {
	request := wire.Get[wire.Struct](args, 1)
	if m == getTablesReq && wire.Get[wire.Value](request, tablesRequestNames) == nil && isSet(request, tablesRequestPattern) {
		return getTablesByPattern
	}
	return nil
}

const tablesRequestNames, tablesRequestPattern = 2, 8

func getTablesByPattern(args wire.Struct, call caller) (wire.Value, error) {
	request := wire.Get[wire.Struct](args, 1)
	pattern := strings.ReplaceAll(request.Text(tablesRequestPattern), ".*", "*")
	names, err := call("get_tables", wire.Args(inCatalog(4, 1)(request), wire.String(pattern)))
	if list, _ := names.(wire.List); err != nil || len(list.Items) == 0 {
		return wire.Args(wire.StructList()), err
	}
	return call(getTablesReq.name, wire.Args(request.With(tablesRequestNames, names).Without(tablesRequestPattern)))
}
