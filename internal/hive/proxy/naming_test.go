package proxy_test

import (
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/names"
)

func ruled(t *testing.T) *fixture {
	f := newFixture(t, names.RuleOptions{
		ExcludeDatabases: []string{"secret"},
		IncludeTables:    []string{"sales.orders", "sales.new*"},
		Rename:           map[string]string{"legacy": "dw", "legacy.t_old": "facts"},
	}, nil)
	f.On("get_all_databases", list("legacy", "sales", "secret"))
	f.On("get_databases", list("legacy", "sales", "secret"))
	f.On("get_all_tables", list("orders", "t_old"))
	f.On("get_tables", list("orders", "t_old"))
	return f
}

func TestListingsAndPatternsUseLocalNames(t *testing.T) {
	f := ruled(t)
	f.want("get_all_databases", nil, "[dw sales]")
	f.want("get_databases", texts("@hive#"), "[dw sales]")
	f.want("get_databases", texts("D*|nothing"), "[dw]")
	f.want("get_databases", texts("leg*"), "[]")
	f.want("get_all_tables", texts("sales"), "[orders]")
	f.want("get_tables", texts("dw", "f*"), "[facts]")
	f.wantSent("get_tables", "{legacy *}")

	f.On("get_table_meta", hivetest.Returns(wire.StructList(texts("legacy", "t_old"), texts("secret", "facts"), texts("sales", "orders"))))
	f.want("get_table_meta", texts("*", "fa*"), "[{dw facts}]")
	f.want("get_table_meta", texts("dw", "*"), "[{dw facts}]")
	f.wantSent("get_table_meta", "{legacy|dw *}")
	f.want("get_table_names_by_filter", texts("dw", `hive_filter_field_tableName__ like "(?i)f.*"`), "[facts]")
	f.On("show_locks", hivetest.Returns(wire.Args(wire.StructList(texts("1", "legacy", "t_old"), texts("2", "secret", "t"), texts("3", "sales")))))
	f.want("show_locks", wire.Args(wire.Struct{}), "{[{1 dw facts} {3 sales}]}")
}

func TestAHiddenObjectAnswersAsAMissingOne(t *testing.T) {
	f := ruled(t)
	for _, name := range [][2]string{
		{"secret", "t"}, {" SECRET\t", "t"}, {"@hive#secret", "t"}, {"sales", "salaries"}, {"legacy", "t"}, {"dw", "t_old"}, {"dw", "missing"},
	} {
		got := describe(f.call("get_table", texts(name[0], name[1])))
		want := "NoSuchObjectException: " + strings.ToLower(strings.TrimSpace(name[0])) + "." + name[1] + " table not found"
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	// A server takes the last of a repeated field.
	f.want("get_table", append(texts("sales", "orders"), wire.Field{ID: 1, Value: wire.String("secret")}), "NoSuchObjectException")
	f.want("get_table", texts("DW", "Facts"), "{facts dw}")
	f.wantSent("get_table", "{legacy t_old}")
}

func TestNoWriteReachesWhatIsHidden(t *testing.T) {
	f := ruled(t)
	f.want("drop_table", texts("sales", "salaries"), "NoSuchObjectException")
	f.want("create_table", wire.Args(table("secret", "t")), "InvalidObjectException")
	f.want("create_database", wire.Args(texts("secret")), "InvalidObjectException")
	f.want("alter_table", texts("sales", "orders").With(3, table("sales", "salaries")), "InvalidOperationException")
	f.want("alter_table", texts("secret", "t").With(3, table("sales", "new")), "InvalidOperationException")
	f.want("exchange_partitions", texts("", "secret", "t", "sales", "orders"), "NoSuchObjectException")
	f.want("drop_database", texts("sales").With(3, wire.Bool(true)), "InvalidOperationException: include_tables")
	if f.Dialed() != 0 {
		t.Error("the server was called")
	}

	f.On("alter_table", hivetest.Succeeds)
	f.want("alter_table", texts("dw", "facts").With(3, table("sales", "new")), "done")
	f.wantSent("alter_table", "{legacy t_old {new sales}}")
	f.On("lock", hivetest.Succeeds)
	f.call("lock", wire.Args(wire.Args(wire.StructList(texts("", "", "dw", "facts")))))
	f.wantSent("lock", "{{[{  legacy t_old}]  via lakegate for 127.0.0.1}}")
}

func TestACollisionNamesBothSides(t *testing.T) {
	const databases, tables = `MetaException: lakegate: name collision: "dw" and "legacy"`, `MetaException: lakegate: name collision: "legacy.facts" and "legacy.t_old"`
	f := ruled(t)
	f.On("get_all_databases", list("dw", "legacy"))
	f.want("get_all_databases", nil, databases)
	f.want("get_table", texts("dw", "t"), databases)
	f.want("get_table", texts("sales", "orders"), "{orders sales}")
	f.On("get_databases", list("dw", "legacy", "sales"))
	f.want("get_databases", texts("s*"), "[sales]")

	f = ruled(t)
	f.On("get_all_tables", list("facts", "t_old"))
	f.want("get_all_tables", texts("dw"), tables)
	f.want("drop_table", texts("dw", "facts"), tables)
	f.WantCalls(t, "drop_table", 0)
}

func TestTheDefaultCatalogIsTakenOffForHive2Alone(t *testing.T) {
	f := plain(t)
	f.On("get_tables_by_type", list("t"))
	f.want("get_tables_by_type", texts("@hive#default", ".*"), "[t]")
	f.wantSent("get_tables_by_type", "{@hive#default .*}")

	f = plain(t)
	f.On("get_metastore_db_uuid", nil)
	f.On("get_tables_by_type", list("t"))
	f.On("get_databases", list("default"))
	f.want("get_tables_by_type", texts("@hive#default", ".*"), "[t]")
	f.wantSent("get_tables_by_type", "{default .*}")
	f.want("get_databases", texts("@hive#"), "[default]")
	f.wantSent("get_databases", "{*}")
}
