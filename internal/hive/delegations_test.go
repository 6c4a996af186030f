package hive

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// issuer is a metastore's store of tokens, which last 4 hours and are renewed for at most 10.
type issuer struct {
	*delegations
	t *testing.T

	mu               sync.Mutex
	expiries         map[string]time.Time
	calls            map[*Method]int
	disconnected     []string
	down, noRenewals bool
}

func withIssuer(t *testing.T, test func(*issuer)) {
	synctest.Test(t, func(t *testing.T) {
		s := &issuer{t: t, expiries: map[string]time.Time{}, calls: map[*Method]int{}}
		s.delegations = &delegations{
			call: s.answer, disconnect: func(user string) { s.locked(func() { s.disconnected = append(s.disconnected, user) }) },
			renewer: "lakegate", background: newBackground(), log: slog.New(slog.DiscardHandler), users: map[string]*delegation{},
		}
		defer func() {
			s.background.stop()
			s.wantLive(0)
		}()
		test(s)
	})
}

func (s *issuer) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *issuer) answer(ctx context.Context, req request) (wire.Struct, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m, text, now := req.method, req.args.Text(1), time.Now()
	if ctx.Value(itselfKey{}) == nil {
		s.t.Errorf("%s is not called as lakegate", m.name)
	}
	switch s.calls[m]++; {
	case s.down:
		return nil, errors.New("connection refused")
	case m == getToken:
		id := TokenID{Owner: text, Issued: now, MaxExpiry: now.Add(10 * time.Hour), Sequence: int32(s.calls[m])}
		text = Token{Identifier: id.Encode(), Password: credential.NewSecret("secret")}.Reveal()
		s.expiries[text] = now.Add(4 * time.Hour)
		return wire.Struct{{ID: 0, Value: wire.String(text)}}, nil
	case m == cancelToken:
		delete(s.expiries, text)
		return nil, nil
	case s.noRenewals || !now.Before(s.expiries[text]):
		return nil, &Exception{Type: Meta, Message: "no"}
	}
	token, _ := ParseToken(text)
	id, _ := ParseTokenID(token.Identifier)
	s.expiries[text] = now.Add(min(4*time.Hour, time.Until(id.MaxExpiry)))
	return wire.Struct{{ID: 0, Value: wire.I64(s.expiries[text].UnixMilli())}}, nil
}

// use checks that user gets a token of its own, which the server would take.
func (s *issuer) use(user string) *userToken {
	s.t.Helper()
	synctest.Wait()
	token, err := s.tokenOf(s.t.Context(), user)
	if err != nil {
		s.t.Fatal(err)
	}
	s.locked(func() {
		id, _ := ParseTokenID(token.Value().Identifier)
		if expiry := s.expiries[token.Value().Reveal()]; id.Owner != user || !time.Now().Before(expiry) {
			s.t.Errorf("at %s, %s got a token of %s that expires at %s", time.Now(), user, id.Owner, expiry)
		}
	})
	return token
}

func (s *issuer) wantLive(n int) {
	s.t.Helper()
	synctest.Wait()
	if len(s.expiries) != n {
		s.t.Errorf("the server has %d tokens, want %d", len(s.expiries), n)
	}
}

func TestATokenIsRenewedAndThenReplacedWithNoCallWaiting(t *testing.T) {
	for noRenewals, want := range map[bool]int{false: 3, true: 32} {
		withIssuer(t, func(s *issuer) {
			s.noRenewals = noRenewals
			for range 24 * 6 {
				began := time.Now()
				if s.use("alice"); time.Since(began) > 0 {
					t.Errorf("a call waited at %s", began)
				}
				time.Sleep(10*time.Minute - time.Second)
			}
			if s.wantLive(1); s.calls[getToken] != want {
				t.Errorf("no renewals: %t: a day took %d tokens, want %d", noRenewals, s.calls[getToken], want)
			}
		})
	}
}

func TestAnIdleUsersTokenIsCancelled(t *testing.T) {
	withIssuer(t, func(s *issuer) {
		s.use("alice")
		s.use("bob")
		time.Sleep(idleAfter / 2)
		s.use("bob")
		time.Sleep(idleAfter / 2)
		if s.wantLive(1); fmt.Sprint(s.disconnected) != "[alice]" {
			t.Errorf("disconnected %v", s.disconnected)
		}
		s.use("alice")
		s.wantLive(2)
	})
}

func TestTheLongestIdleTokenMakesRoom(t *testing.T) {
	withIssuer(t, func(s *issuer) {
		for i := range maxDelegations + 1 {
			s.use("0")
			s.use(fmt.Sprint(i))
			time.Sleep(time.Millisecond)
		}
		if s.wantLive(maxDelegations); fmt.Sprint(s.disconnected) != "[1]" {
			t.Errorf("disconnected %v", s.disconnected)
		}
	})
}

func TestATokenThatTheServerForgotIsReplacedOnceItIsBack(t *testing.T) {
	withIssuer(t, func(s *issuer) {
		token := s.use("alice")
		s.locked(func() { clear(s.expiries); s.down = true })
		token.from.Reject(token.Lease)
		if _, err := s.tokenOf(s.t.Context(), "alice"); !errs.Is(err, errs.Unavailable) || !strings.Contains(err.Error(), "connection refused") {
			t.Errorf("got %v", err)
		}
		s.locked(func() { s.down = false })
		s.use("alice")
	})
}
