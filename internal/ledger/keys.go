package ledger

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

// ErrClaimLost says that another attempt has taken over a request's idempotency key.
var ErrClaimLost = errs.Unavailable.Errorf("another request has taken over the Idempotency-Key")

// Standing is where an idempotency key stands: a [*Claim], an [Answer], [Running] or [Doubted].
//
//sumtype:decl
type Standing interface{ isStanding() }

// Claim is the sole right to run a key's request. Of all the writes that are
// ever sent under one key, at most one is applied: each is tied to the key
// before it leaves, and the key is not claimed again until that one is refused.
type Claim struct{ key, digest, attempt string }

// Answer is a request's final answer.
type Answer struct {
	Receipt Receipt  `json:"receipt"`
	Failure *Failure `json:"failure,omitempty"`
}

// Failure is an error that would recur.
type Failure struct {
	Kind    errs.Kind `json:"kind"`
	Message string    `json:"message"`
}

// Running says that a live process has the claim.
type Running struct{}

// Doubted says that an earlier attempt's write is in doubt.
type Doubted struct{ Entry Entry }

func (*Claim) isStanding()  {}
func (Answer) isStanding()  {}
func (Running) isStanding() {}
func (Doubted) isStanding() {}

type claimKey struct{}

// Context returns a context whose writes are tied to c's key.
func (c *Claim) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, claimKey{}, c)
}

// ClaimOf returns the claim of ctx, or nil.
func ClaimOf(ctx context.Context) *Claim {
	c, _ := ctx.Value(claimKey{}).(*Claim)
	return c
}

const insertKey = `
	INSERT INTO idempotency_keys (id, digest, holder, attempt, entry_id, answer, used_at)
	VALUES ($1, $2, $3, $4, '', '', $5) ON CONFLICT (id) `

// Claim claims key for the request with the given digest, or says why it need
// not or cannot run now. A claim must end in Answer or Release.
func (l *Ledger) Claim(ctx context.Context, key, digest string) (standing Standing, err error) {
	c := &Claim{key: key, digest: digest, attempt: rand.Text()}
	// Nothing rests on a claim until Intend, which syncs it.
	err = l.db.WriteLazily(ctx, func(q *state.Queries) error {
		// Reading first would make any two new keys conflict on PostgreSQL.
		standing = c
		now := time.Now().UnixMilli()
		added, err := q.Exec(ctx, insertKey+`DO NOTHING`, key, digest, l.Holder(), c.attempt, now)
		if err != nil || added == 1 {
			return err
		}
		if earlier, err := c.standing(ctx, q); err != nil || earlier != nil {
			standing = earlier
			return err
		}
		_, err = q.Exec(ctx, `UPDATE idempotency_keys SET holder = $2, attempt = $3, entry_id = '', used_at = $4 WHERE id = $1`,
			key, l.Holder(), c.attempt, now)
		return err
	})
	if errs.Is(err, errs.OutcomeUnknown) {
		l.Release(ctx, c)
	}
	return standing, err
}

// standing returns what keeps c from being granted, or nil.
func (c *Claim) standing(ctx context.Context, q *state.Queries) (Standing, error) {
	var digest, entryID, answer string
	var running bool
	found, err := q.One(ctx, `SELECT digest, holder IN (`+liveHolders+`), entry_id, answer FROM idempotency_keys WHERE id = $1`,
		[]any{c.key}, &digest, &running, &entryID, &answer)
	switch {
	case err != nil || !found:
		return nil, err
	case digest != c.digest:
		return nil, errs.Contradictory.Errorf("Idempotency-Key: %s was used for a different request", c.key)
	case answer != "":
		var a Answer
		err := json.Unmarshal([]byte(answer), &a)
		return a, err
	case running:
		return Running{}, nil
	}

	switch sent, err := entries(ctx, q, selectEntries+`WHERE id = $1`, entryID); {
	case err != nil || len(sent) == 0 || sent[0].State == Refused:
		return nil, err
	case sent[0].State == Applied:
		return Answer{Receipt: sent[0].Receipt}, nil
	default:
		return Doubted{sent[0]}, nil
	}
}

// link notes that the write of an entry is about to be sent under c.
func (c *Claim) link(ctx context.Context, q *state.Queries, entryID string) error {
	return lostIfNone(q.Exec(ctx, `UPDATE idempotency_keys SET entry_id = $3 WHERE id = $1 AND attempt = $2`, c.key, c.attempt, entryID))
}

// answerFrom gives c's key the answer of e, an applied entry that is about to go.
func (c *Claim) answerFrom(ctx context.Context, q *state.Queries, e Entry) error {
	_, err := q.Exec(ctx, `UPDATE idempotency_keys SET answer = $2, holder = '' WHERE id = $1`, c.key, encode(Answer{Receipt: e.Receipt}))
	return err
}

// Answer ends c with a final answer, unless it fails. After [ErrClaimLost] the
// true answer is another attempt's.
func (l *Ledger) Answer(ctx context.Context, c *Claim, a Answer) error {
	write := l.db.Write
	if a.Failure == nil {
		write = l.db.WriteLazily // the intent is on disk, if anything was written
	}
	ctx = context.WithoutCancel(ctx)
	return write(ctx, func(q *state.Queries) error {
		return lostIfNone(q.Exec(ctx, `UPDATE idempotency_keys SET answer = $3, holder = '' WHERE id = $1 AND attempt = $2`,
			c.key, c.attempt, encode(a)))
	})
}

// Release ends c with no answer, so that a retry may find one.
func (l *Ledger) Release(ctx context.Context, c *Claim) {
	l.insist(ctx, c.attempt, &chore{l.db.WriteLazily, func(ctx context.Context, q *state.Queries) error {
		// An insert, to wait out a Claim whose own commit is still in flight.
		_, err := q.Exec(ctx, insertKey+`DO UPDATE SET holder = '' WHERE idempotency_keys.attempt = $4`,
			c.key, c.digest, "", c.attempt, time.Now().UnixMilli())
		return err
	}})
}

func lostIfNone(changed int64, err error) error {
	if err == nil && changed == 0 {
		return ErrClaimLost
	}
	return err
}
