// Package cores shares the processors between serving and the recycler.
//
// Go notices a request only when a processor is idle, or else every 10 ms. So
// work that fills them all adds that much to each step of every request.
package cores

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// calm is how long after a client's request the recycler still holds back.
const calm = time.Second

// A Share lets the recycler compute on every processor while no client is being served, and on half of them otherwise.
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

// A Reader gives its caller a turn to compute after each read, and none while it waits for data.
type Reader struct {
	ctx   context.Context
	from  io.Reader
	share *Share // nil if there is no limit
	held  int64
}

// Reading returns a Reader that is held to the share of ctx, if that has one. It must be closed.
func Reading(ctx context.Context, from io.Reader) *Reader {
	share, _ := ctx.Value(shareKey{}).(*Share)
	return &Reader{ctx: ctx, from: from, share: share}
}

func (r *Reader) Read(p []byte) (int, error) {
	r.Close()
	n, err := r.from.Read(p)
	if r.share == nil {
		return n, err
	}
	weight := int64(1)
	if r.share.busy() {
		weight = 2
	}
	if r.share.turns.Acquire(r.ctx, weight) != nil {
		return 0, context.Cause(r.ctx)
	}
	r.held = weight
	return n, err
}

// Close ends the turn. It does not close what is read.
func (r *Reader) Close() {
	if r.held > 0 {
		r.share.turns.Release(r.held)
		r.held = 0
	}
}
