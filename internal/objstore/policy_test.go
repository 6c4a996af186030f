package objstore_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func limited(caller objstore.Caller, limits objstore.Limits) map[objstore.Caller]objstore.Policy {
	return map[objstore.Caller]objstore.Policy{caller: objstore.Limit(limits)}
}

func numbered(format string, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf(format, i)
	}
	return keys
}

// wantRate checks that no stretch of times holds more than its due and one
// second's burst, and that the whole was no slower than that requires.
func wantRate(t *testing.T, times []time.Time, perSecond float64) {
	t.Helper()
	for i, first := range times {
		for j, last := range times[i:] {
			if span := last.Sub(first); float64(j+1) > perSecond*(span.Seconds()+1)+0.01 {
				t.Fatalf("%d requests in %s, at a limit of %v a second", j+1, span, perSecond)
			}
		}
	}
	if span := times[len(times)-1].Sub(times[0]); span.Seconds() > float64(len(times))/perSecond {
		t.Errorf("%d requests took %s, at a limit of %v a second", len(times), span, perSecond)
	}
}

func TestRequestRatesHoldApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newFake("k")
		client := store.client(t, limited(objstore.Serving, objstore.Limits{ReadsPerSecond: 50, WritesPerSecond: 5}))
		time.Sleep(time.Hour) // which must not be saved up
		var group sync.WaitGroup
		for range 200 {
			group.Go(func() { must(t, errorOf(client.Stat(t.Context(), "s3://b/k"))) })
			group.Go(func() { must(t, client.Put(t.Context(), "s3://b/k", nil)) })
		}
		group.Wait()
		wantRate(t, store.times(objstore.OpStat), 50)
		wantRate(t, store.times(objstore.OpPut), 5)
	})
}

func TestByteRatesHoldApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rate, size = 1 << 20, 10 << 20
		store := newFake()
		store.add(objstore.Object{Key: "old", Size: size})
		client := store.client(t, limited(objstore.Serving, objstore.Limits{BytesPerSecond: rate}))
		start := time.Now()
		var group sync.WaitGroup
		for name, transfer := range map[string]func() error{
			"reading": func() error { return errorOf(client.Get(t.Context(), "s3://b/old", size)) },
			"writing": func() error { return client.Put(t.Context(), "s3://b/new", make([]byte, size)) },
		} {
			group.Go(func() {
				if err, took := transfer(), time.Since(start); err != nil || took.Round(time.Millisecond) != 9*time.Second {
					t.Errorf("%s took %s, %v; want 9s after one second's burst", name, took, err)
				}
			})
		}
		group.Wait()
	})
}

func TestLargeWriteIsNeitherABurstNorSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const piecesPerSecond = 8
		var log bytes.Buffer
		store, policies := newFake(), limited(objstore.Serving, objstore.Limits{BytesPerSecond: piecesPerSecond * objstore.PieceSize})
		client := newClient(t, objstore.Options{
			Mounts: []objstore.Mount{{Prefix: "s3://b", Driver: store, Policies: policies}}, Logger: slog.New(slog.NewTextHandler(&log, nil)),
		})
		must(t, client.Put(t.Context(), "s3://b/k", make([]byte, 200*objstore.PieceSize)))
		wantRate(t, store.times(opPiece), piecesPerSecond)
		if log.Len() > 0 {
			t.Errorf("logged: %s", &log)
		}
	})
}

func TestThrottledRecyclerNeverDelaysServing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newFake(numbered("t/%03d", 200)...)
		store.batchSize = 4
		retried := false
		var mu sync.Mutex
		store.before = func(op objstore.Op, _ string) error {
			mu.Lock()
			defer mu.Unlock()
			if op == objstore.OpDeleteBatch && !retried {
				retried = true
				return reply(503, "")
			}
			return nil
		}
		policies := limited(objstore.Recycler, objstore.Limits{ReadsPerSecond: 1, WritesPerSecond: 2, BytesPerSecond: 1})
		policies[objstore.Serving] = objstore.Limit(objstore.Limits{ReadsPerSecond: 100, WritesPerSecond: 100})
		client := store.client(t, policies)
		var group sync.WaitGroup
		group.Go(func() {
			must(t, errorOf(client.As(objstore.Recycler).DeleteAll(t.Context(), "s3://b/t", objstore.DeleteAllOptions{})))
		})
		for range 100 {
			time.Sleep(100 * time.Millisecond)
			start := time.Now()
			must(t, client.Put(t.Context(), "s3://b/live", make([]byte, 1000)))
			must(t, errorOf(client.Get(t.Context(), "s3://b/live", 1000)))
			if waited := time.Since(start); waited > 0 {
				t.Fatalf("serving waited %s", waited)
			}
		}
		if len(store.keys()) < 50 {
			t.Errorf("the recycler was not held back: %d keys are left", len(store.keys()))
		}
		group.Wait()
		deletes := store.times(objstore.OpDeleteBatch)
		if len(deletes) != 51 {
			t.Errorf("%d batches, want 50 and one retry", len(deletes))
		}
		wantRate(t, deletes, 2)
	})
}

func TestWaitPastTheDeadlineIsThrottled(t *testing.T) {
	client := newFake().client(t, limited(objstore.Serving, objstore.Limits{WritesPerSecond: 0.001}))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, client.Put(ctx, "s3://b/k", nil))
	wantKind(t, client.Put(ctx, "s3://b/k", nil), errs.Throttled, "s3://b/k")
}
