//go:build interop

package metastore

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

func lastAlter(proxy *faultproxy.Proxy) (args wire.Struct) {
	for _, call := range proxy.Calls() {
		if call.Name == alterTable {
			args = call.Body
		}
	}
	return args
}

// expectedPointer returns the condition of the last alter.
func expectedPointer(proxy *faultproxy.Proxy) string {
	return wire.Get[wire.Map](wire.Get[wire.Struct](lastAlter(proxy), 4), 1).Strings()["expected_parameter_value"]
}

// collectionsOf returns the ids of the lists, maps and structs in a table's storage descriptor.
func collectionsOf(t hive.Table) (ids []int16) {
	for _, field := range t.Storage() {
		if slices.Contains([]wire.Type{wire.TypeList, wire.TypeMap, wire.TypeStruct}, field.Value.Type()) {
			ids = append(ids, field.ID)
		}
	}
	return ids
}

// startCommit commits in the background, and returns when the fault has befallen it.
func (f *fixture) startCommit(g gateway, fault *faultproxy.Fault, table, update string) <-chan error {
	f.Helper()
	done := make(chan error, 1)
	go func() { done <- f.commit(g, table, update) }()
	select {
	case <-fault.Firing():
	case err := <-done:
		f.Fatalf("the commit ended before the fault: %v", err)
	}
	return done
}

func testCallsOfACommit(f *fixture) {
	created := f.create("t", "")
	g, proxy := f.proxied(hms.Options{})
	f.ok(f.commit(g, "t", set("k", "1")))
	// A connection is tested when it is new, or has rested.
	calls := slices.DeleteFunc(methods(proxy.Calls()), func(name string) bool { return name == "getStatus" })
	f.equal("calls", calls, []string{"get_table_req", "lock", "get_table_req", alterTable, "unlock"})
	f.equal("condition", expectedPointer(proxy), created.MetadataLocation)
	f.equal("collections, of which a server would clear each that is unset",
		collectionsOf(hive.Table(wire.Get[wire.Struct](lastAlter(proxy), 3))), collectionsOf(f.stored("t")))

	g, proxy = f.proxied(hms.Options{OmitExpectedPointer: true})
	f.ok(f.commit(g, "t", set("k", "2")))
	f.equal("condition", expectedPointer(proxy), "")
}

func testStalePointer(f *fixture) {
	metadata, err := iceberg.ParseTable(f.create("t", "").Metadata)
	f.ok(err)
	f.create("taken", "")
	store := f.gate.store
	outdated, err := store.Load(f.ctx, f.id("t"))
	f.ok(err)
	f.ok(f.commit(f.gate, "t", set("k", "v")))
	current, err := store.Load(f.ctx, f.id("t"))
	f.ok(err)
	namesake := current
	namesake.Identity = "another"

	before := f.stored("t")
	for _, stale := range []commit.Pointer{outdated, namesake} {
		for write, outcome := range map[string]commit.Outcome{
			"swap":              committest.Send(f, store, commit.Write{Action: commit.SwapPointers, Swaps: []commit.Swap{{ID: f.id("t"), Kind: catalog.Table, Prev: stale, Next: "next", Base: metadata, Metadata: metadata}}}),
			"create":            committest.Send(f, store, commit.Write{Action: commit.SwapPointers, Swaps: []commit.Swap{{ID: f.id("t"), Kind: catalog.Table, Next: "next", Metadata: metadata}}}),
			"drop":              committest.Send(f, store, commit.Write{Action: commit.Drop, Swaps: []commit.Swap{{ID: f.id("t"), Prev: stale}}}),
			"rename":            committest.Send(f, store, commit.Write{Action: commit.Rename, Swaps: []commit.Swap{{ID: f.id("t"), Prev: stale}}, To: f.id("u")}),
			"rename onto taken": committest.Send(f, store, commit.Write{Action: commit.Rename, Swaps: []commit.Swap{{ID: f.id("t"), Prev: current}}, To: f.id("taken")}),
		} {
			if refused, _ := outcome.(commit.Refused); !errors.Is(refused.Reason, commit.ErrMoved) {
				f.Errorf("%s from %+v: got %+v, want a lost race", write, stale, outcome)
			}
		}
	}
	f.equal("table", f.stored("t"), before)
	f.equal("locked", f.isLocked("t"), false)
}

func testLockFreeTable(f *fixture) {
	f.create("t", `"engine.hive.lock-enabled": "false"`)
	f.ok(errOf(f.gate.LoadTable(f.ctx, f.id("t"), catalog.AllSnapshots)))
	f.fails(errs.Forbidden, f.commit(f.gate, "t", set("k", "v")), "read-only", "conditional_alter")
	f.fails(errs.Forbidden, f.gate.Rename(f.ctx, catalog.Table, f.id("t"), f.id("u")))
	f.fails(errs.Forbidden, f.gate.Drop(f.ctx, catalog.Table, f.id("t")))
	f.equal("files", len(f.files()), 1)
	if f.version == rig.Hive3 { // which ignores the condition
		return
	}

	opts := hms.Options{ConditionalAlter: true, OmitExpectedPointer: true}
	g, proxy := f.proxied(opts)
	stall := proxy.Inject(faultproxy.Rule{Method: alterTable, Action: faultproxy.Stall})
	done := f.startCommit(g, stall, "t", set("slow", "1"))
	rival := f.open(opts)
	f.ok(f.commit(rival, "t", set("first", "1")))
	f.ok(f.commit(rival, "t", set("second", "1")))
	stall.Deliver()
	f.ok(<-done)

	loaded, err := g.LoadTable(f.ctx, f.id("t"), catalog.AllSnapshots)
	f.ok(err)
	f.says(string(loaded.Metadata), `"slow"`, `"first"`, `"second"`)
	f.equal("alters", count(proxy, alterTable), 2)
	f.ok(g.Rename(f.ctx, catalog.Table, f.id("t"), f.id("u")))
	f.ok(g.Drop(f.ctx, catalog.Table, f.id("u")))
	f.equal("locks", count(proxy, "lock"), 0)
}

func testLockWait(f *fixture) {
	f.create("t", "")
	held, err := f.hive.Lock(f.ctx, "rival", f.name("t"))
	f.ok(err)
	impatient := f.open(hms.Options{LockTimeout: 200 * time.Millisecond})
	f.fails(errs.Unavailable, f.commit(impatient, "t", set("k", "v")), `user "rival"`, `agent "lakegate-`)
	f.fails(errs.Unavailable, impatient.Rename(f.ctx, catalog.Table, f.id("t"), f.id("u")), "rival")
	f.fails(errs.Unavailable, impatient.Drop(f.ctx, catalog.Table, f.id("t")), "rival")
	f.equal("files", len(f.files()), 1)

	g, proxy := f.proxied(hms.Options{})
	poll := proxy.Inject(faultproxy.Rule{Method: "check_lock", Action: faultproxy.DropReply})
	done := f.startCommit(g, poll, "t", set("k", "v"))
	held.Release(f.ctx)
	f.ok(<-done)
	f.equal("locked", f.isLocked("t") || f.isLocked("u"), false)
}

func testLostLockMessages(f *fixture) {
	f.create("t", "")
	g, proxy := f.proxied(hms.Options{})
	for _, rule := range []faultproxy.Rule{
		{Method: "lock", Action: faultproxy.DropReply, Times: 1},
		{Method: "unlock", Action: faultproxy.DropReply, Times: 1},
		{Method: "unlock", Action: faultproxy.DropRequest, Times: 5},
	} {
		fault := proxy.Inject(rule)
		f.ok(f.commit(g, "t", set(rule.Method, time.Now().String())))
		f.awaitUnlocked("t")
		f.equal("faults", fault.Fired(), rule.Times)
	}

	late := proxy.Inject(faultproxy.Rule{Method: "lock", Action: faultproxy.DeliverLate})
	f.fails(errs.Unavailable, f.commit(g, "t", set("k", "v")))
	late.Deliver()
	f.equal("faults", late.Fired(), 1)
	f.awaitUnlocked("t")
}

// TestFramedServerThatExpiresLocks has the tests that need other settings, or a restart.
func TestFramedServerThatExpiresLocks(t *testing.T) {
	const expiry = 4 * time.Second
	server := rig.Metastore(t, rig.Hive3, "hive.metastore.thrift.framed.transport.enabled=true", "hive.txn.timeout="+expiry.String(),
		"hive.compactor.initiator.on=true", "hive.timedout.txn.reaper.start=1s", "hive.timedout.txn.reaper.interval=1s")

	t.Run("Heartbeats", func(t *testing.T) {
		f := newFixture(t, server, rig.Hive3, true)
		// Two commits stall under their locks, and the heartbeats of one are lost.
		stall := func(table string) (*faultproxy.Proxy, *faultproxy.Fault, <-chan error) {
			f.create(table, "")
			g, proxy := f.proxied(hms.Options{})
			fault := proxy.Inject(faultproxy.Rule{Method: "get_table_req", Skip: 1, Action: faultproxy.Stall})
			return proxy, fault, f.startCommit(g, fault, table, set("k", "v"))
		}
		_, keptStall, kept := stall("kept")
		time.Sleep(expiry / 2)
		proxy, lostStall, lost := stall("lost")
		beats := proxy.Inject(faultproxy.Rule{Method: "heartbeat", Action: faultproxy.DropRequest, Times: -1})
		f.awaitUnlocked("lost")
		proxy.Heal()
		f.equal("heartbeats were lost", beats.Fired() > 0, true)
		f.equal("the older lock is held", f.isLocked("kept"), true)

		keptStall.Deliver()
		f.ok(<-kept)
		lostStall.Deliver()
		f.fails(errs.Unavailable, <-lost, "expired")
		f.equal("alters without the lock", count(proxy, alterTable), 0)
	})

	t.Run("Restart", func(t *testing.T) {
		f := newFixture(t, server, rig.Hive3, true)
		f.create("t", "")
		f.ok(f.commit(f.gate, "t", set("before", "1")))
		writer := f.open(hms.Options{})
		f.ok(f.commit(writer, "t", set("other", "1")))
		server.Kill()
		server.Start()
		f.ok(errOf(writer.CreateNamespace(f.ctx, unusedNamespace(), nil))) // a write with no read before it
		f.ok(f.commit(f.gate, "t", set("after", "1")))
		f.equal("properties", f.parameter("before")+f.parameter("after"), "11")
	})
}
