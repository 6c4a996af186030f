// Package idempotent makes a catalog's writes safe to retry under a [catalog.Key].
package idempotent

import (
	"context"
	"errors"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
)

// A request is one write, and the way to and from its stored answer.
type request[T any] struct {
	run     func(context.Context) (T, error)
	receipt func(T) ledger.Receipt
	replay  func(context.Context, ledger.Receipt) (T, error)
}

// once runs r, unless its key has an answer or may yet get one from an earlier attempt.
func once[T any](ctx context.Context, c *decorator, r request[T]) (result T, err error) {
	key, ok := catalog.KeyOf(ctx)
	if !ok {
		return r.run(ctx)
	}
	patience := time.Now().Add(c.patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, c.ledger.Interval()/4) {
		standing, err := c.ledger.Claim(ctx, key.ID, key.Digest)
		if errs.Is(err, errs.Contradictory) {
			return result, err
		} else if err != nil {
			return result, errs.OutcomeUnknown.Errorf("cannot tell whether a request under this Idempotency-Key was applied; retry with the same key: %w", err)
		}

		switch standing := standing.(type) {
		case *ledger.Claim:
			if result, lost, err := attempt(ctx, c.ledger, standing, r); !lost {
				return result, err
			}
		case ledger.Answer:
			if f := standing.Failure; f != nil {
				return result, f.Kind.Errorf("%s", f.Message)
			}
			return r.replay(ctx, standing.Receipt)
		case ledger.Doubted:
			if e := standing.Entry; e.State == ledger.Abandoned || e.State == ledger.Closed || time.Now().After(patience) {
				return result, e.Unknown()
			}
		case ledger.Running:
			patience = time.Now().Add(c.patience) // the first attempt has timeouts of its own
		}

		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return result, errs.OutcomeUnknown.Errorf("waiting for an earlier request under this Idempotency-Key: %w", context.Cause(ctx))
		}
	}
}

// attempt runs r and ends the claim. If that was lost meanwhile, the result is not the key's answer.
func attempt[T any](ctx context.Context, l *ledger.Ledger, claim *ledger.Claim, r request[T]) (result T, lost bool, err error) {
	answered := false
	defer func() {
		if !answered {
			l.Release(ctx, claim)
		}
	}()

	result, err = r.run(claim.Context(ctx))
	var answer ledger.Answer
	switch kind := errs.KindOf(err); {
	case err == nil:
		answer.Receipt = r.receipt(result)
	case kind.Final():
		answer.Failure = &ledger.Failure{Kind: kind, Message: err.Error()}
	default:
		return result, errors.Is(err, ledger.ErrClaimLost), err
	}

	unsaved := l.Answer(ctx, claim, answer)
	answered, lost = unsaved == nil, errors.Is(unsaved, ledger.ErrClaimLost)
	if err == nil || answered {
		return result, lost, err
	}
	// A refusal makes a client delete its files, so none is given that another attempt could still overturn.
	return result, lost, errs.OutcomeUnknown.Errorf(
		"this attempt was refused (%w), but that could not be recorded; retry with the same Idempotency-Key: %w", err, unsaved)
}
