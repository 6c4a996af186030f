package sim

import (
	"context"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
)

// client loads a name and writes to it, in a way that suits what it saw, a few times.
func (w *world) client(a *actor) {
	for range 1 + a.IntN(3) {
		a.sleep(a.upTo([]time.Duration{50 * time.Millisecond, 3 * time.Second}[a.IntN(2)]))
		at := slot(a.IntN(3) / 2)
		seen := w.attempt(a, w.newOp(op{verb: load, slot: at}), w.anyGateway(a))
		o := w.newOp(op{verb: w.chooseVerb(a, seen), slot: at, parent: seen.object.head, keyed: a.oneIn(2)})

		if o.keyed && w.strikes(a, 5, duplicated, o) {
			w.spawn(func(a *actor) { w.attempt(a, o, w.anyGateway(a)) })
		}
		r := w.attempt(a, o, w.anyGateway(a))
		for retries := 0; o.keyed && !r.final() && retries < 2; retries++ {
			a.sleep(a.upTo(time.Second))
			w.note(retried, o)
			r = w.attempt(a, o, w.anyGateway(a))
		}
	}
}

func (w *world) chooseVerb(a *actor, seen result) verb {
	verbs := []verb{stamp, stamp, stamp, rename, drop}
	switch {
	case seen.final() && !seen.ok:
		return create
	case w.kind == catalog.Table && w.source.flavour == recording:
		verbs = append(verbs, appendTo, appendTo, transact, transact)
	case w.kind == catalog.Table:
		verbs = append(verbs, appendTo, appendTo, appendTo)
	}
	return verbs[a.IntN(len(verbs))]
}

// anyGateway returns one that takes connections, or nil.
func (w *world) anyGateway(a *actor) *process {
	up := slices.DeleteFunc(slices.Clone(w.gateways), func(p *process) bool { return p.dead() || p.catalog == nil })
	if len(up) == 0 {
		return nil
	}
	return up[a.IntN(len(up))]
}

// attempt sends o to p, and records the answer.
func (w *world) attempt(a *actor, o *op, p *process) result {
	r := result{failure: errs.Unavailable}
	if p != nil {
		w.logf("%s is sent %s", p, o)
		r = p.request(a, o)
	}
	w.logf("%s is answered: %s", o, r)
	if r.final() && len(o.answers) > 0 && o.outcome().result == unknown {
		w.note(keyResolved, o)
	}
	if r.failure == errs.Internal && !r.ok || r.failure == errs.Corrupt || r.failure == errs.NotFound || r.failure == errs.Invalid {
		w.failf("%s failed as %s", o, r)
	}
	o.answers = append(o.answers, answer{r, w.now()})
	return r
}

// request returns what the client learns, which is nothing if either end goes away.
func (p *process) request(client *actor, o *op) result {
	connection, hangUp := context.WithCancel(p.life)
	defer hangUp()
	reply := unknown
	p.spawn(func(a *actor) {
		defer hangUp()
		if p.resume(a) != nil {
			return
		}
		a.op = o
		r := o.run(a.context(connection), p.catalog, p.kind)
		if p.step(a) == nil && connection.Err() == nil {
			if reply = r; r == unknown {
				p.note(toldUnknown, o)
			}
		}
	})

	patience := time.Minute
	if !p.calm && client.oneIn(10) {
		patience = client.upTo(300 * time.Millisecond)
	}
	if client.sleepOr(patience, connection.Done()) {
		p.note(hungUp, o)
		hangUp()
	}
	client.step()
	return reply
}
