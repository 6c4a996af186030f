package cache

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// gatedSource numbers its reads, and finishes one each time that it is let through.
type gatedSource struct {
	reads atomic.Int64
	gate  chan struct{}
}

func (g *gatedSource) read(ctx context.Context) (int64, error) {
	n := g.reads.Add(1)
	<-g.gate
	return n, ctx.Err()
}

type answer struct {
	read int64
	err  error
}

func ask(ctx context.Context, s *Shared[int64], key string, g *gatedSource) <-chan answer {
	got := make(chan answer, 1)
	go func() {
		n, err := s.Do(ctx, key, g.read)
		got <- answer{n, err}
	}()
	synctest.Wait()
	return got
}

func TestLateCallersShareTheNextRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Shared[int64]
		source := &gatedSource{gate: make(chan struct{})}
		first := ask(t.Context(), &s, "k", source)
		second, third := ask(t.Context(), &s, "k", source), ask(t.Context(), &s, "k", source)
		source.gate <- struct{}{}
		synctest.Wait()
		fourth := ask(t.Context(), &s, "k", source)
		close(source.gate)

		got := [...]answer{<-first, <-second, <-third, <-fourth}
		if want := [...]answer{{read: 1}, {read: 2}, {read: 2}, {read: 3}}; got != want {
			t.Errorf("callers got %v, want %v", got, want)
		}
		if len(s.next) != 0 {
			t.Errorf("%d keys remain after the last read", len(s.next))
		}
	})
}

func TestACallerThatLeavesDoesNotFailTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Shared[int64]
		source := &gatedSource{gate: make(chan struct{})}
		ask(t.Context(), &s, "k", source)
		ctx, leave := context.WithCancel(t.Context())
		leaver, stayer := ask(ctx, &s, "k", source), ask(t.Context(), &s, "k", source)

		leave()
		if got := <-leaver; !errors.Is(got.err, context.Canceled) {
			t.Errorf("the caller that left got %v, want context.Canceled", got)
		}
		close(source.gate)
		if got := <-stayer; got != (answer{read: 2}) {
			t.Errorf("the caller that stayed got %v, want the second read", got)
		}
	})
}

func TestKeysDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Shared[int64]
		source := &gatedSource{gate: make(chan struct{})}
		ask(t.Context(), &s, "a", source)
		ask(t.Context(), &s, "b", source)
		if n := source.reads.Load(); n != 2 {
			t.Errorf("%d reads are running, want 2", n)
		}
		close(source.gate)
	})
}

func TestReadyCallersShareAReadThatNeverBlocks(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const callers = 200
	var s Shared[int64]
	var reads atomic.Int64
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			before := reads.Load()
			got, _ := s.Do(t.Context(), "k", func(context.Context) (int64, error) { return reads.Add(1), nil })
			if got <= before {
				t.Errorf("a caller that came after read %d got read %d", before, got)
			}
		})
	}
	if group.Wait(); reads.Load() == callers {
		t.Error("every caller read for itself")
	}
}

func TestAPanicInASharedReadReachesItsCallersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Shared[int64]
		source := &gatedSource{gate: make(chan struct{})}
		ask(t.Context(), &s, "k", source)
		caught := make(chan any, 2)
		for range cap(caught) {
			go func() {
				defer func() { caught <- recover() }()
				_, _ = s.Do(t.Context(), "k", buggyRead)
			}()
		}
		synctest.Wait()
		close(source.gate)
		for range cap(caught) {
			p := <-caught
			if logged := slog.AnyValue(p).Resolve().String(); fmt.Sprint(p) != "a bug" || !strings.Contains(logged, "buggyRead") {
				t.Errorf("a caller recovered %q, which is logged as %q", p, logged)
			}
		}
		if got := <-ask(t.Context(), &s, "k", source); got != (answer{read: 2}) {
			t.Errorf("the next caller got %v", got)
		}
	})
}

func buggyRead(context.Context) (int64, error) { panic("a bug") }
