package sim

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/names"
)

// A flavour is a sort of source.
type flavour string

const (
	recording     flavour = "native"        // checks every write, and records its id
	conditional   flavour = "conditional"   // a metastore that checks the pointer on an alter
	unconditional flavour = "unconditional" // a metastore that does not
)

var flavours = []flavour{recording, conditional, unconditional}

// A slot is one of the catalog's names. Two are enough for a rename or a transaction, and keep writers colliding.
type slot int

const slots = 2

func (s slot) String() string { return string(rune('a' + s)) }
func (s slot) id() names.ID   { return names.ID{Namespace: names.Namespace{"ns"}, Name: s.String()} }
func (s slot) other() slot    { return 1 - s }
func slotOf(id names.ID) slot { return slot(id.Name[0] - 'a') }

// source is the server that holds the pointers, and the truth about what happened to them.
type source struct {
	flavour  flavour
	pointers [slots]commit.Pointer
	locks    [slots]*lock
	record   map[string]bool // whether each write was applied, on a recording source
	outage

	writes   map[string]*write // by ID
	landings []*landing
}

// A write is a [commit.Write] and whom it was for.
type write struct {
	commit.Write
	number  int
	op      *op // nil for a fence
	sent    bool
	outside bool // an outsider's, which the source never checks
	// conditional says that no copy of it can overwrite anything.
	conditional bool
	// unrecorded says that its sender unlocked while the ledger, being out of reach, still had it open.
	unrecorded bool
}

func (w *write) String() string {
	if w.op == nil {
		return fmt.Sprintf("write %d (a fence)", w.number)
	}
	return fmt.Sprintf("write %d (%s)", w.number, w.op)
}

func (w *write) slot() slot { return slotOf(w.Swaps[0].ID) }

// track returns the one write that stands for every copy of cw.
func (s *source) track(cw commit.Write, o *op) *write {
	if s.writes[cw.ID] == nil {
		s.writes[cw.ID] = &write{Write: cw, number: len(s.writes) + 1, op: o}
	}
	return s.writes[cw.ID]
}

// A landing is a write's taking effect.
type landing struct {
	*write
	at            time.Duration
	before, after [slots]commit.Pointer
	stray         bool // the lock that it was sent under had gone
	blind         bool // it replaced something other than what its writer had seen
	erased        bool // by the lock's new holder, who had compared before it landed
}

// apply is the arrival of a write that was sent under a lock, or under nil.
func (w *world) apply(wr *write, under *lock) (applied bool) {
	s, swaps, before := w.source, wr.Swaps, w.source.pointers
	blind := slices.ContainsFunc(swaps, func(swap commit.Swap) bool { return !s.pointers[slotOf(swap.ID)].Is(swap.Prev) })
	if !s.accepts(wr, swaps[0], blind) {
		w.logf("source refuses %s", wr)
		return false
	}
	for _, swap := range swaps {
		s.change(wr, swap)
	}
	s.record[wr.ID] = true
	w.landed(&landing{write: wr, at: w.now(), before: before, after: s.pointers, stray: under != nil && !s.holds(under), blind: blind})
	return true
}

func (s *source) accepts(wr *write, swap commit.Swap, blind bool) bool {
	current := s.pointers[slotOf(swap.ID)]
	_, recorded := s.record[wr.ID]
	switch {
	case wr.Action == commit.Rename && s.pointers[slotOf(wr.To)].Exists():
		return false
	case s.flavour == recording:
		return !recorded && !blind
	case !swap.Prev.Exists():
		return !current.Exists()
	case s.flavour == conditional && wr.Action != commit.Drop && !wr.outside:
		return current.Location == swap.Prev.Location
	default:
		return current.Exists()
	}
}

// change stores the object as its writer saw it, as a metastore's alter does.
func (s *source) change(wr *write, swap commit.Swap) {
	at := &s.pointers[slotOf(swap.ID)]
	switch {
	case wr.Action == commit.Drop:
		*at = commit.Pointer{}
	case wr.Action == commit.Rename:
		*at, s.pointers[slotOf(wr.To)] = commit.Pointer{}, swap.Prev
	case !swap.Prev.Exists():
		*at = commit.Pointer{Kind: swap.Kind, Location: swap.Next, Identity: strconv.Itoa(len(s.landings))}
	default:
		*at = commit.Pointer{Kind: swap.Kind, Location: swap.Next, Identity: swap.Prev.Identity}
		if s.flavour != recording {
			at.Previous = swap.Prev.Location
		}
	}
}

func (w *world) landed(l *landing) {
	w.logf("source applies %s", l.write)
	switch {
	case l.blind && !l.stray:
		w.erase(l)
	case l.blind && l.Action == commit.Drop:
		w.note(lateDrop, l.write)
	case l.blind:
		w.note(lateOverwrite, l.write)
	case l.op == nil:
		w.note(fenced, l.write)
	case len(l.Swaps) > 1:
		w.note(transacted, l.write)
	}
	w.source.landings = append(w.source.landings, l)
}

// erase marks the swaps that landed between a lock holder's comparison and its alter.
func (w *world) erase(overwrite *landing) {
	at := overwrite.slot()
	for _, l := range slices.Backward(w.source.landings) {
		if overwrite.Action == commit.Drop || l.after[at].Is(overwrite.Swaps[0].Prev) {
			return
		}
		if l.Action == commit.SwapPointers && !l.Creates() && l.slot() == at {
			l.erased = true
			w.note(lateErased, l.write)
		}
	}
}

// A lock is a metastore's, on some names. It binds only those who ask for it, and never expires.
type lock struct {
	holder   string
	slots    []slot
	released bool
}

// grant reports whether l is held, after taking it if it is free.
func (s *source) grant(l *lock) bool {
	if !l.released && !slices.ContainsFunc(l.slots, func(at slot) bool { return s.locks[at] != nil }) {
		for _, at := range l.slots {
			s.locks[at] = l
		}
	}
	return s.holds(l)
}

func (s *source) holds(l *lock) bool { return s.locks[l.slots[0]] == l }

func (s *source) release(l *lock) {
	l.released = true
	for at, held := range s.locks {
		if held == l {
			s.locks[at] = nil
		}
	}
}
