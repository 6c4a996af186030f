package hive

import (
	"errors"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// noLimit is the default of every count of partitions.
const noLimit = wire.I16(-1)

var noConstraints = constant(wire.Args(wire.StructList()))

// translations has what stands in for each method that some server lacks.
var translations = map[string]translation{
	// Gone from Hive 4.
	"get_table":                 gather("get_table_req"),
	"get_table_objects_by_name": gather("get_table_objects_by_name_req"),

	// New in Hive 2.3.
	"get_table_req":                 spread("get_table", inCatalog(4, 1), field(2)).wrapped(),
	"get_table_objects_by_name_req": spread("get_table_objects_by_name", inCatalog(4, 1), field(2)).wrapped(),

	// Gone from Hive 3.
	"get_index_names": constant(wire.StringList(nil)),
	"get_indexes":     constant(wire.StructList()),

	// New in Hive 3.
	"get_unique_constraints":               noConstraints,
	"get_not_null_constraints":             noConstraints,
	"get_default_constraints":              noConstraints,
	"get_check_constraints":                noConstraints,
	"get_materialized_views_for_rewriting": constant(wire.StringList(nil)),

	// New in Hive 4.
	"get_database_req":    spread("get_database", inCatalog(2, 1)),
	"get_databases_req":   translation(getDatabaseObjects).wrapped(),
	"create_database_req": createDatabaseOfRequest,
	"alter_database_req":  spread("alter_database", field(1), field(2)),
	"drop_database_req":   dropDatabaseOfRequest,
	"get_functions_req":   getFunctionsOfRequest,

	"create_table_req": createTableOfRequest,
	"alter_table_req":  spreadTable("alter_table_with_environment_context", field(4), alterEnvironment).wrapped(),
	"drop_table_req":   spreadTable("drop_table_with_environment_context", field(4), environment(5)),
	"translate_table_dryrun": func(args wire.Struct, _ caller) (wire.Value, error) {
		return field(1)(wire.Get[wire.Struct](args, 1)), nil // older servers store a table as it is given
	},
	"truncate_table_req":        translation(truncateOfRequest).wrapped(),
	"get_fields_req":            spreadTable("get_fields_with_environment_context", environment(4)).wrapped(),
	"get_schema_req":            spreadTable("get_schema_with_environment_context", environment(4)).wrapped(),
	"get_all_table_constraints": translation(getAllConstraints).wrapped(),

	"get_partition_req":            spreadTable("get_partition", field(4)).wrapped(),
	"get_partitions_req":           spreadTable("get_partitions", fieldOr(4, noLimit)).wrapped(),
	"fetch_partition_names_req":    spreadTable("get_partition_names", fieldOr(4, noLimit)),
	"get_partitions_by_filter_req": spreadTable("get_partitions_by_filter", field(4), fieldOr(5, noLimit)),
	"get_partitions_by_names_req":  spread("get_partitions_by_names", field(1), field(2), field(3)).wrapped(),
	"get_partition_names_ps_req": spreadTable("get_partition_names_ps", field(4), fieldOr(5, noLimit)).
		ifSet(4, spreadTable("get_partition_names", fieldOr(5, noLimit))).wrapped(),
	"get_partitions_ps_with_auth_req": spreadTable("get_partitions_ps_with_auth", field(4), fieldOr(5, noLimit), field(6), field(7)).
		ifSet(4, spreadTable("get_partitions_by_names", field(13)).
			ifSet(13, spreadTable("get_partitions_with_auth", fieldOr(5, noLimit), field(6), field(7)))).wrapped(),
	"append_partition_req": spreadTable("append_partition_by_name_with_environment_context", field(4), environment(6)).
		ifSet(4, spreadTable("append_partition_with_environment_context", field(5), environment(6))),
	"alter_partitions_req": spreadTable("alter_partitions_with_environment_context", withSharedColumns, environment(5)).wrapped(),
	"rename_partition_req": spreadTable("rename_partition", field(4), field(5)).wrapped(),
	"drop_partition_req": spreadTable("drop_partition_with_environment_context", field(5), field(6), environment(7)).
		ifSet(5, spreadTable("drop_partition_by_name_with_environment_context", field(4), field(6), environment(7))),

	"update_table_column_statistics_req":     setStatistics("update_table_column_statistics").wrapped(),
	"update_partition_column_statistics_req": setStatistics("update_partition_column_statistics").wrapped(),
	"delete_column_statistics_req":           deleteStatistics,
}

func getDatabaseObjects(args wire.Struct, call caller) (wire.Value, error) {
	request := wire.Get[wire.Struct](args, 1)
	request = request.With(2, fieldOr(2, wire.String("*"))(request))
	names, err := call("get_databases", build(request, inCatalog(1, 2)))
	list, _ := names.(wire.List)
	found := wire.StructList()
	for _, name := range list.Items {
		db, err := call("get_database", build(request.With(2, name), inCatalog(1, 2)))
		if err == nil {
			found.Items = append(found.Items, db)
		} else if !Threw(err, NoSuchObject) {
			return nil, err
		}
	}
	return found, err
}

// createDatabaseOfRequest relies on the request having the very fields of a database.
func createDatabaseOfRequest(args wire.Struct, call caller) (wire.Value, error) {
	return call("create_database", args)
}

func dropDatabaseOfRequest(args wire.Struct, call caller) (wire.Value, error) {
	const ifExists = 3
	_, err := spread("drop_database", inCatalog(2, 1), field(4), field(5))(args, call)
	if Threw(err, Meta) { // as older servers say that it is missing
		if _, missing := spread("get_database", inCatalog(2, 1))(args, call); Threw(missing, NoSuchObject) {
			err = missing
		}
	}
	if Threw(err, NoSuchObject) && bool(wire.Get[wire.Bool](wire.Get[wire.Struct](args, 1), ifExists)) {
		return nil, nil
	}
	return nil, err
}

func getFunctionsOfRequest(args wire.Struct, call caller) (wire.Value, error) {
	const onlyNames = 4
	request := wire.Get[wire.Struct](args, 1)
	names, err := call("get_functions", build(request, inCatalog(2, 1), fieldOr(3, wire.String("*"))))
	if err != nil || fieldOr(onlyNames, wire.Bool(true))(request) == wire.Bool(true) {
		return wire.Args(names), err
	}
	list, _ := names.(wire.List)
	found := wire.StructList()
	for _, name := range list.Items {
		function, err := call("get_function", wire.Args(inCatalog(2, 1)(request), name))
		if err == nil {
			found.Items = append(found.Items, function)
		} else if !Threw(err, NoSuchObject) {
			return nil, err
		}
	}
	return wire.Struct{{ID: 2, Value: found}}, nil
}

func createTableOfRequest(args wire.Struct, call caller) (wire.Value, error) {
	request := wire.Get[wire.Struct](args, 1)
	if !slices.ContainsFunc([]int16{3, 4, 5, 6, 7, 8}, func(id int16) bool { return isSet(request, id) }) {
		return call("create_table_with_environment_context", build(request, field(1), environment(2)))
	}
	if slices.ContainsFunc([]int16{5, 6, 7, 8}, func(id int16) bool { return isSet(request, id) }) {
		// Hive 2 would drop these without a word. It is the version that has no catalogs.
		if _, err := call("get_catalogs", nil); errors.Is(err, ErrUnknownMethod) {
			return nil, &Exception{Type: InvalidObject, Message: "this metastore has no constraints but primary and foreign keys"}
		} else if err != nil {
			return nil, &NotSentError{err}
		}
	}
	none := wire.StructList() // Hive 2 fails on keys that are unset
	return call("create_table_with_constraints",
		build(request, field(1), fieldOr(3, none), fieldOr(4, none), field(5), field(6), field(7), field(8)))
}

// truncateOfRequest guards what Hive 3's method would do, which is to empty the table's folder whatever is in it.
func truncateOfRequest(args wire.Struct, call caller) (wire.Value, error) {
	request := wire.Get[wire.Struct](args, 1)
	environment := wire.Get[wire.Map](wire.Get[wire.Struct](request, 6), 1).Strings()
	if strings.EqualFold(environment["truncateSkipDataDeletion"], "true") { // the client has emptied the table itself
		return nil, nil
	}
	found, err := spread("get_table", field(1), field(2))(args, call)
	if err != nil {
		return nil, err
	}
	if table, _ := found.(wire.Struct); Table(table).Parameters()["metadata_location"] != "" {
		return nil, &Exception{Type: Meta, Message: "lakegate: this metastore would delete an Iceberg table's metadata with its data, so it cannot truncate one"}
	}
	return spread("truncate_table", field(1), field(2), field(3))(args, call)
}

// alterEnvironment moves the condition of an AlterTableRequest to where older servers look for it.
func alterEnvironment(request wire.Struct) wire.Value {
	properties := wire.Get[wire.Map](wire.Get[wire.Struct](request, 5), 1).Strings()
	if isSet(request, 10) {
		properties[ExpectedKey], properties[ExpectedValue] = request.Text(10), request.Text(11)
	}
	return wire.Args(wire.StringMap(properties))
}

// withSharedColumns gives the partitions of an AlterPartitionsRequest the columns that it may hold once for all.
func withSharedColumns(request wire.Struct) wire.Value {
	partitions := wire.Get[wire.List](request, 4).Structs()
	if bool(wire.Get[wire.Bool](request, 8)) && isSet(request, 9) {
		for i, p := range partitions {
			partitions[i] = p.With(partitionStorage, wire.Get[wire.Struct](p, partitionStorage).With(storageColumns, field(9)(request)))
		}
	}
	return wire.StructList(partitions...)
}

func getAllConstraints(args wire.Struct, call caller) (wire.Value, error) {
	request := wire.Get[wire.Struct](args, 1)
	catalogFirst := build(request, field(3), field(1), field(2))
	unset := func(wire.Struct) wire.Value { return nil }
	var all []wire.Value
	for _, ask := range []struct {
		method  string
		request wire.Struct
	}{
		{"get_primary_keys", request},
		{"get_foreign_keys", build(request, unset, unset, field(1), field(2), field(3))},
		{"get_unique_constraints", catalogFirst},
		{"get_not_null_constraints", catalogFirst},
		{"get_default_constraints", catalogFirst},
		{"get_check_constraints", catalogFirst},
	} {
		response, err := call(ask.method, wire.Args(ask.request))
		if err != nil {
			return nil, err
		}
		fields, _ := response.(wire.Struct)
		all = append(all, fieldOr(1, wire.StructList())(fields))
	}
	return wire.Args(all...), nil
}

func setStatistics(method string) translation {
	return func(args wire.Struct, call caller) (wire.Value, error) {
		all := true
		for _, statistics := range wire.Get[wire.List](wire.Get[wire.Struct](args, 1), 1).Structs() {
			done, err := call(method, wire.Args(statistics))
			if err != nil {
				return nil, err
			}
			all = all && done == wire.Bool(true)
		}
		return wire.Bool(all), nil
	}
}

// deleteStatistics makes one call for each column of the table, or of each partition. No columns means all.
func deleteStatistics(args wire.Struct, call caller) (_ wire.Value, err error) {
	const partitionNames, columnNames, tableLevel = 4, 5, 7
	request := wire.Get[wire.Struct](args, 1)
	table := build(request, inCatalog(1, 2), field(3))

	method, targets := "delete_table_column_statistics", []wire.Struct{table}
	if !wire.Get[wire.Bool](request, tableLevel) {
		names := field(partitionNames)(request)
		if !isSet(request, partitionNames) {
			if names, err = call("get_partition_names", table.With(3, noLimit)); err != nil {
				return nil, err
			}
		}
		if list, _ := names.(wire.List); len(list.Items) > 0 {
			method, targets = "delete_partition_column_statistics", nil
			for _, name := range list.Items {
				targets = append(targets, table.With(3, name))
			}
		}
	}
	for _, target := range targets {
		each := []wire.Struct{target}
		if isSet(request, columnNames) {
			each = nil
			for _, column := range wire.Get[wire.List](request, columnNames).Items {
				each = append(each, target.With(int16(len(target)+1), column))
			}
		}
		for _, args := range each {
			if _, err := call(method, args); err != nil && !lacksStatistics(err) {
				return nil, err
			}
		}
	}
	return wire.Bool(true), nil
}

// lacksStatistics reports whether an older server found none to delete, which is no error in Hive 4.
// Only the text tells this from a missing table or partition.
func lacksStatistics(err error) bool {
	thrown, ok := errors.AsType[*Exception](err)
	return ok && thrown.Type == NoSuchObject && strings.HasPrefix(thrown.Message, "Column stats doesn't exist")
}
