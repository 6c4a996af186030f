package proxy_test

import (
	"slices"
	"testing"

	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/names"
)

// A server skips a field of the wrong type, and so would create a table that no check has seen.
func TestAWriteThatRepeatsAFieldIsRefused(t *testing.T) {
	f := newFixture(t, names.RuleOptions{}, nil)
	f.On("create_table", hivetest.Succeeds)
	masked := func(s wire.Struct) wire.Struct {
		return append(slices.Clone(s), wire.Field{ID: 1, Value: wire.Bool(true)})
	}
	const refusal = "MetaException: lakegate: malformed Thrift message: a struct has its field 1 twice"
	f.want("create_table", masked(wire.Args(table("db", "t"))), refusal)
	f.want("add_partitions", wire.Args(wire.StructList(masked(texts("", "db", "t")))), refusal)
	f.WantCalls(t, "create_table", 0)
	f.want("create_table", wire.Args(table("db", "t")), "done")
}
