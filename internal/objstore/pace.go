package objstore

import (
	"context"
	"sync"
	"time"
)

// PieceSize is the most of a write that is sent before the policy hears of it.
const PieceSize = 32 << 10

// Sending blocks until n more bytes of a write may go. A driver calls it before
// each piece, with the context that it was given. The HTTP client of package
// transport does so by itself.
func Sending(ctx context.Context, n int) error {
	if p, ok := ctx.Value(pacerKey{}).(*pacer); ok {
		return p.sending(ctx, n)
	}
	return nil
}

// A pacer holds one attempt at a write to its policy. It travels in the
// context, as an SDK reads the data for checksums before it sends any.
type pacer struct {
	policy Policy

	mu      sync.Mutex // a transport may still be sending when the reply has come
	sent    int
	waited  time.Duration
	refusal error
}

type pacerKey struct{}

// paced makes an admitted request that writes size bytes, and returns how long
// it took, without any wait for the policy.
func paced(ctx context.Context, policy Policy, size int, call func(context.Context) error) (time.Duration, error) {
	p, start := &pacer{policy: policy}, time.Now()
	if policy != nil && size > PieceSize {
		ctx = context.WithValue(ctx, pacerKey{}, p)
	}
	err := call(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil && p.refusal != nil { // which the driver took for a broken connection
		err = p.refusal
	}
	return time.Since(start) - p.waited, err
}

func (p *pacer) sending(ctx context.Context, n int) error {
	p.mu.Lock()
	p.sent += n
	due := min(n, p.sent-PieceSize) // the first piece was admitted with the request
	p.mu.Unlock()
	if due <= 0 {
		return nil
	}
	start := time.Now()
	err := p.policy.Sending(ctx, due)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waited += time.Since(start)
	if ctx.Err() == nil { // or the request has ended for a reason of its own
		p.refusal = err
	}
	return err
}
