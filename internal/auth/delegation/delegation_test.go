package delegation_test

import (
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/auth/delegation"
	"github.com/lakegate/lakegate/internal/auth/principal"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/state"
)

type fixture struct {
	*testing.T
	delegation.Authority
}

func newFixture(t *testing.T) *fixture {
	db, err := state.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return &fixture{t, delegation.Authority{
		DB: db, Catalog: "hive", SecretKey: credential.NewSecret("key"), RenewInterval: time.Hour, MaxLifetime: 2 * time.Hour,
		Users: principal.Users{Rules: []principal.Rule{{}}, DefaultRealm: "HOME", Reserved: func(name string) bool { return name == "etl" }},
		Proxies: map[string]delegation.Proxy{
			"hue":   {Users: []string{"*"}, Networks: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}},
			"oozie": {Users: []string{"alice"}},
		},
	}}
}

func login(user string) delegation.Login {
	return delegation.Login{User: user, ByTicket: true, Address: netip.MustParseAddr("10.0.0.1")}
}

func (f *fixture) issue(renewer string) hive.Token {
	f.Helper()
	token, err := f.Issue(f.Context(), login("alice"), "", renewer)
	f.want(err, "")
	return token
}

// want checks for an error with a text, or for none.
func (f *fixture) want(err error, text string) {
	f.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		f.Errorf("got %v, want %q", err, text)
	}
}

func (f *fixture) verify(token hive.Token) error {
	f.Helper()
	user, err := f.Verify(f.Context(), token)
	if err == nil && user != "alice" {
		f.Errorf("the token is of %q", user)
	}
	return err
}

func (f *fixture) renew(by string, token hive.Token) error {
	_, err := f.Renew(f.Context(), login(by), token)
	return err
}

func TestWhoGetsAToken(t *testing.T) {
	f := newFixture(t)
	for _, tc := range []struct {
		by                   delegation.Login
		owner, renewer, want string
	}{
		{login("alice"), "alice@HOME", "yarn/_HOST@HOME", ""},
		{login("hue"), "alice", "", ""},
		{login("oozie"), "alice@HOME", "", ""},
		{login("oozie"), "bob", "", "proxy_users"},
		{login("bob"), "alice", "", "proxy_users"},
		{delegation.Login{User: "hue", ByTicket: true, Address: netip.MustParseAddr("11.0.0.1")}, "alice", "", "proxy_users"},
		{login("hue"), "etl", "", "pass for"},
		{login("alice"), "alice@AWAY", "", "no rule"},
		{login("alice"), "alice", "yarn@AWAY", "the renewer"},
		{delegation.Login{User: "alice"}, "alice", "", "login by Kerberos"},
	} {
		token, err := f.Issue(t.Context(), tc.by, tc.owner, tc.renewer)
		if f.want(err, tc.want); err == nil {
			f.want(f.verify(token), "")
		}
	}
}

func TestWhoRenewsAndCancels(t *testing.T) {
	f := newFixture(t)
	f.want(f.renew("alice", f.issue("")), "no renewer")
	for _, canceller := range []string{"alice", "yarn"} {
		token, other := f.issue("yarn/host@HOME"), f.issue("yarn")
		f.want(f.renew("alice", token), `only "yarn"`)
		f.want(f.renew("yarn", token), "")
		f.want(f.Cancel(t.Context(), login("bob"), token), "neither")
		f.want(f.verify(token), "")
		f.want(f.Cancel(t.Context(), login(canceller), token), "")
		f.want(f.verify(token), "cancelled")
		f.want(f.renew("yarn", token), "cancelled")
		f.want(f.verify(other), "")
	}
}

func TestATokenLivesByRenewalUntilItsMaximum(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, start := newFixture(t), time.Now()
		renewed, left := f.issue("yarn"), f.issue("yarn")
		for _, want := range []time.Duration{105 * time.Minute, 2 * time.Hour} {
			time.Sleep(45 * time.Minute)
			if expiry, err := f.Renew(t.Context(), login("yarn"), renewed); err != nil || expiry.Sub(start) != want {
				t.Errorf("got %v, %v; want %v", expiry.Sub(start), err, want)
			}
		}
		f.want(f.verify(left), "expired at")
		f.want(f.renew("yarn", left), "expired at")

		f.want(delegation.Expire(t.Context(), f.DB), "")
		f.want(f.verify(left), "cancelled, or has expired")
		f.want(f.verify(renewed), "")
		time.Sleep(30 * time.Minute)
		f.want(f.verify(renewed), "expired at")
	})
}

func TestATokenIsBoundToItsIdentifierCatalogAndKey(t *testing.T) {
	f := newFixture(t)
	token := f.issue("yarn")
	forged := token
	forged.Password = f.issue("yarn").Password
	f.want(f.verify(forged), "not issued")
	f.want(f.renew("yarn", forged), "not issued")
	f.want(f.Cancel(t.Context(), login("alice"), forged), "not issued")

	otherCatalog, otherKey, newClient := *f, *f, *f
	otherCatalog.Catalog, otherKey.SecretKey = "other", credential.NewSecret("other")
	newClient.Users.Reserved = func(string) bool { return true }
	f.want(otherCatalog.verify(token), "not issued")
	f.want(otherKey.verify(token), "not issued")
	f.want(newClient.verify(token), "pass for")
}

func TestAnOutageIsNotTakenForACancellation(t *testing.T) {
	f := newFixture(t)
	token := f.issue("")
	f.want(f.DB.Close(), "")
	if err := f.verify(token); !errs.Is(err, errs.Unavailable) {
		t.Errorf("got %v", err)
	}
}
