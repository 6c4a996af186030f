package ledger

import (
	"context"
	"iter"
	"time"
)

// Rounds paces the settling of a doubt while its request waits: at once, and then
// ever more rarely until the timeout. Each round gets the context that ends then.
func Rounds(ctx context.Context, timeout time.Duration) iter.Seq[context.Context] {
	return func(yield func(context.Context) bool) {
		looking, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		for pause := 10 * time.Millisecond; yield(looking); pause = min(2*pause, timeout/16) {
			select {
			case <-time.After(pause):
			case <-looking.Done():
			}
			if looking.Err() != nil {
				return
			}
		}
	}
}
