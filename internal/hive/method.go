package hive

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// access says whether a call may be sent again after its reply was lost.
type access uint8

const (
	read       access = iota
	idempotent        // changes something, but a repeat changes no more
	write
)

// Topic is what a read depends on, or what a write changes.
type Topic uint8

// The topics. All from TopicDatabase on are about the first name in the arguments.
const (
	TopicNone         Topic = iota // nothing that is cached
	TopicEverything                // for a write that is not understood
	TopicDatabases                 // which databases there are
	TopicAllTables                 // the tables of any database
	TopicAllFunctions              // the functions of any database
	TopicDatabase                  // one database; a write may change all that it holds
	TopicFunctions                 // a database's functions
	TopicTables                    // a database's tables; a write creates or drops one
	TopicTable                     // one table; a write may also change its partitions, or rename it
	TopicPartitions                // a table's partitions, or those that [Method.Partitions] returns
)

// Method is a row of the method table: all that lakegate knows about one call of the metastore's API.
type Method struct {
	name   string
	access access
	throws []ExceptionType // in the order of their fields in the reply, from 1

	Topic Topic
	// Args and Reply say where the names are. In Reply, a table with no database is in that of the call.
	Args, Reply Shape
	// Patterns says which arguments select by pattern what Reply names.
	Patterns Shape

	partitionValues, partitionNames [][]int16 // paths in the arguments
	returnsPartitions               bool
	standIn                         translation // for a server that lacks the method
}

func reads(name string, topic Topic, throws ...ExceptionType) *Method {
	return &Method{name: name, access: read, Topic: topic, throws: throws}
}

func writes(name string, topic Topic, throws ...ExceptionType) *Method {
	return &Method{name: name, access: write, Topic: topic, throws: throws}
}

func repeatable(name string, throws ...ExceptionType) *Method {
	return &Method{name: name, access: idempotent, throws: throws}
}

func (m *Method) of(args ...Shape) *Method {
	m.Args = slices.Concat(args...)
	return m
}

func (m *Method) returns(result Shape) *Method {
	m.Reply = result.in(0)
	return m
}

// lists declares a result that is a list of names, which patterns selects.
func (m *Method) lists(reply, patterns Shape) *Method {
	m.Reply, m.Patterns = reply, patterns
	return m
}

func (m *Method) returnsPartitionsIn(path ...int16) *Method {
	m.returnsPartitions = true
	return m.returns(partitionShape.in(path...))
}

func (m *Method) byValues(path ...int16) *Method {
	m.partitionValues = append(m.partitionValues, path)
	return m
}

func (m *Method) byName(path ...int16) *Method {
	m.partitionNames = append(m.partitionNames, path)
	return m
}

var methods = func() map[string]*Method {
	byName := make(map[string]*Method)
	for _, m := range slices.Concat(databaseMethods, tableMethods, partitionMethods, statisticsMethods, serviceMethods) {
		m.standIn = translations[m.name]
		byName[m.name] = m
	}
	return byName
}()

// Methods returns the table, in the order of the names.
func Methods() []*Method {
	return slices.SortedFunc(maps.Values(methods), func(a, b *Method) int { return strings.Compare(a.name, b.name) })
}

// harmless starts the names of the methods beyond the table that change nothing that is cached.
var harmless = []string{"get_", "show_", "list_", "find_", "heartbeat_", "scheduled_query_", "add_dynamic_", "add_write_"}

// LookUp returns the method called name. One that the table does not know is taken for a write.
func LookUp(name string) (m *Method, known bool) {
	if m, known = methods[name]; known {
		return m, true
	}
	if slices.ContainsFunc(harmless, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return writes(name, TopicNone), false
	}
	return writes(name, TopicEverything), false
}

func returnsPartitions(name string) bool {
	m := methods[name]
	return m != nil && m.returnsPartitions
}

// Name returns the name on the wire.
func (m *Method) Name() string { return m.name }

// Writes reports whether a call can change anything.
func (m *Method) Writes() bool { return m.access != read }

// Translated reports whether the method is served even by a server that lacks it.
func (m *Method) Translated() bool { return m.standIn != nil }

// Throws returns the declared exceptions, in the order of their fields from 1.
func (m *Method) Throws() []ExceptionType { return m.throws }

// Partitions returns the partitions that a call is about: none, if it may be any.
func (m *Method) Partitions(args wire.Struct) []PartitionKey {
	var keys []PartitionKey
	for _, path := range m.partitionValues {
		for _, v := range collect(args, path) {
			if values, _ := v.(wire.List); len(values.Items) > 0 {
				keys = append(keys, KeyOfValues(values.Strings()))
			}
		}
	}
	for _, path := range m.partitionNames {
		for _, v := range collect(args, path) {
			names, _ := v.(wire.List)
			if name, ok := v.(wire.String); ok {
				names.Items = []wire.Value{name}
			}
			for _, name := range names.Strings() {
				keys = append(keys, KeyOfName(name))
			}
		}
	}
	return keys
}

// Throw returns a reply with the first of the exceptions that m declares, or false if it declares none of them.
func (m *Method) Throw(message string, types ...ExceptionType) (wire.Struct, bool) {
	for _, t := range types {
		if i := slices.Index(m.throws, t); i >= 0 {
			return wire.Struct{{ID: int16(i + 1), Value: wire.Args(wire.String(message))}}, true
		}
	}
	return nil, false
}

// thrown returns the exception in a reply, or nil if there is none.
func (m *Method) thrown(uri string, reply wire.Struct) error {
	for _, f := range reply {
		if f.ID == 0 {
			continue
		}
		thrown, _ := f.Value.(wire.Struct)
		if f.ID < 0 || int(f.ID) > len(m.throws) {
			return fmt.Errorf("the server threw an exception of an unknown type: %s", thrown.Text(1))
		}
		return &Exception{URI: uri, Method: m.name, Type: m.throws[f.ID-1], Message: thrown.Text(1)}
	}
	return nil
}
