package ledger

import (
	"context"
	"time"
)

// Settler works on the doubts of a catalog that no request is working on: those
// that outlived one, and those of processes that have stopped. Every replica runs one.
type Settler struct {
	ledger  *Ledger
	catalog string
	settle  func(context.Context, Entry) State
	due     map[string]time.Time // when to look again at each entry
}

// NewSettler returns the settler of a catalog. settle takes one look at an entry,
// records what it finds, and returns the entry's state. It must be safe to run twice.
func NewSettler(l *Ledger, catalog string, settle func(context.Context, Entry) State) *Settler {
	return &Settler{ledger: l, catalog: catalog, settle: settle}
}

// Tick takes one look at each doubt that is due.
func (s *Settler) Tick(ctx context.Context) error {
	entries, err := s.ledger.Unsettled(ctx, s.catalog)
	if err != nil {
		return err
	}
	due := make(map[string]time.Time, len(entries))
	for _, e := range entries {
		if e.Holder != "" {
			continue
		}
		if due[e.ID] = s.due[e.ID]; time.Now().Before(due[e.ID]) {
			continue
		}
		longest := 10 * time.Second
		if s.settle(ctx, e) == Abandoned {
			longest = time.Minute // it can still land, but less and less likely
		}
		due[e.ID] = time.Now().Add(min(time.Since(e.Created)/8, longest))
	}
	s.due = due
	return nil
}
