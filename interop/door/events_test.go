//go:build interop

package door

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

// event is a line from testdata/Events.java.
type event struct{ id, kind, envelope, named, objects, body string }

// testEvents changes the metastore around lakegate, and follows its events through a gateway that shows the database
// "legacy" as "dw", with only some of its tables and "ord" as "orders". All that is hidden has "secret" in its name.
func testEvents(f fixture) {
	gate := f.gateway(rig.DoorConfig{Keys: []string{
		"exclude_databases: [secret]", "include_tables: [legacy.ord, legacy.shown, legacy.later]",
		"rename: {legacy: dw, legacy.ord: dw.orders}",
	}})
	folder := "file://" + f.TempDir()
	start := wire.Get[wire.I64](f.call("get_current_notificationEventId").(wire.Struct), 1)
	create := func(db, name string) func() { return func() { f.call("create_table", tableAt(folder, db, name)) } }
	partition := func(db, name string) func() {
		return func() {
			f.call("append_partition", wire.String(db), wire.String(name), wire.StringList([]string{"1"}))
		}
	}
	rename := func(db, name, newDB, newName string) func() {
		return func() { f.call("alter_table", wire.String(db), wire.String(name), tableAt(folder, newDB, newName)) }
	}
	drop := func(db, name string) func() {
		return func() { f.call("drop_table", wire.String(db), wire.String(name), wire.Bool(false)) }
	}
	history := []struct {
		change func()
		want   string   // the event's type and name, or "" if it must say nothing
		names  []string // of the objects that its body may hold
		tables []string // of dw, afterwards
	}{
		{func() { f.call("create_database", databaseAt("legacy", folder)) }, "CREATE_DATABASE dw", []string{"dw"}, nil},
		{func() { f.call("create_database", wire.Args(wire.String("secret"))) }, "", nil, nil},
		{create("secret", "secret_t"), "", nil, nil},
		{create("legacy", "ord"), "CREATE_TABLE dw.orders", []string{"dw.orders"}, []string{"orders"}},
		{create("legacy", "secret_u"), "", nil, []string{"orders"}},
		{partition("legacy", "ord"), "ADD_PARTITION dw.orders", []string{"dw.orders", "dw.orders[1]"}, []string{"orders"}},
		{partition("legacy", "secret_u"), "", nil, []string{"orders"}},
		{rename("secret", "secret_t", "legacy", "shown"), "CREATE_TABLE dw.shown", []string{"dw.shown"}, []string{"orders", "shown"}},
		{rename("legacy", "shown", "legacy", "later"), "ALTER_TABLE dw.later", []string{"dw.later", "dw.shown"}, []string{"later", "orders"}},
		{rename("legacy", "later", "legacy", "secret_v"), "DROP_TABLE dw.later", []string{"dw.later"}, []string{"orders"}},
		{rename("legacy", "secret_v", "secret", "secret_w"), "", nil, []string{"orders"}},
		{drop("secret", "secret_w"), "", nil, []string{"orders"}},
		{drop("legacy", "ord"), "DROP_TABLE dw.orders", []string{"dw.orders"}, nil},
	}
	for i, step := range history {
		step.change()
		tables := f.callAt(gate.front.Addr, "get_all_tables", wire.String("dw")).(wire.List).Strings()
		f.equal(fmt.Sprint("tables after step ", i), slices.Sorted(slices.Values(tables)), step.tables)
	}
	databases := f.callAt(gate.front.Addr, "get_all_databases").(wire.List).Strings()
	if !slices.Contains(databases, "dw") || slices.Contains(databases, "legacy") || slices.Contains(databases, "secret") {
		f.Errorf("the databases are %q", databases)
	}

	events := f.follow(gate.front.URI, start)
	if len(events) != len(history) {
		f.Fatalf("%d changes gave the events %q", len(history), events)
	}
	for i, e := range events {
		step := history[i]
		f.equal("an event's id", e.id, fmt.Sprint(int(start)+1+i))
		if text := fmt.Sprint(e); strings.Contains(text, "secret") || strings.Contains(text, "legacy") {
			f.Errorf("step %d gives away a name: %s", i, text)
		}
		if step.want == "" {
			f.equal("a hidden object's event concerns dw", strings.HasPrefix(e.envelope, "dw"), false)
			continue
		}
		f.equal(fmt.Sprint("the event of step ", i), e.kind+" "+e.envelope, step.want)
		for _, name := range append(strings.Fields(e.objects), e.named) {
			if !slices.Contains(step.names, name) {
				f.Errorf("the body of step %d names %s, want only %q", i, name, step.names)
			}
		}
	}
}

// follow reads the events after an id with the server's own client.
func (f fixture) follow(uri string, after wire.I64) (events []event) {
	f.Helper()
	for line := range strings.Lines(rig.Run(f.T, "hms/client", f.metastore.version, "testdata/Events.java", uri, fmt.Sprint(after))) {
		field := strings.Split(strings.TrimSpace(line), "\t")
		events = append(events, event{field[0], field[1], field[2], field[3], field[4], field[5]})
	}
	return events
}

// tableAt is a partitioned external table, which stays in its folder when it is renamed.
func tableAt(folder, db, name string) wire.Struct {
	column := func(name string) wire.List {
		return wire.List{Elem: wire.TypeStruct, Items: []wire.Value{wire.Args(wire.String(name), wire.String("string"))}}
	}
	serde := wire.Args(wire.String(""), wire.String("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"))
	return wire.Args(wire.String(name), wire.String(db)).
		With(7, wire.Args(column("id"), wire.String(folder)).With(7, serde)).
		With(8, column("day")).
		With(9, wire.StringMap(map[string]string{"EXTERNAL": "TRUE"})).
		With(12, wire.String("EXTERNAL_TABLE"))
}
