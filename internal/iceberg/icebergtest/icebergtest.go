// Package icebergtest builds realistic Iceberg metadata for tests and
// benchmarks.
package icebergtest

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/iceberg"
)

// epochMS dates every fixture. It is in the past, so any commit may follow.
const epochMS = 1_700_000_000_000

// Definition returns an unpartitioned table with no location yet. Its first
// column is a required long.
func Definition(columns int) iceberg.TableDefinition {
	types := []iceberg.Primitive{"long", "string", "timestamptz", "double", "decimal(18, 2)"}
	schema := &iceberg.Schema{}
	for i := range columns {
		schema.Fields = append(schema.Fields, iceberg.Field{
			ID: int32(i + 1), Name: fmt.Sprintf("column_%d", i+1), Required: i == 0, Type: types[i%len(types)],
		})
	}
	return iceberg.TableDefinition{Schema: schema}
}

// AppendJSON returns the body of a commit that moves the main branch from
// parent, or from nothing if that is 0, to a new snapshot, and then removes
// snapshots one update at a time, as Java does.
func AppendJSON(parent, id, sequence int64, removeIDs ...int64) string {
	return AppendJSONAt(time.UnixMilli(epochMS+sequence), parent, id, sequence, removeIDs...)
}

// AppendJSONAt is [AppendJSON] with the snapshot's time, which Java wants to be no older than the table.
func AppendJSONAt(at time.Time, parent, id, sequence int64, removeIDs ...int64) string {
	expected := "null"
	if parent != 0 {
		expected = strconv.FormatInt(parent, 10)
	}
	var body strings.Builder
	fmt.Fprintf(&body, `{"requirements":[{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":%s}],"updates":[%s`,
		expected, appendUpdates(at.UnixMilli(), parent, id, sequence))
	for _, removed := range removeIDs {
		fmt.Fprintf(&body, `,{"action":"remove-snapshots","snapshot-ids":[%d]}`, removed)
	}
	return body.String() + "]}"
}

// TransactionJSON returns the body of a commit that appends the snapshots 1 and 2 to an empty table, and expires the first.
func TransactionJSON() string {
	return strings.TrimSuffix(AppendJSON(0, 1, 1), "]}") + "," + appendUpdates(epochMS+2, 1, 2, 2) +
		`,{"action":"remove-snapshots","snapshot-ids":[1]}]}`
}

func appendUpdates(atMS, parent, id, sequence int64) string {
	return fmt.Sprintf(`{"action":"add-snapshot","snapshot":%s},`+
		`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, snapshotJSON(atMS, parent, id, sequence), id)
}

func snapshotJSON(atMS, parent, id, sequence int64) string {
	parentMember := ""
	if parent != 0 {
		parentMember = fmt.Sprintf(`"parent-snapshot-id":%d,`, parent)
	}
	return fmt.Sprintf(`{"sequence-number":%[1]d,"snapshot-id":%[2]d,%[3]s"timestamp-ms":%[4]d,"summary":{"operation":"append",`+
		`"spark.app.id":"local-1700000000000","added-data-files":"1","added-records":"1000","added-files-size":"65536",`+
		`"changed-partition-count":"1","total-records":"%[1]d000","total-files-size":"%[5]d","total-data-files":"%[1]d",`+
		`"total-delete-files":"0","total-position-deletes":"0","total-equality-deletes":"0","engine-version":"4.0.1",`+
		`"app-id":"local-1700000000000","engine-name":"spark","iceberg-version":"Apache Iceberg 1.10.1"},`+
		`"manifest-list":"s3://bucket/lake/table/metadata/snap-%[2]d-1-0b1c7a52-3f0e-4d6b-9a57-5c2f8e41d9aa.avro","schema-id":0}`,
		sequence, id, parentMember, atMS, sequence*65536)
}

// TableJSON returns a format 2 table whose main branch has had snapshots with
// the ids and sequence numbers 1 to snapshots. Its UUID follows from location.
func TableJSON(location string, columns, snapshots int) []byte {
	def := Definition(columns)
	def.Location = location
	empty := must(iceberg.NewTable(def, uuid.NewSHA1(uuid.NameSpaceURL, []byte(location)).String(), time.UnixMilli(epochMS)))
	if snapshots == 0 {
		return empty.JSON()
	}
	var added, log []string
	for id := int64(1); id <= int64(snapshots); id++ {
		added = append(added, snapshotJSON(epochMS+id, id-1, id, id))
		log = append(log, fmt.Sprintf(`{"timestamp-ms":%d,"snapshot-id":%d}`, epochMS+id, id))
	}
	filled := strings.NewReplacer(
		`"last-sequence-number":0`, fmt.Sprintf(`"last-sequence-number":%d`, snapshots),
		fmt.Sprintf(`"last-updated-ms":%d`, epochMS), fmt.Sprintf(`"last-updated-ms":%d`, epochMS+snapshots),
		`"current-snapshot-id":-1`, fmt.Sprintf(`"current-snapshot-id":%d`, snapshots),
		`"snapshots":[]`, `"snapshots":[`+strings.Join(added, ",")+`]`,
		`"snapshot-log":[]`, `"snapshot-log":[`+strings.Join(log, ",")+`]`,
	).Replace(string(empty.JSON()))
	return must(iceberg.ParseTable([]byte(filled))).JSON()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
