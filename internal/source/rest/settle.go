package rest

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/ledger"
)

// A doubt is a write whose outcome is being sought.
//
// An upstream cannot be fenced. So a doubt is applied once its proof is met, refused only
// if a rival has taken its snapshot's place, and otherwise abandoned, and watched.
type doubt struct {
	*Catalog
	write
	message message
	entry   ledger.Entry

	resendUntil time.Time // while the upstream is sure to know the write's key
	refusal     error     // the upstream's, which awaits the check for a duplicate
}

// settleInRequest looks for proof until the settle timeout.
func (d *doubt) settleInRequest(ctx context.Context, cause error) (seen []sighting, _ error) {
	d.entry.State, d.entry.Evidence = ledger.Open, cause.Error()
	d.opts.Ledger.Report(ctx, d.entry)

	for looking := range ledger.Rounds(ctx, d.opts.SettleTimeout) {
		state, evidence, sighted := d.round(looking)
		if state != ledger.Open || d.entry.State == ledger.Open && looking.Err() == nil {
			d.entry.State, d.entry.Evidence, seen = state, cause.Error()+"; "+evidence, sighted
		}
		hopeless := len(d.proof) == 0 && !d.mayResend()
		if state == ledger.Applied || state == ledger.Refused || hopeless {
			break
		}
	}
	d.entry.Holder = ""
	d.opts.Ledger.Report(ctx, d.entry)

	switch {
	case d.entry.State == ledger.Applied:
		return seen, nil
	case d.entry.State == ledger.Refused && d.refusal != nil:
		return nil, d.refusal
	default:
		// Even if it has been ruled out: a client deletes files on a refusal, so only the upstream's own is relayed.
		return nil, d.entry.Unknown()
	}
}

// round is one step of settling for a client that waits.
func (d *doubt) round(ctx context.Context) (_ ledger.State, evidence string, _ []sighting) {
	state, evidence, seen := d.examine(ctx, d.proof)
	switch {
	case state == ledger.Abandoned && d.refusal != nil:
		return ledger.Refused, "it is no duplicate", nil
	case state == ledger.Applied, state == ledger.Refused, !d.mayResend():
		return state, evidence, seen
	}
	_, err := d.exchange(ctx, d.message, d.into)
	if err == nil {
		return ledger.Applied, "the upstream confirmed it under its Idempotency-Key", nil
	}
	if errs.KindOf(err).Final() {
		d.resendUntil = time.Time{} // this says nothing of the first copy, which may still be running
	}
	return state, evidence, nil
}

func (d *doubt) mayResend() bool { return d.refusal == nil && time.Now().Before(d.resendUntil) }

// examine asks the upstream, on lakegate's own account. It returns Applied or
// Refused on proof, Open if it could not ask, and Abandoned if only waiting can help.
func (c *Catalog) examine(ctx context.Context, p proof) (_ ledger.State, evidence string, _ []sighting) {
	switch seen, err := c.lookFor(catalog.WithoutUserToken(ctx), p); {
	case err != nil:
		return ledger.Open, "it cannot be settled yet: " + err.Error(), nil
	case len(p) == 0:
		return ledger.Abandoned, "nothing that the upstream shows would tell whether it was applied", nil
	case p.metBy(seen):
		return ledger.Applied, "the upstream shows it", seen
	case p.ruledOutBy(seen):
		return ledger.Refused, "another snapshot has taken its place", nil
	default:
		return ledger.Abandoned, "the upstream does not show it, and nothing would stop a late copy", nil
	}
}

// Settler returns the settler of the doubts that outlive their requests. It never resends a write.
func (c *Catalog) Settler() *ledger.Settler {
	return ledger.NewSettler(c.opts.Ledger, c.opts.Name, c.settle)
}

// settle takes one look at e, and returns its state afterwards.
func (c *Catalog) settle(ctx context.Context, e ledger.Entry) ledger.State {
	looking, cancel := context.WithTimeout(ctx, c.opts.SettleTimeout)
	defer cancel()
	w := storedIn(e)
	state, evidence, _ := c.examine(looking, w.Proof)
	switch {
	case ctx.Err() != nil, state == e.State, e.State == ledger.Abandoned && state == ledger.Open:
		return e.State
	case e.State == ledger.Abandoned && state == ledger.Applied && !w.Proof.signed():
		// The usual answer to an abandoned write is another like it. Taking that for this one would end the watch too soon.
		if state, evidence = ledger.Abandoned, evidence+", but perhaps by another request, with this one still on its way"; evidence == e.Evidence {
			return state
		}
	}
	e.State, e.Evidence = state, evidence
	c.opts.Ledger.Report(ctx, e)
	return state
}

// storedIn returns no proof for an entry that it cannot read, such as one from when the catalog had another type.
func storedIn(e ledger.Entry) (w stored) {
	if jsondec.Decode(e.Write, &w) != nil {
		return stored{}
	}
	return w
}
