package iceberg_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
)

func TestACommitLosesNothing(t *testing.T) {
	next := commit(t, parse(t, tableV3), updates(`{"action":"set-properties","updates":{"k":"v"}}`))
	wantMembers(t, next.JSON(), members{
		"x-table":                               `{"a":[true,null]}`,
		"schemas/1/x-schema":                    `1`,
		"schemas/1/fields/0/doc":                `"<é&>"`,
		"schemas/1/fields/0/write-default":      `9007199254740993`,
		"schemas/1/fields/1/x-field":            `[1]`,
		"partition-specs/0/fields/0/transform":  `"zorder"`,
		"snapshots/0/key-id":                    `"k1"`,
		"snapshots/0/x-snapshot":                `{"n":12345678901234567890}`,
		"encryption-keys/0/key-id":              `"k1"`,
		"refs/first":                            `{"snapshot-id":1,"type":"tag","max-ref-age-ms":7}`,
		"partition-statistics/0/snapshot-id":    `2`,
		"statistics/0/blob-metadata/0/fields/0": `1`,
	})
}

func TestParseNormalisesWhatClientsCannotRead(t *testing.T) {
	wantMembers(t, parse(t, tableV3).JSON(), members{
		"statistics/0/blob-metadata/0/properties": ``,
		"snapshots/1/summary":                     `{"k":"v","operation":"overwrite"}`,
		"schemas/1/fields/2/type":                 `"decimal(9, 2)"`,
	})
	wantMembers(t, parse(t, tableV1).JSON(), members{
		"location":                       `"s3://bucket/t"`,
		"schemas/0/schema-id":            `0`,
		"partition-specs/0/fields/0":     `{"name":"id_bucket","transform":"bucket[4]","source-id":1,"field-id":1000}`,
		"last-partition-id":              `1000`,
		"sort-orders":                    `[{"order-id":0,"fields":[]}]`,
		"refs":                           `{"main":{"snapshot-id":1,"type":"branch"}}`,
		"snapshots/0/parent-snapshot-id": ``,
		"snapshots/0/manifests":          `["m.avro"]`,
	})
}

func TestFormat1WithoutSingularFieldsGetsThem(t *testing.T) {
	table := parse(t, `{"format-version":1,"location":"s3://b/t","last-updated-ms":1,"last-column-id":0,
		"current-schema-id":4,"schemas":[{"type":"struct","schema-id":4,"fields":[]}],
		"partition-spec":null,"default-spec-id":0,"partition-specs":[{"spec-id":0,"fields":[]}]}`)
	wantMembers(t, table.JSON(), members{"schema/schema-id": `4`, "partition-spec": `[]`, "last-partition-id": `999`})
}

func TestParseRefusesWhatJavaCannotLoad(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"format-version": 3`, `"format-version": 4`, "format-version: Unsupported format version: v4"},
		{`"table-uuid"`, `"x"`, "table-uuid: is required"},
		{`"next-row-id"`, `"x"`, "next-row-id: is required"},
		{`"s3://bucket/t"`, `""`, "location: is required"},
		{`"current-schema-id": 1`, `"current-schema-id": 5`, "current-schema-id: the table has no schema 5"},
		{`"schema-id": 0`, `"schema-id": 1`, "schemas: id 1 is used twice"},
		{`"default-spec-id": 1`, `"default-spec-id": 0`, "Cannot find source column for partition field"},
		{`"default-sort-order-id": 1`, `"default-sort-order-id": 0`, "has no sort order 0"},
		{`"last-sequence-number": 3`, `"last-sequence-number": 2`, "snapshots[2]: Invalid snapshot with sequence number 3"},
		{`"current-snapshot-id": 3`, `"current-snapshot-id": 2`, "current-snapshot-id: 2 does not match"},
		{`"snapshot-id": 1, "type"`, `"snapshot-id": 9, "type"`, "refs.first: snapshot 9 does not exist"},
		{`"refs": {`, `"refs": {"x": null, `, "refs.x: want an object"},
		{`"snapshots": [`, `"snapshots": [null,`, "snapshots[0]: want an object, got null"},
		{`"k": "v"`, `"k": 1`, "snapshots[1].summary.k: want a string, got a number"},
		{`"added-rows": 10, "key`, `"key`, "snapshots[0].added-rows: is required"},
		{`"last-updated-ms": 1799999400000`, `"last-updated-ms": 5`, "snapshot-log: the last timestamp-ms"},
		{`"AAEC"`, `"AA\nEC"`, "encryption-keys[0].encrypted-key-metadata: is not base64"},
		{`"type": "int"`, `"type": "integer"`, `schemas[1].fields[3].type.element.fields[0].type: unknown type "integer"`},
		{`"value-id": 10,`, ``, "schemas[1].fields[4].type.value-id: is required"},
		{`"14.20"`, `"14.2"`, "schemas[1].fields[2].initial-default: Cannot parse default as a decimal(9, 2)"},
		{`"day"`, `"bucket[0]"`, "partition-specs[1].fields[0].transform: the number in bucket[0]"},
		{`"desc"`, `"down"`, "sort-orders[0].fields[0].direction: want asc or desc"},
	} {
		_, err := iceberg.ParseTable([]byte(edited(t, tableV3, c.old, c.replacement)))
		wantError(t, err, errs.Invalid, c.want)
	}
}

func TestWhatWouldNestTooDeepInItsFileIsRefused(t *testing.T) {
	deep := `"x":` + strings.Repeat("[", 254) + strings.Repeat("]", 254) + `,"fields"`
	_, err := iceberg.ParseTable([]byte(edited(t, tableV1, `"fields"`, deep)))
	wantError(t, err, errs.Invalid, "limit of 256")

	deep = `"x":` + strings.Repeat("[", 252) + strings.Repeat("]", 252)
	_, err = tryCreate(`{"schema":{"type":"struct","fields":[{"id":1,"name":"a","required":true,"type":"int",` + deep + `}]}}`)
	wantError(t, err, errs.Invalid, "limit of 256")
}

func TestReferencedJSON(t *testing.T) {
	table := parse(t, tableV3)
	before := string(table.JSON())
	wantMembers(t, table.ReferencedJSON(), members{
		"snapshots/0/snapshot-id": `1`, "snapshots/1/snapshot-id": `3`, "snapshots/2": ``,
		"statistics": `[]`, "snapshot-log/1/snapshot-id": `2`, "last-updated-ms": `1799999400000`,
	})
	if n := testing.AllocsPerRun(10, func() { table.ReferencedJSON() }); n != 0 {
		t.Errorf("a second call allocates %v times", n)
	}
	if string(table.JSON()) != before || table.SnapshotCount() != 3 {
		t.Error("the table changed")
	}
}

func TestWhatAMetastoreMirrors(t *testing.T) {
	table := parse(t, tableV3)
	got, ok := table.CurrentSnapshot()
	want := iceberg.Snapshot{
		ID: 3, TimestampMS: 1799999300000, Summary: map[string]string{"added-records": "10"},
		ParentID: new(int64(2)), ManifestList: "s3://bucket/t/3.avro",
	}
	if d := cmp.Diff(want, got); !ok || d != "" {
		t.Errorf("current snapshot: %v %s", ok, d)
	}
	for got, want := range map[string]string{
		string(table.DefaultSpecJSON()):                  `{"spec-id":1,"fields":[{"name":"ts_day","transform":"day","source-id":2,"field-id":1001}]}`,
		string(table.DefaultSortOrderJSON()):             `{"order-id":1,"fields":[{"transform":"identity","source-id":1,"direction":"desc","null-order":"nulls-last"}]}`,
		string(parse(t, tableV1).CurrentSchema().JSON()): `{"type":"struct","schema-id":0,"fields":[{"id":1,"name":"id","required":true,"type":"long"}]}`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	bare := create(t, oneColumn(2))
	if _, ok := bare.CurrentSnapshot(); ok || bare.DefaultSpecJSON() != nil || bare.DefaultSortOrderJSON() != nil {
		t.Error("a bare table has a snapshot, a spec or an order")
	}
}
