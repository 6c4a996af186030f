package health

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSinceMovesOnlyWhenTheStateDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, start := New(nil), time.Now()
		refused, reset := errors.New("refused"), errors.New("reset")
		for i, step := range []struct {
			err   error
			since time.Duration
		}{{nil, 0}, {nil, 0}, {refused, 2}, {reset, 2}, {nil, 4}} {
			m.Observe(t.Context(), step.err)
			if got, want := m.State(), (State{step.err, start.Add(step.since * time.Second), time.Now()}); got != want {
				t.Errorf("step %d: got %v, want %v", i, got, want)
			}
			time.Sleep(time.Second)
		}
	})
}

func TestACallerWhoGivesUpProvesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m := New(nil)
	if m.Observe(ctx, ctx.Err()); m.State() != (State{}) {
		t.Errorf("the state is %v", m.State())
	}
}

func TestProbesAreSharedBoundedAndPaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		m := New(func(ctx context.Context) error {
			if asked.Add(1) == 1 {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		start := time.Now()
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		m.Probe(impatient)
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() { m.Probe(t.Context()) })
		}
		callers.Wait()
		m.Probe(t.Context())
		if err := m.State().Err; asked.Load() != 1 || time.Since(start) != patience || err == nil || !strings.Contains(err.Error(), "no answer within 3s") {
			t.Errorf("%d probes took %s, and found %v", asked.Load(), time.Since(start), err)
		}

		time.Sleep(recent)
		if m.Probe(t.Context()); asked.Load() != 2 || m.State().Err != nil {
			t.Errorf("after %d probes, the state is %v", asked.Load(), m.State())
		}
	})
}
