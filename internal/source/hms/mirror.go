package hms

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/iceberg"
)

// Parameters of a metastore's table.
const (
	paramType      = "table_type"
	paramLocation  = "metadata_location"
	paramPrevious  = "previous_metadata_location"
	paramHash      = "metadata_hash"
	paramUUID      = "uuid"
	paramExternal  = "EXTERNAL"
	paramHandler   = "storage_handler"
	paramKeepStats = "DO_NOT_UPDATE_STATS"

	typeTable = "ICEBERG"
	typeView  = "ICEBERG-VIEW"
)

// Properties of an Iceberg table.
const (
	propTableOwner  = "hive.metastore.table.owner"
	propHiveEnabled = "engine.hive.enabled"
	propLockEnabled = "engine.hive.lock-enabled"
)

// The longest key and value that every server can store for a table.
const (
	maxTableKey   = 256
	maxTableValue = 32672
)

var (
	plainFormat = hive.Format{
		Input:  "org.apache.hadoop.mapred.FileInputFormat",
		Output: "org.apache.hadoop.mapred.FileOutputFormat",
		SerDe:  "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
	}
	hiveFormat = hive.Format{
		Input:  "org.apache.iceberg.mr.hive.HiveIcebergInputFormat",
		Output: "org.apache.iceberg.mr.hive.HiveIcebergOutputFormat",
		SerDe:  "org.apache.iceberg.mr.hive.HiveIcebergSerDe",
	}
)

const hiveHandler = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"

// mirror returns t as it should be after the swap, with its folder at location.
// It leaves the fields and parameters that are not Iceberg's.
func mirror(t hive.Table, swap commit.Swap, location string) hive.Table {
	params, schema := parameters(t.Parameters()), swap.Metadata.CurrentSchema()
	params.copyProperties(swap.Base, swap.Metadata)
	params.describe(paramUUID, swap.Metadata.UUID())
	params.describe("current-schema", string(schema.JSON()))
	params[paramLocation] = swap.Next
	if swap.Prev.Exists() {
		params[paramPrevious] = swap.Prev.Location
	}

	format := plainFormat
	switch m := swap.Metadata.(type) {
	case *iceberg.Table:
		params.describeTable(m)
		if !swap.Prev.Exists() {
			params[paramExternal] = "TRUE"
		}
		if params.settleHandler(swap) {
			format = hiveFormat
		}
	case *iceberg.View:
		params[paramType] = typeView
		if sql, ok := m.SQL("hive"); ok {
			t = t.WithViewText(sql)
		}
	}
	columns := columnsOf(schema, t.Storage().Columns())
	return t.WithParameters(params).WithStorage(hive.NewStorage(format).WithColumns(columns).WithLocation(location))
}

type parameters map[string]string

// describe sets a parameter that only informs, or removes it if there is nothing to say or too much.
func (p parameters) describe(key, value string) {
	if p[key] = value; value == "" || len(value) > maxTableValue {
		delete(p, key)
	}
}

func (p parameters) copyProperties(base, next iceberg.Metadata) {
	_, isTable := next.(*iceberg.Table)
	if base != nil {
		for key := range base.Properties() {
			if param, ok := parameterFor(key, isTable); ok {
				delete(p, param)
			}
		}
	}
	for key, value := range next.Properties() {
		if param, ok := parameterFor(key, isTable); ok && len(value) <= maxTableValue {
			p[param] = value
		}
	}
}

// parameterFor returns the parameter that copies a property, if one does.
func parameterFor(key string, isTable bool) (string, bool) {
	switch {
	case key == "gc.enabled" && isTable:
		return "external.table.purge", true
	case key == paramExternal, key == paramPrevious, key == paramHash, strings.EqualFold(key, "transactional"):
		return "", false // these decide what happens to the table and its files
	}
	return key, len(key) <= maxTableKey && !strings.EqualFold(key, propTableOwner)
}

func (p parameters) describeTable(m *iceberg.Table) {
	p[paramType] = typeTable
	p[paramKeepStats] = "true"
	delete(p, "COLUMN_STATS_ACCURATE")
	p["snapshot-count"] = strconv.Itoa(m.SnapshotCount())
	p.describe("default-partition-spec", string(m.DefaultSpecJSON()))
	p.describe("default-sort-order", string(m.DefaultSortOrderJSON()))

	var id, timestamp, summary string
	snapshot, ok := m.CurrentSnapshot()
	if ok {
		id, timestamp = strconv.FormatInt(snapshot.ID, 10), strconv.FormatInt(snapshot.TimestampMS, 10)
		encoded, _ := json.Marshal(snapshot.Summary, json.Deterministic(true), json.FormatNilMapAsNull(true)) // decoded strings always encode
		summary = string(encoded)
	}
	p.describe("current-snapshot-id", id)
	p.describe("current-snapshot-timestamp-ms", timestamp)
	p.describe("current-snapshot-summary", summary)
	for param, total := range statistics {
		if value, ok := snapshot.Summary[total]; ok {
			p.describe(param, value)
		}
	}
}

// statistics maps Hive's basic statistics to the totals in a snapshot's summary.
var statistics = map[string]string{"numFiles": "total-data-files", "numRows": "total-records", "totalSize": "total-files-size"}

// settleHandler reports whether Hive itself should be able to read the table.
// Without the property, that stays as it is: Hive 4 sets none on its own tables.
func (p parameters) settleHandler(swap commit.Swap) bool {
	value, decided := swap.Metadata.Properties()[propHiveEnabled]
	if !decided && swap.Base != nil {
		_, decided = swap.Base.Properties()[propHiveEnabled] // just removed
	}
	switch {
	case isTrue(value):
		p[paramHandler] = hiveHandler
	case decided:
		delete(p, paramHandler)
	}
	return p[paramHandler] == hiveHandler
}
