package hive

import (
	"regexp"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Hive 4's clients call some methods that older servers have, in forms that those refuse.

// Simplify returns a call that means the same as the given one, and that every server with the method accepts.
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
	}
	return m, args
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
