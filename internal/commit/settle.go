package commit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
)

// A doubt is a write whose outcome is being sought.
type doubt struct {
	*Catalog
	stored
	session Session
	holder  string // of the session's locks
	entry   ledger.Entry
}

// remedy is what may be done about a conditional write that has not landed yet.
type remedy struct {
	resend bool // the very same swap, for a client that is waiting
	fence  bool // move the pointer, so that the write can never land
}

// settleInRequest looks for the outcome until the settle timeout. The session
// lasts as long, so its locks keep other writers from being overwritten.
func (d *doubt) settleInRequest(ctx context.Context, cause error) Outcome {
	d.entry.State, d.entry.Evidence = ledger.Open, cause.Error()
	d.ledger.Report(ctx, d.entry)

	began := time.Now()
	for looking := range ledger.Rounds(ctx, d.settleTimeout) {
		state, evidence, err := d.examine(looking, remedy{resend: true, fence: time.Since(began) >= d.settleTimeout/2})
		if err == nil {
			d.entry.State, d.entry.Evidence = state, evidence
		}
		if state == ledger.Applied || state == ledger.Refused || errors.Is(err, ledger.ErrLeaseEnded) {
			break
		}
	}
	if d.needsFirstLock(d.entry) {
		d.entry.State = ledger.Abandoned // the lock is about to go
	}
	d.entry.Holder = ""
	d.ledger.Report(ctx, d.entry)

	switch d.entry.State {
	case ledger.Applied:
		return Applied{}
	case ledger.Refused:
		return Refused{Reason: errSettledAgainst}
	default:
		return InDoubt{Cause: d.entry.Unknown()}
	}
}

// needsFirstLock reports whether e, the entry of s, can be settled only under the lock that it
// was sent under. After that, what shows may be another writer's work, or may have overwritten it.
func (s stored) needsFirstLock(e ledger.Entry) bool {
	return !s.Conditional && s.replaces() && (e.State == ledger.Sending || e.State == ledger.Open)
}

// examine is one round of settling. It returns Applied or Refused on proof,
// Open if another round may bring that, and Abandoned if only waiting can.
func (d *doubt) examine(ctx context.Context, may remedy) (_ ledger.State, evidence string, _ error) {
	recalled, err := d.session.Recall(ctx, d.Write)
	if err != nil {
		return ledger.Open, "", err
	}
	switch recalled.(type) {
	case Applied:
		return ledger.Applied, "the store recorded it", nil
	case Refused:
		return ledger.Refused, "the store had no record of it, and has ruled it out", nil
	case InDoubt:
	}
	return d.weigh(ctx, may)
}

// weigh is the part of a round that goes by what the source shows.
func (d *doubt) weigh(ctx context.Context, may remedy) (_ ledger.State, evidence string, _ error) {
	seen, evidence, err := d.look(ctx, d.Write)
	switch {
	case err != nil:
		return ledger.Open, "", err
	case seen == landed:
		return d.proved(ctx, evidence)
	case !d.Conditional:
		return ledger.Abandoned, evidence + "; the source has no condition that would stop a late copy", nil
	case seen == superseded:
		return ledger.Refused, evidence, nil
	case seen == unclear:
		return ledger.Abandoned, evidence, nil
	}

	switch {
	case d.Action == Amend && !may.resend:
		return ledger.Abandoned, evidence + "; a late copy cannot move the pointer", nil
	case may.fence && d.replaces() && d.Action != Amend:
		if err := d.fence(ctx); errs.Is(err, errs.Forbidden) {
			return ledger.Abandoned, evidence + "; it cannot be fenced: " + err.Error(), nil
		} else if err != nil {
			return ledger.Open, "", fmt.Errorf("fence: %w", err)
		}
		return ledger.Refused, "it had not landed, and the pointer was moved so that it never can", nil
	case !d.replaces():
		// Nor is a create resent: once its name is free again, the other copy could land too.
		return ledger.Abandoned, evidence + "; there is no pointer to move that would stop a late copy", nil
	case may.resend && (d.Action == SwapPointers || d.Action == Amend):
		// That this copy is refused says nothing of the first.
		if d.session.Send(ctx, d.Write) == (Applied{}) {
			return d.proved(ctx, "it had not landed, and was sent again")
		}
	}
	return ledger.Open, evidence, nil
}

// proved ends a round that has seen the write land.
func (d *doubt) proved(ctx context.Context, evidence string) (ledger.State, string, error) {
	if err := d.checkLocksLasted(ctx); err != nil {
		return ledger.Open, "", err
	}
	return ledger.Applied, evidence, nil
}

// checkLocksLasted fails if others may have released the session's locks. A writer
// that took them could have compared before the write landed, and be about to erase it.
func (d *doubt) checkLocksLasted(ctx context.Context) error {
	if !d.replaces() {
		return nil
	}
	return d.ledger.CheckLease(ctx, d.holder)
}

// fence swaps the pointer that the write expects for a new file with the same content.
func (d *doubt) fence(ctx context.Context) error {
	target := d.witness()
	base, err := d.open(ctx, target.Kind, target.ID, target.Prev)
	if err != nil {
		return err
	}
	same := base.metadata
	if table, ok := same.(*iceberg.Table); ok {
		if same, err = table.Successor(base.location, time.Now()); err != nil {
			return err
		}
	}
	next := iceberg.NextFile(same, base.location, uuid.NewString())
	if err := d.files.Create(ctx, next, iceberg.FileBytes(same)); err != nil {
		return err
	}
	// A fence that is itself in doubt needs no entry: whenever it lands, it changes nothing.
	outcome := d.session.Send(ctx, Write{ID: NewWriteID(), Action: SwapPointers, Swaps: []Swap{{
		ID: target.ID, Kind: target.Kind, Prev: target.Prev, Next: next, Base: base.metadata, Metadata: same,
	}}})
	if _, refused := outcome.(Refused); refused {
		d.discard(context.WithoutCancel(ctx), []string{next})
	}
	return errorOf(outcome)
}
