package hive

var (
	objectRefShape = named(2, 3)
	privilegeShape = objectRefShape.in(1)
)

var (
	getStatus      = reads("getStatus", TopicNone)
	setUGI         = writes("set_ugi", TopicNone, Meta)
	setMetaConf    = writes("setMetaConf", TopicNone, Meta)
	getConfigValue = reads("get_config_value", TopicNone, ConfigValSecurity)
	getDatabaseID  = reads("get_metastore_db_uuid", TopicNone, Meta)

	getToken    = writes("get_delegation_token", TopicNone, Meta)
	renewToken  = writes("renew_delegation_token", TopicNone, Meta)
	cancelToken = writes("cancel_delegation_token", TopicNone, Meta)

	getCurrentEvent = reads("get_current_notificationEventId", TopicNone)
	getNextEvents   = reads("get_next_notification", TopicNone).of(named(5, 6).in(1))

	lock      = writes("lock", TopicNone, NoSuchTxn, TxnAborted).of(named(3, 4).in(1, 1))
	checkLock = repeatable("check_lock", NoSuchTxn, TxnAborted, NoSuchLock)
	heartbeat = repeatable("heartbeat", NoSuchLock, NoSuchTxn, TxnAborted)
	unlock    = repeatable("unlock", NoSuchLock, TxnOpen)
	showLocks = reads("show_locks", TopicNone).of(aRequest).returns(named(2, 3).in(1))

	commitTxn = writes("commit_txn", TopicNone, NoSuchTxn, TxnAborted).of(named(2, 3).in(1, 3), named(1, 3).in(1, 4))
)

// serviceMethods are about sessions, events, locks, transactions and privileges.
var serviceMethods = []*Method{
	getStatus, setUGI, setMetaConf, getConfigValue, getDatabaseID,
	reads("getName", TopicNone),
	reads("getVersion", TopicNone),
	reads("aliveSince", TopicNone),
	reads("getMetaConf", TopicNone, Meta),
	reads("flushCache", TopicNone), // of one of the server's threads, before each query
	reads("get_catalog", TopicNone, NoSuchObject, Meta),
	reads("get_catalogs", TopicNone, Meta),
	getToken, renewToken, cancelToken,

	getCurrentEvent, getNextEvents,
	reads("get_notification_events_count", TopicNone).of(named(2, 6).in(1)),
	writes("fire_listener_event", TopicPartitions).of(named(3, 4).in(1)).byValues(1, 5),

	lock, checkLock, heartbeat, unlock, showLocks,
	reads("get_open_txns", TopicNone),
	reads("get_open_txns_req", TopicNone),
	reads("get_open_txns_info", TopicNone),
	writes("open_txns", TopicNone),
	writes("abort_txn", TopicNone, NoSuchTxn),
	writes("abort_txns", TopicNone, NoSuchTxn),
	commitTxn,
	repeatable("heartbeat_txn_range"),
	writes("allocate_table_write_ids", TopicNone, NoSuchTxn, TxnAborted, Meta).of(aRequest),

	reads("get_privilege_set", TopicNone, Meta).of(objectRefShape.in(1)),
	reads("list_privileges", TopicNone, Meta).of(objectRefShape.in(3)).returns(privilegeShape),
	writes("grant_privileges", TopicDatabase, Meta).of(privilegeShape.in(1, 1)),
	writes("revoke_privileges", TopicDatabase, Meta).of(privilegeShape.in(1, 1)),
	writes("grant_revoke_privileges", TopicDatabase, Meta).of(privilegeShape.in(1, 2, 1)),
	reads("get_role_names", TopicNone, Meta),
	reads("list_roles", TopicNone, Meta),
	reads("get_principals_in_role", TopicNone, Meta),
	reads("get_role_grants_for_principal", TopicNone, Meta),
	writes("create_role", TopicNone, Meta),
	writes("drop_role", TopicEverything, Meta),
	writes("grant_role", TopicEverything, Meta),
	writes("revoke_role", TopicEverything, Meta),
	writes("grant_revoke_role", TopicEverything, Meta),
}
