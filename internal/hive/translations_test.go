package hive_test

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// relayRequest relays a method that takes one request, and returns the exception in the reply.
func relayRequest(t *testing.T, s *hivetest.Server, method string, request wire.Struct) error {
	t.Helper()
	m, _ := hive.LookUp(method)
	client := hivetest.Connect(t, hive.Options{}, s)
	reply, err := client.Relay(t.Context(), hive.Call{Method: m, Args: wire.Args(request)})
	if err != nil {
		t.Fatal(err)
	}
	return client.Thrown(m, reply)
}

// wantArgs checks that a method was called once, with these arguments.
func wantArgs(t *testing.T, s *hivetest.Server, method string, want wire.Struct) {
	t.Helper()
	calls := s.Calls(method)
	if len(calls) != 1 {
		t.Fatalf("%s was called %d times, want once", method, len(calls))
	}
	if !bytes.Equal(calls[0].Args.Append(nil), want.Append(nil)) {
		t.Errorf("%s got %v, want %v", method, calls[0].Args, want)
	}
}

func TestUnsetKeysBecomeEmpty(t *testing.T) {
	s := hivetest.New()
	s.On("create_table_with_constraints", hivetest.Succeeds)
	table, keys := wire.Args(wire.String("t"), wire.String("db")), wire.StructList(wire.Args(wire.String("db"), wire.String("t")))
	if err := relayRequest(t, s, "create_table_req", wire.Args(table).With(3, keys)); err != nil {
		t.Fatal(err)
	}
	wantArgs(t, s, "create_table_with_constraints", wire.Args(table, keys, wire.StructList()))
}

func TestEmptyEnvironmentGetsProperties(t *testing.T) {
	db, table, filled := wire.String("db"), wire.String("t"), wire.Args(wire.StringMap(nil))
	s := hivetest.New()
	s.On("drop_table_with_environment_context", hivetest.Succeeds)
	if err := relayRequest(t, s, "drop_table_req", wire.Args(wire.String(""), db, table, wire.Bool(true), wire.Struct{})); err != nil {
		t.Fatal(err)
	}
	wantArgs(t, s, "drop_table_with_environment_context", wire.Args(db, table, wire.Bool(true), filled))

	m, _ := hive.LookUp("drop_partitions_req")
	_, got := hive.Simplify(m, wire.Args(wire.Args(db, table).With(7, wire.Struct{})))
	if diff := cmp.Diff(wire.Args(wire.Args(db, table).With(7, filled)), got); diff != "" {
		t.Errorf("drop_partitions_req (-want +got):\n%s", diff)
	}
}

func TestDeletingStatisticsPassesOverPartitionsWithNone(t *testing.T) {
	const method = "delete_partition_column_statistics"
	request := wire.Args(wire.String(""), wire.String("db"), wire.String("t"), wire.StringList([]string{"p=1", "p=2"}))
	for message, wantCalls := range map[string]int{
		"Column stats doesn't exist for db=db table=t partition=p=1":        2,
		"Partition p=1 for which stats deletion is requested doesn't exist": 1,
	} {
		s := hivetest.New()
		s.On(method, hivetest.FirstThen(hivetest.Throws(1, message), hivetest.Returns(wire.Bool(true))))
		if err := relayRequest(t, s, "delete_column_statistics_req", request); hive.Threw(err, hive.NoSuchObject) != (wantCalls == 1) {
			t.Errorf("after %q, got %v", message, err)
		}
		s.WantCalls(t, method, wantCalls)
	}
}
