package ledger

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

// State is what is known of a write. An entry only moves down this list.
type State string

// The states.
const (
	Sending   State = "sending"   // an intent: the write is about to leave, or has left
	Open      State = "open"      // in doubt, and being settled
	Abandoned State = "abandoned" // in doubt, and nothing can rule the write out
	Applied   State = "applied"
	Refused   State = "refused"
	Closed    State = "closed" // abandoned, and dealt with by an operator
)

// Entry is one write that is, was or may come to be in doubt.
type Entry struct {
	ID, Catalog      string
	State            State
	Holder           string // whose request is still at work on it, if anyone's
	Evidence         string // for people
	Created, Updated time.Time
	Details
}

// Details are the part of an entry that never changes.
type Details struct {
	Operation string   `json:"operation"`
	Names     []string `json:"names"`
	Files     []string `json:"files"` // which must be kept unless the write is refused
	Receipt   Receipt  `json:"receipt"`
	// Write is what the source needs to settle the doubt.
	Write jsontext.Value `json:"write"`
}

// Receipt is enough to answer a request that was applied.
type Receipt struct {
	Versions   []string          `json:"versions,omitempty"` // metadata locations
	Staged     jsontext.Value    `json:"staged,omitempty"`   // metadata that is in no file
	Properties map[string]string `json:"properties,omitempty"`
	Removed    []string          `json:"removed,omitempty"`
}

// Unknown returns the error for a request whose write is still in doubt.
func (e Entry) Unknown() error {
	return errs.OutcomeUnknown.Errorf(
		"the write may or may not have been applied: do not run it again, and delete none of its files; "+
			"`lakegate commits` shows how entry %s ends (%s)", e.ID, e.Evidence)
}

// Intend durably records e before its write is sent, and ties it to the key
// that ctx has claimed, if any. Whatever it returns, Save or Forget must follow.
func (l *Ledger) Intend(ctx context.Context, e Entry) error {
	e.State = Sending
	err := l.db.Write(ctx, func(q *state.Queries) error {
		if c := ClaimOf(ctx); c != nil {
			if err := c.link(ctx, q, e.ID); err != nil {
				return err
			}
		}
		return upsert(ctx, q, e)
	})
	if err != nil {
		return errs.Unavailable.Errorf("record the write before sending it: %w", err)
	}
	return nil
}

// Save records e's state, as soon as the database lets it. It never undoes a verdict.
func (l *Ledger) Save(ctx context.Context, e Entry) {
	l.insist(ctx, e.ID, &chore{l.db.Write, func(ctx context.Context, q *state.Queries) error { return upsert(ctx, q, e) }})
}

// Report is Save for a doubt. It logs e first, since the database may not come back before this process stops.
func (l *Ledger) Report(ctx context.Context, e Entry) {
	l.opts.Log.WarnContext(ctx, "write in doubt", "catalog", e.Catalog, "entry", e.ID, "operation", e.Operation,
		"names", e.Names, "files", e.Files, "state", e.State, "evidence", e.Evidence)
	l.Save(ctx, e)
}

// Forget removes an intent whose write ended with no doubt, as e.State says.
// If a power cut undoes that, the intent is settled like any other.
func (l *Ledger) Forget(ctx context.Context, e Entry) {
	claim := ClaimOf(ctx)
	l.insist(ctx, e.ID, &chore{l.db.WriteLazily, func(ctx context.Context, q *state.Queries) error {
		if claim != nil && e.State == Applied {
			if err := claim.answerFrom(ctx, q, e); err != nil {
				return err
			}
		}
		// Writing the row first waits out an Intend whose own commit is still in flight.
		if err := upsert(ctx, q, e); err != nil {
			return err
		}
		_, err := q.Exec(ctx, `DELETE FROM ledger WHERE id = $1`, e.ID)
		return err
	}})
}

func upsert(ctx context.Context, q *state.Queries, e Entry) error {
	_, err := q.Exec(ctx, `
		INSERT INTO ledger (id, catalog, state, holder, evidence, created_at, updated_at, details)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET state = $3, holder = $4, evidence = $5, updated_at = $7
		WHERE ledger.state = 'sending'
			OR ledger.state = 'open' AND $3 <> 'sending' AND ($4 = '' OR ledger.holder <> '')
			OR ledger.state = 'abandoned' AND $3 NOT IN ('sending', 'open')`,
		e.ID, e.Catalog, string(e.State), e.Holder, storable(e.Evidence), e.Created.UnixMilli(), time.Now().UnixMilli(), encode(e.Details))
	return err
}

// selectEntries gives no holder for one whose lease has ended.
const selectEntries = `
	SELECT id, catalog, state, CASE WHEN holder IN (` + liveHolders + `) THEN holder ELSE '' END,
		evidence, created_at, updated_at, details
	FROM ledger `

// Unsettled returns a catalog's intents and its open and abandoned entries, oldest first.
func (l *Ledger) Unsettled(ctx context.Context, catalog string) ([]Entry, error) {
	return entries(ctx, l.db.Read(),
		selectEntries+`WHERE state IN ('sending', 'open', 'abandoned') AND catalog = $1 ORDER BY created_at, id`, catalog)
}

// Refusals returns a catalog's doubts that were lately proved refused, oldest first.
func (l *Ledger) Refusals(ctx context.Context, catalog string) ([]Entry, error) {
	return entries(ctx, l.db.Read(), selectEntries+`WHERE state = 'refused' AND catalog = $1 ORDER BY created_at, id`, catalog)
}

// Doubts returns every write that is or was in doubt, oldest first.
func (l *Ledger) Doubts(ctx context.Context) ([]Entry, error) {
	found, err := entries(ctx, l.db.Read(),
		selectEntries+`WHERE state <> 'sending' OR holder NOT IN (`+liveHolders+`) ORDER BY created_at, id`)
	for i, e := range found {
		if e.State == Sending {
			found[i].State, found[i].Evidence = Open, "the process that was sending it has stopped"
		}
	}
	return found, err
}

// CloseEntry notes that an operator has dealt with an abandoned entry, and returns it.
func (l *Ledger) CloseEntry(ctx context.Context, id string) (e Entry, err error) {
	err = l.db.Write(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `UPDATE ledger SET state = 'closed', updated_at = $2 WHERE id = $1 AND state = 'abandoned'`,
			storable(id), time.Now().UnixMilli())
		if err != nil {
			return err
		}
		switch found, err := entries(ctx, q, selectEntries+`WHERE id = $1`, storable(id)); {
		case err != nil:
			return err
		case len(found) == 0:
			return errs.NotFound.Errorf("the ledger has no entry %q", id)
		case found[0].State != Closed:
			return errs.Conflict.Errorf("entry %s is %s, and only an abandoned one can be closed", id, found[0].State)
		default:
			e = found[0]
			return nil
		}
	})
	return e, err
}

func entries(ctx context.Context, q *state.Queries, query string, args ...any) ([]Entry, error) {
	var found []Entry
	var row Entry
	var created, updated int64
	var details []byte
	var malformed error
	dest := []any{&row.ID, &row.Catalog, (*string)(&row.State), &row.Holder, &row.Evidence, &created, &updated, &details}
	err := q.Each(ctx, query, args, dest, func() {
		e := row
		e.Created, e.Updated = time.UnixMilli(created), time.UnixMilli(updated)
		if err := json.Unmarshal(details, &e.Details); err != nil {
			malformed = errs.Corrupt.Errorf("ledger entry %s: %w", e.ID, err)
		}
		found = append(found, e)
	})
	return found, cmp.Or(err, malformed)
}

func encode(v any) string {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // strings, and JSON that we made
	}
	return string(data)
}

// storable makes text that came from outside fit for any database.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}
