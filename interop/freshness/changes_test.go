//go:build interop

package freshness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

// change is one step of a history.
type change struct {
	name  string
	on    []kind // what the name that it is given must hold
	apply func(ctx context.Context, w *writer, name hive.TableName, t hive.Table) error
}

func create(k kind) change {
	return change{fmt.Sprint("create of kind ", k), []kind{free}, func(ctx context.Context, w *writer, name hive.TableName, _ hive.Table) error {
		return w.put(ctx, name, k, "")
	}}
}

func ofTable(name string, apply func(*writer, context.Context, hive.Table) error, on ...kind) change {
	return change{name, on, func(ctx context.Context, w *writer, _ hive.TableName, t hive.Table) error { return apply(w, ctx, t) }}
}

// ofPartition is given two different values.
func ofPartition(name string, apply func(ctx context.Context, w *writer, table hive.TableName, value, other string) error) change {
	return change{name, []kind{withPartitions}, func(ctx context.Context, w *writer, table hive.TableName, _ hive.Table) error {
		order := w.r.Perm(len(values))
		return apply(ctx, w, table, values[order[0]], values[order[1]])
	}}
}

// ofDatabase is given one that exists.
func ofDatabase(name string, apply func(*writer, context.Context, string) error) change {
	return change{name, objects, func(ctx context.Context, w *writer, table hive.TableName, _ hive.Table) error {
		return apply(w, ctx, table.Database)
	}}
}

// renameOf moves a table to a free name if there is one, since a drop of the target would invalidate it too.
func renameOf(across bool, on ...kind) change {
	return ofTable(fmt.Sprintf("rename (across databases: %v)", across), func(w *writer, ctx context.Context, t hive.Table) error {
		targets := slices.DeleteFunc(allTables(), func(to hive.TableName) bool {
			return to == t.Name() || across != (to.Database != t.Name().Database)
		})
		var to hive.TableName
		for _, i := range w.r.Perm(len(targets)) {
			to = targets[i]
			if found, err := w.Table(ctx, to); found == nil && err == nil {
				break
			}
		}
		return w.rename(ctx, t, to)
	}, on...)
}

// tableChanges touch one name only, and emit events.
var tableChanges = []change{
	create(plain), create(withPartitions), create(iceberg), create(icebergView),
	ofTable("alter", (*writer).touch, plain, withPartitions),
	ofTable("commit to a table", (*writer).commit, iceberg),
	ofTable("commit to a view", (*writer).commit, icebergView),
	ofTable("recreate a Hive table", (*writer).recreate, plain, withPartitions),
	ofTable("recreate an Iceberg table", (*writer).recreate, iceberg),
	ofTable("recreate a view", (*writer).recreate, icebergView),
	ofTable("drop", func(w *writer, ctx context.Context, t hive.Table) error { return w.vacate(ctx, t.Name()) }, objects...),
	ofTable("set statistics, then alter", func(w *writer, ctx context.Context, t hive.Table) error {
		return cmp.Or(w.setStatistics(ctx, t), w.touch(ctx, t))
	}, plain),
	ofTable("add a column, with cascade", func(w *writer, ctx context.Context, t hive.Table) error {
		columns := append(t.Storage().Columns(), hive.Column{Name: w.mark(), Type: "string"})
		return w.callOn(ctx, "alter_table_with_cascade", t.Name(), wire.Struct(t.WithStorage(t.Storage().WithColumns(columns))), wire.Bool(true))
	}, withPartitions),
	ofTable("set a partition's statistics, then alter it", func(w *writer, ctx context.Context, t hive.Table) error {
		return cmp.Or(w.setPartition(ctx, t.Name(), values[0], true), w.setStatistics(ctx, t), w.alterPartition(ctx, t.Name(), values[0]))
	}, withPartitions),
	ofPartition("add or drop a partition", func(ctx context.Context, w *writer, table hive.TableName, value, _ string) error {
		found, err := w.Partition(ctx, table, partitionName(value))
		return cmp.Or(err, w.setPartition(ctx, table, value, found == nil))
	}),
	ofPartition("add two partitions afresh", func(ctx context.Context, w *writer, table hive.TableName, value, other string) error {
		return cmp.Or(w.setPartition(ctx, table, value, false), w.setPartition(ctx, table, other, false), w.addPartitions(ctx, table, value, other))
	}),
	ofPartition("alter a partition", func(ctx context.Context, w *writer, table hive.TableName, value, _ string) error {
		return w.alterPartition(ctx, table, value)
	}),
	ofPartition("alter two partitions", func(ctx context.Context, w *writer, table hive.TableName, value, other string) error {
		return cmp.Or(w.setPartition(ctx, table, value, true), w.setPartition(ctx, table, other, true),
			w.callOn(ctx, "alter_partitions", table, wire.StructList(w.newPartition(table, value), w.newPartition(table, other))))
	}),
	ofPartition("rename a partition", func(ctx context.Context, w *writer, table hive.TableName, value, other string) error {
		return cmp.Or(w.setPartition(ctx, table, value, true), w.setPartition(ctx, table, other, false), w.forgetStatistics(ctx, table, value),
			w.callOn(ctx, "rename_partition", table, list(value), w.newPartition(table, other)))
	}),
}

var alterDatabase = ofDatabase("alter the database", (*writer).alterDatabase)

// announced returns the changes for which a server emits an event.
func announced(version string) []change {
	toggleFunction := ofDatabase("create or drop a function", func(w *writer, ctx context.Context, database string) error {
		return w.toggleFunction(ctx, database, pick(w.r, functions))
	})
	all := slices.Concat(tableChanges, []change{
		renameOf(false, plain, withPartitions), renameOf(false, iceberg, icebergView),
		renameOf(true, plain, withPartitions), renameOf(true, iceberg, icebergView),
		ofDatabase("drop the database", (*writer).dropDatabase),
		ofDatabase("recreate the database", func(w *writer, ctx context.Context, database string) error {
			return cmp.Or(w.dropDatabase(ctx, database), w.ensureDatabase(ctx, database))
		}),
	})
	if version != rig.Hive4 { // the test bed's listener has no events for functions
		all = append(all, toggleFunction, toggleFunction)
	}
	if version != rig.Hive2 {
		all = append(all, alterDatabase)
	}
	return all
}

// unannounced returns those for which it may emit none. They need a database's first function, and a table's first partition.
func unannounced(version string) []change {
	all := []change{
		ofTable("set a table's statistics", (*writer).setStatistics, plain),
		ofTable("set a partition's statistics", (*writer).setStatistics, withPartitions),
		ofDatabase("alter a function", func(w *writer, ctx context.Context, database string) error {
			return w.do(ctx, "alter_function", str(database), str(functions[0]), w.function(database, functions[0]))
		}),
	}
	if version == rig.Hive2 {
		all = append(all, alterDatabase)
	}
	return all
}
