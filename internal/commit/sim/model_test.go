package sim

import (
	"fmt"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/lakegate/lakegate/internal/errs"
)

// An object is what clients can see of a table or view. The zero object is a free name.
type object struct {
	marks uint64 // a bit for each write that it shows
	last  int    // the latest stamp
	head  int    // the current snapshot
}

func (o object) exists() bool { return o.marks != 0 }

func (o object) String() string {
	var marks []int
	for mark := range 64 {
		if o.marks>>mark&1 == 1 {
			marks = append(marks, mark)
		}
	}
	return fmt.Sprintf("%v last %d head %d", marks, o.last, o.head)
}

func (o object) stamped(mark int) object  { return object{o.marks | 1<<mark, mark, o.head} }
func (o object) appended(mark int) object { return object{o.marks | 1<<mark, o.last, mark} }

// contents is the state of the model: a catalog that does one thing at a time.
type contents [slots]object

// after returns what o makes of c, and whether it can be done at all.
func (c contents) after(o *op) (_ contents, possible bool) {
	this, other := &c[o.slot], &c[o.slot.other()]
	possible = this.exists()
	switch o.verb {
	case load:
	case create:
		possible, *this = !possible, this.stamped(o.mark)
	case stamp:
		*this = this.stamped(o.mark)
	case appendTo:
		possible, *this = possible && this.head == o.parent, this.appended(o.mark)
	case transact:
		possible = possible && this.head == o.parent && other.exists()
		*this, *other = this.appended(o.mark), other.stamped(o.mark)
	case rename:
		possible = possible && !other.exists()
		*this, *other = object{}, *this
	case drop:
		*this = object{}
	}
	return c, possible
}

// justifies reports whether c is a reason for o to fail in that way.
func (c contents) justifies(o *op, failure errs.Kind) bool {
	this, other := c[o.slot], c[o.slot.other()]
	switch failure {
	case errs.NoSuchTable, errs.NoSuchView:
		return !this.exists() || o.verb == transact && !other.exists()
	case errs.AlreadyExists:
		return o.verb == create && this.exists() || o.verb == rename && other.exists()
	default:
		return true // it says nothing of the catalog
	}
}

var model = porcupine.Model{
	Init: func() any { return contents{} },
	Step: func(state, input, output any) (bool, any) {
		if imposed, ok := input.(contents); ok {
			return true, imposed
		}
		before, o, r := state.(contents), input.(*op), output.(result)
		switch after, possible := before.after(o); {
		case r.ok:
			return possible && after[o.slot] == r.object, after
		case r == unknown && possible:
			return true, after
		default:
			return before.justifies(o, r.failure), before
		}
	},
}

// checkLinearizable checks what the clients saw. A write with no known outcome
// never returns, so it may take effect at any time, or after the last load.
//
// Where a metastore took a write that no catalog would, the history has what
// that write imposed, at that instant. Other checks say whether it may.
func (w *world) checkLinearizable() {
	var history []porcupine.Operation
	for _, l := range w.source.landings {
		if l.blind || l.erased {
			history = append(history, porcupine.Operation{Input: w.contentsAfter(l), Call: int64(l.at), Return: int64(l.at)})
		}
	}
	for _, o := range w.ops {
		if slices.ContainsFunc(w.landingsOf(o), func(l *landing) bool { return l.blind }) {
			continue
		}
		outcome := o.outcome()
		if outcome.result == unknown || o.mistaken {
			if o.verb == load {
				continue
			}
			outcome = answer{unknown, math.MaxInt64}
		}
		history = append(history, porcupine.Operation{Input: o, Call: int64(o.began), Output: outcome.result, Return: int64(outcome.at)})
	}
	if !porcupine.CheckOperations(model, history) {
		w.failf("the history is not linearizable")
	}
}

func (w *world) contentsAfter(l *landing) (c contents) {
	for at, p := range l.after {
		if p.Exists() {
			c[at] = objectIn(w.files.at(p.Location).data)
		}
	}
	return c
}
