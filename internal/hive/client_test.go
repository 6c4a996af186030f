package hive_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

func list(ctx context.Context, c *hive.Client) error {
	_, err := c.Databases(ctx)
	return err
}

func TestBadURIsAreRefused(t *testing.T) {
	for _, uris := range [][]string{nil, {"host:9083"}, {"http://host:1"}, {"thrift://:1"}, {"thrift://a:1,thrift://b:1"}, {"thrift://a:1/path"}} {
		if _, err := hive.New(hive.Options{URIs: uris}); !errs.Is(err, errs.Invalid) {
			t.Errorf("%q: %v", uris, err)
		}
	}
}

func TestConnectionIsMadeLateAndReused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := hivetest.New()
		f.On("set_ugi", hivetest.Succeeds)
		c := hivetest.Connect(t, hive.Options{User: "etl"}, f)
		if synctest.Wait(); f.Dialed() != 0 {
			t.Fatal("New connected")
		}
		must(t, list(t.Context(), c))
		must(t, c.DropTable(t.Context(), nil, orders))
		if drops := f.Calls("drop_table"); f.Dialed() != 1 || f.Count("set_ugi") != 1 || len(drops) != 1 || drops[0].User != "etl" {
			t.Errorf("%d connections carried %v", f.Dialed(), drops)
		}
	})
}

func TestFailedWriteSaysHowFarItGot(t *testing.T) {
	for name, tc := range map[string]struct {
		fault func(*hivetest.Server)
		want  string
		sent  int
	}{
		"down":            {func(f *hivetest.Server) { f.Down = true }, "not sent", 0},
		"stuck":           {func(f *hivetest.Server) { f.Stuck = true }, "not sent", 0},
		"no such method":  {func(f *hivetest.Server) { f.On("drop_table", nil) }, "not sent", 1},
		"exception":       {func(f *hivetest.Server) { f.On("drop_table", hivetest.Throws(2, "no")) }, "MetaException", 1},
		"unlisted":        {func(f *hivetest.Server) { f.On("drop_table", hivetest.Throws(3, "no")) }, "unanswered", 1},
		"reply lost":      {func(f *hivetest.Server) { f.On("drop_table", hivetest.Fails(hivetest.ErrHangUp)) }, "unanswered", 1},
		"reply overdue":   {func(f *hivetest.Server) { f.On("drop_table", hivetest.Fails(hivetest.ErrSilence)) }, "unanswered", 1},
		"reply too large": {func(f *hivetest.Server) { f.On("drop_table", hivetest.Throws(2, strings.Repeat("x", 200))) }, "unanswered", 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := hivetest.New()
				tc.fault(f)
				err := hivetest.Connect(t, hive.Options{MaxMessageSize: 200}, f, f).DropTable(t.Context(), nil, orders)
				wantUnavailable(t, err, "thrift://a:1")
				if got := ending(err); got != tc.want {
					t.Errorf("the write was %s, want %s: %v", got, tc.want, err)
				}
				f.WantCalls(t, "drop_table", tc.sent)
			})
		})
	}
}

func TestReadIsTriedOnAnotherConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := hivetest.New()
		f.On("get_all_databases", hivetest.FirstThen(hivetest.Fails(hivetest.ErrHangUp), hivetest.Returns(wire.StringList(nil))))
		must(t, list(t.Context(), hivetest.Connect(t, hive.Options{}, f)))
		f.WantCalls(t, "get_all_databases", 2)
	})
}

func TestWriteAvoidsAConnectionThatTheServerClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := hivetest.New()
		c := hivetest.Connect(t, hive.Options{}, f)
		must(t, list(t.Context(), c))
		f.Restart()
		synctest.Wait()
		must(t, c.DropTable(t.Context(), nil, orders))
		f.WantCalls(t, "drop_table", 1)
	})
}

func TestWriteAvoidsAConnectionThatDiedInSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := hivetest.New()
		c := hivetest.Connect(t, hive.Options{}, f)
		must(t, list(t.Context(), c))
		time.Sleep(time.Minute)
		// Like a rebooted host, which resets the connection when it is next used.
		f.On("getStatus", hivetest.FirstThen(hivetest.Fails(hivetest.ErrHangUp), hivetest.Succeeds))
		must(t, c.DropTable(t.Context(), nil, orders))
		if f.Dialed() != 2 {
			t.Errorf("the write went out on connection %d", f.Dialed())
		}
	})
}

func TestFailoverRemembersTheServerThatWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down, stuck, good := hivetest.New(), hivetest.New(), hivetest.New()
		down.Down, stuck.Stuck = true, true
		c := hivetest.Connect(t, hive.Options{}, down, stuck, good)
		var calls sync.WaitGroup
		must(t, c.DropTable(t.Context(), nil, orders))
		for range 8 {
			calls.Go(func() {
				if err := list(t.Context(), c); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if down.Dialed() != 1 || stuck.Dialed() != 1 {
			t.Errorf("the failed servers were dialled %d and %d times", down.Dialed(), stuck.Dialed())
		}

		good.Change(func() { good.Stuck = true })
		down.Change(func() { down.Down = false })
		wantUnavailable(t, list(t.Context(), c), "thrift://c:1", "no answer within 1m0s")
		must(t, list(t.Context(), c))
	})
}

func TestOutageIsNeverAnAbsence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down, stuck := hivetest.New(), hivetest.New()
		down.Down, stuck.Stuck = true, true
		start := time.Now()
		_, err := hivetest.Connect(t, hive.Options{Timeout: 4 * time.Second}, down, stuck).Table(t.Context(), orders)
		wantUnavailable(t, err, "thrift://a:1: connection refused", "thrift://b:1: no answer within 4s")
		if took := time.Since(start); took != 4*time.Second {
			t.Errorf("the call took %v", took)
		}

		failing := hivetest.New()
		failing.On("get_table_req", hivetest.Throws(1, "JDODataStoreException"))
		failing.On("get_database", hivetest.Throws(1, "db: JDODataStoreException"))
		c := hivetest.Connect(t, hive.Options{}, failing)
		_, err = c.Table(t.Context(), orders)
		wantUnavailable(t, err, "JDODataStoreException")
		_, err = c.Database(t.Context(), "db")
		wantUnavailable(t, err, "JDODataStoreException")
	})
}

func TestPoolIsBoundedAndTheWaitCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := hivetest.New()
		f.On("get_all_databases", hivetest.Fails(hivetest.ErrSilence))
		c := hivetest.Connect(t, hive.Options{MaxConnections: 2, Timeout: 10 * time.Second}, f)
		var calls sync.WaitGroup
		for range 6 {
			calls.Go(func() { wantUnavailable(t, list(t.Context(), c), "no answer within 10s") })
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := c.DropTable(ctx, nil, orders)
		wantUnavailable(t, err, "all 2 connections are busy")
		if ending(err) != "not sent" || f.Dialed() != 2 {
			t.Errorf("the write was %s, with %d connections", ending(err), f.Dialed())
		}
		start := time.Now()
		if calls.Wait(); time.Since(start) != 9*time.Second {
			t.Errorf("the calls ended after another %v", time.Since(start))
		}
	})
}

func TestCallerWhoGivesUpCausesNoFailover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := hivetest.New(), hivetest.New()
		first.On("get_all_databases", hivetest.FirstThen(hivetest.Fails(hivetest.ErrSilence), hivetest.Returns(wire.StringList(nil))))
		c := hivetest.Connect(t, hive.Options{}, first, second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantUnavailable(t, list(ctx, c), "deadline exceeded")
		must(t, list(t.Context(), c))
		second.WantCalls(t, "get_all_databases", 0)
	})
}

func TestMethodsAreLearnedAndRelearned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := wire.Struct(hive.NewTable(orders, hive.ExternalTable, "etl", time.Now()))
		f := hivetest.New()
		c := hivetest.Connect(t, hive.Options{}, f)
		load := func() {
			t.Helper()
			for range 3 {
				one, err := c.Table(t.Context(), orders)
				must(t, err)
				many, err := c.Tables(t.Context(), "db", []string{"orders"})
				must(t, err)
				if diff := cmp.Diff([]hive.Table{hive.Table(table), hive.Table(table)}, append(many, one)); diff != "" {
					t.Fatal(diff)
				}
			}
		}
		f.On("get_table", hivetest.Returns(table))
		f.On("get_table_objects_by_name", hivetest.Returns(wire.StructList(table)))
		load()
		f.WantCalls(t, "get_table_req", 1)

		f.On("get_table", nil)
		f.On("get_table_objects_by_name", nil)
		f.On("get_table_req", hivetest.Returns(wire.Args(table)))
		f.On("get_table_objects_by_name_req", hivetest.Returns(wire.Args(wire.StructList(table))))
		load()
		f.WantCalls(t, "get_table", 3+1)
	})
}

func TestViewsKeepUnknownFields(t *testing.T) {
	future := wire.Field{ID: 200, Value: wire.StringList([]string{"from a later Hive"})}
	table := hive.Table{{ID: 7, Value: wire.Struct{future}}, future}.WithName(orders).WithParameters(map[string]string{"a": "b"})
	table = table.WithStorage(table.Storage().WithLocation("/x").WithColumns([]hive.Column{{Name: "id", Type: "int"}}))
	db := hive.Database{future}.WithOwner("etl", "ROLE").WithDescription("text").WithParameters(nil)
	for _, s := range []wire.Struct{wire.Struct(table), wire.Struct(table.Storage()), wire.Struct(db)} {
		if diff := cmp.Diff(future.Value, wire.Get[wire.Value](s, future.ID)); diff != "" {
			t.Error(diff)
		}
	}
}
