// Package dropped records the tables that were dropped and can still be brought back.
package dropped

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/state"
)

// State is how far a drop has come. A record only moves down this list.
type State string

// The states.
const (
	Sending State = "sending" // the drop is not yet known to have been applied
	Kept    State = "kept"
	Purging State = "purging" // files may be gone, so there is no way back
)

// Table is the record of one drop.
type Table struct {
	ID      string // of the drop
	UUID    string // empty if the metadata could not be read
	State   State
	Purge   bool
	Held    bool      // by a request that is dropping or undropping it
	Dropped time.Time // when the drop was sent
	Until   time.Time // when it is purged, or forgotten
	Details
}

// Details are the last that was known of the table.
type Details struct {
	Name             names.ID `json:"name"` // the source's
	MetadataLocation string   `json:"metadata_location"`
	Locations        []string `json:"locations"`
	Borrower         bool     `json:"borrower,omitzero"`
	// GoneBy is set if commits may have followed MetadataLocation, to a time after which none did.
	GoneBy time.Time `json:"gone_by,omitzero"`
}

// Store holds the records of one catalog.
type Store struct {
	db      ledger.DB
	ledger  *ledger.Ledger
	catalog string
	keep    time.Duration
}

// New returns the records of a catalog, each of which is kept for keep.
func New(db ledger.DB, l *ledger.Ledger, catalog string, keep time.Duration) *Store {
	return &Store{db: db, ledger: l, catalog: catalog, keep: keep}
}

const (
	held         = `holder IN (SELECT holder FROM leases WHERE ended_at IS NULL)`
	selectTables = `SELECT id, uuid, state, purge = 1, ` + held + `, dropped_at, details FROM dropped_tables WHERE catalog = $1 `
	newestFirst  = ` ORDER BY dropped_at DESC, id DESC`
)

// All returns every record that has not run out, newest first.
func (s *Store) All(ctx context.Context) ([]Table, error) {
	return s.query(ctx, s.db.Read(), selectTables+`AND (purge = 1 OR state <> 'kept' OR dropped_at > $2 OR `+held+`)`+newestFirst, s.cutoff())
}

// Due returns the records whose files are to be deleted now, newest first.
func (s *Store) Due(ctx context.Context) ([]Table, error) {
	return s.query(ctx, s.db.Read(), selectTables+`AND (state = 'purging' OR state = 'kept' AND dropped_at <= $2 AND purge = 1)`+newestFirst, s.cutoff())
}

// Unproved returns the drops that were sent, or about to be, and that no request is working on.
func (s *Store) Unproved(ctx context.Context) ([]Table, error) {
	return s.query(ctx, s.db.Read(), selectTables+`AND state = 'sending' AND NOT `+held)
}

// Purging returns the records of the tables that are partly deleted.
func (s *Store) Purging(ctx context.Context) ([]Table, error) {
	return s.query(ctx, s.db.Read(), selectTables+`AND state = 'purging'`)
}

// Get returns the record of a drop, if there is one.
func (s *Store) Get(ctx context.Context, id string) (_ Table, found bool, _ error) {
	tables, err := s.query(ctx, s.db.Read(), selectTables+`AND id = $2`, id)
	if err != nil || len(tables) == 0 {
		return Table{}, false, err
	}
	return tables[0], true, nil
}

func (s *Store) cutoff() int64 { return time.Now().Add(-s.keep).UnixMilli() }

func (s *Store) query(ctx context.Context, q *state.Queries, query string, args ...any) (found []Table, _ error) {
	var row Table
	var at int64
	var details []byte
	var malformed error
	dest := []any{&row.ID, &row.UUID, (*string)(&row.State), &row.Purge, &row.Held, &at, &details}
	err := q.Each(ctx, query, append([]any{s.catalog}, args...), dest, func() {
		t := row
		t.Dropped = time.UnixMilli(at)
		t.Until = t.Dropped.Add(s.keep)
		if err := json.Unmarshal(details, &t.Details); err != nil {
			malformed = errs.Corrupt.Errorf("the record of drop %s: %w", t.ID, err)
		}
		found = append(found, t)
	})
	return found, cmp.Or(err, malformed)
}

func encode(d Details) string {
	data, err := json.Marshal(d, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // only strings
	}
	return string(data)
}
