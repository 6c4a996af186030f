package hive

import (
	"regexp"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Hive 4's clients list tables by pattern through methods that older servers have, in forms that those refuse.

// nameFilter is the filter that Hive 4.2's client makes of each alternative in a pattern.
var nameFilter = regexp.MustCompile(`^hive_filter_field_tableName__ like "\(\?i\)([^"|]+)"$`)

// Simplify returns the call of get_tables that a filter on table names stands for, and any other call as it is.
// Unlike a filter, a pattern is known to every server, and can be matched against local names.
func Simplify(m *Method, args wire.Struct) (*Method, wire.Struct) {
	const filter, limit = 2, 3
	if m.name != "get_table_names_by_filter" || fieldOr(limit, noLimit)(args) != noLimit {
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
