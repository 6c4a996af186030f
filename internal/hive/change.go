package hive

import (
	"slices"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Change is what a write or an event may have touched.
type Change struct {
	Topic      Topic
	Names      []TableName    // normal and distinct; under TopicTable, more than one is a rename
	Partitions []PartitionKey // under TopicPartitions; none for any
}

// Change returns what a call of m may touch, whatever its outcome.
func (m *Method) Change(args wire.Struct) Change {
	if m == commitTxn && setsParameters(wire.Get[wire.Struct](args, 1)) {
		return Change{Topic: TopicEverything}
	}
	if !m.Writes() || m.Topic == TopicNone {
		return Change{}
	}
	return newChange(m.Topic, m.Args.Names(args), m.Partitions(args))
}

// setsParameters reports whether a CommitTxnRequest also sets a table's parameter by its id, or a replica's progress.
// Those are its only structs, under ids that differ between versions.
func setsParameters(request wire.Struct) bool {
	return slices.ContainsFunc(request, func(f wire.Field) bool {
		_, isStruct := f.Value.(wire.Struct)
		return isStruct
	})
}

// newChange widens the topic where a name that it needs is missing.
func newChange(topic Topic, names []TableName, partitions []PartitionKey) Change {
	c := Change{Topic: topic, Partitions: partitions}
	for _, name := range names {
		if name = name.Normal(); !slices.Contains(c.Names, name) {
			c.Names = append(c.Names, name)
		}
	}
	switch {
	case len(names) == 0, slices.ContainsFunc(c.Names, func(n TableName) bool { return n.Database == "" }):
		c.Topic = TopicEverything
	case topic >= TopicTables && slices.ContainsFunc(c.Names, func(n TableName) bool { return n.Table == "" }):
		c.Topic = TopicDatabase
	}
	return c
}
