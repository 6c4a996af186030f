package app

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/server/admin"
)

// addHistory makes a table with nested columns and four snapshots, whose ids JavaScript would round.
// A tag is on the first, a branch leaves the second, and the third is main's.
func (g *guardedApp) addHistory(namespace, name string) {
	g.want(200, "root", "POST "+namespacePath(namespace)+"/tables", `{"name": "`+name+`", "properties": {"owner": "etl"},
		"schema": {"type": "struct", "identifier-field-ids": [1], "fields": [
			{"id": 1, "name": "id", "type": "long", "required": true, "doc": "the key"},
			{"id": 2, "name": "at", "required": false, "type": {"type": "struct", "fields": [{"id": 4, "name": "day", "type": "date", "required": false}]}},
			{"id": 3, "name": "tags", "required": false, "type": {"type": "map", "key-id": 5, "key": "string", "value-id": 6, "value-required": false,
				"value": {"type": "list", "element-id": 7, "element": "int", "element-required": true}}}]},
		"partition-spec": {"fields": [{"name": "month", "transform": "month", "source-id": 4}]},
		"write-order": {"fields": [{"transform": "bucket[16]", "source-id": 1, "direction": "desc", "null-order": "nulls-last"}]}}`)
	var updates []string
	for i, s := range []struct{ parent, ref, typ string }{{"null", "v1", "tag"}, {"9007199254740991", "main", "branch"}, {"9007199254740993", "main", "branch"}, {"9007199254740993", "audit", "branch"}} {
		id := 9007199254740991 + 2*i
		updates = append(updates, fmt.Sprintf(`{"action": "add-snapshot", "snapshot": {"snapshot-id": %d, "parent-snapshot-id": %s, "sequence-number": %d,
			"timestamp-ms": %[6]d, "manifest-list": "$DIR/list-%[1]d.avro",
			"summary": {"operation": "append", "total-data-files": "%[3]d", "total-files-size": "%[3]d000", "total-records": "many"}}},
			{"action": "set-snapshot-ref", "ref-name": %q, "type": %q, "snapshot-id": %[1]d}`, id, s.parent, i+1, s.ref, s.typ, time.Now().UnixMilli()))
	}
	g.want(200, "root", "POST "+namespacePath(namespace)+"/tables/"+name, `{"requirements": [], "updates": [`+strings.Join(updates, ",")+`]}`)
}

func get[Reply any](g *guardedApp, caller, target string) (reply Reply) {
	g.t.Helper()
	g.ok(json.Unmarshal([]byte(g.want(200, caller, "GET /admin/v1/"+target, "")), &reply))
	return reply
}

func (g *guardedApp) equal(got, want any) {
	g.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		g.t.Errorf("-want +got:\n%s", diff)
	}
}

func (g *guardedApp) holds(text string, parts ...string) {
	g.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			g.t.Errorf("want %q in %s", part, text)
		}
	}
}

func listed(entries []admin.Entry) (lines []string) {
	for _, e := range entries {
		lines = append(lines, e.Kind+" "+e.Name)
	}
	return lines
}

func TestShowDescribesATable(t *testing.T) {
	g := newGuardedApp(t, withClients(""))
	g.addNamespace("lake.sales")
	g.addHistory("lake.sales", "orders")
	table := get[admin.Table](g, "root", "table?name=lake.sales.orders&snapshots=0")
	g.equal(table.Columns, []admin.Column{
		{ID: 1, Name: "id", Type: "long", Required: true, Identifier: true, Doc: "the key"},
		{ID: 2, Name: "at", Type: "struct", Fields: []admin.Column{{ID: 4, Name: "day", Type: "date"}}},
		{ID: 3, Name: "tags", Type: "map", Fields: []admin.Column{
			{ID: 5, Name: "key", Type: "string", Required: true},
			{ID: 6, Name: "value", Type: "list", Fields: []admin.Column{{ID: 7, Name: "element", Type: "int", Required: true}}},
		}},
	})
	g.equal(table.Partitioning, []admin.PartitionField{{Name: "month", Transform: "month", Column: "at.day"}})
	g.equal(table.SortOrder, []admin.SortField{{Transform: "bucket[16]", Column: "id", Direction: "desc", NullOrder: "nulls-last"}})
	g.equal(table.Refs, []admin.Ref{
		{Name: "main", Type: "branch", SnapshotID: 9007199254740995},
		{Name: "audit", Type: "branch", SnapshotID: 9007199254740997},
		{Name: "v1", Type: "tag", SnapshotID: 9007199254740991},
	})
	g.equal(table.Size, admin.Totals{DataFiles: new(int64(3)), Bytes: new(int64(3000))})
	g.equal([]int{table.SnapshotCount, len(table.Snapshots)}, []int{4, 3})
	g.holds(g.want(200, "root", "GET /admin/v1/table?name=lake.sales.orders", ""),
		`"current_snapshot_id":"9007199254740995"`, `{"id":"9007199254740993","parent_id":"9007199254740991"`, `"owner":"etl"`)

	g.want(200, "root", "POST /v1/lake/namespaces/sales/views", viewBody("recent", ""))
	view := get[admin.Table](g, "root", "table?name=lake.sales.recent")
	g.equal([]any{view.Kind, view.Queries}, []any{"view", []admin.Query{{Dialect: "spark", SQL: "select 1"}}})
	g.holds(g.want(404, "root", "GET /admin/v1/table?name=lake.sales.absent", ""), "no Iceberg table or view is called lake.sales.absent")
	g.holds(g.want(400, "root", "GET /admin/v1/table?name=lake.sales", ""), "want lake.NAMESPACE.TABLE")
}

func TestPagesOfAListingSkipNothingWhenANameIsDropped(t *testing.T) {
	g := newGuardedApp(t, withClients(""))
	g.addNamespace("lake.a.b.z")
	g.addTable("lake.a", "b", "")
	for _, name := range []string{"t1", "t2", "t:3.x"} {
		g.addTable("lake.a.b", name, "")
	}
	g.want(200, "root", "POST "+namespacePath("lake.a.b")+"/views", viewBody("a", ""))
	want := []string{"table lake.a.b", "namespace lake.a.b.z", "table lake.a.b.t1", "table lake.a.b.t2", `table lake.a.b."t:3.x"`, "view lake.a.b.a"}
	whole := get[admin.Entries](g, "root", "objects?name=lake.a.b")
	g.equal([]any{listed(whole.Entries), whole.Total, whole.Next}, []any{want, 6, ""})

	var got []string
	for after := ""; len(got) <= len(want); {
		page := get[admin.Entries](g, "root", "objects?name=lake.a.b&limit=1"+after)
		if got = append(got, listed(page.Entries)...); page.Next == "" {
			break
		} else if len(got) == 3 {
			g.want(204, "root", "DELETE "+namespacePath("lake.a.b")+"/tables/t1", "")
		}
		after = "&after=" + url.QueryEscape(page.Next)
	}
	g.equal(got, want)
	for _, query := range []string{"limit=0", "limit=-1", "after=t1", "after=thing:lake"} {
		g.want(400, "root", "GET /admin/v1/objects?"+query, "")
	}
}

func TestBrowsingObeysGrantsAndTheNamingRule(t *testing.T) {
	g := newGuardedApp(t, "catalogs: {lake: {type: native, rename: {legacy: dw}}, other: {type: native}}\n"+
		withClients("{to: clerk, allow: read, on: lake.dw.orders}, {to: keeper, allow: admin, on: other}", "clerk", "keeper"))
	for _, ns := range []string{"lake.dw", "lake.hr", "other.dw"} {
		g.addNamespace(ns)
		g.addTable(ns, "orders", "")
		g.addTable(ns, "Back_Orders", "")
	}
	found := func(caller, query string) []string {
		return listed(get[admin.Matches](g, caller, "search?"+query).Entries)
	}
	g.equal(found("clerk", "q=order"), []string{"table lake.dw.orders"})
	g.equal(found("keeper", "q=ORDER"), []string{"table other.dw.orders", "table other.dw.Back_Orders"})
	g.equal(found("root", "q=dw.ord"), []string{"table lake.dw.orders", "table other.dw.orders"})
	g.equal(found("root", "q=dw&name=lake"), []string{"namespace lake.dw"})
	g.equal(found("root", "q=legacy"), []string(nil))
	g.equal(get[admin.Matches](g, "root", "search?q=orders&limit=2").CutShort, "these are the closest 2 of 6 matches")
	g.equal(get[admin.Matches](g, "clerk", "search?q=orders&limit=1").CutShort, "")
	g.equal(get[admin.Entries](g, "clerk", "objects?name=lake.dw&limit=1").Total, 1)
	g.want(403, "clerk", "GET /admin/v1/search?q=orders&name=lake.hr", "")
	g.want(403, "clerk", "GET /admin/v1/table?name=lake.dw.Back_Orders", "")
	g.want(404, "root", "GET /admin/v1/table?name=lake.legacy.orders", "")
	g.want(404, "root", "GET /admin/v1/search?q=orders&name=lake.absent", "")
	g.equal(get[admin.Caller](g, "keeper", "whoami"), admin.Caller{Name: "keeper", Groups: []string{}, Administers: []string{"other"}})
}
