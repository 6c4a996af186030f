//go:build interop

// Package freshness tests the cache in front of a Hive Metastore: that it is
// never stale, and how much memory it takes.
package freshness

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

// client makes any call of the metastore's API, to a metastore or to a Thrift door.
type client struct{ *hive.Client }

func connect(t testing.TB, address string) client {
	t.Helper()
	c, err := hive.New(hive.Options{URIs: []string{"thrift://" + address}, Timeout: 3 * time.Minute})
	must(t, err)
	t.Cleanup(c.Close)
	return client{c}
}

func (c client) call(ctx context.Context, method string, args ...wire.Value) (wire.Value, error) {
	return rig.Relay(ctx, c.Client, method, args...)
}

func (c client) do(ctx context.Context, method string, args ...wire.Value) error {
	_, err := c.call(ctx, method, args...)
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type str = wire.String

func list(items ...string) wire.List { return wire.StringList(items) }

const noLimit = wire.I16(-1)

// keepStatistics spares the server a listing of the table's folder.
var keepStatistics = map[string]string{"DO_NOT_UPDATE_STATS": "true"}

func textStorage(columns int) hive.Storage {
	all := make([]hive.Column, columns)
	for i := range all {
		all[i] = hive.Column{Name: fmt.Sprintf("c%d", i), Type: "bigint"}
	}
	return hive.NewStorage(hive.Format{
		Input:  "org.apache.hadoop.mapred.TextInputFormat",
		Output: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
		SerDe:  "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
	}).WithColumns(all)
}

func hiveTable(name hive.TableName, storage hive.Storage) hive.Table {
	return hive.NewTable(name, hive.ExternalTable, "test", time.Now()).
		WithStorage(storage).WithParameters(map[string]string{"EXTERNAL": "TRUE"})
}

// partitioned gives a table the partition key p.
func partitioned(t hive.Table) hive.Table {
	return hive.Table(wire.Struct(t).With(8, wire.StructList(wire.Args(str("p"), str("string")))))
}

func withParameter(t hive.Table, key, value string) hive.Table {
	params := t.Parameters()
	params[key] = value
	return t.WithParameters(params)
}

func partition(table hive.TableName, value string, storage hive.Storage, params map[string]string) wire.Struct {
	return wire.Args(list(value), str(table.Database), str(table.Table), wire.I32(0), wire.I32(0),
		wire.Struct(storage), wire.StringMap(params))
}

// icebergTable is the row that points at a table's metadata file.
func icebergTable(name hive.TableName, file string) hive.Table {
	return hiveTable(name, textStorage(1)).
		WithParameters(map[string]string{"EXTERNAL": "TRUE", "table_type": "ICEBERG", "metadata_location": file})
}

// tableMetadata is the content of such a file. The property "mark" tells one from another.
func tableMetadata(uuid, location, column, mark string) string {
	return fmt.Sprintf(`{"format-version":2,"table-uuid":%q,"location":%q,"last-sequence-number":0,"last-updated-ms":1,
"last-column-id":1,"current-schema-id":0,
"schemas":[{"type":"struct","schema-id":0,"fields":[{"id":1,"name":%q,"required":false,"type":"long"}]}],
"default-spec-id":0,"partition-specs":[{"spec-id":0,"fields":[]}],"last-partition-id":999,
"default-sort-order-id":0,"sort-orders":[{"order-id":0,"fields":[]}],"properties":{"mark":%q}}`, uuid, location, column, mark)
}
