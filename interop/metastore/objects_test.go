//go:build interop

package metastore

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/interop/rig"
)

// createInHive makes a table or view around lakegate.
func (f *fixture) createInHive(name, typ string, params map[string]string) {
	f.Helper()
	storage := hive.NewStorage(hive.Format{
		Input:  "org.apache.hadoop.mapred.TextInputFormat",
		Output: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
		SerDe:  "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
	}).WithColumns([]hive.Column{{Name: "id", Type: "bigint"}})
	f.ok(f.hive.CreateTable(f.ctx, nil, hive.NewTable(f.name(name), typ, "rival", time.Now()).WithStorage(storage).WithParameters(params)))
}

func testHiveTablesAreLeftAlone(f *fixture) {
	ours := f.create("ours", "")
	f.createInHive("managed", "MANAGED_TABLE", nil)
	f.createInHive("external", hive.ExternalTable, map[string]string{"EXTERNAL": "TRUE"})
	f.createInHive("hive_view", hive.VirtualView, nil)
	f.createInHive("pointless", hive.ExternalTable, map[string]string{"EXTERNAL": "TRUE", "table_type": "ICEBERG"})
	foreign := []string{"managed", "external", "hive_view", "pointless"}
	if f.version == rig.Hive3 { // Hive 2 has no such tables, and Hive 4 lets only Hive make them
		f.createInHive("insert_only", "MANAGED_TABLE", map[string]string{"transactional": "true", "transactional_properties": "insert_only"})
		foreign = append(foreign, "insert_only")
	}
	f.tamper("ours", func(params map[string]string) { params["table_type"] = "iceberg" }) // as some writers spell it

	f.equal("tables", f.list(catalog.Table), []string{"ours"})
	f.equal("views", f.list(catalog.View), []string{})
	for _, name := range foreign {
		id, before := f.id(name), f.stored(name)
		f.fails(errs.NoSuchTable, errOf(f.gate.LoadTable(f.ctx, id, catalog.AllSnapshots)))
		f.fails(errs.NoSuchView, errOf(f.gate.LoadView(f.ctx, id)))
		f.fails(errs.NoSuchTable, f.gate.Drop(f.ctx, catalog.Table, id))
		f.fails(errs.NoSuchView, f.gate.Drop(f.ctx, catalog.View, id))
		f.fails(errs.NoSuchTable, f.gate.Rename(f.ctx, catalog.Table, id, f.id("other")))
		f.fails(errs.AlreadyExists, f.gate.Rename(f.ctx, catalog.Table, f.id("ours"), id))
		f.fails(errs.AlreadyExists, errOf(f.gate.CreateTable(f.ctx, id, tableDefinition(""))))
		f.fails(errs.AlreadyExists, errOf(f.gate.Register(f.ctx, catalog.Table, id, ours.MetadataLocation, true)))
		f.equal(name, f.stored(name), before)
	}
	f.ok(f.gate.Drop(f.ctx, catalog.Table, f.id("ours")))
	f.fails(errs.NotEmpty, f.gate.DropNamespace(f.ctx, f.ns))
}

func testLongListing(f *fixture) {
	var want []string
	for i := range 130 {
		name, params := fmt.Sprintf("t%03d", i), map[string]string{"EXTERNAL": "TRUE"}
		if i%10 == 9 {
			params["table_type"], params["metadata_location"] = "ICEBERG", "file:///unread"
			want = append(want, name)
		}
		f.createInHive(name, hive.ExternalTable, params)
	}
	g, proxy := f.proxied(hms.Options{})
	for _, tc := range []struct {
		page    catalog.Page
		want    catalog.Listing
		fetches int
	}{
		{catalog.Page{}, catalog.Listing{Names: want}, 2},
		{catalog.Page{Size: 3}, catalog.Listing{Names: want[:3], Next: want[2]}, 1},
		{catalog.Page{Size: 10}, catalog.Listing{Names: want[:10], Next: want[9]}, 2},
		{catalog.Page{Size: 10, After: want[9]}, catalog.Listing{Names: want[10:]}, 1},
	} {
		before := count(proxy, "get_table_objects_by_name_req")
		got, err := g.List(f.ctx, catalog.Table, f.ns, tc.page)
		f.ok(err)
		f.equal("listing", got, tc.want)
		f.equal("fetches", count(proxy, "get_table_objects_by_name_req")-before, tc.fetches)
	}
}

func testImpossibleNames(f *fixture) {
	f.create("k", "")
	db := f.ns[0]
	for _, level := range []string{
		"@hive#" + db, "@hive#", "@" + db, "!", "*", db[:5] + "*", db + "|default", db[:len(db)-1] + ".", " " + db, db + " ",
		"hive." + db, "`" + db + "`", db + "' or '1'='1", `a"b`, "a/b", "é", strings.Repeat("x", 129), strings.Repeat("x", 255),
	} {
		ns := names.Namespace{level}
		id := names.ID{Namespace: ns, Name: "k"}
		f.fails(errs.Invalid, errOf(f.gate.CreateNamespace(f.ctx, ns, nil)), "letters, digits or underscores")
		f.fails(errs.NoSuchNamespace, errOf(f.gate.LoadNamespace(f.ctx, ns)))
		f.fails(errs.NoSuchNamespace, errOf(f.gate.List(f.ctx, catalog.Table, ns, catalog.Page{})))
		f.fails(errs.NoSuchNamespace, errOf(f.gate.UpdateNamespace(f.ctx, ns, catalog.Properties{"k": "v"}, nil)))
		f.fails(errs.NoSuchNamespace, f.gate.DropNamespace(f.ctx, ns))
		f.fails(errs.NoSuchNamespace, f.gate.Rename(f.ctx, catalog.Table, f.id("k"), id))
		f.fails(errs.NoSuchTable, f.gate.Exists(f.ctx, catalog.Table, id))
	}
	const kelvinSign = "\u212a" // whose lower case is k
	for _, name := range []string{
		"*", "k|x", ".", "k ", " k", kelvinSign, db + ".k", "`k`", "k'", "a/b", "@hive#k", strings.Repeat("x", 129), strings.Repeat("x", 255),
	} {
		f.fails(errs.NoSuchTable, f.gate.Exists(f.ctx, catalog.Table, f.id(name)))
		f.fails(errs.Invalid, errOf(f.gate.CreateTable(f.ctx, f.id(name), tableDefinition(""))), "letters, digits or underscores")
		f.fails(errs.Invalid, f.gate.Rename(f.ctx, catalog.Table, f.id("k"), f.id(name)))
	}

	f.fails(errs.Invalid, errOf(f.gate.CreateTable(f.ctx, f.id("t"),
		tableDefinition(`"hive.metastore.table.owner": "`+strings.Repeat("x", 1000)+`"`))), "hive.metastore.table.owner")

	longest := strings.Repeat("X", 128)
	f.ok(f.gate.Rename(f.ctx, catalog.Table, names.ID{Namespace: names.Namespace{strings.ToUpper(db)}, Name: "K"}, f.id(longest)))
	f.equal("tables", f.list(catalog.Table), []string{strings.ToLower(longest)})
}

// testRecreatedTable replaces a cached table around lakegate, with another whose metadata has the same path.
func testRecreatedTable(f *fixture) {
	f.create("t", "")
	old, err := f.gate.LoadTable(f.ctx, f.id("t"), catalog.AllSnapshots)
	f.ok(err)
	before := f.stored("t")
	params := before.Parameters()

	const newUUID = "0b5c2c7e-6f0e-4c58-9d35-2f6f4d1c8a11"
	oldUUID := params["uuid"]
	rewritten := strings.NewReplacer(oldUUID, newUUID, `"name":"id"`, `"name":"reborn"`).Replace(string(old.Metadata))
	f.ok(f.hive.DropTable(f.ctx, nil, before.Name()))
	f.ok(os.WriteFile(strings.TrimPrefix(old.MetadataLocation, "file://"), []byte(rewritten), 0o600))
	params["uuid"] = newUUID
	f.createInHive("t", hive.ExternalTable, params)

	loaded, err := f.gate.LoadTable(f.ctx, f.id("t"), catalog.AllSnapshots)
	f.ok(err)
	f.says(string(loaded.Metadata), newUUID, "reborn")
	f.equal("the ETag stayed", loaded.ETag == old.ETag, false)
	stale := fmt.Sprintf(`{"requirements": [{"type": "assert-table-uuid", "uuid": %q}], "updates": [%s]}`, oldUUID, set("k", "v"))
	f.fails(errs.Conflict, errOf(f.gate.CommitTables(f.ctx, []catalog.TableCommit{{ID: f.id("t"), Change: decode[iceberg.TableChange](stale)}})))
}

func testForeignParametersSurvive(f *fixture) {
	const handler = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"
	f.create("t", `"gone": "1", "gc.enabled": "false"`)
	f.tamper("t", func(params map[string]string) { params["governance.tag"], params["storage_handler"] = "pii", handler })
	f.equal("translated property", f.parameter("external.table.purge"), "false")

	f.ok(f.commit(f.gate, "t", `{"action": "remove-properties", "removals": ["gone", "gc.enabled"]}`,
		set("EXTERNAL", "FALSE"), set("metadata_location", "file:///elsewhere"), set("table_type", "HIVE"), set("transactional", "true"),
		set("long", strings.Repeat("v", 40000)), set(strings.Repeat("k", 300), "v")))
	f.ok(f.gate.Rename(f.ctx, catalog.Table, f.id("t"), f.id("u")))

	loaded, err := f.gate.LoadTable(f.ctx, f.id("u"), catalog.AllSnapshots)
	f.ok(err)
	params := f.stored("u").Parameters()
	for key, want := range map[string]string{
		"governance.tag": "pii", "storage_handler": handler,
		"gone": "", "external.table.purge": "", "long": "",
		"EXTERNAL": "TRUE", "table_type": "ICEBERG", "metadata_location": loaded.MetadataLocation,
	} {
		f.equal(key, params[key], want)
	}
}

func testDropsKeepFiles(f *fixture) {
	f.create("t", `"gc.enabled": "true"`) // which tells Hive to purge
	f.ok(errOf(f.gate.CreateView(f.ctx, f.id("v"), viewDefinition())))
	before := f.files()
	f.equal("files", len(before), 2)

	f.ok(f.gate.Rename(f.ctx, catalog.Table, f.id("t"), f.id("u")))
	f.ok(f.gate.Drop(f.ctx, catalog.Table, f.id("u")))
	f.ok(f.gate.Drop(f.ctx, catalog.View, f.id("v")))
	f.ok(f.gate.DropNamespace(f.ctx, f.ns))
	f.equal("files", f.files(), before)
	f.fails(errs.Forbidden, f.gate.DropNamespace(f.ctx, names.Namespace{"default"}))
}

func testProtectedTables(f *fixture) {
	f.create("encrypted", "")
	f.tamper("encrypted", func(params map[string]string) { params["metadata_hash"] = "c2VhbA==" })
	f.fails(errs.Forbidden, f.commit(f.gate, "encrypted", set("k", "v")), "metadata_hash")

	if f.version != rig.Hive4 { // which turns such a table into an external one
		f.create("managed", "")
		f.tamper("managed", func(params map[string]string) { params["EXTERNAL"] = "FALSE" })
		f.fails(errs.Forbidden, f.gate.Rename(f.ctx, catalog.Table, f.id("managed"), f.id("moved")), "EXTERNAL=TRUE")
	}
}

func testSchemaChanges(f *fixture) {
	f.create("t", `"format-version": "3"`)
	field := func(id int, name, typ string) string {
		return fmt.Sprintf(`{"id": %d, "name": %q, "type": %s, "required": false}`, id, name, typ)
	}
	id, text := field(1, "id", `"long"`), field(2, "text", `"string"`)
	point := func(members ...string) string {
		return field(3, "point", `{"type": "struct", "fields": [`+strings.Join(members, ",")+`]}`)
	}
	x, y := field(4, "x", `"int"`), field(5, "odd name!", `"date"`)
	for _, step := range []struct {
		fields []string
		want   string
	}{
		{[]string{id, text, point(x)}, "id bigint, text string, point struct<x:int>"},
		{[]string{id, point(x)}, "id bigint, point struct<x:int>"},
		{[]string{id, point(x, y)}, "id bigint, point struct<x:int,odd name!:date>"},
		{[]string{point(x), id}, "point struct<x:int>, id bigint"},
		{
			[]string{field(20, "tags", `{"type": "map", "key-id": 21, "key": "string", "value-id": 22, "value-required": false,
				"value": {"type": "list", "element-id": 23, "element": "decimal(9, 2)", "element-required": false}}`)},
			"tags map<string,array<decimal(9,2)>>",
		},
		{
			[]string{
				id, field(6, "ID", `"int"`), field(7, "v", `"variant"`), field(8, "ns", `"timestamptz_ns"`), field(9, "u", `"unknown"`),
				field(11, strings.Repeat("n", 768), `"int"`), field(12, strings.Repeat("n", 767), `"int"`),
				field(10, "a b", `"decimal(9, 2)", "doc": "`+strings.Repeat("é", 5000)+`"`),
			},
			"id bigint, v binary, ns timestamp, u void, " + strings.Repeat("n", 767) + " int, a b decimal(9,2)",
		},
	} {
		f.ok(f.commit(f.gate, "t", `{"action": "add-schema", "schema": {"type": "struct", "fields": [`+strings.Join(step.fields, ",")+`]}}`,
			`{"action": "set-current-schema", "schema-id": -1}`))
		var got []string
		for _, c := range f.stored("t").Storage().Columns() {
			got = append(got, c.Name+" "+c.Type)
		}
		f.equal("columns", strings.Join(got, ", "), step.want)
	}

	stored := f.stored("t")
	moved := stored.WithStorage(stored.Storage().WithColumns([]hive.Column{{Name: "id", Type: "date"}}))
	f.fails(errs.Invalid, f.hive.AlterTable(f.ctx, nil, stored.Name(), moved, nil), "incompatible") // so the server does check
}

func testDatabaseFields(f *fixture) {
	const owner, ownerType = "hive.metastore.database.owner", "hive.metastore.database.owner-type"
	want, err := f.gate.LoadNamespace(f.ctx, f.ns)
	f.ok(err)
	f.equal("location", want["location"], f.location+"/"+f.ns[0]+".db")
	for _, step := range []struct{ key, value string }{
		{"comment", "first"},
		{"comment", "second"},
		{"location", f.location + "/moved"},
		{"comment", ""},
		{"other", "1"},
		{"comment", "third"},
		{owner, "analysts"},
		{ownerType, "GROUP"},
		{"other", ""},
	} {
		if want[step.key] = step.value; step.value == "" {
			delete(want, step.key)
			f.ok(errOf(f.gate.UpdateNamespace(f.ctx, f.ns, nil, []string{step.key})))
		} else {
			f.ok(errOf(f.gate.UpdateNamespace(f.ctx, f.ns, catalog.Properties{step.key: step.value}, nil)))
		}
		got, err := f.gate.LoadNamespace(f.ctx, f.ns)
		f.ok(err)
		f.equal("properties after setting "+step.key, got, want)
	}
	if db, _ := f.hive.Database(f.ctx, f.ns[0]); f.version != rig.Hive2 {
		f.equal("the fields", []string{db.Description(), db.Location()}, []string{"third", "file:" + strings.TrimPrefix(want["location"], "file://")})
		f.equal("the parameters", db.Parameters(), map[string]string{})
	}

	for key, value := range map[string]string{
		ownerType: "ROBOT", "long": strings.Repeat("v", 4001), strings.Repeat("k", 181): "v", "lakegate.location": "file:///",
	} {
		f.fails(errs.Invalid, errOf(f.gate.UpdateNamespace(f.ctx, f.ns, catalog.Properties{key: value}, nil)), key)
		f.fails(errs.Invalid, errOf(f.gate.CreateNamespace(f.ctx, unusedNamespace(), catalog.Properties{key: value})), key)
	}
}

// testUnknownScheme works on the store alone, which opens no file.
func testUnknownScheme(f *fixture) {
	store := f.gate.store
	applied := func(outcome commit.Outcome) {
		f.Helper()
		if _, ok := outcome.(commit.Applied); !ok {
			f.Fatalf("got %+v, want it applied", outcome)
		}
	}
	for _, scheme := range []string{"s3", "s3a", "gs", "abfss"} {
		f.ns = unusedNamespace()
		root := scheme + "://bucket/" + f.ns[0]
		applied(committest.Send(f, store, commit.Write{Action: commit.CreateNamespace, Namespace: f.ns, Set: catalog.Properties{"location": root}}))
		for _, want := range []string{root, root + "/moved"} {
			props, err := store.LoadNamespace(f.ctx, f.ns)
			f.ok(err)
			f.equal("location", props["location"], want)
			applied(committest.Send(f, store, commit.Write{Action: commit.UpdateNamespace, Namespace: f.ns, Set: catalog.Properties{"location": root + "/moved"}}))
		}

		tableDef, viewDef := tableDefinition(""), viewDefinition()
		tableDef.Location, viewDef.Location = root+"/t", root+"/v"
		table, err := iceberg.NewTable(tableDef, "0b5c2c7e-6f0e-4c58-9d35-2f6f4d1c8a11", time.Now())
		f.ok(err)
		view, err := iceberg.NewView(viewDef, "0b5c2c7e-6f0e-4c58-9d35-2f6f4d1c8a12", time.Now())
		f.ok(err)
		for kind, m := range map[catalog.Kind]iceberg.Metadata{catalog.Table: table, catalog.View: view} {
			swap := commit.Swap{ID: f.id("a"), Kind: kind, Metadata: m}
			for _, file := range []string{"/0.metadata.json", "/1.metadata.json"} {
				swap.Next = m.Location() + file
				applied(committest.Send(f, store, commit.Write{Action: commit.SwapPointers, Swaps: []commit.Swap{swap}}))
				swap.Prev, err = store.Load(f.ctx, swap.ID)
				f.ok(err)
				f.equal("pointer", swap.Prev.Location, swap.Next)
			}
			applied(committest.Send(f, store, commit.Write{Action: commit.Rename, Swaps: []commit.Swap{{ID: swap.ID, Prev: swap.Prev}}, To: f.id("b")}))
			applied(committest.Send(f, store, commit.Write{Action: commit.Drop, Swaps: []commit.Swap{{ID: f.id("b"), Prev: swap.Prev}}}))
		}
		applied(committest.Send(f, store, commit.Write{Action: commit.DropNamespace, Namespace: f.ns}))
	}
}
