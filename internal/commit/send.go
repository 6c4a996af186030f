package commit

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
)

// maxLostRaces bounds how often one write starts again. It needs no pause in
// between: a race is lost only to a writer that has finished.
const maxLostRaces = 16

var errContended = errs.Conflict.Errorf("other writers got there first %d times in a row", maxLostRaces)

// lostRace reports whether a write was refused in a way that calls for planning it again.
func lostRace(err error) bool { return errs.Is(err, errs.Conflict) && errors.Is(err, ErrMoved) }

// untilWon calls try again after each lost race.
func untilWon(try func() error) error {
	for range maxLostRaces {
		if err := try(); !lostRace(err) {
			return err
		}
	}
	return errContended
}

// errSettledAgainst is the reason for refusing a write that was once in doubt.
var errSettledAgainst = errs.Conflict.Errorf("the write did not reach the source in time, and %w", ErrMoved)

// NewWriteID returns the ID of a [Write].
func NewWriteID() string { return uuid.Must(uuid.NewV7()).String() }

// send sends w, out of reach of a caller that hangs up, and settles it if it
// must. The reason of an InDoubt is fit for the caller. receipt is the answer
// for a retry under the same key, should w be applied.
func (c *Catalog) send(ctx context.Context, w Write, receipt ledger.Receipt) Outcome {
	ctx = context.WithoutCancel(ctx)
	w.ID = NewWriteID()
	holder := c.ledger.Holder()
	d := &doubt{Catalog: c, holder: holder, stored: stored{Write: w, Conditional: c.store.Conditional(w)}}

	// Without a key, a conditional write needs no intent: if this process dies,
	// the client hears nothing, keeps its files, and a late copy does no harm.
	needsIntent, intended := ledger.ClaimOf(ctx) != nil || !d.Conditional, false
	d.session = c.store.Begin(Lease{Holder: holder, BeforeSend: func(ctx context.Context) error {
		if needsIntent && !intended {
			intended, d.entry = true, d.newEntry(holder, receipt)
			if err := c.ledger.Intend(ctx, d.entry); err != nil {
				return err
			}
			if err := c.abandonEarlierDrops(ctx, w); err != nil {
				return err
			}
		}
		return c.ledger.CheckLease(ctx, holder)
	}})
	defer d.session.End(ctx)

	outcome := d.session.Send(ctx, w)
	if outcome == (Applied{}) {
		if err := d.checkLocksLasted(ctx); err != nil {
			outcome = InDoubt{Cause: err}
		}
	}
	switch outcome := outcome.(type) {
	case Applied:
		d.entry.State = ledger.Applied
	case Refused:
		d.entry.State = ledger.Refused
	case InDoubt:
		if !intended {
			d.entry = d.newEntry(holder, receipt)
		}
		return d.settleInRequest(ctx, outcome.Cause)
	}
	if intended {
		c.ledger.Forget(ctx, d.entry)
	}
	return outcome
}

// errorOf words an outcome of send as the [catalog.Catalog] contract does.
func errorOf(outcome Outcome) error {
	switch outcome := outcome.(type) {
	case Applied:
		return nil
	case Refused:
		return outcome.Reason
	case InDoubt:
		return outcome.Cause
	}
	panic("commit: a store returned no outcome")
}

// stored is what the ledger keeps of a write.
type stored struct {
	Write
	Conditional bool `json:"conditional"` // when it was sent, whatever the configuration says now
}

func (d *doubt) newEntry(holder string, receipt ledger.Receipt) ledger.Entry {
	details := ledger.Details{Operation: string(d.Action), Receipt: receipt}
	if d.Action == SwapPointers && d.Creates() {
		details.Operation = "create"
	}
	if d.Namespace != nil {
		details.Names = []string{d.Namespace.String()}
	}
	for _, swap := range d.Swaps {
		details.Names = append(details.Names, swap.ID.String())
		if swap.Next != "" && swap.Next != swap.Prev.Location {
			details.Files = append(details.Files, swap.Next)
		}
	}
	if d.Action == Rename {
		details.Names = append(details.Names, d.To.String())
	}
	var err error
	if details.Write, err = json.Marshal(d.stored, jsontext.AllowInvalidUTF8(true)); err != nil {
		panic(err) // only strings and numbers
	}
	return ledger.Entry{ID: d.ID, Catalog: d.name, Holder: holder, Created: time.Now(), Details: details}
}
