package hive

// access says whether a call may be sent again after its reply was lost.
type access uint8

const (
	read       access = iota
	idempotent        // changes something, but a repeat changes no more
	write
)

// method is what the client must know about a method of the metastore.
type method struct {
	name   string
	access access
	throws []ExceptionType // in the order of their fields in the reply, from 1
}

func declare(name string, a access, throws ...ExceptionType) *method {
	return &method{name: name, access: a, throws: throws}
}

var (
	getStatus = declare("getStatus", read)
	setUGI    = declare("set_ugi", write, Meta)

	getAllDatabases = declare("get_all_databases", read, Meta)
	getDatabase     = declare("get_database", read, NoSuchObject, Meta)
	createDatabase  = declare("create_database", write, AlreadyExists, InvalidObject, Meta)
	alterDatabase   = declare("alter_database", write, Meta, NoSuchObject)
	dropDatabase    = declare("drop_database", write, NoSuchObject, InvalidOperation, Meta)

	getAllTables = declare("get_all_tables", read, Meta)
	getTable     = declare("get_table", read, Meta, NoSuchObject)
	getTableReq  = declare("get_table_req", read, Meta, NoSuchObject)
	getTables    = declare("get_table_objects_by_name", read, Meta, InvalidOperation, UnknownDB)
	getTablesReq = declare("get_table_objects_by_name_req", read, Meta, InvalidOperation, UnknownDB)
	createTable  = declare("create_table", write, AlreadyExists, InvalidObject, Meta, NoSuchObject)
	alterTable   = declare("alter_table_with_environment_context", write, InvalidOperation, Meta)
	dropTable    = declare("drop_table", write, NoSuchObject, Meta)

	lock      = declare("lock", write, NoSuchTxn, TxnAborted)
	checkLock = declare("check_lock", idempotent, NoSuchTxn, TxnAborted, NoSuchLock)
	heartbeat = declare("heartbeat", idempotent, NoSuchLock, NoSuchTxn, TxnAborted)
	unlock    = declare("unlock", idempotent, NoSuchLock, TxnOpen)
	showLocks = declare("show_locks", read)
)
