package hive_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

func changeTo(topic hive.Topic, names ...hive.TableName) hive.Change {
	return hive.Change{Topic: topic, Names: names}
}

func changeToPartitions(n hive.TableName, names ...string) hive.Change {
	c := changeTo(hive.TopicPartitions, n)
	for _, name := range names {
		c.Partitions = append(c.Partitions, hive.KeyOfName(name))
	}
	return c
}

func TestAnEventSaysWhatItTouched(t *testing.T) {
	typed, table := hive.TableName{Database: "Sales", Table: "ORDERS"}, hive.TableName{Database: "sales", Table: "orders"}
	database, moved := hive.TableName{Database: "sales"}, hive.TableName{Database: "ops", Table: "old"}
	one, two := []string{"1", "a/b"}, []string{"2", "c"}
	both := changeToPartitions(table, "x=1/y=a%2Fb", "x=2/y=c")
	for _, v := range eventtest.Versions {
		for name, c := range map[string]struct {
			event hive.Event
			want  hive.Change
		}{
			"drop database":         {v.Database("DROP_DATABASE", "Sales"), changeTo(hive.TopicDatabase, database)},
			"create function":       {v.Function("CREATE_FUNCTION", "Sales", "f"), changeTo(hive.TopicFunctions, database)},
			"create table":          {v.Table("CREATE_TABLE", typed), changeTo(hive.TopicTables, table)},
			"alter, in other case":  {v.AlterTable(table, typed), changeTo(hive.TopicTable, table)},
			"rename":                {v.AlterTable(typed, moved), changeTo(hive.TopicTable, moved, table)},
			"add partitions":        {v.Partitions("ADD_PARTITION", typed, one, two), both},
			"drop partitions":       {v.Partitions("DROP_PARTITION", typed, one, two), both},
			"alter partitions":      {v.Partitions("ALTER_PARTITIONS", typed, one, two), both},
			"rename partition":      {v.AlterPartition(typed, one, two), both},
			"insert into partition": {v.Insert(typed, two), changeToPartitions(table, "x=2/y=c")},
			"insert into table":     {v.Insert(typed, nil), changeToPartitions(table)},
			"partition statistics":  {v.Statistics(typed, two), changeToPartitions(table, "x=2/y=c")},
			"table statistics":      {v.Statistics(typed, nil), changeTo(hive.TopicTable, table)},
			"transaction":           {v.CommitTransaction(1, typed), hive.Change{}},
		} {
			if diff := cmp.Diff(c.want, c.event.Change()); diff != "" {
				t.Errorf("%s on %s (-want +got):\n%s", name, v, diff)
			}
		}
	}
}

func TestAnEventThatIsNotUnderstoodTouchesAllThatItCould(t *testing.T) {
	v, table := eventtest.Hive3, hive.TableName{Database: "sales", Table: "orders"}
	alter, add := v.AlterTable(table, table), v.Partitions("ADD_PARTITION", table, []string{"1"})
	for name, c := range map[string]struct {
		event hive.Event
		want  hive.Topic
	}{
		"unknown type":               {eventtest.With(add, eventtest.Type, "CREATE_INDEX"), hive.TopicEverything},
		"no database":                {eventtest.With(add, eventtest.Database, ""), hive.TopicEverything},
		"no table":                   {eventtest.With(add, eventtest.Table, ""), hive.TopicDatabase},
		"alter, cut short":           {eventtest.With(alter, eventtest.Message, `{"db":"sales","table":"ord`), hive.TopicEverything},
		"alter, bad gzip":            {eventtest.With(alter, eventtest.Message, eventtest.Zip(`{"db":"a","table":"b"}`)[:20]), hive.TopicEverything},
		"alter, no earlier database": {eventtest.With(alter, eventtest.Message, `{"table":"orders"}`), hive.TopicEverything},
		"partitions, garbage":        {eventtest.With(add, eventtest.Message, "garbage"), hive.TopicPartitions},
		"partitions, one unnamed":    {v.Partitions("ADD_PARTITION", table, []string{"1"}, nil), hive.TopicPartitions},
		"partition, no new name":     {v.AlterPartition(table, []string{"1"}, nil), hive.TopicPartitions},
	} {
		got := c.event.Change()
		if got.Topic != c.want || got.Topic == hive.TopicPartitions && len(got.Partitions) > 0 {
			t.Errorf("%s: got %+v, want all of topic %d", name, got, c.want)
		}
	}
}

func TestABodyIsUnzippedWhateverItsFormatSays(t *testing.T) {
	from, to := hive.TableName{Database: "a", Table: "b"}, hive.TableName{Database: "c", Table: "d"}
	for _, e := range []hive.Event{
		eventtest.With(eventtest.Hive4.AlterTable(from, to), eventtest.Format, "json-0.2"),
		eventtest.With(eventtest.Hive2.AlterTable(from, to), eventtest.Format, "gzip(json-2.0)"),
	} {
		if diff := cmp.Diff(changeTo(hive.TopicTable, to, from), e.Change()); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func FuzzEventBody(f *testing.F) {
	for _, e := range eventsAbout(eventtest.Hive4, legacyTable) {
		body, err := eventtest.Body(e)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(fieldOf(e, eventtest.Type), body, false)
		f.Add(fieldOf(e, eventtest.Type), body, true)
	}
	f.Add("ALTER_TABLE", eventtest.Zip(`{"db":"secret","table":"x"}`), false)
	f.Add("ADD_PARTITION", "{\"partitionListJson\":[[\"{\\\"2\\\":7}\"],null],\"\xff\":1}", false)

	f.Fuzz(func(t *testing.T, kind, body string, zipped bool) {
		v := eventtest.Hive3
		if zipped {
			v, body = eventtest.Hive4, eventtest.Zip(body)
		}
		e := eventtest.With(eventtest.Numbered(v.Event(kind, legacyTable, nil), 7, 1), eventtest.Message, body)

		got, bare := e.Change(), eventtest.With(e, eventtest.Message, "").Change()
		if bare.Topic != hive.TopicNone && got.Topic != hive.TopicEverything && !slices.Contains(got.Names, legacyTable) {
			t.Errorf("the body kept the table on the envelope from being invalidated: %+v", got)
		}
		shown := e.Renamed(sight)
		if shown.ID() != 7 || fieldOf(shown, eventtest.Database) == legacyTable.Database {
			t.Errorf("shown with the id %d, in the database %q", shown.ID(), fieldOf(shown, eventtest.Database))
		}
		bodyOf(t, shown)
	})
}
