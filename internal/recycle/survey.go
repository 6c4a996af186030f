package recycle

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// surveyLifetime bounds how long a table that was placed around lakegate can go unseen.
const surveyLifetime = time.Minute

// A survey is all that a catalog held. It is immutable.
//
// It serves for as long as no placement has ended and no doubt has been settled,
// since then nothing has gained a location. Renames and drops do not spoil it:
// a job reads again each table that concerns it, and notices.
type survey struct {
	epoch        string
	began, ended time.Time
	holdings     []holding
	borrowed     reach.Set // what the tables with gc.enabled=false reach, wherever they lie
}

type holding struct {
	catalog.Holding
	folders folders
}

type surveys struct {
	turn chan struct{} // guards last
	last *survey
}

// survey returns one that began no earlier than since, or than now if that is
// zero. doubts are the catalog's unsettled entries, as they were just read.
func (r *Recycler) survey(ctx context.Context, since time.Time, doubts []ledger.Entry) (*survey, error) {
	epoch, err := r.claims.Epoch(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range doubts {
		if e.State != ledger.Sending || e.Holder == "" { // until then, it is a placement if it matters
			epoch += " " + e.ID
		}
	}

	select {
	case r.surveys.turn <- struct{}{}:
		defer func() { <-r.surveys.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s := r.surveys.last; s != nil && s.epoch == epoch && !since.IsZero() && !s.began.Before(since) && time.Since(s.ended) < surveyLifetime {
		return s, nil
	}

	s := &survey{epoch: epoch, began: time.Now()}
	all, err := r.Inventory.Holdings(ctx, catalog.ToPartitions)
	if err != nil {
		return nil, err
	}
	s.holdings = append(make([]holding, 0, len(all)+1), holding{folders: possibleFolders(r.Location)}) // the root namespace
	for _, h := range all {
		s.holdings = append(s.holdings, holding{h, possibleFolders(h.Locations...)})
		if h.Borrower {
			if err := r.markBorrowed(ctx, h, &s.borrowed); err != nil {
				return nil, err
			}
		}
	}
	s.ended, r.surveys.last = time.Now(), s
	return s, nil
}

// markBorrowed marks as much as can be read: a broken table that may borrow nothing must not stop all work.
func (r *Recycler) markBorrowed(ctx context.Context, h catalog.Holding, borrowed *reach.Set) error {
	t, err := r.readTable(ctx, h.MetadataLocation)
	if errs.Is(err, errs.NotFound) { // later commits may have deleted it
		var v version
		v, err = r.current(ctx, h.ID)
		t = v.Table
	}
	if err == nil {
		err = reach.Salvage(ctx, r.Files, t, borrowed, unusable)
	}
	if unusable(err) {
		return nil
	}
	return err
}
