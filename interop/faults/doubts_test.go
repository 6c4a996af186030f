//go:build interop

package faults

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/interop/faultproxy"
)

const alterTable = "alter_table_with_environment_context"

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// calls returns the proxy's calls of a method.
func calls(proxy *faultproxy.Proxy, method string) []faultproxy.Call {
	return slices.DeleteFunc(proxy.History(), func(call faultproxy.Call) bool { return call.Name != method })
}

// appending is an append to an ordinary table.
var appending = operation{
	kind: tables, setup: []write{createNamespace("setup"), tables.create("t", "setup")}, ours: appendTo("t", "ours"),
}

// committing returns a test for the message that commits an append.
func (tr *trial) committing() func(faultproxy.Call) bool {
	sc := tr.studio.record(tr.T, appending, "")
	return point{script: sc, at: sc.decisive}.match()
}

// expectWriters checks the history of the table "t", and that its files exist.
func (tr *trial) expectWriters(want string) {
	tr.Helper()
	equal(tr.T, "the table's writers", tr.observe(tables)["t"], want)
}

// doubt sends a write that has to end as unknown.
func (tr *trial) doubt(g gateway, w write) answer {
	tr.Helper()
	a := g.send(w.request(tr))
	if !a.unknown() {
		tr.Fatalf("got %v, want an unknown outcome", a)
	}
	return a
}

// awaitEntry waits until the entry that an answer names has a state.
func (tr *trial) awaitEntry(g gateway, a answer, state string) {
	tr.Helper()
	var e entry
	if !await(func() bool { e = tr.ledger(g).namedBy(a); return e.State == state }) {
		tr.Fatalf("the entry of %v is %+v, want it %s", a, e, state)
	}
}

func testCallsOfACommit(tr *trial) {
	tr.do(appending.setup...)
	gate, proxy := tr.proxied("")
	tr.must(gate, appending.ours.request(tr))
	var got []string
	for _, call := range proxy.History() {
		if call.Name != "getStatus" && call.Name != "heartbeat" { // these test a new connection, or a lock that is a second old
			got = append(got, call.Name)
		}
	}
	equal(tr.T, "calls", got, []string{"get_table_req", "lock", "get_table_req", alterTable, "unlock"})
}

// The first alter lands just before its resend, which the server then rejects as if a rival had won.
func testLostReplyResendRejected(tr *trial) {
	tr.do(createNamespace("setup"), lockFreeTable)
	gate, proxy := tr.proxied("")
	first := proxy.Inject(faultproxy.Rule{Method: alterTable, Action: faultproxy.DeliverLate})
	resend := proxy.Inject(faultproxy.Rule{Method: alterTable, Action: faultproxy.Stall})
	req, answered := appendTo("t", "ours").request(tr), make(chan answer)
	go func() { answered <- gate.send(req) }()
	select {
	case <-resend.Firing():
	case a := <-answered:
		tr.Fatalf("got %v before any resend", a)
	}
	first.Deliver()
	resend.Deliver()

	equal(tr.T, "answer", (<-answered).String(), "200")
	tr.expectWriters("setup ours")
}

// loseReplyUnder starts a gateway that will not hear of its next alter, on top of which a rival commits.
func (tr *trial) loseReplyUnder(settings string, rival ...write) (gateway, *faultproxy.Fault) {
	gate, proxy := tr.proxied(settings)
	return gate, proxy.Inject(faultproxy.Rule{Method: alterTable, Action: faultproxy.DropReply, Meanwhile: func(faultproxy.Call) {
		for _, w := range rival {
			equal(tr.T, "the rival's answer", tr.direct.send(w.request(tr)).String(), "200")
		}
	}})
}

func testLostReplyRivalOnTop(tr *trial) {
	tr.do(createNamespace("setup"), lockFreeTable)
	gate, fault := tr.loseReplyUnder(patient, appendTo("t", "rival1"), appendTo("t", "rival2"))
	tr.must(gate, tables.change("t", "ours").request(tr))
	equal(tr.T, "faults", fault.Fired(), 1)
	tr.expectWriters("setup ours rival1 rival2")
}

// Once the log has lost our file, only a snapshot is left as evidence.
func testLostReplyLogTrimmed(tr *trial) {
	tr.do(createNamespace("setup"), lockFreeTable)
	tr.must(tr.direct, post(tr.path("tables", "t"),
		`{"requirements": [], "updates": [{"action": "set-properties", "updates": {"write.metadata.previous-versions-max": "1"}}]}`))
	rival := []write{appendTo("t", "rival1"), appendTo("t", "rival2"), appendTo("t", "rival3")}

	gate, afterAppend := tr.loseReplyUnder(patient, rival...)
	tr.must(gate, appendTo("t", "ours").request(tr))

	gate, afterChange := tr.loseReplyUnder(brisk, rival...)
	a := tr.doubt(gate, tables.change("t", "ours"))
	e := tr.ledger(gate).namedBy(a)
	if e.State != open && e.State != abandoned || len(e.Files) == 0 {
		tr.Errorf("with no evidence, the entry is %+v", e)
	}
	for _, file := range e.Files {
		tr.readFile(file)
	}
	equal(tr.T, "faults", afterAppend.Fired()+afterChange.Fired(), 2)
	tr.expectWriters("rival2 rival3")
}

func testLostReplyToCommit(tr *trial) {
	tr.do(appending.setup...)
	gate, proxy := tr.proxied(patient)
	fault := proxy.Inject(faultproxy.Rule{Match: tr.committing(), Action: faultproxy.DropReply})
	tr.must(gate, appending.ours.request(tr))
	equal(tr.T, "faults", fault.Fired(), 1)
	tr.expectWriters("setup ours")
}

// outageFrom makes the source unreachable from the decisive message on, which meets the action.
func (tr *trial) outageFrom(proxy *faultproxy.Proxy, action faultproxy.Action) *faultproxy.Fault {
	return proxy.Inject(faultproxy.Rule{Match: tr.committing(), Action: action, Meanwhile: func(faultproxy.Call) {
		proxy.Inject(faultproxy.Rule{Action: faultproxy.DropRequest, Times: -1})
	}})
}

func testLostReplySourceGone(tr *trial) {
	tr.do(appending.setup...)
	gate, proxy := tr.proxied(brisk)
	fault := tr.outageFrom(proxy, faultproxy.DropReply)
	a := tr.doubt(gate, appending.ours)
	equal(tr.T, "faults", fault.Fired(), 1)
	tr.expectWriters("setup ours")

	proxy.Heal()
	tr.awaitEntry(gate, a, applied)
	tr.awaitUnlocked()
	tr.expectWriters("setup ours")
}

func testDoubtIsFencedAfterOutage(tr *trial) {
	tr.do(appending.setup...)
	gate, proxy := tr.proxied(brisk)
	late := tr.outageFrom(proxy, faultproxy.DeliverLate)
	a := tr.doubt(gate, appending.ours)
	equal(tr.T, "faults", late.Fired(), 1)

	proxy.Heal()
	tr.awaitEntry(gate, a, refused)
	late.Deliver()
	tr.expectWriters("setup")
	tr.awaitUnlocked()
}

// An alter arrives after the unlock and two later commits.
func testOverdueAlterIsRejected(tr *trial) {
	tr.do(appending.setup...)
	gate, proxy := tr.proxied(patient)
	late := proxy.Inject(faultproxy.Rule{Method: alterTable, Action: faultproxy.DeliverLate})
	for _, writer := range []string{"ours", "second", "third"} {
		tr.must(gate, appendTo("t", writer).request(tr))
	}
	late.Deliver()

	equal(tr.T, "faults", late.Fired(), 1)
	tr.expectWriters("setup ours second third")
	for _, alter := range calls(proxy, alterTable) {
		equal(tr.T, "an alter has a condition", bytes.Contains(alter.Bytes, []byte("expected_parameter_value")), true)
	}
}

// On a server that ignores the condition, that alter erases the later commits. All that lakegate can do is hold
// the lock for a time, send nothing twice, and tell the truth.
func testOverdueAlterIsAbandoned(tr *trial) {
	tr.do(appending.setup...)
	gate, proxy := tr.proxied(brisk)
	late := proxy.Inject(faultproxy.Rule{Method: alterTable, Action: faultproxy.DeliverLate})
	a := tr.doubt(gate, appending.ours)
	tr.awaitEntry(gate, a, abandoned)
	equal(tr.T, "faults and alters", []int{late.Fired(), len(calls(proxy, alterTable))}, []int{1, 1})

	tr.do(appendTo("t", "second"), appendTo("t", "third"))
	tr.expectWriters("setup second third")
	late.Deliver()
	tr.expectWriters("setup ours")
	tr.awaitEntry(gate, a, applied)
}

func testAbandonedDropGuardsItsName(tr *trial) {
	tr.do(appending.setup...)
	gate, proxy := tr.proxied(brisk)
	fault := proxy.Inject(faultproxy.Rule{Method: "drop_table", Action: faultproxy.DropRequest})
	a := tr.doubt(gate, tables.drop("t"))
	tr.awaitEntry(gate, a, abandoned)
	equal(tr.T, "faults and drops", []int{fault.Fired(), len(calls(proxy, "drop_table"))}, []int{1, 1})

	tr.do(tables.drop("t"))
	create := tables.create("t", "ours").request(tr)
	refusal := gate.send(create)
	e := tr.ledger(gate).namedBy(refusal)
	equal(tr.T, "the refusal, and the entry that it names", fmt.Sprint(refusal.status, " ", e.State), "409 abandoned")

	tr.must(gate, post("/admin/v1/commits/"+e.ID+"/close", ""))
	tr.must(gate, create)
	tr.expectWriters("ours")
}
