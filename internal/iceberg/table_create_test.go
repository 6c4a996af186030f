package iceberg_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
)

func oneColumn(format int) string {
	return fmt.Sprintf(`{"properties":{"format-version":"%d"},
		"schema":{"type":"struct","fields":[{"id":1,"name":"id","required":true,"type":"long"}]}}`, format)
}

func TestNewTableHasWhatItsFormatNeeds(t *testing.T) {
	for format, want := range map[int]members{
		1: {"partition-spec": `[]`, "schema/schema-id": `0`, "last-sequence-number": ``, "current-snapshot-id": `-1`},
		2: {"partition-spec": ``, "last-sequence-number": `0`, "next-row-id": ``, "last-partition-id": `999`},
		3: {"next-row-id": `0`, "current-snapshot-id": `null`, "properties": `{"write.parquet.compression-codec":"zstd"}`},
	} {
		wantMembers(t, create(t, oneColumn(format)).JSON(), want)
	}
}

func TestFreshIDsNumberAStructsOwnFieldsFirst(t *testing.T) {
	table := create(t, `{"schema":{"type":"struct","schema-id":9,"identifier-field-ids":[30],"fields":[
		{"id":10,"name":"m","required":false,"type":{"type":"map","key-id":11,"value-id":12,"value":"int","value-required":true,
			"key":{"type":"struct","fields":[{"id":13,"name":"k","required":true,"type":"int"}]}}},
		{"id":20,"name":"l","required":false,"type":{"type":"list","element-id":21,"element":"int","element-required":true}},
		{"id":30,"name":"id","required":true,"type":"long"}]},
		"partition-spec":{"spec-id":4,"fields":[{"source-id":30,"field-id":1007,"name":"b","transform":"Bucket[08]"}]},
		"write-order":{"order-id":5,"fields":[{"source-id":30,"transform":"identity","direction":"ASC","null-order":"nulls-last"}]}}`)
	wantMembers(t, table.JSON(), members{
		"schemas/0/schema-id":                     `0`,
		"schemas/0/identifier-field-ids":          `[3]`,
		"schemas/0/fields/0/type/key-id":          `4`,
		"schemas/0/fields/0/type/value-id":        `5`,
		"schemas/0/fields/0/type/key/fields/0/id": `6`,
		"schemas/0/fields/1/type/element-id":      `7`,
		"last-column-id":                          `7`,
		"partition-specs":                         `[{"spec-id":0,"fields":[{"name":"b","transform":"bucket[8]","source-id":3,"field-id":1000}]}]`,
		"sort-orders":                             `[{"order-id":1,"fields":[{"transform":"identity","source-id":3,"direction":"asc","null-order":"nulls-last"}]}]`,
	})
}

func TestBadDefinitions(t *testing.T) {
	const column = `{"id":1,"name":"id","required":true,"type":"long"}`
	for _, c := range []struct{ old, replacement, want string }{
		{`"schema"`, `"x"`, "schema: is required"},
		{`"2"`, `"4"`, "Unsupported format version: v4"},
		{`"2"`, `"two"`, "property format-version must be an integer"},
		{`"2"`, `"2","commit.retry.num-retries":"-1"`, "commit.retry.num-retries"},
		{`"2"`, `"2","encryption.key-id":"k"`, "encryption.key-id needs v3"},
		{`"2"`, `"2","write.metadata.metrics.column.gone":"full"`, "could not find column gone"},
		{`"2"`, `"2","write.metadata.compression-codec":"zstd"`, "must be gzip or none"},
		{`"long"`, `"variant"`, "variant is not supported until v3"},
		{`"long"`, `"long","initial-default":1`, "Invalid initial default for id"},
		{`"long"`, `"unknown"`, "required field with unknown type"},
		{`"long"`, `"decimal(39,0)"`, "precision larger than 38"},
		{column, column + "," + strings.Replace(column, "1", "2", 1), "multiple fields for name id"},
		{column, column + "," + strings.Replace(column, `:"id"`, `:"b"`, 1), "multiple fields for id 1"},
		{`"schema"`, `"partition-spec":{"fields":[{"source-id":5,"name":"v","transform":"void"}]},"schema"`, "void(5)"},
	} {
		_, err := tryCreate(edited(t, oneColumn(2), c.old, c.replacement))
		wantError(t, err, errs.Invalid, c.want)
	}
}

func TestDefaultValues(t *testing.T) {
	for _, c := range []struct{ typ, value, want string }{
		{"long", `9223372036854775807`, `9223372036854775807`},
		{"double", `1`, `1.0`},
		{"decimal(9,2)", `"1.5e-1"`, `"1.5e-1"`},
		{"fixed[2]", `"0aFF"`, `"0aFF"`},
		{"time", `"22:31"`, `"22:31"`},
		{"timestamptz", `"2017-11-16T22:31:08.5+00:00"`, `"2017-11-16T22:31:08.5+00:00"`},
		{typ: "int", value: `2147483648`},
		{typ: "float", value: `1e99`},
		{typ: "boolean", value: `"true"`},
		{typ: "uuid", value: `"f79c"`},
		{typ: "fixed[2]", value: `"0a"`},
		{typ: "date", value: `"2023-02-29"`},
		{typ: "time", value: `"2:31:08"`},
		{typ: "timestamptz", value: `"2017-11-16T22:31:08+01:00"`},
		{typ: "timestamp_ns", value: `"9999-01-01T00:00:00"`},
		{typ: "variant", value: `"x"`},
	} {
		table, err := tryCreate(edited(t, oneColumn(3), `"long"`, fmt.Sprintf(`%q,"write-default":%s`, c.typ, c.value)))
		switch {
		case c.want == "":
			wantError(t, err, errs.Invalid, "schema.fields[0].write-default: Cannot parse default")
		case err != nil:
			t.Error(err)
		default:
			wantMembers(t, table.JSON(), members{"schemas/0/fields/0/write-default": c.want})
		}
	}
}

func TestLongNamesCannotMultiplyWithoutBound(t *testing.T) {
	var fields []string
	for id := 2; id < 100; id++ {
		fields = append(fields, fmt.Sprintf(`{"id":%d,"name":"c%[1]d","required":true,"type":"int"}`, id))
	}
	_, err := tryCreate(fmt.Sprintf(`{"schema":{"type":"struct","fields":[{"id":1,"name":%q,"required":true,
		"type":{"type":"struct","fields":[%s]}}]}}`, strings.Repeat("n", 1<<20), strings.Join(fields, ",")))
	wantError(t, err, errs.Invalid, "past the limit")
}

const stagedCreate = `{"requirements":[{"type":"assert-create"}],"updates":[
	{"action":"upgrade-format-version","format-version":1},
	{"action":"add-schema","schema":{"type":"struct","fields":[{"id":7,"name":"id","required":true,"type":"long"}]}},
	{"action":"set-current-schema","schema-id":-1},
	{"action":"add-spec","spec":{"spec-id":0,"fields":[]}},{"action":"set-default-spec","spec-id":-1},
	{"action":"add-sort-order","sort-order":{"order-id":0,"fields":[]}},{"action":"set-default-sort-order","sort-order-id":-1},
	{"action":"set-location","location":"s3://bucket/t/"}]}`

func TestCreateByCommit(t *testing.T) {
	table := commit(t, nil, stagedCreate)
	wantMembers(t, table.JSON(), members{
		"format-version": `1`, "last-column-id": `7`, "location": `"s3://bucket/t"`, "metadata-log": `[]`, "properties": `{}`,
	})
	if other := commit(t, nil, stagedCreate); len(table.UUID()) != 36 || other.UUID() == table.UUID() {
		t.Errorf("two creates have the UUIDs %q and %q", table.UUID(), other.UUID())
	}

	_, err := tryCommit(table, stagedCreate)
	wantError(t, err, errs.Conflict, "Requirement failed: table already exists")
	for _, c := range []struct{ old, replacement, want string }{
		{`{"type":"assert-create"}`, ``, "needs assert-create"},
		{`"assert-create"}`, `"assert-create"},{"type":"assert-table-uuid","uuid":"u"}`, "assert-create must stand alone"},
		{`"set-location","location"`, `"assign-uuid","uuid"`, "is not a UUID"},
		{`"s3://bucket/t/"`, `""`, "location: is required"},
	} {
		_, err := tryCommit(nil, edited(t, stagedCreate, c.old, c.replacement))
		wantError(t, err, errs.Invalid, c.want)
	}
}

func TestASchemaIsTheSameHoweverItsDefaultsAreSpelled(t *testing.T) {
	for _, c := range []struct{ typ, value, same, other string }{
		{"uuid", `"F79C3E09-677C-4BBD-A479-3F349CB785E7"`, `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`, `"f79c3e09-677c-4bbd-a479-3f349cb785e8"`},
		{"fixed[2]", `"0aFF"`, `"0AFF"`, `"0AFE"`},
		{"double", `1e-300`, `1.0E-300`, `1e-301`},
		{"decimal(9,2)", `"1.5e-1"`, `"0.15"`, `"-0.15"`},
		{"time", `"22:31"`, `"22:31:00.000"`, `"22:31:00.001"`},
		{"timestamptz", `"2017-11-16T22:31:08.50Z"`, `"2017-11-16T22:31:08.5+00:00"`, `"2017-11-16T22:31:08.05+00:00"`},
		{"string", `"a"`, `"a"`, `"A"`},
	} {
		schema := func(value string) string {
			return fmt.Sprintf(`{"type":"struct","fields":[{"id":1,"name":"l","required":true,"type":{"type":"list","element-id":2,"element-required":true,
				"element":{"type":"struct","fields":[{"id":3,"name":"c","required":true,"type":%q,"write-default":%s}]}}}]}`, c.typ, value)
		}
		table, err := tryCreate(`{"properties":{"format-version":"3"},"schema":` + schema(c.value) + `}`)
		if err != nil {
			t.Fatal(err)
		}
		for value, id := range map[string]string{c.same: "0", c.other: "1"} {
			next := commit(t, table, updates(`{"action":"add-schema","schema":`+schema(value)+`}`, `{"action":"set-current-schema","schema-id":-1}`))
			wantMembers(t, next.JSON(), members{"current-schema-id": id})
		}
	}
}
