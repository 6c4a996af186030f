package hive

var (
	databaseShape = named(databaseName, NoField)
	functionShape = named(2, NoField)
	// aDatabase is the shape of arguments that start with a database's name.
	aDatabase     = named(1, NoField)
	databaseNames = named(0, NoField)
)

var (
	getAllDatabases = reads("get_all_databases", TopicDatabases, Meta).lists(databaseNames, nil)
	getDatabase     = reads("get_database", TopicDatabase, NoSuchObject, Meta).of(aDatabase).returns(databaseShape)
	createDatabase  = writes("create_database", TopicDatabase, AlreadyExists, InvalidObject, Meta).of(databaseShape.in(1))
	alterDatabase   = writes("alter_database", TopicDatabase, Meta, NoSuchObject).of(aDatabase, databaseShape.in(2))
	dropDatabase    = writes("drop_database", TopicDatabase, NoSuchObject, InvalidOperation, Meta).of(aDatabase)
)

var databaseMethods = []*Method{
	getAllDatabases, getDatabase, createDatabase, alterDatabase, dropDatabase,
	reads("get_databases", TopicDatabases, Meta).lists(databaseNames, aDatabase),
	reads("get_databases_req", TopicDatabases, Meta).lists(databaseShape.in(0, 1), named(2, NoField).in(1)),
	reads("get_database_req", TopicDatabase, NoSuchObject, Meta).of(aDatabase.in(1)).returns(databaseShape),
	writes("create_database_req", TopicDatabase, AlreadyExists, InvalidObject, Meta).of(aDatabase.in(1)),
	writes("alter_database_req", TopicDatabase, Meta, NoSuchObject).of(aDatabase.in(1), databaseShape.in(1, 2)),
	writes("drop_database_req", TopicDatabase, NoSuchObject, InvalidOperation, Meta).of(aDatabase.in(1)),

	reads("get_all_functions", TopicAllFunctions, Meta).returns(functionShape.in(1)),
	reads("get_functions", TopicFunctions, Meta).of(aDatabase),
	reads("get_functions_req", TopicFunctions, Meta).of(aDatabase.in(1)).returns(functionShape.in(2)),
	reads("get_function", TopicFunctions, Meta, NoSuchObject).of(aDatabase).returns(functionShape),
	writes("create_function", TopicFunctions, AlreadyExists, InvalidObject, Meta, NoSuchObject).of(functionShape.in(1)),
	writes("alter_function", TopicFunctions, InvalidOperation, Meta).of(aDatabase, functionShape.in(3)),
	writes("drop_function", TopicFunctions, NoSuchObject, Meta).of(aDatabase),
}
