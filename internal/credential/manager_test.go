package credential_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// issuer is a provider whose credential is the number of the call that made it.
type issuer struct {
	lifetime time.Duration // zero: no expiry
	latency  time.Duration
	fails    func(call int) bool // nil: never

	mu    sync.Mutex
	calls []time.Time
	log   bytes.Buffer
}

func (i *issuer) provide(ctx context.Context) (call int, expires time.Time, err error) {
	i.mu.Lock()
	i.calls = append(i.calls, time.Now())
	call = len(i.calls)
	i.mu.Unlock()
	select {
	case <-ctx.Done():
		return 0, time.Time{}, ctx.Err()
	case <-time.After(i.latency):
	}
	if i.fails != nil && i.fails(call) {
		return 0, time.Time{}, errs.NotFound.Errorf("the issuer is down")
	}
	if i.lifetime != 0 {
		expires = time.Now().Add(i.lifetime)
	}
	return call, expires, nil
}

// gaps returns the times between calls.
func (i *issuer) gaps() (gaps []time.Duration) {
	synctest.Wait()
	i.mu.Lock()
	defer i.mu.Unlock()
	for n := 1; n < len(i.calls); n++ {
		gaps = append(gaps, i.calls[n].Sub(i.calls[n-1]))
	}
	return gaps
}

func (i *issuer) manage(t *testing.T, policy credential.Policy) *credential.Manager[int] {
	m := credential.NewManager(i.provide, credential.Options{
		Name: "the test", Policy: policy, Log: slog.New(slog.NewTextHandler(&i.log, nil)),
	})
	t.Cleanup(m.Close)
	return m
}

func wantCurrent[T comparable](t *testing.T, m *credential.Manager[T], want T) *credential.Lease[T] {
	t.Helper()
	l, err := m.Current(t.Context())
	if err != nil {
		t.Errorf("Current(): %v; want %v", err, want)
	} else if l.Value() != want {
		t.Errorf("Current() = %v, want %v", l.Value(), want)
	}
	return l
}

func wantGaps(t *testing.T, i *issuer, want ...time.Duration) {
	t.Helper()
	if got := i.gaps(); !slices.Equal(got, want) {
		t.Errorf("the provider was called after %v, want %v", got, want)
	}
}

func inParallel(n int, f func()) {
	var wg sync.WaitGroup
	for range n {
		wg.Go(f)
	}
	wg.Wait()
}

func TestRenewsAtThreeQuartersOfTheLifetime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &issuer{lifetime: time.Hour}
		m := i.manage(t, credential.Policy{})
		time.Sleep(100 * time.Minute)
		wantCurrent(t, m, 3)
		wantGaps(t, i, 45*time.Minute, 45*time.Minute)
	})
}

func TestShortLifetimeIsNoBusyLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &issuer{lifetime: time.Millisecond}
		i.manage(t, credential.Policy{})
		time.Sleep(2 * time.Second)
		wantGaps(t, i, time.Second, time.Second)
	})
}

func TestNoExpiryRenewsOnlyOnRejection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &issuer{}
		m := i.manage(t, credential.Policy{})
		time.Sleep(1000 * time.Hour)
		m.Reject(wantCurrent(t, m, 1))
		wantCurrent(t, m, 2)
		wantGaps(t, i, 1000*time.Hour)
	})
}

func TestDisabledRenewsOnlyOnExpiryOrRejection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &issuer{lifetime: time.Hour, fails: func(call int) bool { return call == 4 }}
		m := i.manage(t, credential.Policy{Disabled: true})
		time.Sleep(5 * time.Hour)
		wantCurrent(t, m, 1)
		time.Sleep(2 * time.Hour)
		m.Reject(wantCurrent(t, m, 2))
		m.Reject(wantCurrent(t, m, 3))
		if _, err := m.Current(t.Context()); err == nil {
			t.Error("a rejected credential was returned")
		}
		time.Sleep(5 * time.Hour)
		wantGaps(t, i, 2*time.Hour, time.Second, time.Second)
	})
}

func TestRejectionsShareOneRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &issuer{lifetime: time.Hour, latency: 100 * time.Millisecond}
		m := i.manage(t, credential.Policy{})
		first := wantCurrent(t, m, 1)
		inParallel(100, func() {
			m.Reject(first)
			wantCurrent(t, m, 2)
		})
		m.Reject(first) // this request raced with the renewal
		wantCurrent(t, m, 2)
		time.Sleep(time.Minute)
		wantGaps(t, i, time.Second)
	})
}

func TestRecoversFromAnOutagePastExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		restored := time.Now().Add(time.Hour)
		i := &issuer{lifetime: time.Minute, fails: func(call int) bool { return call > 1 && time.Now().Before(restored) }}
		m := i.manage(t, credential.Policy{})
		time.Sleep(59 * time.Second)
		wantCurrent(t, m, 1) // failed renewals leave a living credential in use

		time.Sleep(time.Until(restored) - time.Second/2)
		_, err := m.Current(t.Context())
		if time.Now().Before(restored) != errs.Is(err, errs.Unavailable) {
			t.Errorf("at the end of the outage: %v", err)
		}
		time.Sleep(time.Until(restored))
		inParallel(100, func() {
			if _, err := m.Current(t.Context()); err != nil {
				t.Error(err)
			}
		})
		synctest.Wait()
		if last := i.calls[len(i.calls)-2]; !last.Before(restored) {
			t.Errorf("the provider was called more than once after the outage: %v", i.gaps())
		}
	})
}

func TestFailureNamesItsCauseAndIsLoggedForPeople(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &issuer{fails: func(int) bool { return true }}
		m := i.manage(t, credential.Policy{InitialBackoff: 3 * time.Minute})
		_, err := m.Current(t.Context())
		if want := "cannot obtain the credential for the test: the issuer is down"; !errs.Is(err, errs.Unavailable) || err.Error() != want {
			t.Errorf("got %v (%v), want %s (unavailable)", err, errs.KindOf(err), want)
		}
		if !regexp.MustCompile(`WARN.*retrying in \dm\d+s"`).Match(i.log.Bytes()) {
			t.Errorf("logged: %s", &i.log)
		}
	})
}

func TestCallerCannotCancelTheSharedRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := &issuer{latency: 10 * time.Second}
		m := i.manage(t, credential.Policy{Disabled: true})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := m.Current(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the caller's deadline", err)
		}
		wantCurrent(t, m, 1)
	})
}

func TestProviderThatIgnoresItsDeadlineBlocksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, release := time.Now(), make(chan struct{})
		defer close(release)
		m := credential.NewManager(func(context.Context) (int, time.Time, error) {
			<-release
			return 0, time.Time{}, nil
		}, credential.Options{Policy: credential.Policy{Timeout: 5 * time.Second}, Log: slog.New(slog.DiscardHandler)})
		defer m.Close()
		_, err := m.Current(t.Context())
		if took := time.Since(start); took != 5*time.Second || !strings.Contains(fmt.Sprint(err), "no answer within 5s") {
			t.Errorf("after %v: %v", took, err)
		}
	})
}

func TestCredentialThatArrivesExpiredIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := (&issuer{lifetime: -time.Minute}).manage(t, credential.Policy{})
		if _, err := m.Current(t.Context()); !strings.Contains(fmt.Sprint(err), "expired 1m0s") {
			t.Errorf("got %v", err)
		}
	})
}

func TestShutdownIsNotAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		i := &issuer{latency: time.Hour}
		m := i.manage(t, credential.Policy{})
		time.AfterFunc(time.Second, m.Close)
		if _, err := m.Current(t.Context()); !errs.Is(err, errs.Unavailable) || time.Since(start) != time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
		time.Sleep(time.Hour)
		wantGaps(t, i)
		if i.log.Len() > 0 {
			t.Errorf("logged: %s", &i.log)
		}
	})
}

func TestFollowsARotatedFile(t *testing.T) {
	for _, disabled := range []bool{false, true} {
		secret, path := fileSecret(t, "old")
		synctest.Test(t, func(t *testing.T) {
			m := credential.NewManager(func(context.Context) (string, time.Time, error) {
				value, err := secret.Reveal()
				return value, time.Time{}, err
			}, credential.Options{
				Policy: credential.Policy{Disabled: disabled}, Secrets: []credential.Secret{secret}, Log: slog.New(slog.DiscardHandler),
			})
			defer m.Close()
			first := wantCurrent(t, m, "old")
			time.Sleep(time.Minute + time.Second/2)
			if wantCurrent(t, m, "old") != first {
				t.Error("renewed though the file had not changed")
			}
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second)
			wantCurrent(t, m, "old")
			writeFile(t, path, "new")
			time.Sleep(time.Second)
			wantCurrent(t, m, "new")
		})
	}
}

func TestManagerShowsNoSecret(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			log bytes.Buffer
			err error
		)
		m := credential.NewManager(func(context.Context) (string, time.Time, error) {
			return marker, time.Time{}, err
		}, credential.Options{
			Secrets: []credential.Secret{credential.NewSecret(marker)}, Log: slog.New(slog.NewTextHandler(&log, nil)),
		})
		defer m.Close()
		lease := wantCurrent(t, m, marker)
		synctest.Wait()
		err = errors.New("bad client secret " + marker)
		m.Reject(lease)
		_, failure := m.Current(t.Context())
		if out := fmt.Sprintf("%+v %#[1]v %+v %#[2]v %s", lease, failure, &log); strings.Contains(out, marker) || !strings.Contains(out, "secret ***") {
			t.Errorf("printed: %s", out)
		}
	})
}
