// Package cores shares the processors between serving and the recycler.
//
// Go notices a request only when a processor is idle, or else every 10 ms. So
// work that fills them all adds that much to each step of every request, and
// work that never pauses still makes some wait for the kernel's time slice.
package cores

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	calm              = time.Second // how long after a client's request the recycler still holds back
	freely, sparingly = 1, 2        // what a turn takes of a Share
	restFactor        = 3
)

// A Share lets the recycler compute on every processor while no client is being served.
// Otherwise it gets half of them, in short turns, and rests three times as long after each.
type Share struct {
	turns  *semaphore.Weighted
	served atomic.Bool               // since busy last looked
	seen   atomic.Pointer[time.Time] // when it last found that
}

// New returns the share of so many processors.
func New(processors int) *Share {
	return &Share{turns: semaphore.NewWeighted(int64(max(processors, 2)))}
}

// Served notes a client's request.
func (s *Share) Served() {
	if !s.served.Load() { // which, unlike a store, no other processor must wait for
		s.served.Store(true)
	}
}

func (s *Share) busy() bool {
	if s.served.Swap(false) {
		s.seen.Store(new(time.Now()))
	}
	seen := s.seen.Load()
	return seen != nil && time.Since(*seen) < calm
}

type shareKey struct{}

// With returns a context whose work is held to s.
func With(ctx context.Context, s *Share) context.Context {
	return context.WithValue(ctx, shareKey{}, s)
}

// A Turn is the right to compute for a moment. The zero Turn is none.
type Turn struct {
	ctx    context.Context
	share  *Share
	weight int64
	began  time.Time
}

// Take waits for a turn in the share of ctx, if that has one. The turn must end before its holder waits for anything slow.
func Take(ctx context.Context) (Turn, error) {
	share, ok := ctx.Value(shareKey{}).(*Share)
	if !ok {
		return Turn{}, nil
	}
	weight := int64(freely)
	if share.busy() {
		weight = sparingly
	}
	if share.turns.Acquire(ctx, weight) != nil {
		return Turn{}, context.Cause(ctx)
	}
	return Turn{ctx, share, weight, time.Now()}, nil
}

// End ends t, after a rest if clients are being served. A second call does nothing.
func (t *Turn) End() {
	if t.weight == sparingly {
		select {
		case <-time.After(min(restFactor*time.Since(t.began), calm)):
		case <-t.ctx.Done():
		}
	}
	if t.share != nil {
		t.share.turns.Release(t.weight)
	}
	*t = Turn{}
}

// A Reader gives its caller a turn after each read, and none while it waits for data. The caller must end the last.
type Reader struct {
	Turn
	ctx  context.Context
	from io.Reader
}

// Reading returns a Reader of from.
func Reading(ctx context.Context, from io.Reader) *Reader { return &Reader{ctx: ctx, from: from} }

func (r *Reader) Read(p []byte) (n int, err error) {
	const morsel = 16 << 10 // of a manifest, which takes a third of a millisecond to decode
	if r.weight == sparingly {
		p = p[:min(len(p), morsel)]
	}
	r.End()
	if n, err = r.from.Read(p); n > 0 {
		var interrupted error
		if r.Turn, interrupted = Take(r.ctx); interrupted != nil {
			return 0, interrupted
		}
	}
	return n, err
}
