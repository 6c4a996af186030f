package delegation

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/state"
)

func rowOf(t hive.Token) string {
	sum := sha256.Sum256(t.Identifier)
	return hex.EncodeToString(sum[:])
}

func (a *Authority) insert(ctx context.Context, t hive.Token, expiry time.Time) error {
	return a.DB.Write(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, "INSERT INTO delegation_tokens (id, expires_at) VALUES ($1, $2)", rowOf(t), expiry.UnixMilli())
		return err
	})
}

func checkLive(ctx context.Context, q *state.Queries, t hive.Token) error {
	var expiresAt int64
	found, err := q.One(ctx, "SELECT expires_at FROM delegation_tokens WHERE id = $1", []any{rowOf(t)}, &expiresAt)
	switch expiry := time.UnixMilli(expiresAt); {
	case err != nil:
		return err
	case !found:
		return errs.Unauthenticated.Errorf("the delegation token has been cancelled, or has expired")
	case !time.Now().Before(expiry):
		return errs.Unauthenticated.Errorf("the delegation token expired at %s", expiry.UTC().Format(time.RFC3339))
	}
	return nil
}

func (a *Authority) extend(ctx context.Context, t hive.Token, expiry time.Time) error {
	return a.DB.Write(ctx, func(q *state.Queries) error {
		if err := checkLive(ctx, q, t); err != nil {
			return err
		}
		_, err := q.Exec(ctx, "UPDATE delegation_tokens SET expires_at = $2 WHERE id = $1", rowOf(t), expiry.UnixMilli())
		return err
	})
}

func (a *Authority) remove(ctx context.Context, t hive.Token) error {
	return a.DB.Write(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, "DELETE FROM delegation_tokens WHERE id = $1", rowOf(t))
		return err
	})
}

// Expire forgets the expired tokens of every catalog.
func Expire(ctx context.Context, db *state.DB) error {
	return db.WriteLazily(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, "DELETE FROM delegation_tokens WHERE expires_at <= $1", time.Now().UnixMilli())
		return err
	})
}
