package hivecache

import (
	"slices"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

// journal is a metastore's log of events, with its sequence.
type journal struct {
	events  []hive.Event // in the order of their ids, then of their arrival
	current int64
	era     int32 // the time on each event, which sets a new log apart from an old one
}

func (j *journal) append(events ...hive.Event) {
	for _, e := range events {
		j.commit(j.current+1, e)
	}
}

// commit ends a transaction that read the sequence when that was at id-1, and writes it back.
func (j *journal) commit(id int64, e hive.Event) hive.Event {
	e = eventtest.Numbered(e, id, j.era)
	j.events, j.current = slices.Insert(j.events, j.above(id), e), id
	return e
}

func (j *journal) above(id int64) int {
	i, _ := slices.BinarySearchFunc(j.events, id, func(e hive.Event, id int64) int { return int(2*(e.ID()-id) - 1) })
	return i
}

func (j *journal) page(after int64, limit int) []hive.Event {
	rest := j.events[j.above(after):]
	return slices.Clone(rest[:min(limit, len(rest))])
}

func (j *journal) highest() int64 {
	if len(j.events) == 0 {
		return j.current
	}
	return max(j.current, j.events[len(j.events)-1].ID())
}

func (j *journal) prune(through int64) { j.events = j.events[j.above(through):] }

// reset leaves an empty log, whose first event will have the id next.
func (j *journal) reset(next int64) { *j = journal{current: next - 1, era: j.era + 1} }

// idle is an event that invalidates nothing.
var idle = eventtest.Hive3.CommitTransaction(1, hive.TableName{})

func (j *journal) pad(n int) {
	for range n {
		j.append(idle)
	}
}

const listener = "org.apache.hive.hcatalog.listener.DbNotificationListener"

func profileOf(v eventtest.Version, uri, databaseID string) hive.Profile {
	if v == eventtest.Hive2 {
		databaseID = ""
	}
	return hive.Profile{URI: uri, DatabaseID: databaseID, TransactionalListeners: listener}
}
