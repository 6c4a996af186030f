//go:build interop

package faults

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/interop/faultproxy"
)

// headStart is how long lakegate is kept from hearing of a fault while the rival works. The rival may be waiting
// for lakegate's lock.
const headStart = time.Second

// play is one case of the matrix under way.
type play struct {
	*trial
	op operation
	point
	before    world
	gate      gateway
	req       request
	theirs    []claim
	delivered bool
}

// run plays one case, checks it, and says how it ended.
func (tr *trial) run(op operation, at point) string {
	tr.do(op.setup...)
	p := &play{trial: tr, op: op, point: at, req: op.ours.request(tr), before: world{}}
	for _, w := range op.setup {
		w.apply(p.before)
	}
	if p.keyed {
		p.req.key = uuid.NewString()
	}

	first, fault := p.provoke()
	last := first
	if p.keyed {
		last = p.retry(last)
	}
	if p.killed || p.mustAbandon() {
		p.checkAbandoned(p.settled(p.gate), p.mustAbandon())
		p.awaitUnlocked()
	}
	erased := p.action == faultproxy.DeliverLate && p.deliver(fault, last)
	ending := p.checkTruth(last, erased)
	if p.keyed {
		// The ledger has the truth by now, and so must the key.
		last = p.retry(last)
		if ending = p.checkTruth(last, erased); last.unknown() && ending != abandoned {
			p.Errorf("the write is %s, and a retry got %v", ending, last)
		}
	}
	p.checkAbandoned(p.settled(p.gate), p.mustAbandon() && ending == abandoned)
	p.awaitUnlocked()
	if erased {
		ending += " late, over the rival"
	}
	if tr.Failed() {
		return ""
	}
	if p.killed {
		return fmt.Sprintf("killed, then %d: %s", last.status, ending)
	}
	return fmt.Sprintf("%d: %s", first.status, ending)
}

// provoke sends the request into the fault, and returns when the rival has finished too.
func (p *play) provoke() (answer, *faultproxy.Fault) {
	settings := patient
	if p.killed || p.mustAbandon() || p.staysOpen() {
		settings = brisk
	}
	var proxy *faultproxy.Proxy
	p.gate, proxy = p.proxied(settings)
	struck, rivalDone := make(chan struct{}), make(chan struct{})
	fault := proxy.Inject(faultproxy.Rule{Match: p.match(), Action: p.action, Meanwhile: func(faultproxy.Call) {
		defer close(struck)
		if p.killed {
			p.gate.Kill()
		}
		go func() {
			defer close(rivalDone)
			p.compete()
		}()
		select {
		case <-rivalDone:
		case <-time.After(headStart):
		}
	}})

	a := p.gate.send(p.req)
	if fault.Fired() != 1 {
		p.Fatalf("the fault fired %d times, and the answer was %v", fault.Fired(), a)
	}
	<-struck
	if p.killed {
		p.gate.Start()
	}
	<-rivalDone
	p.checkFirst(a)
	return a, fault
}

// compete makes the rival's writes. Like an engine, it builds a commit anew after a conflict.
func (p *play) compete() {
	if !p.rival {
		return
	}
	for _, w := range p.op.rival {
		a := p.direct.send(w.request(p.trial))
		if a.status == http.StatusConflict && strings.Contains(a.body, "CommitFailedException") {
			a = p.direct.send(w.request(p.trial))
		}
		if !a.ok() && !a.rejected() {
			p.Errorf("the rival, who met no fault, got %v", a)
		}
		p.theirs = append(p.theirs, claim{w, a, a.ok()})
	}
}

// withheld reports whether the source did not get the decisive message in time.
func (p *play) withheld() bool { return p.at == p.decisive && p.action != faultproxy.DropReply }

func (p *play) mustAbandon() bool { return p.withheld() && p.cannotFence(p.op) }

// staysOpen reports whether PostgreSQL is left waiting for a COMMIT of ours, perhaps for longer than the request lasts.
func (p *play) staysOpen() bool { return p.atCommit() && p.action == faultproxy.DeliverLate }

func (p *play) atCommit() bool { return strings.HasPrefix(p.messages[p.at], "COMMIT") }

// checkFirst checks that lakegate gave the most useful answer that it could know to be true.
func (p *play) checkFirst(a answer) {
	var fits bool
	switch {
	case p.killed:
		fits = a.status == 0
	case p.mustAbandon():
		fits = a.unknown()
	case a.unknown() && p.at < p.decisive:
		fits = p.keyed && p.atCommit() // it could not claim the key, and so knows nothing of earlier attempts
	case a.unknown() && p.at == p.decisive:
		fits = p.staysOpen()
	case p.at < p.decisive:
		fits = a.ok() || a.rejected() || a.unavailable()
	default:
		fits = a.ok() || a.rejected()
	}
	if !fits {
		p.Errorf("the answer was %v", a)
	}
}

// checkAbandoned checks that the design's exceptions end so, with their files kept, and that nothing else does.
func (p *play) checkAbandoned(l ledger, want bool) {
	p.Helper()
	if (l.count(abandoned) == 1) != want {
		p.Errorf("want an abandoned entry: %t; the ledger holds %+v", want, l)
	}
	for _, e := range l {
		if e.State == abandoned {
			for _, file := range e.Files {
				p.readFile(file)
			}
		}
	}
}

// retry repeats the request under its key until the answer is final or names an entry. On PostgreSQL half of the
// cases go through the other replica.
func (p *play) retry(previous answer) answer {
	gate := p.gate
	if !p.isMetastore() && (p.at+int(p.action))%2 == 0 {
		gate = p.direct
	}
	var a answer
	await(func() bool { a = gate.send(p.req); return !a.unknown() || p.ledger(gate).namedBy(a).ID != "" })
	switch {
	case previous.ok() || previous.rejected():
		if a.status != previous.status || a.body != previous.body {
			p.Errorf("a retry got\n%d %s\nafter\n%d %s", a.status, a.body, previous.status, previous.body)
		}
		return previous
	case !a.ok() && !a.rejected() && !a.unknown():
		p.Errorf("a retry got %v", a)
	}
	return a
}

// deliver lets the late message arrive, and reports whether it erased the rival's writes, as the design admits
// that an abandoned one can.
func (p *play) deliver(late *faultproxy.Fault, told answer) (erased bool) {
	if !p.mustAbandon() {
		late.Deliver()
		return false
	}
	p.checkTruth(told, false)
	late.Deliver()
	p.delivered = true
	now, ours := p.observe(p.op.kind), claim{write: p.op.ours, applied: true}
	return !explains(p.before, ours, p.theirs, now) && replay(p.before, []claim{ours}, now)
}

// checkTruth checks the catalog against what each writer was told, in the end by the ledger.
func (p *play) checkTruth(told answer, erased bool) (ending string) {
	p.Helper()
	theirs := p.theirs
	if erased {
		theirs = nil
	}
	var l ledger
	var now world
	truthful := func() bool {
		l, now = p.settled(p.gate), p.observe(p.op.kind)
		ending = map[bool]string{true: applied, false: refused}[told.ok()]
		if told.unknown() {
			ending = l.namedBy(told).State
		}
		// A drop or rename that lands once it is abandoned cannot be told from someone else's, and stays so.
		landed := ending == applied || ending == abandoned && (p.op.class == removal || p.op.class == renaming) && p.delivered &&
			explains(p.before, claim{p.op.ours, told, true}, theirs, now)
		return ending != "" && (l.count(applied) == 0 || l.count(applied) == 1 && ending == applied) &&
			explains(p.before, claim{p.op.ours, told, landed}, theirs, now)
	}
	// Only an abandoned entry has still to catch up.
	var ok bool
	if await(func() bool { ok = truthful(); return ok || l.count(abandoned) == 0 }); !ok {
		p.Errorf("from %v to %v\nwe were told %v\nthe rival %v\nthe ledger holds %+v", p.before, now, told, theirs, l)
	}
	return ending
}
