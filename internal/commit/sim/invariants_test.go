package sim

import (
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
)

// landingsOf returns the times that o took effect and kept it.
func (w *world) landingsOf(o *op) []*landing {
	return slices.DeleteFunc(slices.Clone(w.source.landings), func(l *landing) bool { return l.op != o || l.erased })
}

// checkAnswers holds each write's answers against each other, and against what the source did.
func (w *world) checkAnswers() {
	for _, o := range w.ops {
		if o.verb == load {
			continue
		}
		outcome, times := o.outcome().result, len(w.landingsOf(o))
		if times > 1 || outcome != unknown && !o.mistaken && outcome.ok != (times == 1) {
			w.failf("%s was answered %s, and applied %d times", o, outcome, times)
		}
		for _, a := range o.answers {
			if a.final() && a.result != outcome {
				w.failf("%s was answered both %s and %s", o, outcome, a.result)
			}
		}
	}
}

// checkFiles finds every file that a pointer has ever named, or that the log of a table names.
func (w *world) checkFiles() {
	for _, l := range w.source.landings {
		for _, swap := range l.Swaps {
			if swap.Next != "" && !w.files.exists(swap.Next) {
				w.failf("the file of %s is missing", l.write)
			}
		}
	}
	for at, p := range w.source.pointers {
		if p.Kind != catalog.Table {
			continue
		}
		for _, logged := range must(iceberg.ParseTable(w.files.at(p.Location).data)).PreviousFiles() {
			if !w.files.exists(logged) {
				w.failf("a file in the log of %s is missing", slot(at))
			}
		}
	}
}

// unrest returns what is left to be done, if anything.
func (w *world) unrest() string {
	switch {
	case w.busy > 0:
		return "requests are still running"
	case w.source.active(), w.files.active(),
		slices.ContainsFunc(w.gateways, func(p *process) bool { return p.pause.active() || p.stateOutage.active() }):
		return "a fault has not ended"
	case w.source.locks != [slots]*lock{}:
		return "a lock is still held"
	case w.ledgerHasOpen("%"):
		return "the ledger has an open entry"
	default:
		return ""
	}
}
