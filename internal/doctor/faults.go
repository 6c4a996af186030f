package doctor

import (
	"maps"
	"slices"
)

// Fault names something that an exam can find wrong. Scripts may rely on the names.
type Fault string

// The faults.
const (
	BadSettings Fault = "bad-settings"
	Stuck       Fault = "stuck"
	ProbeLeft   Fault = "probe-left"
	ClockSkew   Fault = "clock-skew"

	DataUnwritable   Fault = "data-unwritable"
	StateBlank       Fault = "state-blank"
	StateCorrupt     Fault = "state-corrupt"
	StateUnreadable  Fault = "state-unreadable"
	StateTooNew      Fault = "state-too-new"
	StateUnreachable Fault = "state-unreachable"
	StateDenied      Fault = "state-denied"
	StateEncoding    Fault = "state-encoding"

	MetastoreUnreachable Fault = "metastore-unreachable"
	MetastoresDiffer     Fault = "metastores-differ"
	ListenerMissing      Fault = "listener-missing"
	ListenerPlain        Fault = "listener-not-transactional"
	EventsUnreadable     Fault = "events-unreadable"
	DatabasesOutside     Fault = "databases-outside"
	LocksBroken          Fault = "locks-broken"
	LocksAbandoned       Fault = "locks-abandoned"
	MetastoreDenied      Fault = "metastore-denied"
	ConditionIgnored     Fault = "condition-ignored"
	ConditionUnused      Fault = "condition-unused"
	ConditionBroken      Fault = "condition-broken"

	UpstreamToken       Fault = "upstream-token"
	UpstreamUnreachable Fault = "upstream-unreachable"
	UpstreamRefuses     Fault = "upstream-refuses"

	StoreUnreachable Fault = "store-unreachable"
	BucketMissing    Fault = "bucket-missing"
	StoreCredential  Fault = "store-credential"
	StoreDenied      Fault = "store-denied"
	AllowedDenied    Fault = "allowed-location-denied"
	RuleExpires      Fault = "rule-expires-files"
	RuleMayExpire    Fault = "rule-may-expire-files"
	RulesUnreadable  Fault = "rules-unreadable"
	VendingFails     Fault = "vending-fails"
	VendingTooWide   Fault = "vending-too-wide"

	KerberosLogin       Fault = "kerberos-login"
	KerberosDoor        Fault = "kerberos-door"
	IssuerFails         Fault = "issuer-fails"
	CertificateInvalid  Fault = "certificate-invalid"
	CertificateExpiring Fault = "certificate-expiring"
)

// Faults returns all of them, in order.
func Faults() []Fault { return slices.Sorted(maps.Keys(remedies)) }

var remedies = map[Fault]struct {
	status Status
	advice string
}{
	BadSettings: {Failure, "Mend the setting or the file that the message names. The server does not start until then."},
	Stuck:       {Failure, "Look for a hung mount or server. Afterwards remove anything there whose name holds lakegate_doctor_."},
	ProbeLeft:   {Failure, "Remove it if it is there, and give lakegate the right to delete what it creates."},
	ClockSkew:   {Failure, "Synchronise both machines with NTP. Signatures, tickets, tokens and the age at which files are deleted depend on the clock."},

	DataUnwritable:   {Failure, "Set data to a folder that the server's user may write, and run doctor as that user."},
	StateBlank:       {Warning, "On a replica, give state the postgres:// URL of the others. On a lone server, remove the key."},
	StateCorrupt:     {Failure, `Stop the server, move state.db and any -wal and -shm file aside, and run "lakegate restore" with the last backup.`},
	StateUnreadable:  {Failure, "Run doctor again, as the server's user. If that fails too, look at the disk, and at who owns the files in the data folder."},
	StateTooNew:      {Failure, "Run the newer release, or restore a backup from before the upgrade."},
	StateUnreachable: {Failure, "Check the host, database, user and password in state, and that the server is a primary."},
	StateDenied:      {Failure, "Make the user in state the owner of the database and of lakegate's tables."},
	StateEncoding:    {Failure, "Create the database with ENCODING 'UTF8'."},

	MetastoreUnreachable: {Failure, "Check that the metastore runs at uri and is not overloaded, and that transport, tls and service_principal match its settings."},
	MetastoresDiffer:     {Failure, "List under uri only servers that share one database. Give any other a catalog of its own."},
	ListenerMissing: {Warning, "Set hive.metastore.transactional.event.listeners=org.apache.hive.hcatalog.listener.DbNotificationListener on the metastore, and restart it. " +
		"Until then nothing is cached."},
	ListenerPlain: {Warning, "Move DbNotificationListener from hive.metastore.event.listeners to hive.metastore.transactional.event.listeners, and restart the metastore. " +
		"Until then nothing is cached."},
	EventsUnreadable: {Warning, "Make lakegate's user a proxy user on the metastore (hadoop.proxyuser.USER.hosts), or set " +
		"hive.metastore.event.db.notification.api.auth=false there. Until then nothing is cached."},
	DatabasesOutside: {Warning, "Add their warehouse to allowed_locations, or hide them with exclude_databases. Iceberg tables there get a 403."},
	LocksBroken:      {Failure, "Create the metastore's transaction tables with Hive's schematool. Commits take Hive's table lock."},
	LocksAbandoned: {Warning, "If the holder is gone, release the lock with the metastore's unlock call. " +
		"Before Hive 4.2 it never expires by default, and it blocks the table's writers."},
	MetastoreDenied:  {Failure, "Let lakegate's user (user, or the Kerberos principal) create, alter and drop tables, or set read_only: true."},
	ConditionIgnored: {Failure, "Set conditional_alter: false, or upgrade the metastore to 2.3.10, or to 4.0.1 or later. As it is, commits can be lost."},
	ConditionUnused: {Warning, "Set conditional_alter: true if every server under uri honours it, and none is Hive 4.0.0 on MySQL. " +
		"lakegate can then fence a commit in doubt, and write lock-free tables."},
	ConditionBroken: {Failure, "Set send_expected_pointer: false and conditional_alter: false. " +
		"On Derby, you can instead make TABLE_PARAMS.PARAM_VALUE a VARCHAR."},

	UpstreamToken:       {Failure, "Check token, or token_url, client_id, client_secret and scope under oauth2."},
	UpstreamUnreachable: {Failure, "Check that the upstream runs at uri. If a private authority signed its certificate, set ca_file."},
	UpstreamRefuses: {Failure, "Check that uri ends before /v1/, that warehouse is the upstream's name for the catalog, and that token or oauth2 " +
		"may list its namespaces."},

	StoreUnreachable: {Failure, "Check the storage entry's endpoint, region, path_style and ca_file, and whatever issues its credential."},
	BucketMissing:    {Failure, "Create the bucket or container, or mend its name in the location."},
	StoreCredential:  {Failure, "Check the storage entry's keys, and that they may list the location."},
	StoreDenied:      {Failure, "Let lakegate create, read and delete files there, or set read_only: true."},
	AllowedDenied:    {Warning, "Let lakegate create, read and delete files there, unless it is only to read the tables in it."},
	RuleExpires: {Failure, "Remove the rule, or give it a prefix that holds no table. " +
		`Tables need their old files: "lakegate expire" deletes those that none needs.`},
	RuleMayExpire: {Warning, "Make sure that no table file has the tag or size that the rule selects."},
	RulesUnreadable: {Warning, "Let lakegate read the bucket's lifecycle rules (s3:GetLifecycleConfiguration), or check yourself that none expires " +
		"table files."},
	VendingFails: {Failure, "Check the storage entry's vend section. " +
		"On S3, lakegate must be allowed to assume vend.role_arn, and that role to use the location."},
	VendingTooWide: {Failure, "Remove the storage entry's vend section, or use a store that enforces session policies. " +
		"As it is, one table's credential opens the others."},

	KerberosLogin: {Failure, "Check kerberos.principal, that the keytab has its current keys (klist -k, kvno) or the ticket cache a live ticket, " +
		"and the KDC in krb5.conf."},
	KerberosDoor:        {Failure, "Add the keys of thrift_kerberos.principal to kerberos.keytab."},
	IssuerFails:         {Failure, `Set auth.oidc.issuer to exactly the provider's "iss". If a private authority signed its certificate, set auth.oidc.ca_file.`},
	CertificateInvalid:  {Failure, "Put a current certificate in tls.cert_file. A running server picks it up by itself."},
	CertificateExpiring: {Warning, "Renew the certificate in tls.cert_file. A running server picks it up by itself."},
}
