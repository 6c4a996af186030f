package cores_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/recycle/cores"
)

// computing returns how many of a crowd of readers get a turn at once.
func computing(t *testing.T, share *cores.Share) int64 {
	ctx, cancel := context.WithCancel(cores.With(t.Context(), share))
	var turns atomic.Int64
	for range 16 {
		go func() {
			r := cores.Reading(ctx, strings.NewReader("data"))
			defer r.End()
			if _, err := r.Read(make([]byte, 1)); err == nil {
				turns.Add(1)
				<-ctx.Done()
			}
		}()
	}
	synctest.Wait()
	n := turns.Load()
	cancel()
	synctest.Wait()
	return n
}

func TestServingKeepsHalfOfTheProcessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		share := cores.New(4)
		idle := computing(t, share)
		share.Served()
		serving := computing(t, share)
		time.Sleep(time.Second)
		if again := computing(t, share); idle != 4 || serving != 2 || again != 4 {
			t.Errorf("got %d turns when idle, %d while serving and %d afterwards, want 4, 2 and 4", idle, serving, again)
		}
	})
}

func TestATurnIsFollowedByARestOnlyWhileServing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		share := cores.New(1)
		for _, want := range []time.Duration{time.Millisecond, 4 * time.Millisecond} {
			began := time.Now()
			turn, err := cores.Take(cores.With(t.Context(), share))
			time.Sleep(time.Millisecond)
			if turn.End(); err != nil || time.Since(began) != want {
				t.Errorf("a turn of 1ms ended after %v with %v, want %v", time.Since(began), err, want)
			}
			share.Served()
		}
	})
}
