package proxy_test

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/names"
)

func plain(t *testing.T) *fixture { return newFixture(t, names.RuleOptions{}, nil) }

func TestAnObjectAndItsAbsenceAreReadOnce(t *testing.T) {
	f := plain(t)
	for range 3 {
		f.want("get_table", texts("db", "t"), "{t db}")
		f.want("get_table", texts("db", "missing"), "NoSuchObjectException: db.missing table not found")
	}
	f.WantCalls(t, "get_table", 2)
}

func TestWhatMustComeFromTheSourceDoes(t *testing.T) {
	iceberg := table("db", "t").With(9, wire.StringMap(map[string]string{"metadata_location": "file:///1.json"}))
	for name, answer := range map[string]hivetest.Handler{
		"an Iceberg table":            hivetest.Returns(iceberg),
		"a failure":                   hivetest.Throws(1, "out of memory"),
		"a failure posing as absence": hivetest.Throws(2, "db: connection refused"),
	} {
		t.Run(name, func(t *testing.T) {
			f := plain(t)
			f.On("get_table", answer)
			want, _ := answer(nil)
			for range 3 {
				if got := f.call("get_table", texts("db", "t")); show(got.Body) != show(want) || got.Body[0].ID != want[0].ID {
					t.Errorf("got %v, want %v", got.Body, want)
				}
			}
			f.WantCalls(t, "get_table", 3)
		})
	}
}

func TestAWriteInvalidatesWhateverItsOutcome(t *testing.T) {
	for outcome, answer := range map[string]hivetest.Handler{
		"done":                    hivetest.Succeeds,
		"MetaException: refused":  hivetest.Throws(2, "refused"),
		"MetaException: lakegate": hivetest.Fails(hivetest.ErrHangUp),
	} {
		f := plain(t)
		f.On("drop_table", answer)
		f.call("get_table", texts("db", "t"))
		f.call("get_table", texts("db", "sibling"))
		f.want("drop_table", texts("@hive#DB", " T"), outcome)
		f.call("get_table", texts("db", "t"))
		f.call("get_table", texts("db", "sibling"))
		f.WantCalls(t, "drop_table", 1)
		f.WantCalls(t, "get_table", 3)
	}
}

func TestAPartitionsWriteLeavesItsSiblingsCached(t *testing.T) {
	f := plain(t)
	f.On("get_partition_by_name", hivetest.Returns(wire.Struct{}))
	f.On("get_partition_names", list("p=a%2Fb", "p=c"))
	f.On("drop_partition", hivetest.Returns(wire.Bool(true)))
	for range 2 {
		f.call("get_table", texts("db", "t"))
		f.call("get_partition_names", texts("db", "t"))
		f.call("get_partition_by_name", texts("db", "t", "p=c"))
		f.call("get_partition_by_name", texts("db", "t", "p=a%2Fb"))
		f.want("drop_partition", texts("db", "t").With(3, wire.StringList([]string{"a/b"})), "true")
	}
	f.WantCalls(t, "get_table", 1)
	f.WantCalls(t, "get_partition_names", 2)
	f.WantCalls(t, "get_partition_by_name", 3)
	f.wantSent("get_partition_by_name", "{db t p=a%2Fb}")
}

func TestEachUserHasItsOwnAnswersAndNoConnectionOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := plain(t)
		users := []string{"ann", "bo", "cy", "di", "ann"}
		for _, user := range users {
			s := f.proxy.Open("127.0.0.1")
			if got := describe(f.callIn(s, "set_ugi", wire.Args(wire.String(user), wire.StringList([]string{"staff"})))); got != "[staff "+user+"]" {
				t.Errorf("set_ugi got %s", got)
			}
			f.callIn(s, "get_table", texts("db", "t"))
			f.callIn(s, "drop_table", texts("db", "other"))
		}
		for method, want := range map[string][]string{"get_table": users[:4], "drop_table": users} {
			var got []string
			for _, call := range f.Calls(method) {
				got = append(got, call.User)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s came from %v, want %v", method, got, want)
			}
		}
		if synctest.Wait(); f.Open() > 2 {
			t.Errorf("%d connections are open, and the limit is 2", f.Open())
		}
	})
}

func TestASettingFollowsItsSessionToEveryConnection(t *testing.T) {
	f := plain(t)
	f.On("getMetaConf", hivetest.Returns(wire.String("")))
	f.On("setMetaConf", hivetest.FirstThen(hivetest.Throws(1, "Invalid configuration key"), hivetest.Succeeds))
	f.want("setMetaConf", texts("bad", "1"), "MetaException: Invalid configuration key")
	f.want("setMetaConf", texts("good", "1"), "done")
	f.Restart()
	f.want("get_table", texts("db", "t"), "{t db}")
	f.WantCalls(t, "setMetaConf", 3)
	f.wantSent("setMetaConf", "{good 1}")
}

func TestAnOutageIsNoAbsenceAndMakesNoClientResend(t *testing.T) {
	f := plain(t)
	f.Change(func() { f.Down = true })
	f.want("get_table", texts("db", "t"), "MetaException: lakegate: Hive Metastore is unavailable")
	f.want("get_database", texts("db"), "MetaException: lakegate: Hive Metastore is unavailable")
	f.want("lock", nil, "fault 6: lakegate: Hive Metastore is unavailable")

	f = newFixture(t, names.RuleOptions{}, errs.Forbidden.Errorf("TTransportException, TProtocolException JDOUserException, IOException, The table has been modified"))
	got := describe(f.call("drop_table", texts("db", "t")))
	if !strings.HasPrefix(got, "MetaException") || regexp.MustCompile("TTransport|TProtocol|JDO|IOException|has been modified").MatchString(got) {
		t.Errorf("got %s", got)
	}
}

func TestReadOnlyLetsNoWriteThrough(t *testing.T) {
	f := newFixture(t, names.RuleOptions{}, errs.Forbidden.Errorf("read-only"))
	for _, m := range hive.Methods() {
		if name := m.Name(); m.Writes() && name != "set_ugi" && name != "setMetaConf" {
			if got := describe(f.call(name, texts("db", "t"))); !strings.HasSuffix(got, "lakegate: read-only") {
				t.Errorf("%s got %s", name, got)
			}
		}
	}
	if f.Dialed() != 0 {
		t.Error("the server was called")
	}
	f.want("get_table", texts("db", "t"), "{t db}")
}

func TestAnUnknownMethodIsRelayedOnlyWhereItCanGetAroundNothing(t *testing.T) {
	for want, fixtures := range map[string][]*fixture{
		"42": {plain(t)},
		"fault 1: Invalid method name: 'compact9' (lakegate": {
			newFixture(t, names.RuleOptions{ExcludeDatabases: []string{"x"}}, nil),
			newFixture(t, names.RuleOptions{Rename: map[string]string{"x": "y"}}, nil),
			newFixture(t, names.RuleOptions{}, errs.Forbidden.Errorf("read-only")),
		},
	} {
		for _, f := range fixtures {
			f.On("compact9", hivetest.Returns(wire.I32(42)))
			f.want("compact9", nil, want)
			f.want("absent", nil, "fault 1: Invalid method name: 'absent'")
		}
	}
}

func TestAnUnlockThatFailsIsSeenThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := plain(t)
		f.On("unlock", hivetest.Succeeds)
		f.Change(func() { f.Down = true })
		f.want("unlock", wire.Args(wire.Args(wire.I64(7))), "fault 6")
		time.Sleep(time.Minute)
		f.Change(func() { f.Down = false })
		time.Sleep(time.Minute)
		f.WantCalls(t, "unlock", 1)
		f.wantSent("unlock", "{{7}}")
	})
}

func TestALongListOfPartitionsArrivesWhole(t *testing.T) {
	for count, wantCalls := range map[int]int{3: 1, 3_000: 1, 10_000: 2} { // small, spooled, and too big to keep
		f := newFixture(t, names.RuleOptions{Rename: map[string]string{"legacy": "dw"}}, nil)
		partitions := make([]wire.Struct, count)
		for i := range partitions {
			partitions[i] = texts(fmt.Sprintf("%01000d", i), "legacy", "t")
		}
		f.On("get_partitions", hivetest.Returns(wire.StructList(partitions...)))
		for range 2 {
			reply := f.call("get_partitions_req", wire.Args(texts("", "dw", "t")))
			got := wire.Get[wire.List](wire.Get[wire.Struct](reply.Body, 0), 1).Structs()
			if !slices.EqualFunc(got, partitions, func(got, want wire.Struct) bool { return got.Text(1) == want.Text(1) && got.Text(2) == "dw" }) {
				t.Errorf("got %d partitions, which are not the %d under their local name", len(got), count)
			}
		}
		f.WantCalls(t, "get_partitions", wantCalls)
	}
}

func TestNoTranslationTruncatesAnIcebergTablesFolder(t *testing.T) {
	f := plain(t)
	f.On("truncate_table", hivetest.Succeeds)
	keepFiles := wire.Args(wire.StringMap(map[string]string{"truncateSkipDataDeletion": "true"}))
	f.want("truncate_table_req", wire.Args(texts("db", "t").With(6, keepFiles)), "{}")
	f.WantCalls(t, "truncate_table", 0)
	f.want("truncate_table_req", wire.Args(texts("db", "t")), "{}")
	f.On("get_table", hivetest.Returns(table("db", "t").With(9, wire.StringMap(map[string]string{"metadata_location": "file:///1.json"}))))
	f.want("truncate_table_req", wire.Args(texts("db", "t")), "MetaException: lakegate: this metastore would delete")
	f.WantCalls(t, "truncate_table", 1)
}

func TestATableIsServedWhicheverMethodTheServerHas(t *testing.T) {
	older, newer := plain(t), plain(t)
	newer.On("get_table", nil)
	newer.On("get_table_req", hivetest.Returns(wire.Args(table("db", "t"))))
	for _, f := range []*fixture{older, newer} {
		f.want("get_table", texts("db", "t"), "{t db}")
		f.want("get_table_req", wire.Args(texts("db", "t")), "{{t db}}")
	}
	older.want("get_table_req", wire.Args(texts("db", "missing")), "NoSuchObjectException")
	older.On("get_table", nil)
	older.want("get_table", texts("db", "u"), "fault 1")
}

func TestRepliesThatNoOneReadsHoldNoConnection(t *testing.T) {
	f := plain(t)
	partitions := slices.Repeat([]wire.Struct{texts(strings.Repeat("x", 1000), "db", "t")}, 10_000)
	f.On("get_partitions", hivetest.Returns(wire.StructList(partitions...)))
	for range 3 { // one more than there are connections
		kind, body, _ := f.proxy.Open("127.0.0.1").Answer(t.Context(), "get_partitions", texts("db", "t"))
		client, door := net.Pipe()
		defer client.Close()
		go func() { _ = wire.NewWriter(door, wire.Plain).Write(wire.Message{Kind: kind}, body) }()
		if _, err := client.Read(make([]byte, 1)); err != nil || body.Size() < 10_000_000 {
			t.Fatalf("got %d bytes and %v", body.Size(), err)
		}
	}
	f.want("get_table", texts("db", "t"), "{t db}")
	f.WantCalls(t, "get_partitions", 3)
}
