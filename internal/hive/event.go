package hive

import (
	"github.com/cespare/xxhash/v2"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Event is a view of an entry in the metastore's log, like [Table].
type Event wire.Struct

const (
	eventID       = 1
	eventTime     = 2
	eventType     = 3
	eventDatabase = 4
	eventTable    = 5
	eventMessage  = 6
	eventFormat   = 7
)

// ID returns the event's place in the log. Some servers give one id to several events.
func (e Event) ID() int64 { return int64(wire.Get[wire.I64](wire.Struct(e), eventID)) }

// Fingerprint tells apart the events that share an id.
func (e Event) Fingerprint() uint64 { return xxhash.Sum64(wire.Struct(e).Append(nil)) }

func (e Event) kind() string { return wire.Struct(e).Text(eventType) }

// name is the one on the envelope: after a rename, the new one.
func (e Event) name() TableName {
	return TableName{Database: wire.Struct(e).Text(eventDatabase), Table: wire.Struct(e).Text(eventTable)}
}

// eventTopics has the types of event that are understood.
var eventTopics = func() map[string]Topic {
	topics := make(map[string]Topic)
	for topic, kinds := range map[Topic][]string{
		TopicNone: {
			"OPEN_TXN", "COMMIT_TXN", "ABORT_TXN", "ALLOC_WRITE_ID_EVENT", "ACID_WRITE_EVENT", "COMMIT_COMPACTION_EVENT",
			"ADD_PRIMARYKEY", "ADD_FOREIGNKEY", "ADD_UNIQUECONSTRAINT", "ADD_NOTNULLCONSTRAINT", "ADD_DEFAULTCONSTRAINT",
			"ADD_CHECKCONSTRAINT", "DROP_CONSTRAINT",
		},
		TopicDatabase:  {"CREATE_DATABASE", "ALTER_DATABASE", "DROP_DATABASE"},
		TopicFunctions: {"CREATE_FUNCTION", "DROP_FUNCTION"},
		TopicTables:    {"CREATE_TABLE", "DROP_TABLE"},
		TopicTable:     {"ALTER_TABLE", "RELOAD", "UPDATE_TBL_COL_STAT_EVENT", "DELETE_TBL_COL_STAT_EVENT"},
		TopicPartitions: {
			"ADD_PARTITION", "ALTER_PARTITION", "ALTER_PARTITIONS", "DROP_PARTITION", "INSERT",
			"UPDATE_PART_COL_STAT_EVENT", "DELETE_PART_COL_STAT_EVENT",
		},
	} {
		for _, kind := range kinds {
			topics[kind] = topic
		}
	}
	return topics
}()

// Change returns what the event touched: where it cannot be understood, all that it could have.
func (e Event) Change() Change {
	topic, known := eventTopics[e.kind()]
	names := []TableName{e.name()}
	switch {
	case !known:
		return Change{Topic: TopicEverything}
	case topic == TopicNone:
		return Change{}
	case e.kind() == "ALTER_TABLE":
		return newChange(topic, append(names, e.body().nameBefore()), nil)
	case topic == TopicPartitions:
		return newChange(topic, names, e.body().partitions(e.kind()))
	default:
		return newChange(topic, names, nil)
	}
}
