package hivecache

import (
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive"
)

// The model has so few names that changes and reads keep meeting.
var (
	databaseNames = [...]string{"sales", "ops"}
	tableNames    = [...]string{"orders", "items"}
	// partitionSpellings gives the values of each partition, and its name.
	partitionSpellings = [...]struct {
		values []string
		name   string
	}{
		{[]string{"1", "Oslo"}, "day=1/city=Oslo"},
		{[]string{"2", "a/b"}, "day=2/city=a%2Fb"},
		{[]string{"3", "__HIVE_DEFAULT_PARTITION__"}, "day=3/city=__HIVE_DEFAULT_PARTITION__"},
	}
)

// objects is what a metastore holds. Each number is the step at which a thing was written, or 0 if it is absent.
type objects [len(databaseNames)]database

type database struct {
	version            int
	function, funcBody int
	tables             [len(tableNames)]table
}

type table struct {
	identity, version int
	statistics, files int
	partitions        [len(partitionSpellings)]partition
}

type partition struct{ version, files int }

// facts is an answer: the numbers that it depends on.
type facts [len(databaseNames) * len(tableNames) * 2]int

// question is one read that can be made.
type question struct {
	kind, key string
	scope     cache.Scope
	announced bool
	answer    func(*objects) facts
	changes   []*change // those that gave it another answer
}

func nameOf(d, t int) hive.TableName {
	return hive.TableName{Database: databaseNames[d], Table: tableNames[t]}
}

// questionsTo returns a read of every kind about every name, in the scopes that the doors use.
func questionsTo(c *Cache) (all []*question) {
	ask := func(kind string, about any, scope cache.Scope, announced bool, answer func(*objects) facts) {
		all = append(all, &question{kind: kind, key: fmt.Sprint(kind, " ", about), scope: scope, announced: announced, answer: answer})
	}
	var none hive.TableName
	ask("databases", "", c.Scope(hive.TopicDatabases, none), true, func(o *objects) facts {
		return facts{min(o[0].version, 1), min(o[1].version, 1)}
	})
	ask("all tables", "", c.Scope(hive.TopicAllTables, none), true, func(o *objects) facts {
		return facts{o[0].tables[0].version, o[0].tables[1].version, o[1].tables[0].version, o[1].tables[1].version}
	})
	ask("all functions", "", c.Scope(hive.TopicAllFunctions, none), true, func(o *objects) facts { return facts{o[0].function, o[1].function} })

	for d, name := range databaseNames {
		n := hive.TableName{Database: name}
		ask("database", name, c.Scope(hive.TopicDatabase, n), false, func(o *objects) facts { return facts{o[d].version} })
		ask("functions", name, c.Scope(hive.TopicFunctions, n), true, func(o *objects) facts { return facts{min(o[d].version, 1), o[d].function} })
		ask("function", name, c.Scope(hive.TopicFunctions, n), false, func(o *objects) facts { return facts{o[d].function, o[d].funcBody} })
		ask("tables", name, c.Scope(hive.TopicTables, n), true, func(o *objects) facts {
			return facts{min(o[d].version, 1), o[d].tables[0].version, o[d].tables[1].version}
		})
		for t := range tableNames {
			n := nameOf(d, t)
			// Package commit finds this scope by its own path from the root.
			ask("metadata", n, c.opts.Root.Child(n.Database).Child(n.Table), true, func(o *objects) facts { return facts{o[d].tables[t].identity} })
			ask("table", n, c.Scope(hive.TopicTable, n), true, func(o *objects) facts { return facts{o[d].tables[t].version} })
			ask("statistics", n, c.Scope(hive.TopicTable, n), false, func(o *objects) facts { return facts{o[d].tables[t].statistics} })
			ask("table files", n, c.Scope(hive.TopicTable, n), false, func(o *objects) facts { return facts{o[d].tables[t].files} })
			ask("partitions", n, c.Scope(hive.TopicPartitions, n), true, func(o *objects) facts {
				all := &o[d].tables[t].partitions
				return facts{o[d].tables[t].identity, all[0].version, all[1].version, all[2].version}
			})
			for p, spelling := range partitionSpellings {
				about, scope := n.String()+" "+spelling.name, c.Scope(hive.TopicPartitions, n, hive.KeyOfName(spelling.name))
				ask("partition", about, scope, true, func(o *objects) facts { return facts{o[d].tables[t].partitions[p].version} })
				ask("partition files", about, scope, false, func(o *objects) facts { return facts{o[d].tables[t].partitions[p].files} })
			}
		}
	}
	return all
}

// spelled returns a name as a caller might have typed it.
func (w *world) spelled(d, t int) hive.TableName {
	n := nameOf(d, t)
	if w.oneIn(3) {
		n = hive.TableName{Database: strings.ToUpper(n.Database), Table: strings.ToUpper(n.Table[:1]) + n.Table[1:]}
	}
	return n
}
