package iceberg_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

const addFourth = `{"action":"add-snapshot","snapshot":{"snapshot-id":4,"parent-snapshot-id":3,"sequence-number":4,
	"timestamp-ms":1799999500000,"manifest-list":"4.avro","first-row-id":30,"added-rows":5}}`

func setBranch(name string, id int64) string {
	return fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":%q,"type":"branch","snapshot-id":%d}`, name, id)
}

func remove(id int64) string {
	return fmt.Sprintf(`{"action":"remove-snapshots","snapshot-ids":[%d]}`, id)
}

func newSchema(fields string) string {
	return `{"action":"add-schema","schema":{"type":"struct","fields":[` + fields + `]}},{"action":"set-current-schema","schema-id":-1}`
}

func newSpec(source int, name, transform string) string {
	return fmt.Sprintf(`{"action":"add-spec","spec":{"fields":[{"source-id":%d,"field-id":1002,"name":%q,"transform":%q}]}},
		{"action":"set-default-spec","spec-id":-1}`, source, name, transform)
}

const (
	idColumn = `{"id":1,"name":"id","required":true,"type":"long"}`
	tsColumn = `{"id":2,"name":"ts","required":false,"type":"timestamptz_ns"}`
)

// acceptedUpdates apply to tableV3.
var acceptedUpdates = map[string]struct {
	body string
	want members
}{
	"append": {updates(addFourth, setBranch("main", 4)), members{
		"current-snapshot-id": `4`, "last-sequence-number": `4`, "next-row-id": `35`, "last-updated-ms": `1800000000000`,
		"snapshot-log/3": `{"timestamp-ms":1799999500000,"snapshot-id":4}`,
		"metadata-log/2": `{"timestamp-ms":1799999400000,"metadata-file":"` + baseFile + `"}`,
	}},
	"a snapshot from before the last log entry": {
		updates(strings.Replace(addFourth, "1799999500000", "1000", 1), setBranch("main", 4)),
		members{"snapshots/3/timestamp-ms": `1000`, "snapshot-log/3/timestamp-ms": `1799999300000`},
	},
	"a snapshot that main passes is not logged": {
		updates(addFourth, setBranch("main", 4), setBranch("main", 2)),
		members{"snapshot-log/3": `{"timestamp-ms":1800000000000,"snapshot-id":2}`, "snapshot-log/4": ``},
	},
	"remove a middle snapshot": {updates(remove(2)), members{
		"snapshots/1/snapshot-id": `3`, "statistics": `[]`, "partition-statistics": `[]`,
		"snapshot-log": `[{"timestamp-ms":1799999300000,"snapshot-id":3}]`,
	}},
	"remove the current snapshot": {updates(remove(3)), members{
		"current-snapshot-id": `null`, "refs/main": ``, "refs/first/snapshot-id": `1`, "snapshot-log": `[]`,
	}},
	"a ref goes with the snapshot that it names at the time": {
		updates(remove(2), setBranch("first", 3), setBranch("b", 1), remove(1)),
		members{"refs/first/snapshot-id": `3`, "refs/b": ``},
	},
	"evolve the schema": {updates(newSchema(idColumn+","+tsColumn+`,{"id":12,"name":"n","required":false,"type":"int"}`),
		`{"action":"remove-schemas","schema-ids":[0,9]}`), members{
		"current-schema-id": `2`, "last-column-id": `12`, "schemas/0/schema-id": `1`, "schemas/2": ``,
	}},
	"an equal schema is reused": {updates(newSpec(1, "id", "identity"), newSchema(idColumn)), members{
		"current-schema-id": `0`, "schemas/2": ``, "last-column-id": `11`,
	}},
	"evolve the spec": {updates(newSpec(1, "b", "bucket[4]"), `{"action":"remove-partition-specs","spec-ids":[0]}`), members{
		"default-spec-id": `2`, "last-partition-id": `1002`, "partition-specs/0/spec-id": `1`,
	}},
	"stop sorting": {
		updates(`{"action":"add-sort-order","sort-order":{"fields":[]}},{"action":"set-default-sort-order","sort-order-id":-1}`),
		members{"default-sort-order-id": `0`, "sort-orders/1": `{"order-id":0,"fields":[]}`},
	},
	"properties and location": {
		updates(`{"action":"set-properties","updates":{"b":"2","a":"1"}},{"action":"remove-properties","removals":["owner","x"]},
			{"location":"s3://other//","action":"set-location"}`),
		members{"properties": `{"a":"1","b":"2"}`, "location": `"s3://other"`},
	},
	"replace statistics": {
		updates(`{"action":"set-statistics","statistics":{"snapshot-id":2,"statistics-path":"p","file-size-in-bytes":1,
			"file-footer-size-in-bytes":1,"blob-metadata":[]}},{"action":"remove-partition-statistics","snapshot-id":2}`),
		members{"statistics/0/statistics-path": `"p"`, "statistics/1": ``, "partition-statistics": `[]`},
	},
	"replace partition statistics": {
		updates(`{"action":"set-partition-statistics","partition-statistics":{"snapshot-id":2,"statistics-path":"p",
			"file-size-in-bytes":1}},{"action":"remove-statistics","snapshot-id":2}`),
		members{"partition-statistics/0/statistics-path": `"p"`, "partition-statistics/1": ``, "statistics": `[]`},
	},
	"rotate keys": {
		updates(`{"action":"add-encryption-key","encryption-key":{"key-id":"k2","encrypted-key-metadata":"AA=="}},
			{"action":"remove-encryption-key","key-id":"k1"}`),
		members{"encryption-keys": `[{"key-id":"k2","encrypted-key-metadata":"AA=="}]`},
	},
}

func TestUpdates(t *testing.T) {
	for name, c := range acceptedUpdates {
		t.Run(name, func(t *testing.T) { wantMembers(t, commit(t, parse(t, tableV3), c.body).JSON(), c.want) })
	}
}

func TestAChangeOfNothingReturnsTheBase(t *testing.T) {
	base := parse(t, tableV3)
	next := commit(t, base, updates(
		`{"action":"remove-snapshot-ref","ref-name":"gone"}`, remove(99), setBranch("main", 3), newSpec(2, "ts_day", "day"),
		`{"action":"assign-uuid","uuid":"`+someUUID+`"},{"action":"upgrade-format-version","format-version":3}`,
		`{"action":"add-encryption-key","encryption-key":{"key-id":"k1","encrypted-key-metadata":""}}`,
	))
	if next != base {
		t.Errorf("got a new table: %s", next.JSON())
	}
}

// refusedUpdates apply to tableV3.
var refusedUpdates = map[string]string{
	`{"action":"explode"}`:          `updates[0].action: unknown table update "explode"`,
	`{"action":"add-view-version"}`: `unknown table update "add-view-version"`,
	`{}`:                            "updates[0].action: is required",
	`{"action":"remove-snapshots"}`: "updates[0].snapshot-ids: is required",
	`{"action":"remove-snapshots","snapshot-ids":[null]}`:                                                       "updates[0].snapshot-ids[0]: want a 64-bit integer, got null",
	`{"action":"add-snapshot","snapshot":{"snapshot-id":"1"}}`:                                                  "updates[0].snapshot.snapshot-id: want a 64-bit integer, got a string",
	`{"action":"upgrade-format-version","format-version":2}`:                                                    "Cannot downgrade v3 table to v2",
	`{"action":"assign-uuid","uuid":"other"}`:                                                                   "Cannot reassign uuid",
	`{"action":"set-current-schema","schema-id":-1}`:                                                            "no schema has been added",
	`{"action":"set-current-schema","schema-id":7}`:                                                             "unknown schema: 7",
	`{"action":"set-default-spec","spec-id":7}`:                                                                 "no partition spec 7",
	`{"action":"remove-schemas","schema-ids":[1]}`:                                                              "Cannot remove the current schema",
	`{"action":"remove-partition-specs","spec-ids":[1]}`:                                                        "Cannot remove the default partition spec",
	`{"action":"set-properties","updates":{"write.metadata.previous-versions-max":"x"}}`:                        "must be an integer",
	`{"action":"add-schema","schema":{"type":"struct","identifier-field-ids":[2],"fields":[` + tsColumn + `]}}`: "not a required field",
	newSchema(idColumn): "Cannot find source column for partition field",
	newSchema(tsColumn): "Cannot find source column for sort field",
	newSchema(idColumn + "," + tsColumn + `,{"id":12,"name":"ts_day","required":false,"type":"int"}`): "different field in schema: ts_day",
	newSpec(1, "d", "day"):                                                     "Invalid source type long for transform: day",
	newSpec(8, "x", "identity"):                                                "points.element.x is in a list or map",
	newSpec(4, "p", "identity"):                                                "non-primitive source field: points",
	setBranch("main", 9):                                                       "Cannot set main to unknown snapshot: 9",
	strings.Replace(setBranch("main", 2), "branch", "tag", 1):                  "Cannot set main to a tag",
	addFourth + "," + addFourth:                                                "updates[1]: Snapshot already exists for id: 4",
	strings.Replace(addFourth, `"first-row-id":30,`, ``, 1):                    "first-row-id is null",
	strings.Replace(addFourth, `:5`, `:9223372036854775807`, 1):                "would overflow next-row-id",
	strings.Replace(addFourth, "1799", "1899", 1) + "," + setBranch("main", 4): "check the writer's clock",
}

func TestInvalidUpdates(t *testing.T) {
	base := parse(t, tableV3)
	for update, want := range refusedUpdates {
		_, err := tryCommit(base, updates(update))
		wantError(t, err, errs.Invalid, want)
	}
}

func TestRequirements(t *testing.T) {
	base := parse(t, tableV3)
	for _, c := range []struct{ requirement, met, unmet, want string }{
		{`table-uuid","uuid":`, `"` + strings.ToUpper(someUUID) + `"`, `"u"`, "UUID does not match"},
		{`ref-snapshot-id","ref":"main","snapshot-id":`, `3`, `2`, "branch main has changed: expected id 2 != 3"},
		{`ref-snapshot-id","ref":"first","snapshot-id":`, `1`, `null`, "tag first was created concurrently"},
		{`ref-snapshot-id","ref":"new","snapshot-id":`, `null`, `3`, "branch or tag new is missing, expected 3"},
		{`last-assigned-field-id","last-assigned-field-id":`, `11`, `0`, "last assigned field id changed: expected id 0 != 11"},
		{`current-schema-id","current-schema-id":`, `1`, `0`, "current schema changed"},
		{`last-assigned-partition-id","last-assigned-partition-id":`, `1001`, `0`, "last assigned partition id changed"},
		{`default-spec-id","default-spec-id":`, `1`, `0`, "default partition spec changed"},
		{`default-sort-order-id","default-sort-order-id":`, `1`, `0`, "default sort order changed"},
	} {
		body := `{"requirements":[{"type":"assert-` + c.requirement + `%s}]}`
		commit(t, base, fmt.Sprintf(body, c.met))
		_, err := tryCommit(base, fmt.Sprintf(body, c.unmet))
		wantError(t, err, errs.Conflict, "Requirement failed: "+c.want)
	}
}

func TestAWriterThatLosesToAnotherBranchMayRetry(t *testing.T) {
	won := commit(t, parse(t, tableV3), updates(addFourth, setBranch("a", 4)))
	body := updates(edited(t, addFourth, `"snapshot-id":4`, `"snapshot-id":5`), setBranch("b", 5))
	_, err := tryCommit(won, body)
	wantError(t, err, errs.Conflict, "sequence number 4 older than last sequence number 4")

	body = edited(t, body, `"sequence-number":4`, `"sequence-number":5`)
	_, err = tryCommit(won, body)
	wantError(t, err, errs.Conflict, "first-row-id is behind table next-row-id: 30 < 35")

	next := commit(t, won, edited(t, body, `"first-row-id":30`, `"first-row-id":35`))
	wantMembers(t, next.JSON(), members{"refs/a/snapshot-id": `4`, "refs/b/snapshot-id": `5`})
}

func TestFirstCommitAfterMinusOneKeepsEveryDigit(t *testing.T) {
	const id = 9007199254740993
	empty := string(icebergtest.TableJSON(location, 1, 0))
	wantMembers(t, []byte(empty), members{"current-snapshot-id": `-1`})
	withNull := icebergtest.AppendJSON(0, id, 1)
	for _, body := range []string{withNull, edited(t, withNull, `,"snapshot-id":null`, ``)} {
		wantMembers(t, commit(t, parse(t, empty), body).JSON(), members{
			"current-snapshot-id": `9007199254740993`, "snapshots/0/snapshot-id": `9007199254740993`,
		})
	}
}

func TestAClockThatIsBehindLeavesTheTableReadable(t *testing.T) {
	change := decode[iceberg.TableChange](t, updates(setBranch("main", 2)))
	next, err := change.Apply(parse(t, tableV3), baseFile, now.Add(-time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	wantMembers(t, parse(t, string(next.JSON())).JSON(), members{"last-updated-ms": `1799999400000`})
}

func TestHoldsTheSnapshotsOfAChange(t *testing.T) {
	base := parse(t, tableV3)
	next := commit(t, base, updates(addFourth))
	for _, c := range []struct {
		body  string
		table *iceberg.Table
		want  bool
	}{
		{updates(addFourth), next, true},
		{updates(addFourth), base, false},
		{updates(setBranch("main", 3)), next, false},
		{updates(edited(t, addFourth, "4.avro", "other.avro")), next, false},
		{updates(addFourth, edited(t, addFourth, `"snapshot-id":4`, `"snapshot-id":5`)), next, false},
	} {
		if got := c.table.Holds(decode[iceberg.TableChange](t, c.body).Snapshots()); got != c.want {
			t.Errorf("%s: got %v", c.body, got)
		}
	}
}

func TestACommitAllocatesAlikeAtEverySize(t *testing.T) {
	allocations := func(n int64) float64 {
		base := parse(t, string(icebergtest.TableJSON(location, 50, int(n))))
		body := icebergtest.AppendJSON(n, n+1, n+1, 1)
		return testing.AllocsPerRun(5, func() { commit(t, base, body) })
	}
	if small, large := allocations(20), allocations(2_000); large > 1.5*small {
		t.Errorf("%v allocations at 20 snapshots, %v at 2,000", small, large)
	}
}

func TestATableKeepsNoOlderBufferAlive(t *testing.T) {
	for name, c := range acceptedUpdates {
		base := parse(t, tableV3)
		buffer := weak.Make(&base.JSON()[0])
		next := commit(t, base, c.body)
		next.ReferencedJSON()
		runtime.GC()
		if buffer.Value() != nil {
			t.Errorf("%s: the base's JSON is still reachable", name)
		}
		runtime.KeepAlive(next)
	}
}

func liveHeap() (stats runtime.MemStats) {
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return stats
}

func TestFootprintIsNearTheHeapUsed(t *testing.T) {
	for _, shape := range []struct{ tables, snapshots int }{{1, 2_000}, {500, 1}} {
		data, tables := string(icebergtest.TableJSON(location, 50, shape.snapshots)), make([]*iceberg.Table, shape.tables)
		before := liveHeap().HeapAlloc
		for i := range tables {
			tables[i] = parse(t, data)
			tables[i].ReferencedJSON()
		}
		used := int(liveHeap().HeapAlloc-before) / len(tables)
		if got := tables[0].Footprint(); got < used*3/4 || got > used*3/2 {
			t.Errorf("with %d snapshots Footprint is %d, and the heap grew by %d", shape.snapshots, got, used)
		}
		runtime.KeepAlive(data)
	}
}

// The collector's work on a full cache follows the number of objects in it.
func TestATableKeepsNoObjectForEachColumn(t *testing.T) {
	data, tables := string(icebergtest.TableJSON(location, 500, 1)), make([]*iceberg.Table, 100)
	before := liveHeap().HeapObjects
	for i := range tables {
		tables[i] = parse(t, data)
	}
	if each := int(liveHeap().HeapObjects-before) / len(tables); each > 50 {
		t.Errorf("a table of 500 columns keeps %d objects", each)
	}
	runtime.KeepAlive(tables)
}
