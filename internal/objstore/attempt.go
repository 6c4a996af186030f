package objstore

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"
)

// Retry says how a request that fails for the time being is repeated.
type Retry struct {
	Attempts int           // in all; 6 by default
	Backoff  time.Duration // the first pause, which doubles; 100ms by default
}

const (
	maxBackoff = 20 * time.Second
	// maxRetryAfter is the longest pause that a store can ask for and still be retried.
	maxRetryAfter = 2 * time.Minute
)

func (r Retry) withDefaults() Retry {
	return Retry{Attempts: cmp.Or(r.Attempts, 6), Backoff: cmp.Or(r.Backoff, 100*time.Millisecond)}
}

// retrier decides whether and when one request is tried again.
type retrier struct {
	Retry
	failures int
	renewed  bool
}

func (t target) retrier() retrier { return retrier{Retry: t.client.retry} }

// again waits until the request that failed may be repeated, and returns nil;
// or returns the error to give up with.
func (r *retrier) again(ctx context.Context, failure *Error) error {
	if ctx.Err() != nil {
		return failure
	}
	if failure.Renew != nil && !r.renewed {
		r.renewed = true
		if err := failure.Renew(ctx); err != nil {
			return failure.and("renewing the credential", err)
		}
		return nil
	}
	r.failures++
	if !failure.Temporary || r.failures >= r.Attempts || failure.RetryAfter > maxRetryAfter {
		return failure
	}
	backoff := min(r.Backoff<<min(r.failures-1, 16), maxBackoff)
	pause := failure.RetryAfter + backoff/2 + rand.N(backoff)
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
		return failure
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return failure.and("not retried", ctx.Err())
	}
}

// do makes a request that writes size bytes, as often as it takes.
func (t target) do(ctx context.Context, op Op, size int, call func(context.Context) error) error {
	retrier := t.retrier()
	for {
		failure := t.attempt(ctx, op, size, call)
		if failure == nil {
			return nil
		}
		if err := retrier.again(ctx, failure); err != nil {
			return err
		}
	}
}

// fetch is do for a request that sends no data and has a result.
func fetch[T any](ctx context.Context, t target, op Op, call func() (T, error)) (result T, err error) {
	err = t.do(ctx, op, 0, func(context.Context) error {
		result, err = call()
		return err
	})
	return result, err
}

// attempt makes one request, once it is admitted, and reports it.
func (t target) attempt(ctx context.Context, op Op, size int, call func(context.Context) error) *Error {
	if failure := t.admit(ctx, op, size); failure != nil {
		return failure
	}
	took, err := paced(ctx, t.policy(), size, call)
	if err != nil {
		failure := describe(op, t.location, err)
		t.observe(ctx, op, took, 0, failure)
		return failure
	}
	t.observe(ctx, op, took, int64(size), nil)
	return nil
}

func (t target) admit(ctx context.Context, op Op, size int) *Error {
	err := ctx.Err()
	if !t.mount.traits.has(op) {
		err = errLacking
	}
	if policy := t.policy(); err == nil && policy != nil {
		err = policy.Admit(ctx, Request{Caller: t.client.caller, Op: op, Location: t.location, Bytes: int64(min(size, PieceSize))})
	}
	if err != nil {
		return describe(op, t.location, err)
	}
	return nil
}

func (t target) policy() Policy { return t.mount.Policies[t.client.caller] }
