package hive

import (
	"context"
	"sync"
	"time"
)

// background runs the work that outlives a call, until the client is closed.
type background struct {
	ctx    context.Context
	cancel context.CancelFunc
	mu     sync.Mutex // orders run and stop
	tasks  sync.WaitGroup
	owed   sync.WaitGroup // those of the tasks that end by themselves, and should be let to
}

func newBackground() *background {
	ctx, cancel := context.WithCancel(context.Background())
	return &background{ctx: ctx, cancel: cancel}
}

// run starts a task whose context ends at stop. After that, it runs the task in place.
func (b *background) run(task func(context.Context)) {
	b.mu.Lock()
	stopped := b.ctx.Err() != nil
	if !stopped {
		b.tasks.Go(func() { task(b.ctx) })
	}
	b.mu.Unlock()
	if stopped {
		task(b.ctx)
	}
}

// owe is run for a task that is worth waiting for.
func (b *background) owe(task func(context.Context)) {
	b.owed.Add(1)
	b.run(func(ctx context.Context) {
		defer b.owed.Done()
		task(ctx)
	})
}

func (b *background) stop() {
	b.mu.Lock()
	b.cancel()
	b.mu.Unlock()
	b.tasks.Wait()
}

// backoff paces a loop, with delays that grow by half up to a limit.
type backoff struct{ next, limit time.Duration }

// wait reports false if ctx ended first.
func (b *backoff) wait(ctx context.Context) bool {
	timer := time.NewTimer(b.next)
	defer timer.Stop()
	b.next = min(b.next*3/2, b.limit)
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
