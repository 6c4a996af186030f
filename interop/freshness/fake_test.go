//go:build interop

package freshness

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// fake is an idle metastore with more in it than a real one could be given in the time.
// Every table exists: one whose name starts with i is Iceberg's, and any has the same partitions.
type fake struct {
	metadataFile string
	partitions   int
}

// start returns the address that f answers on.
func (f fake) start(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go f.serve(socket)
		}
	}()
	return listener.Addr().String()
}

func (f fake) serve(socket net.Conn) {
	defer socket.Close()
	r := wire.NewReader(socket, wire.Plain, 1<<20)
	var buffer []byte
	for m, err := r.Read(); err == nil; m, err = r.Read() {
		if result := f.answer(m.Name, m.Body); result != nil {
			m.Kind, m.Body = wire.Reply, wire.Struct{{ID: 0, Value: result}}
		} else {
			m.Kind, m.Body = wire.Exception, (&hive.Fault{Type: hive.UnknownMethod, Message: m.Name}).Body()
		}
		buffer = m.Append(buffer[:0], wire.Plain)
		if _, err := socket.Write(buffer); err != nil {
			return
		}
	}
}

func (f fake) answer(method string, args wire.Struct) wire.Value {
	name := hive.TableName{Database: args.Text(1), Table: args.Text(2)}
	switch method {
	case "getStatus":
		return wire.I32(2)
	case "get_metastore_db_uuid":
		return str("fake")
	case "get_config_value":
		if args.Text(1) == hive.TransactionalListeners {
			return str("org.apache.hive.hcatalog.listener.DbNotificationListener")
		}
		return str("")
	case "get_current_notificationEventId":
		return wire.Args(wire.I64(0))
	case "get_next_notification":
		return wire.Args(wire.StructList())
	case "get_all_databases":
		return list("lake", "legacy")
	case "get_table":
		return wire.Struct(f.table(name))
	case "get_partition_names":
		return list(partitionNames(0, f.partitions)...)
	case "get_partitions":
		if limit := int(wire.Get[wire.I16](args, 3)); limit >= 0 {
			return fakePartitions(name, partitionNames(0, limit))
		}
		return fakePartitions(name, partitionNames(0, f.partitions))
	case "get_partitions_by_names":
		return fakePartitions(name, wire.Get[wire.List](args, 3).Strings())
	default:
		return nil
	}
}

var (
	fakeTableStorage     = textStorage(3).WithLocation("s3://bucket/warehouse/lake.db/table")
	fakePartitionStorage = textStorage(20).WithLocation("s3://bucket/warehouse/lake.db/table")
)

// table has a schema as Spark leaves it in a parameter, of up to 16 kB.
func (f fake) table(name hive.TableName) hive.Table {
	if name.Table[0] == 'i' {
		return icebergTable(name, f.metadataFile)
	}
	n, _ := strconv.Atoi(name.Table[1:])
	return withParameter(hiveTable(name, fakeTableStorage), "spark.sql.sources.schema", strings.Repeat("x", n*7919%16_000))
}

func partitionNames(from, to int) (names []string) {
	for i := from; i < to; i++ {
		names = append(names, fmt.Sprintf("p=%06d", i))
	}
	return names
}

func fakePartitions(table hive.TableName, names []string) wire.List {
	all := make([]wire.Struct, len(names))
	for i, name := range names {
		all[i] = partition(table, strings.TrimPrefix(name, "p="), fakePartitionStorage, map[string]string{"numFiles": "1", "totalSize": "1000"})
	}
	return wire.StructList(all...)
}
