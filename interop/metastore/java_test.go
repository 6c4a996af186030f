//go:build interop

package metastore

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/interop/rig"
)

const richSchema = `{"type": "struct", "fields": [
	{"id": 1, "name": "Id", "type": "long", "required": true, "doc": "the key"},
	{"id": 2, "name": "at", "type": "timestamptz", "required": false},
	{"id": 3, "name": "price", "type": "decimal(9, 2)", "required": false},
	{"id": 4, "name": "a", "type": "boolean", "required": false}, {"id": 5, "name": "b", "type": "int", "required": false},
	{"id": 6, "name": "c", "type": "float", "required": false}, {"id": 7, "name": "d", "type": "double", "required": false},
	{"id": 8, "name": "e", "type": "date", "required": false}, {"id": 9, "name": "f", "type": "time", "required": false},
	{"id": 10, "name": "g", "type": "timestamp", "required": false}, {"id": 11, "name": "h", "type": "fixed[4]", "required": false},
	{"id": 12, "name": "i", "type": "binary", "required": false}, {"id": 13, "name": "j", "type": "uuid", "required": false},
	{"id": 14, "name": "k", "type": "string", "required": false},
	{"id": 15, "name": "l", "required": false, "type": {"type": "struct", "fields": [
		{"id": 16, "name": "tags", "required": false, "type": {"type": "list", "element-id": 18, "element": "string", "element-required": true}},
		{"id": 17, "name": "prices", "required": false,
			"type": {"type": "map", "key-id": 19, "key": "string", "value-id": 20, "value": "decimal(9, 2)", "value-required": false}}]}}]}`

// history is a database's life as REST requests, after each of which an object is compared: the database, for "".
// In paths and bodies, $DB stands for its name, $DIR for its folder and $NOW for the time.
var history = []struct{ object, path, body string }{
	{"", "/namespaces", `{"namespace": ["$DB"], "properties": {"location": "$DIR", "comment": "sales", "team": "a", "gone": "1"}}`},
	{"", "/namespaces/$DB/properties", `{"removals": ["gone"], "updates": {"team": "b",
		"hive.metastore.database.owner": "analysts", "hive.metastore.database.owner-type": "ROLE"}}`},
	{"t", "/namespaces/$DB/tables", `{"name": "t", "location": "$DIR/t", "schema": ` + richSchema + `,
		"partition-spec": {"spec-id": 0, "fields": [{"source-id": 2, "field-id": 1000, "name": "day", "transform": "day"}]},
		"write-order": {"order-id": 1, "fields": [{"source-id": 1, "transform": "identity", "direction": "asc", "null-order": "nulls-first"}]},
		"properties": {"comment": "orders", "gc.enabled": "false", "gone": "1", "hive.metastore.table.owner": "alice"}}`},
	{"t", "/namespaces/$DB/tables/t", change(
		`{"action": "add-snapshot", "snapshot": {"snapshot-id": 9007199254740993, "sequence-number": 1, "timestamp-ms": $NOW,
			"manifest-list": "$DIR/t/list.avro", "schema-id": 0,
			"summary": {"operation": "append", "total-records": "7", "total-data-files": "2", "total-files-size": "900", "app": "<é>"}}}`,
		`{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": 9007199254740993}`)},
	{"t", "/namespaces/$DB/tables/t", change(`{"action": "remove-properties", "removals": ["gone"]}`, set("engine.hive.enabled", "true"))},
	{"t", "/namespaces/$DB/tables/t", change(`{"action": "remove-properties", "removals": ["engine.hive.enabled"]}`,
		`{"action": "set-location", "location": "$DIR/moved"}`,
		`{"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}}`, `{"action": "set-default-sort-order", "sort-order-id": -1}`)},
	{"u", "/tables/rename", `{"source": {"namespace": ["$DB"], "name": "t"}, "destination": {"namespace": ["$DB"], "name": "u"}}`},
	{"plain", "/namespaces/$DB/tables", `{"name": "plain", "location": "$DIR/plain", "schema": ` + idSchema + `}`},
	{"v", "/namespaces/$DB/views", `{"name": "v", "location": "$DIR/v", "schema": ` + idSchema + `, "view-version": ` + viewVersion + `,
		"properties": {"comment": "a view", "gone": "1"}}`},
	{"v", "/namespaces/$DB/views/v", change(`{"action": "remove-properties", "removals": ["gone"]}`,
		`{"action": "add-view-version", "view-version": {"version-id": 2, "timestamp-ms": 1700000000001, "schema-id": 0, "summary": {},
			"default-namespace": ["db"], "representations": [{"type": "sql", "sql": "select 2", "dialect": "spark"},
			{"type": "sql", "sql": "select 3", "dialect": "hive"}, {"type": "sql", "sql": "select 4", "dialect": "trino"}]}}`,
		`{"action": "set-current-view-version", "view-version-id": -1}`)},
}

func testLooksLikeJava(f *fixture) {
	java, gate := rig.HiveReference(f.T, f.server.URI).URL+"/v1", f.serve(f.server.URI)
	want := f.replay(java)
	for writers, urls := range map[string][]string{"lakegate": {gate}, "lakegate, then Java": {gate, java}, "Java, then lakegate": {java, gate}} {
		for step, got := range f.replay(urls...) {
			f.equal(fmt.Sprintf("%s: step %d", writers, step), got, want[step])
		}
	}
}

// replay sends the history to the catalogs in turn, and returns what the metastore held after each step.
func (f *fixture) replay(urls ...string) (states []map[string]string) {
	f.ns = unusedNamespace()
	fill := strings.NewReplacer("$DB", f.ns[0], "$DIR", f.location+"/"+f.ns[0], "$NOW", fmt.Sprint(time.Now().UnixMilli()))
	for i, step := range history {
		status := 200
		if strings.HasSuffix(step.path, "rename") {
			status = 204
		}
		f.request(status, "POST", urls[i%len(urls)]+fill.Replace(step.path), fill.Replace(step.body))

		state := map[string]string{}
		if step.object == "" {
			db, err := f.hive.Database(f.ctx, f.ns[0])
			f.ok(err)
			flatten(state, "", wire.Struct(db), f.ns)
		} else {
			flatten(state, "", wire.Struct(f.stored(step.object)), f.ns)
		}
		states = append(states, state)
	}
	return states
}

var (
	anyUUID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	anyTime = regexp.MustCompile(`^1\d{9}(\d{3})?$`)
)

// flatten puts each leaf of v under its path, with what differs from run to run masked.
func flatten(leaves map[string]string, path string, v wire.Value, ns names.Namespace) {
	switch v := v.(type) {
	case wire.Struct:
		leaves[path] = "struct"
		for _, field := range v {
			flatten(leaves, fmt.Sprint(path, ".", field.ID), field.Value, ns)
		}
	case wire.List:
		leaves[path] = "list"
		for i, item := range v.Items {
			flatten(leaves, fmt.Sprintf("%s[%d]", path, i), item, ns)
		}
	case wire.Map:
		leaves[path] = "map"
		for _, e := range v.Entries {
			flatten(leaves, fmt.Sprintf("%s[%v]", path, e.Key), e.Value, ns)
		}
	default:
		text := fmt.Sprint(v)
		if summary := map[string]string{}; strings.HasSuffix(path, "summary]") && json.Unmarshal([]byte(text), &summary) == nil {
			text = fmt.Sprint(summary) // its keys have no order
		}
		text = strings.NewReplacer(ns[0], "$DB", "file:///", "file:/").Replace(text) // Java shortens the path of a new file
		leaves[path] = anyTime.ReplaceAllString(anyUUID.ReplaceAllString(text, "UUID"), "TIME")
	}
}

func testAppendsBesideJava(f *fixture) {
	const rounds, rowsPerFile = 25, 10
	f.create("t", `"commit.retry.num-retries": "50", "commit.retry.min-wait-ms": "5"`)
	javaSide, gateSide := f.proxy(), f.proxy()
	gate := strings.TrimSuffix(f.serve(gateSide.URI), "/v1/hive")

	out := rig.Run(f.T, "iceberg/java", "testdata/Race.java", javaSide.URI, gate, f.ns[0], "t", strconv.Itoa(rounds), strconv.Itoa(rowsPerFile))
	const rows = 2 * rounds * rowsPerFile
	f.equal("what Java read", out, fmt.Sprintf("hive: %[1]d rows, %[1]d distinct\nrest: %[1]d rows, %[1]d distinct\n", rows))
	f.equal("numRows", f.parameter("numRows"), strconv.Itoa(rows))
	f.equal("commits of each", []int{count(javaSide, alterTable), count(gateSide, alterTable)}, []int{rounds, rounds})

	waits := count(javaSide, "check_lock") + count(gateSide, "check_lock")
	overtaken := count(javaSide, "lock") + count(gateSide, "lock") - 2*rounds
	f.Logf("%d polls of a lock that the other held; %d times the pointer had moved under the lock", waits, overtaken)
	if waits == 0 || overtaken == 0 {
		f.Error("the writers did not race")
	}
}
