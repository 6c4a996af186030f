//go:build interop

package door

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/interop/rig"
)

// grants is the setting that gives the door's callers these levels and no more: "write sales", "read hr.people".
func grants(all ...string) string {
	for i, grant := range all {
		level, name, _ := strings.Cut(grant, " ")
		all[i] = fmt.Sprintf("{to: anonymous, allow: %s, on: hive.%s}", level, name)
	}
	return "auth: {clients: {other: {secret: not-used-by-the-door}}, grants: [" + strings.Join(all, ", ") + "]}"
}

// guarded is a door whose callers may write the database mine, read theirs.shown, and do nothing with theirs.secret or other.
type guarded struct {
	fixture
	client              *hive.Client
	root, audit         string
	mine, theirs, other string
}

func testGrants(f fixture) {
	g := guarded{fixture: f, root: "file:" + f.TempDir(), audit: filepath.Join(f.TempDir(), "audit"), mine: unusedName(), theirs: unusedName(), other: unusedName()}
	gate := rig.Door(f.T, rig.DoorConfig{URI: f.metastore.URI, Location: g.root, Settings: []string{
		grants("write "+g.mine, "read "+strings.ToUpper(g.theirs)+".Shown"), "audit: {path: " + g.audit + "}",
	}})
	start := wire.Get[wire.I64](f.call("get_current_notificationEventId").(wire.Struct), 1)
	for _, db := range []string{g.mine, g.theirs, g.other} {
		f.call("create_database", databaseAt(db, g.root+"/"+db))
	}
	f.call("create_table", g.table(g.theirs, "shown", g.theirs+"/shown"))
	f.call("create_table", g.table(g.theirs, "secret", "apart/secret"))
	var err error
	g.client, err = hive.New(hive.Options{URIs: []string{gate.ThriftURI}, Timeout: patience})
	f.ok(err)
	defer g.client.Close()

	g.checkReads()
	g.checkEvents(int64(start))
	g.checkMaterializedView()
	g.checkWrites()
	g.checkLocations()
	g.checkLocks()
	g.checkAudit()
}

func (g guarded) storage(folder string) hive.Storage {
	return hive.NewStorage(hive.Format{SerDe: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"}).
		WithColumns([]hive.Column{{Name: "c", Type: "int"}}).WithLocation(g.root + "/" + folder)
}

// table has the partition key p.
func (g guarded) table(db, name, folder string) wire.Struct {
	t := hive.NewTable(hive.TableName{Database: db, Table: name}, hive.ExternalTable, "test", time.Now()).
		WithStorage(g.storage(folder)).WithParameters(map[string]string{"EXTERNAL": "TRUE"})
	return wire.Struct(t).With(8, wire.StructList(wire.Args(wire.String("p"), wire.String("string"))))
}

func (g guarded) allowed(method string, args ...wire.Value) wire.Value {
	g.Helper()
	result, err := rig.Relay(g.Context(), g.client, method, args...)
	g.ok(err)
	return result
}

func (g guarded) refused(because, method string, args ...wire.Value) {
	g.Helper()
	if _, err := rig.Relay(g.Context(), g.client, method, args...); err == nil || !strings.Contains(err.Error(), because) {
		g.Errorf("%s: got %v, want a refusal with %q", method, err, because)
	}
}

const noGrant = "it needs a grant"

func (g guarded) checkReads() {
	theirs := wire.String(g.theirs)
	g.equal("databases", slices.Sorted(slices.Values(g.allowed("get_all_databases").(wire.List).Strings())), slices.Sorted(slices.Values([]string{g.mine, g.theirs})))
	g.equal("tables", g.allowed("get_all_tables", theirs).(wire.List).Strings(), []string{"shown"})
	g.equal("tables by name", len(g.allowed("get_table_objects_by_name", theirs, wire.StringList([]string{"shown", "secret"})).(wire.List).Items), 1)
	for _, fields := range [][]string{{"owner"}, {"tableName", "owner"}, {"dbName", "owner"}, {}} {
		request := wire.Args(theirs, wire.StringList([]string{"shown", "secret"})).With(7, wire.Args(wire.StringList(fields)))
		tables := wire.Get[wire.List](g.allowed("get_table_objects_by_name_req", request).(wire.Struct), 1).Structs()
		if len(tables) != 1 || tables[0].Text(1) != "shown" {
			g.Errorf("tables projected on %q: got %v, want only shown", fields, tables)
		}
	}
	withProjection := []wire.Value{theirs, wire.StringList([]string{"shown", "secret"}), 6: wire.Args(wire.StringList([]string{"owner"}))}
	for i := 2; i < 6; i++ {
		withProjection[i] = wire.Bool(false)
	}
	g.equal("tables by name, with an argument too many", len(g.allowed("get_table_objects_by_name", withProjection...).(wire.List).Items), 1)
	g.equal("tables everywhere", len(g.allowed("get_table_meta", wire.String("*"), wire.String("*"), wire.StringList(nil)).(wire.List).Items), 1)
	g.allowed("get_table", theirs, wire.String("SHOWN"))
	g.allowed("get_database", wire.String("default"))
	for _, table := range []wire.String{"secret", " Secret ", "missing"} {
		g.refused(noGrant, "get_table", theirs, table)
		g.refused(noGrant, "get_partition_names", "@hive#"+theirs, table, wire.I16(-1))
	}
	g.refused(noGrant, "get_all_tables", wire.String(g.other))
	g.refused(noGrant, "get_database", wire.String(g.other))
	g.refused(noGrant, "get_master_keys")
}

// eventsAfter returns all that the door's events say, with Hive 4's bodies unpacked.
func (g guarded) eventsAfter(id int64) (text string) {
	events, err := g.client.Events(g.Context(), id, 1000)
	g.ok(err)
	for _, e := range events {
		body, err := eventtest.Body(e)
		g.ok(err)
		text += fmt.Sprint(wire.Struct(e).Without(eventtest.Message), body)
	}
	return strings.ReplaceAll(text, `\`, "")
}

func (g guarded) checkEvents(after int64) {
	if text := g.eventsAfter(after); strings.Contains(text, "secret") || strings.Contains(text, g.other) || !strings.Contains(text, "shown") {
		g.Errorf("the events do not follow the grants: %s", text)
	}
}

// Hive 4 gives the whole of each table that a materialized view was built from.
func (g guarded) checkMaterializedView() {
	const creationField, sourcesField, typeField, none = 16, 7, 12, wire.I64(0)
	start, err := g.client.CurrentEvent(g.Context())
	g.ok(err)
	secret := g.call("get_table_req", wire.Args(wire.String(g.theirs), wire.String("secret")))
	creation := wire.Args(wire.String("hive"), wire.String(g.mine), wire.String("view"), wire.Set(wire.StringList([]string{g.theirs + ".secret"}))).
		With(sourcesField, wire.StructList(wire.Args(wire.Get[wire.Struct](secret.(wire.Struct), 1), none, none, none)))
	view := hive.Table(g.table(g.mine, "view", g.mine+"/view")).WithParameters(nil).WithViewText("SELECT 1")
	g.call("create_table", wire.Struct(view).With(typeField, wire.String("MATERIALIZED_VIEW")).With(creationField, creation))

	read := fmt.Sprint(g.allowed("get_table", wire.String(g.mine), wire.String("view")))
	for what, text := range map[string]string{"table": read, "event": g.eventsAfter(start)} {
		if strings.Contains(text, "apart/secret") || !strings.Contains(text, "SELECT 1") {
			g.Errorf("the view's %s does not follow the grants: %s", what, text)
		}
	}
}

func (g guarded) checkWrites() {
	mine, theirs := wire.String(g.mine), wire.String(g.theirs)
	g.allowed("create_table", g.table(g.mine, "t", g.mine+"/t"))
	g.refused(noGrant, "create_table", g.table(g.theirs, "t", g.mine+"/u"))
	g.refused(noGrant, "drop_table", theirs, wire.String("shown"), wire.Bool(true))
	g.refused(noGrant, "alter_table", mine, wire.String("t"), g.table(g.theirs, "t", g.mine+"/t"))
	g.refused(noGrant, "alter_table", theirs, wire.String("shown"), g.table(g.mine, "taken", g.theirs+"/shown"))
	g.refused(noGrant, "drop_database", theirs, wire.Bool(true), wire.Bool(true))
	g.refused(noGrant, "create_role", wire.Args(wire.String("r")))
}

func (g guarded) checkLocations() {
	const taken = "may not write"
	mine := wire.String(g.mine)
	partition := func(folder string) wire.Struct {
		// A number, since Hive 2 casts the values of every table to filter those of one.
		return wire.Args(wire.StringList([]string{"1"}), mine, wire.String("t"), wire.I32(0), wire.I32(0), wire.Struct(g.storage(folder)), wire.StringMap(nil))
	}
	for _, folder := range []string{"apart/secret", "apart/secret/inside", "apart"} {
		g.refused(taken, "create_table", g.table(g.mine, "u", folder))
		g.refused(taken, "alter_table", mine, wire.String("t"), g.table(g.mine, "t", folder))
		g.refused(taken, "add_partition", partition(folder))
	}
	g.refused(taken, "alter_database", mine, databaseAt(g.mine, g.root+"/apart/secret"))
	g.allowed("add_partition", partition("apart/secret2"))

	// The row names a folder of the caller's own, and the file another's.
	file := filepath.Join(strings.TrimPrefix(g.root, "file:"), g.mine, "ice", "v1.metadata.json")
	g.ok(os.MkdirAll(filepath.Dir(file), 0o700))
	g.ok(os.WriteFile(file, icebergtest.TableJSON(g.root+"/apart/secret", 1, 0), 0o600))
	iceberg := hive.Table(g.table(g.mine, "ice", g.mine+"/ice")).WithParameters(map[string]string{"table_type": "ICEBERG", "metadata_location": "file:" + file})
	g.refused(taken, "create_table", wire.Struct(iceberg))
}

func (g guarded) checkLocks() {
	const shared, exclusive, onTable = wire.I32(1), wire.I32(3), wire.I32(2)
	request := func(kind wire.I32) wire.Struct {
		const noTransaction = wire.I32(5)
		component := wire.Args(kind, onTable, wire.String(g.theirs), wire.String("shown")).With(6, noTransaction)
		return wire.Args(wire.StructList(component)).With(3, wire.String("test")).With(4, wire.String("host"))
	}
	idOf := func(reply wire.Value) wire.Struct { return wire.Args(wire.Get[wire.I64](reply.(wire.Struct), 1)) }
	g.refused(noGrant, "lock", request(exclusive))
	g.allowed("unlock", idOf(g.allowed("lock", request(shared))))

	direct := idOf(g.call("lock", request(exclusive)))
	g.refused(noGrant, "unlock", direct)
	g.call("unlock", direct)
}

func (g guarded) checkAudit() {
	text, err := os.ReadFile(g.audit)
	g.ok(err)
	seen := map[string]int{}
	for line := range strings.Lines(string(text)) {
		var e map[string]any
		g.ok(json.Unmarshal([]byte(line), &e))
		seen[fmt.Sprint(e["caller"], " ", e["operation"], " ", e["object"], " ", e["outcome"])]++
	}
	for line, want := range map[string]int{
		"create_table hive." + g.mine + ".t applied":    1,
		"create_table hive." + g.mine + ".u denied":     3,
		"drop_table hive." + g.theirs + ".shown denied": 1,
		"get_table hive." + g.theirs + ".secret denied": 2,
	} {
		g.equal("lines of "+line, seen["anonymous "+line], want)
	}
}
