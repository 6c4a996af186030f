// Package claims keeps jobs that delete and writes that place things out of
// each other's way, across replicas.
package claims

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/state"
)

// ErrBusy says that a claim cannot be taken yet.
var ErrBusy = errors.New("another job or write is at work in its location")

// lateWrite is how long after its process has ended a write may still reach a source.
const lateWrite = 10 * time.Minute

// Registry holds the claims and the placements on their way.
//
// Each side adds its row and looks for the other's in one serializable
// transaction, so of a claim and a placement that overlap, only one stands.
// A claim ends with its holder's lease. A placement outlasts that, since a
// write can arrive after its sender has died.
type Registry struct {
	db     ledger.DB
	ledger *ledger.Ledger
}

// New returns the registry in db, whose rows are tied to l's lease.
func New(db ledger.DB, l *ledger.Ledger) *Registry { return &Registry{db: db, ledger: l} }

// Area is a set of folders and files. One that is no location of any store overlaps nothing.
type Area struct {
	Locations []string `json:"locations"`
	// Outer says that what already lies inside is no concern of it, as with a namespace's folder.
	Outer bool `json:"outer,omitzero"`
	// Inner says that only what names the very location concerns it, as with a single file.
	Inner bool `json:"inner,omitzero"`
}

// overlap returns a location of a that meets other.
func (a Area) overlap(other Area) (string, bool) {
	i := slices.IndexFunc(a.Locations, func(ours string) bool {
		return slices.ContainsFunc(other.Locations, func(theirs string) bool {
			above, below := objstore.MayBeWithin(ours, theirs), objstore.MayBeWithin(theirs, ours)
			return above && below || above && !a.Outer && !other.Inner || below && !a.Inner && !other.Outer
		})
	})
	if i < 0 {
		return "", false
	}
	return a.Locations[i], true
}

// Claim is the sole right to delete in an area.
type Claim struct {
	registry   *Registry
	id, holder string
}

// Claim claims an area, or fails with [ErrBusy]. The claim must be released.
func (r *Registry) Claim(ctx context.Context, area Area) (*Claim, error) {
	c := &Claim{registry: r, id: rand.Text(), holder: r.ledger.Holder()}
	err := r.db.Write(ctx, func(q *state.Queries) error {
		if err := dropDead(ctx, q); err != nil {
			return err
		}
		err := refuseOverlap(ctx, q, `SELECT area FROM claims UNION ALL SELECT area FROM placements`, area,
			func(location string) error { return errs.Conflict.Errorf("%w, %s", ErrBusy, location) })
		if err == nil {
			_, err = q.Exec(ctx, insertClaim, c.id, c.holder, encode(area))
		}
		return err
	})
	if errs.Is(err, errs.OutcomeUnknown) {
		c.Release(ctx)
	}
	if err != nil {
		return nil, notUnknown(err)
	}
	return c, nil
}

// During calls work if the claim still stands, and ends its context before anyone could take the claim over.
func (c *Claim) During(ctx context.Context, work func(context.Context) error) error {
	l := c.registry.ledger
	check := func(ctx context.Context) error { // which vouches for half a lease
		ctx, cancel := context.WithTimeout(ctx, l.Interval())
		defer cancel()
		return l.CheckLease(ctx, c.holder)
	}
	if err := check(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var watch sync.WaitGroup
	defer watch.Wait()
	defer cancel(nil)
	watch.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(l.Interval()):
				if err := check(ctx); err != nil {
					cancel(err)
				}
			}
		}
	})
	return work(ctx)
}

// Release ends the claim.
func (c *Claim) Release(ctx context.Context) {
	c.registry.remove(ctx, c.id, insertClaim, `DELETE FROM claims WHERE id = $1`)
}

// Place notes that a write is about to put something in an area, or fails with
// Conflict if that is claimed. done must follow once the write has ended or is in the ledger.
func (r *Registry) Place(ctx context.Context, area Area) (done func(), _ error) {
	id, holder := rand.Text(), r.ledger.Holder()
	done = func() { r.remove(ctx, id, insertPlacement, `DELETE FROM placements WHERE id = $1`, endEpoch) }
	err := r.db.WriteLazily(ctx, func(q *state.Queries) error {
		err := refuseClaimed(ctx, q, area)
		if err == nil {
			_, err = q.Exec(ctx, insertPlacement, id, holder, encode(area))
		}
		return err
	})
	if errs.Is(err, errs.OutcomeUnknown) {
		done()
	}
	if err != nil {
		return nil, notUnknown(err)
	}
	return done, nil
}

// Unclaimed is the check that Place makes, and writes nothing.
func (r *Registry) Unclaimed(ctx context.Context, area Area) error {
	return refuseClaimed(ctx, r.db.Read(), area)
}

// Epoch returns a token that changes whenever a placement ends.
func (r *Registry) Epoch(ctx context.Context) (token string, _ error) {
	const current = `SELECT token FROM placements_epoch`
	if found, err := r.db.Read().One(ctx, current, nil, &token); found || err != nil {
		return token, err
	}
	err := r.db.WriteLazily(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `INSERT INTO placements_epoch (one, token) VALUES (1, $1) ON CONFLICT DO NOTHING`, rand.Text())
		if err == nil {
			_, err = q.One(ctx, current, nil, &token)
		}
		return err
	})
	return token, notUnknown(err)
}

const (
	insertClaim     = `INSERT INTO claims (id, holder, area) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET area = $3`
	insertPlacement = `INSERT INTO placements (id, holder, area) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET area = $3`
	endEpoch        = `DELETE FROM placements_epoch`
	liveHolders     = `SELECT holder FROM leases WHERE ended_at IS NULL`
)

// remove deletes a row. Writing it first waits out an insert whose own commit is still in flight.
func (r *Registry) remove(ctx context.Context, id, insert, remove string, then ...string) {
	r.ledger.Insist(ctx, id, func(ctx context.Context, q *state.Queries) error {
		_, err := q.Exec(ctx, insert, id, "", "")
		if err == nil {
			_, err = q.Exec(ctx, remove, id)
		}
		for _, statement := range then {
			if err == nil {
				_, err = q.Exec(ctx, statement)
			}
		}
		return err
	})
}

func dropDead(ctx context.Context, q *state.Queries) error {
	if _, err := q.Exec(ctx, `DELETE FROM claims WHERE holder NOT IN (`+liveHolders+`)`); err != nil {
		return err
	}
	ended, err := q.Exec(ctx, `DELETE FROM placements WHERE holder NOT IN (`+liveHolders+` OR ended_at > $1)`,
		time.Now().Add(-lateWrite).UnixMilli())
	if ended > 0 {
		_, err = q.Exec(ctx, endEpoch)
	}
	return err
}

func refuseClaimed(ctx context.Context, q *state.Queries, area Area) error {
	return refuseOverlap(ctx, q, `SELECT area FROM claims WHERE holder IN (`+liveHolders+`)`, area, func(location string) error {
		return errs.Conflict.Errorf("the recycler is deleting files at, in or around %s: try again when its job has ended (see `lakegate jobs`)", location)
	})
}

// refuseOverlap returns the refusal for the first location of area that meets one of the areas which query selects.
func refuseOverlap(ctx context.Context, q *state.Queries, query string, area Area, refusal func(location string) error) error {
	var stored []byte
	var refused error
	err := q.Each(ctx, query, nil, []any{&stored}, func() {
		var other Area
		if err := json.Unmarshal(stored, &other); err != nil {
			refused = errs.Corrupt.Errorf("a claim in the state database: %w", err)
		} else if location, ok := area.overlap(other); ok {
			refused = refusal(location)
		}
	})
	if err != nil {
		return err
	}
	return refused
}

func encode(area Area) string {
	data, err := json.Marshal(area, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // only strings
	}
	return string(data)
}

// notUnknown keeps a doubt about our own row from passing for one about the caller's write.
func notUnknown(err error) error {
	if errs.Is(err, errs.OutcomeUnknown) {
		return errs.Unavailable.Errorf("%w", err)
	}
	return err
}
