package credential

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func drawDuration(t *rapid.T, label string, from, to time.Duration) time.Duration {
	return time.Duration(rapid.Int64Range(int64(from), int64(to)).Draw(t, label))
}

// TestSchedule plays a random history of successes and failures, and checks
// when the manager makes each next call.
func TestSchedule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Policy{
			Ratio:          rapid.Float64Range(0.1, 0.99).Draw(t, "ratio"),
			InitialBackoff: drawDuration(t, "initial", 2*time.Second, time.Minute),
		}
		p.MaxBackoff = drawDuration(t, "max", p.InitialBackoff, time.Hour)
		lifetime := drawDuration(t, "lifetime", 10*time.Second, 24*time.Hour)
		fails := rapid.SliceOfN(rapid.SampledFrom([]bool{true, true, true, true, false}), 10, 100).Draw(t, "fails")

		var calls []time.Time
		rapid.SyncTest(t, func(*rapid.T) {
			played := make(chan struct{})
			m := NewManager(func(context.Context) (int, time.Time, error) {
				calls = append(calls, time.Now())
				if len(calls) > len(fails) {
					close(played)
				} else if fails[len(calls)-1] {
					return 0, time.Time{}, errors.New("down")
				}
				return 0, time.Now().Add(lifetime), nil
			}, Options{Policy: p, Log: slog.New(slog.DiscardHandler)})
			<-played
			m.Close()
		})

		var expires time.Time
		base := p.InitialBackoff
		for n, failed := range fails {
			least := time.Duration(p.Ratio * float64(lifetime))
			most := least
			if failed {
				limit := p.MaxBackoff
				if left := expires.Sub(calls[n]); left > 0 {
					limit = max(min(limit, left/3), time.Second)
				}
				least, most = min(base/2, limit), min(base*3/2, limit)
				base = min(2*base, p.MaxBackoff)
			} else {
				base, expires = p.InitialBackoff, calls[n].Add(lifetime)
			}
			if gap := calls[n+1].Sub(calls[n]); gap < least || gap > most {
				t.Fatalf("call %d (failed: %t) was followed after %v, want %v to %v", n, failed, gap, least, most)
			}
		}
	})
}

func TestCapsApplyAfterTheJitter(t *testing.T) {
	for _, tc := range []struct {
		failures int
		left     time.Duration
		random   float64
		want     time.Duration
	}{
		{1, 0, 0, 5 * time.Second},
		{1, 0, 0.75, 12500 * time.Millisecond},
		{4, 0, 0.5, 80 * time.Second},
		{6, 0, 0, 150 * time.Second},
		{6, 0, 0.99, 5 * time.Minute},
		{1 << 30, 0, 0.99, 5 * time.Minute},
		{4, time.Minute, 0, 20 * time.Second},
		{4, time.Minute, 0.99, 20 * time.Second},
		{4, time.Millisecond, 0.5, time.Second},
	} {
		if got := DefaultPolicy().afterFailure(tc.failures, tc.left, tc.random); got != tc.want {
			t.Errorf("%+v: got %v", tc, got)
		}
	}
}
