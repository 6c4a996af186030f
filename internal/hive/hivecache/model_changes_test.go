package hivecache

import (
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

// unannounced is what a write returns if the server has no event for it.
var unannounced hive.Event

// write makes one random change to the objects, and returns what it was and its event.
func (w *world) write() (happening, hive.Event) {
	d, t := w.rand.IntN(len(databaseNames)), w.rand.IntN(len(tableNames))
	db, name := &w.objects[d], w.spelled(d, t).Database
	switch roll := w.rand.IntN(20); {
	case db.version == 0:
		db.version = w.step
		return "create database", w.version.Database("CREATE_DATABASE", name)
	case roll == 0: // with no event for what it held
		*db = database{}
		return "drop database", w.version.Database("DROP_DATABASE", name)
	case roll == 1:
		if db.version = w.step; w.version == eventtest.Hive2 {
			return "alter database, unannounced", unannounced
		}
		return "alter database", w.version.Database("ALTER_DATABASE", name)
	case roll < 5:
		return w.writeFunction(db, name)
	case roll < 12 || db.tables[t].identity == 0:
		return w.writeTable(d, t)
	default:
		return w.writePartition(&db.tables[t], w.spelled(d, t))
	}
}

func (w *world) writeFunction(db *database, name string) (happening, hive.Event) {
	switch {
	case db.function == 0:
		db.function = w.step
		return "create function", w.version.Function("CREATE_FUNCTION", name, "f")
	case w.oneIn(2):
		db.funcBody = w.step
		return "alter function, unannounced", unannounced
	default:
		db.function, db.funcBody = 0, 0
		return "drop function", w.version.Function("DROP_FUNCTION", name, "f")
	}
}

func (w *world) writeTable(d, t int) (happening, hive.Event) {
	this, name := &w.objects[d].tables[t], w.spelled(d, t)
	d2, t2 := w.rand.IntN(len(databaseNames)), w.rand.IntN(len(tableNames))
	target := &w.objects[d2].tables[t2]
	switch roll := w.rand.IntN(8); {
	case this.identity == 0:
		*this = table{identity: w.step, version: w.step}
		return "create table", w.version.Table("CREATE_TABLE", name)
	case roll < 4 && w.objects[d2].version != 0 && target.identity == 0:
		*target, *this = *this, table{}
		if d == d2 {
			return "rename table", w.version.AlterTable(name, w.spelled(d2, t2))
		}
		return "rename table across databases", w.version.AlterTable(name, w.spelled(d2, t2))
	case roll < 2:
		*this = table{}
		return "drop table", w.version.Table("DROP_TABLE", name)
	case roll == 4:
		if this.statistics = w.step; w.version != eventtest.Hive4 {
			return "statistics, unannounced", unannounced
		}
		return "statistics", w.version.Statistics(name, nil)
	case roll == 5:
		this.files = w.step
		return "insert into table", w.version.Insert(name, nil)
	case roll == 6:
		for p := range this.partitions {
			this.partitions[p].version = min(this.partitions[p].version, 1) * w.step
		}
		this.version = w.step
		return "alter table, cascading", w.version.AlterTable(name, w.spelled(d, t))
	default:
		this.version = w.step
		return "alter table", w.version.AlterTable(name, w.spelled(d, t))
	}
}

func (w *world) writePartition(in *table, name hive.TableName) (happening, hive.Event) {
	p := w.rand.IntN(len(partitionSpellings))
	p2 := (p + 1) % len(partitionSpellings)
	this, values := &in.partitions[p], partitionSpellings[p].values
	other, otherValues := &in.partitions[p2], partitionSpellings[p2].values
	switch roll := w.rand.IntN(7); {
	case this.version == 0 && other.version == 0 && roll < 3:
		*this, *other = partition{w.step, w.step}, partition{w.step, w.step}
		return "add partitions", w.version.Partitions("ADD_PARTITION", name, values, otherValues)
	case this.version == 0:
		*this = partition{w.step, w.step}
		return "add partition", w.version.Partitions("ADD_PARTITION", name, values)
	case roll < 3 && other.version == 0:
		*other, *this = *this, partition{}
		return "rename partition", w.version.AlterPartition(name, values, otherValues)
	case roll == 0 && w.version == eventtest.Hive4:
		this.version, other.version = w.step, w.step
		return "alter partitions", w.version.Partitions("ALTER_PARTITIONS", name, values, otherValues)
	case roll == 3:
		*this = partition{}
		return "drop partition", w.version.Partitions("DROP_PARTITION", name, values)
	case roll == 4:
		this.files = w.step
		return "insert into partition", w.version.Insert(name, values)
	case roll == 5:
		this.files = w.step
		return "write files, unannounced", unannounced
	default:
		this.version = w.step
		return "alter partition", w.version.AlterPartition(name, values, values)
	}
}
