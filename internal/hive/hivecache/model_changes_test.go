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

// change writes to the metastore, and logs the event in any of the ways that a server does.
func (w *world) change() {
	before := w.objects
	what, e := w.write()
	w.count(what)
	c := w.record(&before, e != nil)
	if e == nil {
		return
	}
	intact := e
	switch roll := w.rand.IntN(40); {
	case roll == 0:
		w.count("garbled event")
		e = eventtest.With(e, eventtest.Message, "H4sIAAAA?")
	case roll == 1:
		w.count("event of an unknown type")
		e = eventtest.With(e, eventtest.Type, "VENDOR_EVENT")
	case roll == 2:
		w.count("event with no table name")
		e = eventtest.With(e, eventtest.Table, "")
	case roll == 3 && !w.repeats && w.resetWasNoticed():
		w.count("hole in the log")
		w.log.current++
		return
	case roll == 3 && w.repeats && w.log.current > 3*remembered:
		w.count("event too late for the window")
		current := w.log.current
		w.log.commit(current-2*remembered, e)
		w.log.current, c.announced = current, false
		return
	}
	e = w.log.commit(w.nextID(), e)

	switch roll := w.rand.IntN(10); {
	case roll == 0:
		w.count("write through lakegate")
		w.cache.Invalidate(intact.Change())
		c.told = true
	case roll == 1 && w.resetWasNoticed():
		w.count("relayed event")
		w.cache.Relayed([]hive.Event{e})
		c.told = true
	}
}

// nextID is the one that a slow transaction took a while ago, if one is still open.
func (w *world) nextID() int64 {
	for len(w.open) > 0 && w.oneIn(2) {
		txn := w.open[0]
		w.open = w.open[1:]
		if w.now()-txn.began < window*9/10 && txn.id > w.log.highest()-lateIDs {
			if txn.id == w.log.current {
				w.count("repeated id")
			} else if txn.id < w.log.current {
				w.count("late id")
			}
			return txn.id
		}
	}
	id := w.log.current + 1
	for w.repeats && id > w.log.highest() && len(w.open) < 4 && w.oneIn(2) {
		w.open = append(w.open, transaction{id: id, began: w.now()})
	}
	return id
}

// prune drops the old part of the log, which may hold events that no one has read.
func (w *world) prune() {
	if !w.resetWasNoticed() { // or nothing would be left to tell it by
		return
	}
	through := w.log.highest() - w.rand.Int64N(3)
	if through > w.cache.Status().Cursor {
		w.count("unread events pruned")
	}
	w.log.prune(through)
	w.log.current, w.open = w.log.highest(), nil
}

// replace puts another database under the server, in which every object differs.
func (w *world) replace() {
	before := w.objects
	for d := range w.objects {
		db := &w.objects[d]
		*db = database{version: w.step, function: w.step}
		db.tables[w.rand.IntN(len(tableNames))] = table{identity: w.step, version: w.step}
	}
	w.record(&before, true)
	w.open, w.resetAt = nil, w.now()

	if w.version != eventtest.Hive2 && !w.repeats && w.oneIn(3) {
		w.count("database replaced, with the same log")
		w.source.databaseID += "'"
		w.source.epoch++
		return
	}
	cursor := w.cache.Status().Cursor
	next := max(1, []int64{1, cursor - 4, cursor - 2, cursor + 1, cursor + 5}[w.rand.IntN(5)])
	w.log.reset(next)
	w.log.pad(3)
	if w.repeats {
		w.log.commit(w.log.current, idle)
	}
	if w.oneIn(2) {
		w.count("database reset, after a restart")
		w.source.epoch++
	} else {
		w.count("database reset under a running server")
	}
}

func (w *world) resetWasNoticed() bool { return w.cache.Status().Lag < w.now()-w.resetAt }
