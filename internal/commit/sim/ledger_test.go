package sim

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/ledger"
)

// watchLedger makes the database keep every state that an entry has been in.
var watchLedger = []string{
	`CREATE TABLE shown (id TEXT, state TEXT)`,
	`CREATE TRIGGER on_insert AFTER INSERT ON ledger BEGIN INSERT INTO shown VALUES (new.id, new.state); END`,
	`CREATE TRIGGER on_update AFTER UPDATE ON ledger BEGIN INSERT INTO shown VALUES (new.id, new.state); END`,
}

// ledgerHasOpen reports whether an entry whose ID is like pattern has yet to be settled or abandoned.
func (w *world) ledgerHasOpen(pattern string) bool {
	const query = `SELECT 1 FROM ledger WHERE state IN ('sending', 'open') AND id LIKE $1 LIMIT 1`
	return must(w.db.Read().One(context.Background(), query, []any{pattern}, new(int)))
}

// checkLedger holds every verdict that the ledger has ever shown against what
// the source did. A write that overwrote others must have been shown abandoned,
// in an entry that is still there for an operator to find.
func (w *world) checkLedger() {
	abandoned := map[*write]bool{}
	var id, state string
	var kept bool
	const query = `SELECT id, state, id IN (SELECT id FROM ledger) FROM shown ORDER BY rowid`
	err := w.db.Read().Each(context.Background(), query, nil, []any{&id, &state, &kept}, func() {
		wr := w.source.writes[id]
		if kept {
			w.note(event("ledger: "+state), wr)
			abandoned[wr] = abandoned[wr] || ledger.State(state) == ledger.Abandoned
		}
		w.checkVerdict(wr, ledger.State(state))
	})
	if err != nil {
		panic(err)
	}

	for _, l := range w.source.landings {
		switch {
		case !l.blind || !l.stray:
		case l.conditional:
			w.failf("%s undid the work of others, though the source has a condition", l.write)
		case !abandoned[l.write] && !l.unrecorded && !l.op.mistaken:
			w.failf("%s undid the work of others, and the ledger did not show it abandoned", l.write)
		}
	}
}

func (w *world) checkVerdict(wr *write, state ledger.State) {
	landed := slices.ContainsFunc(w.source.landings, func(l *landing) bool { return l.write == wr && !l.erased })
	switch {
	case state == ledger.Applied && w.mistakable(wr):
		w.note(mistaken, wr)
		wr.op.mistaken = true
	case state == ledger.Applied && !landed, state == ledger.Refused && landed:
		w.failf("the ledger wrongly shows %s as %s", wr, state)
	}
}

// mistakable reports whether the protocol may take another write's work for wr's.
//
// On a metastore a rename or a drop leaves no mark of its own, and is judged by
// where the object is. That can mislead only if some other write took it from
// its name first, and no lock of wr's could have kept that write out.
func (w *world) mistakable(wr *write) bool {
	if w.source.flavour == recording || wr.Action == commit.SwapPointers {
		return false
	}
	at, identity := wr.slot(), wr.Swaps[0].Prev.Identity
	for _, l := range w.source.landings {
		took := l.at > wr.op.began && l.before[at].Identity == identity && l.after[at].Identity != identity
		switch {
		case l.write == wr:
			return false
		case took && (wr.Action == commit.Drop || l.Action == commit.Rename) && (l.stray || wr.conditional || wr.unrecorded):
			return true
		}
	}
	return false
}
