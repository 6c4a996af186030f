package hivecache

import (
	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive"
)

// scopes is the tree of one metastore:
//
//	catalog
//	  the lists of databases, of all tables, of all functions
//	  database
//	    its lists of tables, its functions
//	    a table's name, and the Iceberg metadata that was read under it
//	      the table, its statistics and its files
//	        its lists of partitions
//	        a partition, its statistics and its files
//
// A list's scope has a name that no object can have.
type scopes struct{ root, databases, allTables, allFunctions cache.Scope }

func newScopes(root cache.Scope) scopes {
	return scopes{root, root.Child("\x00databases"), root.Child("\x00tables"), root.Child("\x00functions")}
}

func (s scopes) database(n hive.TableName) cache.Scope { return s.root.Child(n.Database) }
func (s scopes) tables(n hive.TableName) cache.Scope   { return s.database(n).Child("\x00tables") }

func (s scopes) functions(n hive.TableName) cache.Scope  { return s.database(n).Child("\x00functions") }
func (s scopes) name(n hive.TableName) cache.Scope       { return s.database(n).Child(n.Table) }
func (s scopes) table(n hive.TableName) cache.Scope      { return s.name(n).Child("") }
func (s scopes) partitions(n hive.TableName) cache.Scope { return s.table(n).Child("\x00partitions") }

// Scope returns where a read belongs, given its topic, the normal name that it is about, and any partitions.
func (s scopes) Scope(topic hive.Topic, n hive.TableName, partitions ...hive.PartitionKey) cache.Scope {
	switch topic {
	case hive.TopicDatabases:
		return s.databases
	case hive.TopicAllTables:
		return s.allTables
	case hive.TopicAllFunctions:
		return s.allFunctions
	case hive.TopicDatabase:
		return s.database(n)
	case hive.TopicFunctions:
		return s.functions(n)
	case hive.TopicTables:
		return s.tables(n)
	case hive.TopicTable:
		return s.table(n)
	case hive.TopicPartitions:
		if len(partitions) == 1 {
			return s.table(n).Child(string(partitions[0]))
		}
		return s.partitions(n)
	default:
		panic("hivecache: no read has that topic")
	}
}

// Invalidate voids all that a change may have made stale, and stops the loads of it.
func (s scopes) Invalidate(c hive.Change) {
	if c.Topic == hive.TopicEverything {
		s.root.Invalidate()
	}
	for _, n := range c.Names {
		switch c.Topic {
		case hive.TopicDatabase:
			s.database(n).Invalidate()
			s.databases.Invalidate()
			s.allTables.Invalidate()
			s.allFunctions.Invalidate()
		case hive.TopicFunctions:
			s.functions(n).Invalidate()
			s.allFunctions.Invalidate()
		case hive.TopicTables, hive.TopicTable:
			if c.Topic == hive.TopicTables || len(c.Names) > 1 {
				s.name(n).Invalidate()
			} else {
				s.table(n).Invalidate()
			}
			s.tables(n).Invalidate() // also by an alter: a list may hold whole tables, or select by type
			s.allTables.Invalidate()
		case hive.TopicPartitions:
			s.invalidatePartitions(n, c.Partitions)
		}
	}
}

func (s scopes) invalidatePartitions(n hive.TableName, partitions []hive.PartitionKey) {
	table := s.table(n)
	if len(partitions) == 0 {
		table.Invalidate()
	}
	for _, key := range partitions {
		table.Child(string(key)).Invalidate()
	}
	s.partitions(n).Invalidate()
}
