package objstore

import (
	"context"
	"math"

	"golang.org/x/time/rate"

	"github.com/lakegate/lakegate/internal/errs"
)

// Caller is whom a request is made for. Each has its own policy and metrics.
type Caller string

// The callers.
const (
	Serving  Caller = "serving"
	Recycler Caller = "recycler"
)

// Request is one attempt at one driver call.
type Request struct {
	Caller   Caller
	Op       Op
	Location string // for a batch, that of its first key
	Bytes    int64  // of the data to be written, up to [PieceSize]
}

// Policy decides when a caller's requests may go. Tests inject faults with one.
type Policy interface {
	// Admit is called before every attempt, and blocks until it may go. An
	// error stands for the attempt's own: a Temporary [*Error] is retried.
	Admit(ctx context.Context, req Request) error
	// Sending is called for the rest of a write that is longer than
	// [PieceSize], and blocks until n more bytes may go.
	Sending(ctx context.Context, n int) error
	// Received is called as n bytes of an object arrive, and blocks until they
	// may be handed on.
	Received(ctx context.Context, n int) error
}

// Limits are one caller's rates on one mount. Zero is no limit.
type Limits struct {
	ReadsPerSecond  float64
	WritesPerSecond float64
	// BytesPerSecond holds for reading and for writing, each on its own.
	BytesPerSecond int64
}

// Limit returns a policy that holds to limits, in bursts of at most a second's worth.
func Limit(limits Limits) Policy {
	return &limiter{
		reads:        perSecond(limits.ReadsPerSecond),
		writes:       perSecond(limits.WritesPerSecond),
		bytesRead:    perSecond(float64(limits.BytesPerSecond)),
		bytesWritten: perSecond(float64(limits.BytesPerSecond)),
	}
}

// In a limiter, a nil bucket is no limit.
type limiter struct{ reads, writes, bytesRead, bytesWritten *rate.Limiter }

func perSecond(n float64) *rate.Limiter {
	if n <= 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(n), int(min(max(n, 1), math.MaxInt32)))
}

func (l *limiter) Admit(ctx context.Context, req Request) error {
	if !req.Op.Writes() {
		return take(ctx, l.reads, 1)
	}
	if err := take(ctx, l.bytesWritten, req.Bytes); err != nil {
		return err
	}
	return take(ctx, l.writes, 1)
}

func (l *limiter) Sending(ctx context.Context, n int) error {
	return take(ctx, l.bytesWritten, int64(n))
}

func (l *limiter) Received(ctx context.Context, n int) error {
	return take(ctx, l.bytesRead, int64(n))
}

func take(ctx context.Context, bucket *rate.Limiter, n int64) error {
	for bucket != nil && n > 0 {
		step := min(n, int64(bucket.Burst()))
		if err := bucket.WaitN(ctx, int(step)); err != nil {
			return errs.Throttled.Errorf("waiting for the storage limits: %w", err)
		}
		n -= step
	}
	return nil
}
