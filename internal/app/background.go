package app

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"
)

// background runs periodic work from when it is started until it is stopped.
type background struct {
	ctx     context.Context
	stop    context.CancelFunc
	started chan struct{}
	wg      sync.WaitGroup
}

func newBackground() *background {
	b := &background{started: make(chan struct{})}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b
}

func (b *background) start() { close(b.started) }

// every calls tick at the start and at each interval. Only the first of a run of failures is logged.
func (b *background) every(interval time.Duration, log *slog.Logger, work string, tick func(context.Context) error) {
	b.wg.Go(func() {
		select {
		case <-b.started:
		case <-b.ctx.Done():
			return
		}
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for failing := false; ; {
			err := survive(b.ctx, tick)
			switch {
			case b.ctx.Err() != nil:
				return
			case err != nil && !failing:
				log.Warn("background work is failing, and will be retried", "work", work, "error", err)
			case err == nil && failing:
				log.Info("background work has recovered", "work", work)
			}
			failing = err != nil
			select {
			case <-ticker.C:
			case <-b.ctx.Done():
				return
			}
		}
	})
}

// survive makes a failure of a panic, so that a bug in one catalog's upkeep does not end the others' service.
func survive(ctx context.Context, tick func(context.Context) error) (err error) {
	defer func() {
		if bug := recover(); bug != nil {
			err = fmt.Errorf("a fault in lakegate: %v\n%s", slog.AnyValue(bug).Resolve(), debug.Stack())
		}
	}()
	return tick(ctx)
}

func (b *background) close() {
	b.stop()
	b.wg.Wait()
}
