package hive

var (
	// aTable is the shape of arguments that start with a table's name.
	aTable = named(1, 2)
	// aRequest and aCatalogRequest are those of one struct that does, or does so after a catalog's.
	aRequest        = aTable.in(1)
	aCatalogRequest = named(2, 3).in(1)

	// creationShape is that of what a materialized view was made from.
	creationShape = named(2, 3).and(named(tableDatabase, tableName).in(7, 1))
	tableShape    = named(tableDatabase, tableName).and(creationShape.in(16), statisticsShape.in(21))
	tableNames    = named(NoField, 0)

	primaryKeyShape = aTable
	foreignKeyShape = aTable.and(named(4, 5))
	constraintShape = named(2, 3)
)

// constraintsFrom is the shape of the six lists of constraints, in consecutive fields.
func constraintsFrom(first int16) Shape {
	return primaryKeyShape.in(first).and(foreignKeyShape.in(first+1),
		constraintShape.in(first+2), constraintShape.in(first+3), constraintShape.in(first+4), constraintShape.in(first+5))
}

var (
	createsTable = []ExceptionType{AlreadyExists, InvalidObject, Meta, NoSuchObject}
	readsTables  = []ExceptionType{Meta, InvalidOperation, UnknownDB}
	readsColumns = []ExceptionType{Meta, UnknownTable, UnknownDB}
)

var (
	getAllTables = reads("get_all_tables", TopicTables, Meta).of(aDatabase).lists(tableNames, nil)
	getTableReq  = reads("get_table_req", TopicTable, Meta, NoSuchObject).of(aRequest).returns(tableShape.in(1))
	getTablesReq = reads("get_table_objects_by_name_req", TopicTables, readsTables...).of(aRequest).
			lists(tableShape.in(0, 1), named(NoField, 8).in(1))
	createTable = writes("create_table", TopicTables, createsTable...).of(tableShape.in(1))
	alterTable  = writes("alter_table_with_environment_context", TopicTable, InvalidOperation, Meta).of(aTable, tableShape.in(3))
	dropTable   = writes("drop_table", TopicTables, NoSuchObject, Meta).of(aTable)
)

var tableMethods = []*Method{
	getAllTables, getTableReq, getTablesReq, createTable, alterTable, dropTable,
	reads("get_table", TopicTable, Meta, NoSuchObject).of(aTable).returns(tableShape),
	reads("get_table_objects_by_name", TopicTables, readsTables...).of(aTable).returns(tableShape),
	reads("get_tables", TopicTables, Meta).of(aDatabase).lists(tableNames, named(NoField, 2)),
	reads("get_tables_by_type", TopicTables, Meta).of(aDatabase).lists(tableNames, named(NoField, 2)),
	reads("get_tables_ext", TopicTables, Meta).of(named(2, NoField).in(1)).lists(named(NoField, 1).in(0), named(NoField, 3).in(1)),
	reads("get_table_names_by_filter", TopicTables, readsTables...).of(aDatabase).lists(tableNames, nil),
	reads("get_table_meta", TopicAllTables, Meta).lists(aTable.in(0), aTable),
	reads("get_materialized_views_for_rewriting", TopicTables, Meta).of(aDatabase).lists(tableNames, nil),
	reads("get_all_materialized_view_objects_for_rewriting", TopicNone, Meta).returns(tableShape),

	// A server may work the columns out from a schema file, which can change with no event.
	reads("get_fields", TopicNone, readsColumns...).of(aTable),
	reads("get_fields_with_environment_context", TopicNone, readsColumns...).of(aTable),
	reads("get_fields_req", TopicNone, readsColumns...).of(aCatalogRequest),
	reads("get_schema", TopicNone, readsColumns...).of(aTable),
	reads("get_schema_with_environment_context", TopicNone, readsColumns...).of(aTable),
	reads("get_schema_req", TopicNone, readsColumns...).of(aCatalogRequest),
	reads("translate_table_dryrun", TopicNone, createsTable...).of(tableShape.in(1, 1), constraintsFrom(3).in(1)).returns(tableShape),

	writes("create_table_with_environment_context", TopicTables, createsTable...).of(tableShape.in(1)),
	writes("create_table_with_constraints", TopicTables, createsTable...).of(tableShape.in(1), constraintsFrom(2)),
	writes("create_table_req", TopicTables, createsTable...).of(tableShape.in(1, 1), constraintsFrom(3).in(1)),
	writes("alter_table", TopicTable, InvalidOperation, Meta).of(aTable, tableShape.in(3)),
	writes("alter_table_with_cascade", TopicTable, InvalidOperation, Meta).of(aTable, tableShape.in(3)),
	writes("alter_table_req", TopicTable, InvalidOperation, Meta).of(aCatalogRequest, tableShape.in(1, 4)),
	writes("drop_table_with_environment_context", TopicTables, NoSuchObject, Meta).of(aTable),
	writes("drop_table_req", TopicTables, NoSuchObject, Meta).of(aCatalogRequest),
	writes("truncate_table", TopicTable, Meta).of(aTable),
	writes("truncate_table_req", TopicTable, Meta).of(aRequest),
	writes("update_creation_metadata", TopicTable, readsTables...).of(named(2, 3), creationShape.in(4)),

	reads("get_primary_keys", TopicNone, Meta, NoSuchObject).of(aRequest).returns(primaryKeyShape.in(1)),
	reads("get_foreign_keys", TopicNone, Meta, NoSuchObject).of(aRequest, named(3, 4).in(1)).returns(foreignKeyShape.in(1)),
	reads("get_unique_constraints", TopicNone, Meta, NoSuchObject).of(aCatalogRequest).returns(constraintShape.in(1)),
	reads("get_not_null_constraints", TopicNone, Meta, NoSuchObject).of(aCatalogRequest).returns(constraintShape.in(1)),
	reads("get_default_constraints", TopicNone, Meta, NoSuchObject).of(aCatalogRequest).returns(constraintShape.in(1)),
	reads("get_check_constraints", TopicNone, Meta, NoSuchObject).of(aCatalogRequest).returns(constraintShape.in(1)),
	reads("get_all_table_constraints", TopicNone, Meta, NoSuchObject).of(aRequest).returns(constraintsFrom(1).in(1)),
	writes("add_primary_key", TopicTable, NoSuchObject, Meta).of(primaryKeyShape.in(1, 1)),
	writes("add_foreign_key", TopicTable, NoSuchObject, Meta).of(foreignKeyShape.in(1, 1)),
	writes("add_unique_constraint", TopicTable, NoSuchObject, Meta).of(constraintShape.in(1, 1)),
	writes("add_not_null_constraint", TopicTable, NoSuchObject, Meta).of(constraintShape.in(1, 1)),
	writes("add_default_constraint", TopicTable, NoSuchObject, Meta).of(constraintShape.in(1, 1)),
	writes("add_check_constraint", TopicTable, NoSuchObject, Meta).of(constraintShape.in(1, 1)),
	writes("drop_constraint", TopicTable, NoSuchObject, Meta).of(aRequest),

	// Hive 2's client asks for these before it drops a table.
	reads("get_index_names", TopicNone, Meta).of(aTable),
	reads("get_indexes", TopicNone, NoSuchObject, Meta).of(aTable).returns(named(3, 4)),
}
