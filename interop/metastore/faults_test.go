//go:build interop

package metastore

import (
	"fmt"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/interop/faultproxy"
)

// write is an operation in a database of its own.
type write struct {
	name, method string
	metaSlot     int16 // of MetaException in the method's reply
	prepare      func(*fixture)
	run          func(*fixture, gateway) error
	tookEffect   func(*fixture) bool
}

func withTable(f *fixture) { f.create("t", "") }

func (f *fixture) databaseExists() bool {
	db, err := f.hive.Database(f.ctx, f.ns[0])
	f.ok(err)
	return db != nil
}

var writes = []write{
	{
		"create", "create_table", 3, func(*fixture) {},
		func(f *fixture, g gateway) error { return errOf(g.CreateTable(f.ctx, f.id("t"), tableDefinition(""))) },
		func(f *fixture) bool { return errOf(f.gate.LoadTable(f.ctx, f.id("t"), catalog.AllSnapshots)) == nil },
	},
	{
		"commit", alterTable, 2, withTable,
		func(f *fixture, g gateway) error { return f.commit(g, "t", set("k", "v")) },
		func(f *fixture) bool {
			f.ok(errOf(f.gate.LoadTable(f.ctx, f.id("t"), catalog.AllSnapshots)))
			return f.parameter("k") == "v"
		},
	},
	{
		"rename", alterTable, 2, withTable,
		func(f *fixture, g gateway) error { return g.Rename(f.ctx, catalog.Table, f.id("t"), f.id("u")) },
		func(f *fixture) bool { return f.stored("u") != nil },
	},
	{
		"drop", "drop_table", 2, withTable,
		func(f *fixture, g gateway) error { return g.Drop(f.ctx, catalog.Table, f.id("t")) },
		func(f *fixture) bool { return f.stored("t") == nil },
	},
	{
		"create namespace", "create_database", 3, func(f *fixture) { f.ns = unusedNamespace() },
		func(f *fixture, g gateway) error { return errOf(g.CreateNamespace(f.ctx, f.ns, nil)) },
		(*fixture).databaseExists,
	},
	{
		"update namespace", "alter_database", 1, func(*fixture) {},
		func(f *fixture, g gateway) error {
			return errOf(g.UpdateNamespace(f.ctx, f.ns, catalog.Properties{"k": "v"}, nil))
		},
		func(f *fixture) bool {
			props, err := f.gate.LoadNamespace(f.ctx, f.ns)
			f.ok(err)
			return props["k"] == "v"
		},
	},
	{
		"drop namespace", "drop_database", 3, func(*fixture) {},
		func(f *fixture, g gateway) error { return g.DropNamespace(f.ctx, f.ns) },
		func(f *fixture) bool { return !f.databaseExists() },
	},
}

func testFaultyWrites(f *fixture) {
	for _, w := range writes {
		thrown := wire.Struct{{ID: w.metaSlot, Value: wire.Args(wire.String("java.lang.IllegalStateException: Event not set up correctly"))}}
		for _, tc := range []struct {
			fault      string
			action     faultproxy.Action
			want       string
			tookEffect bool
		}{
			{"reply lost", faultproxy.DropReply, "success", true},
			{"exception before the change", faultproxy.Answer, "unavailable", false},
			{"exception after the change", faultproxy.Rewrite, "success", true},
		} {
			f.ns = unusedNamespace()
			f.ok(errOf(f.gate.CreateNamespace(f.ctx, f.ns, nil)))
			w.prepare(f)
			g, proxy := f.proxied(hms.Options{})
			fault := proxy.Inject(faultproxy.Rule{Method: w.method, Action: tc.action, Body: thrown})
			got := "success"
			if err := w.run(f, g); err != nil {
				got = errs.KindOf(err).String()
			}
			f.ok(g.store.Close())

			const report = "%s, took effect %t, %d fault, sent %d time, locked %t"
			f.equal(w.name+", "+tc.fault,
				fmt.Sprintf(report, got, w.tookEffect(f), fault.Fired(), count(proxy, w.method), f.isLocked("t")),
				fmt.Sprintf(report, tc.want, tc.tookEffect, 1, 1, false))
		}
	}
}

func testLateAlter(f *fixture) {
	f.create("t", "")
	g, proxy := f.proxied(hms.Options{})
	late := proxy.Inject(faultproxy.Rule{Method: alterTable, Action: faultproxy.DeliverLate})
	doubted := make(chan error)
	go func() { doubted <- f.commit(g, "t", set("late", "1")) }()
	<-late.Firing()
	f.equal("locked over the doubt", f.isLocked("t"), true)
	late.Deliver()
	f.ok(<-doubted)
	f.ok(f.commit(f.gate, "t", set("next", "1")))
	f.equal("both commits", f.parameter("late")+f.parameter("next"), "11")
}

func testFailover(f *fixture) {
	f.create("t", "")
	first, second := f.proxy(), f.proxy()
	g := f.open(hms.Options{URIs: []string{f.refusingURI(), first.URI, second.URI}})
	f.ok(f.commit(g, "t", set("k", "1")))

	// The first server fails while it holds our lock, which the second then releases.
	outage := first.Inject(faultproxy.Rule{Action: faultproxy.DropRequest, Skip: 2, Times: -1})
	f.ok(f.commit(g, "t", set("k", "2")))
	f.ok(f.commit(g, "t", set("k", "3")))
	f.equal("faults, and alters on each server", []int{outage.Fired(), count(first, alterTable), count(second, alterTable)}, []int{1, 1, 2})
	f.equal("locked", f.isLocked("t"), false)
}
