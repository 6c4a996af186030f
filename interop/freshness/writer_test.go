//go:build interop

package freshness

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// kind is what a table's name holds.
type kind int

const (
	free kind = iota
	plain
	withPartitions
	iceberg
	icebergView
)

var objects = []kind{plain, withPartitions, iceberg, icebergView}

func kindOf(t hive.Table) kind {
	switch typ := t.Parameters()["table_type"]; {
	case t == nil:
		return free
	case typ == "ICEBERG":
		return iceberg
	case typ == "ICEBERG-VIEW":
		return icebergView
	case t.Partitioned():
		return withPartitions
	default:
		return plain
	}
}

// writer changes a metastore behind lakegate's back, and writes each name in a random case. It is for one goroutine.
type writer struct {
	client
	r        *rand.Rand
	location string // under which it puts files
}

// mark returns a text that makes an object differ from all before it.
func (w *writer) mark() string { return fmt.Sprintf("m%x", w.r.Uint64()) }

func (w *writer) folder() string { return w.location + "/" + w.mark() }

func (w *writer) spell(name hive.TableName) hive.TableName {
	return hive.TableName{Database: spell(w.r, name.Database), Table: spell(w.r, name.Table)}
}

func (w *writer) callOn(ctx context.Context, method string, name hive.TableName, more ...wire.Value) error {
	name = w.spell(name)
	return w.do(ctx, method, append(args(str(name.Database), str(name.Table)), more...)...)
}

func (w *writer) ensureDatabase(ctx context.Context, name string) error {
	if found, err := w.Database(ctx, name); found != nil || err != nil {
		return err
	}
	return w.CreateDatabase(ctx, hive.NewDatabase(spell(w.r, name)).WithParameters(map[string]string{"mark": w.mark()}))
}

func (w *writer) dropDatabase(ctx context.Context, name string) error {
	const deleteData, cascade = wire.Bool(false), wire.Bool(true)
	if found, err := w.Database(ctx, name); found == nil {
		return err
	}
	return w.do(ctx, "drop_database", str(name), deleteData, cascade)
}

// vacate leaves a name free, in a database that exists.
func (w *writer) vacate(ctx context.Context, name hive.TableName) error {
	if found, err := w.Table(ctx, name); found == nil {
		return cmp.Or(err, w.ensureDatabase(ctx, name.Database))
	}
	return w.DropTable(ctx, nil, w.spell(name))
}

// put makes a new object, in place of any that has the name. An Iceberg one gets the given metadata file, or else a new one.
func (w *writer) put(ctx context.Context, name hive.TableName, k kind, file string) error {
	if err := w.vacate(ctx, name); err != nil || k == free {
		return err
	}
	file = cmp.Or(file, w.folder()+".metadata.json")
	t := hiveTable(w.spell(name), textStorage(1).WithLocation(w.folder()))
	var err error
	switch k {
	case withPartitions:
		t = partitioned(t)
	case iceberg:
		t, err = icebergTable(t.Name(), file), w.writeMetadata(file, k, uuid.NewString())
	case icebergView:
		t = hive.NewTable(t.Name(), hive.VirtualView, "test", time.Now()).WithStorage(textStorage(1)).WithViewText("select 1").
			WithParameters(map[string]string{"table_type": "ICEBERG-VIEW", "metadata_location": file})
		err = w.writeMetadata(file, k, uuid.NewString())
	default:
	}
	if err := cmp.Or(err, w.CreateTable(ctx, nil, withParameter(t, "mark", w.mark()))); err != nil || k != withPartitions {
		return err
	}
	return w.addPartitions(ctx, name, values[:2]...)
}

func (w *writer) writeMetadata(file string, k kind, id string) error {
	text := tableMetadata(id, w.location+"/"+id, w.mark(), w.mark())
	if k == icebergView {
		text = fmt.Sprintf(`{"format-version":1,"view-uuid":%q,"location":%q,"properties":{"mark":%q},
"schemas":[{"type":"struct","schema-id":0,"fields":[{"id":1,"name":"c0","required":false,"type":"long"}]}],
"current-version-id":1,"version-log":[{"timestamp-ms":1,"version-id":1}],
"versions":[{"version-id":1,"timestamp-ms":1,"schema-id":0,"summary":{},"default-namespace":[],
"representations":[{"type":"sql","sql":"select 1","dialect":"spark"}]}]}`, id, w.location+"/"+id, w.mark())
	}
	return os.WriteFile(strings.TrimPrefix(file, "file://"), []byte(text), 0o600)
}

// alter replaces t with next, which may have another name.
func (w *writer) alter(ctx context.Context, t, next hive.Table) error {
	return w.AlterTable(ctx, nil, w.spell(t.Name()), next.WithName(w.spell(next.Name())), keepStatistics)
}

func (w *writer) touch(ctx context.Context, t hive.Table) error {
	return w.alter(ctx, t, withParameter(t, "mark", w.mark()))
}

// commit points an Iceberg table or view at a new file.
func (w *writer) commit(ctx context.Context, t hive.Table) error {
	previous, next := t.Parameters()["metadata_location"], w.folder()+".metadata.json"
	m, err := readMetadata(previous)
	if err := cmp.Or(err, w.writeMetadata(next, kindOf(t), m.TableUUID+m.ViewUUID)); err != nil {
		return err
	}
	return w.alter(ctx, t, withParameter(withParameter(t, "metadata_location", next), "previous_metadata_location", previous))
}

// recreate drops an object and makes its like, on the same metadata path and often within the same second.
func (w *writer) recreate(ctx context.Context, t hive.Table) error {
	return w.put(ctx, t.Name(), kindOf(t), t.Parameters()["metadata_location"])
}

func (w *writer) rename(ctx context.Context, t hive.Table, to hive.TableName) error {
	if err := w.vacate(ctx, to); err != nil {
		return err
	}
	if t.Partitioned() {
		if err := w.forgetStatistics(ctx, t.Name(), values[0]); err != nil {
			return err
		}
	}
	return w.alter(ctx, t, t.WithName(to))
}

// forgetStatistics comes before a rename. 2.3 would leave a partition's under the old name, and could then never drop it.
func (w *writer) forgetStatistics(ctx context.Context, table hive.TableName, value string) error {
	if found, err := w.Partition(ctx, table, partitionName(value)); found == nil || value != values[0] {
		return err
	}
	err := w.do(ctx, "delete_partition_column_statistics", str(table.Database), str(table.Table), str(partitionName(value)), str("c0"), str("hive"))
	if hive.Threw(err, hive.NoSuchObject) {
		return nil
	}
	return err
}

func (w *writer) newPartition(table hive.TableName, value string) wire.Struct {
	return partition(table, value, textStorage(1).WithLocation(w.folder()), map[string]string{"mark": w.mark()})
}

func (w *writer) addPartitions(ctx context.Context, table hive.TableName, values ...string) error {
	var all []wire.Struct
	for _, value := range values {
		all = append(all, w.newPartition(table, value))
	}
	return w.do(ctx, "add_partitions", wire.StructList(all...))
}

// setPartition adds or drops a partition, unless it is as wanted.
func (w *writer) setPartition(ctx context.Context, table hive.TableName, value string, wanted bool) error {
	switch found, err := w.Partition(ctx, table, partitionName(value)); {
	case err != nil, wanted == (found != nil):
		return err
	case wanted:
		return w.do(ctx, "add_partition", w.newPartition(w.spell(table), value))
	default:
		return w.callOn(ctx, "drop_partition", table, list(value), wire.Bool(false))
	}
}

func (w *writer) alterPartition(ctx context.Context, table hive.TableName, value string) error {
	return cmp.Or(w.setPartition(ctx, table, value, true), w.callOn(ctx, "alter_partition", table, w.newPartition(table, value)))
}

// setStatistics sets those of the first column: of a table, or of its first partition if it has partitions.
func (w *writer) setStatistics(ctx context.Context, t hive.Table) error {
	method, name := "update_table_column_statistics", t.Name()
	about := wire.Args(wire.Bool(!t.Partitioned()), str(name.Database), str(name.Table))
	if t.Partitioned() {
		method, about = "update_partition_column_statistics", about.With(4, str(partitionName(values[0])))
	}
	numbers := wire.Args(wire.I64(0), wire.I64(w.r.Int32()), wire.I64(0), wire.I64(w.r.Int32()))
	column := wire.Args(str("c0"), str("bigint"), wire.Struct{{ID: 2, Value: numbers}})
	return w.do(ctx, method, wire.Args(about, wire.StructList(column)).With(4, str("hive")))
}

func (w *writer) function(database, name string) wire.Struct {
	const user, java = wire.I32(1), wire.I32(1)
	return wire.Args(str(name), str(database), str("example."+w.mark()), str("test"), user, wire.I32(0), java, wire.StructList())
}

// toggleFunction creates a function, or drops it if it exists.
func (w *writer) toggleFunction(ctx context.Context, database, name string) error {
	if err := w.do(ctx, "create_function", w.function(spell(w.r, database), name)); !hive.Threw(err, hive.AlreadyExists) {
		return err
	}
	return w.do(ctx, "drop_function", str(database), str(name))
}

func (w *writer) alterDatabase(ctx context.Context, name string) error {
	database, err := w.Database(ctx, name)
	if err != nil {
		return err
	}
	return w.AlterDatabase(ctx, nil, database.WithParameters(map[string]string{"mark": w.mark()}))
}
