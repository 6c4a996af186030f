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
	if !m.Writes() || m.Topic == TopicNone {
		return Change{}
	}
	return newChange(m.Topic, m.Args.Names(args), m.Partitions(args))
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
