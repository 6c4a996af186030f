package hivecache

import (
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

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
	case roll < 6 && w.repeats && w.log.current > 3*remembered:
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
