package hive_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

func TestFilterOnNamesBecomesPattern(t *testing.T) {
	byFilter, _ := hive.LookUp("get_table_names_by_filter")
	for _, c := range []struct {
		filter       string
		limit        wire.I16
		method, want string
	}{
		{`hive_filter_field_tableName__ like "(?i)t.*x"`, -1, "get_tables", "t*x"},
		{`hive_filter_field_tableName__ like "(?i)t.*x"`, 1, byFilter.Name(), ""},
		{`hive_filter_field_tableName__ like "(?i)t" and hive_filter_field_owner__ = "me"`, -1, byFilter.Name(), ""},
		{`hive_filter_field_owner__ = "me"`, -1, byFilter.Name(), ""},
	} {
		want := wire.Args(wire.String("@hive#db"), wire.String(c.filter), c.limit)
		m, got := hive.Simplify(byFilter, want)
		if c.want != "" {
			want = wire.Args(wire.String("@hive#db"), wire.String(c.want))
		}
		if diff := cmp.Diff(want, got); m.Name() != c.method || diff != "" {
			t.Errorf("%s, limit %d: got %s, want %s; arguments (-want +got):\n%s", c.filter, c.limit, m.Name(), c.method, diff)
		}
	}
}

func TestTablesByPatternAreAskedForByName(t *testing.T) {
	const method, names, pattern = "get_table_objects_by_name_req", 2, 8
	s, found := hivetest.New(), wire.StringList([]string{"t1", "t2"})
	s.On("get_tables", hivetest.Returns(found))
	s.On(method, hivetest.Returns(wire.Args(wire.StructList())))
	request := wire.Args(wire.String("db"))
	if err := relayRequest(t, s, method, request.With(pattern, wire.String("t.*"))); err != nil {
		t.Fatal(err)
	}
	wantArgs(t, s, "get_tables", wire.Args(wire.String("db"), wire.String("t*")))
	wantArgs(t, s, method, wire.Args(request.With(names, found)))
}

func TestAProjectionOfTablesKeepsTheirNames(t *testing.T) {
	m, _ := hive.LookUp("get_table_objects_by_name_req")
	whole := wire.Args(wire.String("db"))
	projected := func(fields ...string) wire.Struct { return whole.With(7, wire.Args(wire.StringList(fields))) }
	for _, c := range []struct{ request, want wire.Struct }{
		{whole, whole},
		{projected(), whole},
		{projected("owner"), projected("owner", "dbName", "tableName")},
		{projected("tableName", "owner"), projected("tableName", "owner", "dbName")},
	} {
		_, got := hive.Simplify(m, wire.Args(c.request))
		if diff := cmp.Diff(wire.Args(c.want), got); diff != "" {
			t.Errorf("%v (-want +got):\n%s", c.request, diff)
		}
	}
}
