package cache

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"
)

// Shared runs one read at a time for each key, on behalf of all who wait.
//
// Unlike singleflight, it never hands a caller a read that was already under
// way, which could predate a write that the caller has seen. Callers that
// arrive during a read share the next one. The zero Shared is ready to use.
type Shared[V any] struct {
	mu sync.Mutex
	// next has a key while a read of it runs. The value is the read to follow, if anyone waits.
	next map[string]*flight[V]
}

type flight[V any] struct {
	read  func() (V, error)
	done  chan struct{}
	value V
	err   error
	bug   *panicked
}

// run keeps a panic for the callers, who can recover from it where this goroutine could not.
func (f *flight[V]) run() {
	defer func() {
		if value := recover(); value != nil {
			f.bug = &panicked{value, debug.Stack()}
		}
	}()
	f.value, f.err = f.read()
}

// panicked is a panic in another goroutine. Its stack is for the log alone.
type panicked struct {
	value any
	stack []byte
}

func (p *panicked) Error() string { return fmt.Sprint(p.value) }

func (p *panicked) LogValue() slog.Value { return slog.StringValue(p.Error() + "\n" + string(p.stack)) }

// Do returns the result of a read of key that began after Do was called.
// Every read given for one key must be equivalent, and must end by itself. If it panics, so does Do.
func (s *Shared[V]) Do(ctx context.Context, key string, read func(context.Context) (V, error)) (V, error) {
	f := s.join(ctx, key, read)
	if f == nil {
		if f = s.gather(key); f == nil {
			defer s.startNext(key)
			return read(ctx)
		}
		s.startNext(key)
	}
	select {
	case <-f.done:
		if f.bug != nil {
			panic(f.bug)
		}
		return f.value, f.err
	case <-ctx.Done():
		var none V
		return none, context.Cause(ctx)
	}
}

// join returns the flight to wait for, or nil if the caller is to read now, for itself.
func (s *Shared[V]) join(ctx context.Context, key string, read func(context.Context) (V, error)) *flight[V] {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, running := s.next[key]
	if running && f == nil {
		f = &flight[V]{
			read: func() (V, error) { return read(context.WithoutCancel(ctx)) },
			done: make(chan struct{}),
		}
	}
	if s.next == nil {
		s.next = make(map[string]*flight[V])
	}
	s.next[key] = f
	return f
}

// gather lets the goroutines that are ready to run go first, and returns the flight of any that want key too.
// Without it, a read that never blocks would be over before another caller had a processor on which to join.
func (s *Shared[V]) gather(key string) *flight[V] {
	runtime.Gosched()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.next[key]
}

func (s *Shared[V]) startNext(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.next[key]
	if f == nil {
		delete(s.next, key)
		return
	}
	s.next[key] = nil
	go func() {
		f.run()
		s.startNext(key)
		close(f.done)
	}()
}
