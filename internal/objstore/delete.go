package objstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/errs"
)

// parallelDeletes is how many requests one call has in flight.
const parallelDeletes = 8

// DeleteError lists the objects that may remain after a delete. Its kind is
// that of the first.
type DeleteError struct {
	Failures []*Error // each with its own Location
}

func (e *DeleteError) Error() string { return summarize(len(e.Failures), e.Failures[0]).Error() }

func (e *DeleteError) Unwrap() error { return e.Failures[0] }

// Delete removes objects, in batches of the store's own size. A missing object
// is no error. If any location fails [Client.Check], nothing is deleted;
// otherwise all are tried, and a failure is a [*DeleteError].
func (c *Client) Delete(ctx context.Context, locations ...string) error {
	byMount := map[*mount][]target{}
	for _, location := range locations {
		t, err := c.resolve(location)
		if err != nil {
			return err
		}
		byMount[t.mount] = append(byMount[t.mount], t)
	}
	var mu sync.Mutex
	var failures []*Error
	d := newDeleter(func(_ target, failure *Error) {
		if failure != nil {
			mu.Lock()
			defer mu.Unlock()
			failures = append(failures, failure)
		}
	})
	for _, targets := range byMount {
		for _, t := range targets {
			d.add(ctx, t)
		}
		d.flush(ctx)
	}
	d.wait(ctx)
	if len(failures) > 0 {
		return &DeleteError{Failures: failures}
	}
	return nil
}

// deleter gathers targets of one mount into batches, and deletes those in parallel.
type deleter struct {
	// done is called once for each target, from any goroutine.
	done    func(t target, failure *Error)
	batch   []target
	batches errgroup.Group
	singles errgroup.Group
}

func newDeleter(done func(target, *Error)) *deleter {
	d := &deleter{done: done}
	d.batches.SetLimit(parallelDeletes)
	d.singles.SetLimit(parallelDeletes)
	return d
}

// add blocks while too many requests are in flight, which bounds the memory used.
func (d *deleter) add(ctx context.Context, t target) {
	if d.batch = append(d.batch, t); len(d.batch) >= t.mount.traits.BatchSize {
		d.flush(ctx)
	}
}

func (d *deleter) flush(ctx context.Context) {
	batch := d.batch
	d.batch = nil
	if len(batch) < 2 || !batch[0].mount.takesBatches() {
		d.deleteSingly(ctx, batch)
		return
	}
	d.batches.Go(func() error {
		d.deleteBatch(ctx, batch)
		return nil
	})
}

// wait returns when every target that was added is done.
func (d *deleter) wait(ctx context.Context) {
	d.flush(ctx)
	_ = d.batches.Wait() // failures go to done
	_ = d.singles.Wait()
}

func (m *mount) takesBatches() bool { return m.traits.has(OpDeleteBatch) && !m.refusesBatches.Load() }

func (d *deleter) deleteSingly(ctx context.Context, targets []target) {
	for _, t := range targets {
		d.singles.Go(func() error {
			d.settle(t, OpDelete, t.do(ctx, OpDelete, 0, func(ctx context.Context) error { return t.driver.Delete(ctx, t.key) }))
			return nil
		})
	}
}

// deleteBatch repeats the request, for the keys that are left, while that may help.
func (d *deleter) deleteBatch(ctx context.Context, batch []target) {
	retrier := batch[0].retrier()
	for {
		failed, failure := attemptBatch(ctx, batch)
		if failed == nil && failure != nil && failure.Kind == errs.Unsupported {
			batch[0].mount.refusesBatches.Store(true)
			d.deleteSingly(ctx, batch)
			return
		}
		if failed != nil || failure == nil {
			batch = slices.DeleteFunc(batch, func(t target) bool {
				err := failed[t.key]
				switch {
				case err != nil && describe(OpDeleteBatch, t.location, err).retriable():
					return false
				case errs.Is(err, errs.Unsupported):
					d.deleteSingly(ctx, []target{t})
				default:
					d.settle(t, OpDeleteBatch, err)
				}
				return true
			})
		}
		if len(batch) == 0 {
			return
		}
		if err := retrier.again(ctx, failure); err != nil {
			for _, t := range batch {
				d.done(t, describe(OpDeleteBatch, t.location, cmp.Or(failed[t.key], err)))
			}
			return
		}
	}
}

// attemptBatch makes one request. If the store failed single keys it returns
// those, and the failure of one of them: a retriable one, if there is any.
func attemptBatch(ctx context.Context, batch []target) (failed map[string]error, failure *Error) {
	first := batch[0]
	keys := make([]string, len(batch))
	for i, t := range batch {
		keys[i] = t.key
	}
	failure = first.attempt(ctx, OpDeleteBatch, 0, func(ctx context.Context) error {
		byKey, err := first.driver.DeleteBatch(ctx, keys)
		if errs.Is(err, errs.NotFound) { // which says nothing of any one key
			return errs.Unavailable.Errorf("%w", err)
		} else if err != nil {
			return err
		}
		failed = byKey
		for _, key := range keys {
			if keyErr := ignoreAbsence(failed[key]); keyErr != nil {
				if err = keyErr; describe(OpDeleteBatch, key, err).retriable() {
					break
				}
			}
		}
		return err
	})
	return failed, failure
}

func summarize(failures int, first *Error) error {
	if failures == 1 {
		return first
	}
	return fmt.Errorf("%d objects were not deleted; the first: %w", failures, first)
}

func (d *deleter) settle(t target, op Op, err error) {
	if ignoreAbsence(err) == nil {
		d.done(t, nil)
	} else {
		d.done(t, describe(op, t.location, err))
	}
}
