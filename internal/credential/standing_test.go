package credential

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestStandingFollowsRenewalThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down atomic.Bool
		m := NewManager(func(context.Context) (string, time.Time, error) {
			if down.Load() {
				return "", time.Time{}, errors.New("bad secret hunter2")
			}
			return "token", time.Now().Add(time.Hour), nil
		}, Options{Name: "idp", Secrets: []Secret{NewSecret("hunter2")}, Log: slog.New(slog.DiscardHandler)})
		defer m.Close()
		synctest.Wait()
		expires := time.Now().Add(time.Hour)
		if got, want := m.Standing(), (Standing{Name: "idp", Usable: true, Expires: expires, Renewed: time.Now()}); got != want {
			t.Errorf("at first: got %+v, want %+v", got, want)
		}

		down.Store(true)
		time.Sleep(59 * time.Minute)
		if s := m.Standing(); !s.Usable || s.Failures == 0 || !strings.HasSuffix(s.Err.Error(), "bad secret ***") {
			t.Errorf("while renewal fails: %+v", s)
		}
		time.Sleep(2 * time.Minute)
		if s := m.Standing(); s.Usable || !s.Expires.Equal(expires) {
			t.Errorf("once it has expired: %+v", s)
		}

		down.Store(false)
		if _, err := m.Current(t.Context()); err != nil {
			t.Fatal(err)
		}
		if s := m.Standing(); !s.Usable || s.Failures != 0 || s.Err == nil || s.Failed.After(s.Renewed) {
			t.Errorf("after the outage: %+v", s)
		}
	})
}
