package commit

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/ledger"
)

// NewSettler returns the settler of c's doubts. It never resends a write.
func NewSettler(c *Catalog) *ledger.Settler { return ledger.NewSettler(c.ledger, c.name, c.settle) }

// settle runs one round on e, and returns its state afterwards.
func (c *Catalog) settle(ctx context.Context, e ledger.Entry) ledger.State {
	holder := c.ledger.Holder()
	d := &doubt{Catalog: c, entry: e, holder: holder, session: c.store.Begin(Lease{
		Holder:     holder,
		BeforeSend: func(ctx context.Context) error { return c.ledger.CheckLease(ctx, holder) },
	})}
	defer d.session.End(ctx)

	looking, cancel := context.WithTimeout(ctx, c.settleTimeout)
	defer cancel()
	state, evidence := ledger.Open, ""
	err := json.Unmarshal(e.Write, &d.stored)
	if err == nil && d.needsFirstLock(e) {
		state, evidence, err = d.weighUnderFirstLock(looking)
	} else if err == nil {
		state, evidence, err = d.examine(looking, remedy{fence: !c.readOnly})
	}
	switch {
	case ctx.Err() != nil, e.State == ledger.Abandoned && state == ledger.Open:
		return e.State
	case err != nil:
		evidence = "it cannot be settled yet: " + err.Error()
	case e.State == ledger.Abandoned && state == ledger.Applied && (d.Action.drops() || d.Action == Rename && !d.Conditional):
		// The usual answer to an abandoned drop or rename is another. Taking that for this one would end the watch too soon.
		state, evidence = ledger.Abandoned, evidence+", but perhaps by another "+string(d.Action)+", with this one still on its way"
	case e.State == ledger.Abandoned && state == ledger.Applied && !d.Conditional:
		evidence += ", though it landed only after it was abandoned: it may have overwritten what others wrote meanwhile"
	}
	if state == e.State && (evidence == e.Evidence || err != nil && time.Since(e.Updated) < time.Minute) {
		return state
	}
	d.entry.State, d.entry.Evidence = state, evidence
	d.ledger.Report(ctx, d.entry)
	return state
}

// weighUnderFirstLock settles or abandons the write of a stopped process, whose lock a [Sweeper] leaves until then.
func (d *doubt) weighUnderFirstLock(ctx context.Context) (ledger.State, string, error) {
	state, evidence, err := d.weigh(ctx, remedy{})
	if err != nil && d.Action != Drop && time.Since(d.entry.Created) > d.settleTimeout {
		// Other writers have waited long enough. A drop fails only with the source, and could not be found later.
		return ledger.Abandoned, "it could not be settled in time: " + err.Error(), nil
	} else if err != nil {
		return state, evidence, err
	}
	// Another replica may have got there first, and let the lock go.
	entries, err := d.ledger.Unsettled(ctx, d.name)
	if !slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.ID == d.ID && d.needsFirstLock(e) }) {
		return d.entry.State, d.entry.Evidence, err
	}
	return state, evidence, nil
}

// Sweeper releases the locks that stopped processes left in a catalog's source.
type Sweeper struct {
	catalog *Catalog
	holders []string  // at the last sweep that worked
	changed time.Time // when holders was first swept
	swept   time.Time
}

// NewSweeper returns the sweeper of c.
func NewSweeper(c *Catalog) *Sweeper { return &Sweeper{catalog: c} }

// Tick sweeps as soon as a lease has ended, and then ever more rarely: a
// request for a lock can reach the source after its sender has died.
func (s *Sweeper) Tick(ctx context.Context) error {
	holders, err := s.catalog.ledger.Ended(ctx)
	if err != nil || len(holders) == 0 {
		return err
	}
	same := slices.Equal(holders, s.holders)
	if same && time.Since(s.swept) < min(time.Since(s.changed)/8, 5*time.Minute) {
		return nil
	}
	if entries, err := s.catalog.ledger.Unsettled(ctx, s.catalog.name); err != nil || slices.ContainsFunc(entries, awaitsSettler) {
		return err
	}
	if err := s.catalog.store.ReleaseLocks(ctx, holders); err != nil {
		return err
	}
	if s.swept = time.Now(); !same {
		s.holders, s.changed = holders, s.swept
	}
	return nil
}

// awaitsSettler reports whether the lock of a stopped process must stay for e's sake.
func awaitsSettler(e ledger.Entry) bool {
	var s stored
	return e.Holder == "" && json.Unmarshal(e.Write, &s) == nil && s.needsFirstLock(e)
}
