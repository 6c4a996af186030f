package token

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/errs"
)

func TestBadTokensOfAProviderAreRefused(t *testing.T) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	public, err := x509.MarshalPKIXPublicKey(private.Public())
	must(t, err)
	key := jose.JSONWebKey{Key: private, KeyID: "k", Algorithm: "RS256"}
	a := newFakeProvider(key).trusting("sub", "groups")
	with := func(claim string, value any) string {
		return sign(t, jose.RS256, key, adas(map[string]any{claim: value}))
	}
	wantCaller(t, a, with("aud", []string{"other", "lakegate"}), "ada")
	wantCaller(t, a, with("nbf", time.Now().Add(clockSkew/2).Unix()), "ada")

	for name, tc := range map[string]struct{ token, want string }{
		"expired":              {with("exp", time.Now().Unix()-1), "expired"},
		"everlasting":          {with("exp", nil), "no expiry"},
		"early":                {with("nbf", time.Now().Add(time.Hour).Unix()), "not valid yet"},
		"wrong audience":       {with("aud", "other"), "audience"},
		"no audience":          {with("aud", nil), "audience"},
		"wrong issuer":         {with("iss", issuer+"/other"), "issuer"},
		"our issuer":           {with("iss", ourIssuer), "issuer"},
		"unsigned":             {unsigned(t, adas(nil)), "accepted algorithm"},
		"public key as secret": {sign(t, jose.HS256, jose.JSONWebKey{Key: public, KeyID: "k"}, adas(nil)), "not issued by this server"},
		"another algorithm":    {sign(t, jose.PS256, key, adas(nil)), "none of"},
		"a stranger's key":     {sign(t, jose.ES256, newKey(t, "k"), adas(nil)), "none of"},
		"nameless":             {with("sub", nil), "no claim sub"},
		"a client's name":      {with("sub", "etl"), "would pass for"},
		"a group's name":       {with("sub", "group:admins"), "would pass for"},
		"anonymous":            {with("sub", auth.Anonymous), "would pass for"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, a, tc.token, errs.Unauthenticated, tc.want) })
	}
	for _, subject := range []string{"ada", "etl"} {
		if _, err := a.Renew(with("sub", subject)); !errs.Is(err, errs.Unauthenticated) {
			t.Errorf("exchanging the provider's token for %s gave %v", subject, err)
		}
	}
}

func TestClaimsNameTheCallerAndItsGroups(t *testing.T) {
	type claims = map[string]any
	key := newKey(t, "")
	for _, tc := range []struct {
		user, groups string
		claims       claims
		want         auth.Caller
	}{
		{"sub", "groups", nil, auth.Caller{Name: "ada"}},
		{"sub", "groups", claims{"groups": []any{"a", 1, "b"}}, auth.Caller{Name: "ada", Groups: []string{"a", "b"}}},
		{"sub", "groups", claims{"groups": "a b"}, auth.Caller{Name: "ada", Groups: []string{"a b"}}},
		{"sub", "realm.roles", claims{"realm": claims{"roles": []string{"a"}}}, auth.Caller{Name: "ada", Groups: []string{"a"}}},
		{"sub", "https://x.test/roles", claims{"https://x.test/roles": []string{"a"}}, auth.Caller{Name: "ada", Groups: []string{"a"}}},
		{"email", "", claims{"email": "a@x.test", "email_verified": true}, auth.Caller{Name: "a@x.test"}},
		{"email", "", claims{"email": "a@x.test"}, auth.Caller{Name: "a@x.test"}},
		{"email", "", claims{"email": "a@x.test", "email_verified": false}, auth.Caller{}},
		{"email", "", claims{"email": "a@x.test", "email_verified": "false"}, auth.Caller{}},
	} {
		got, err := newFakeProvider(key).trusting(tc.user, tc.groups).Verify(t.Context(), sign(t, jose.ES256, key, adas(tc.claims)))
		if diff := cmp.Diff(tc.want, got); diff != "" || (tc.want.Name == "") != errs.Is(err, errs.Unauthenticated) {
			t.Errorf("%v gave %v, and (-want +got):\n%s", tc.claims, err, diff)
		}
	}
}

func TestKeysAreFetchedLateAndFollowARotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next := newKey(t, "old"), newKey(t, "next")
		p := newFakeProvider(old)
		a := p.trusting("sub", "groups")
		wantCaller(t, a, issue(t, a, "etl", "one"), "etl")
		wantRefusal(t, a, sign(t, jose.ES256, old, adas(map[string]any{"aud": "other"})), errs.Unauthenticated, "audience")
		p.wantFetches(t, 0)

		byOld, byNext := sign(t, jose.ES256, old, adas(nil)), sign(t, jose.ES256, next, adas(nil))
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() { wantCaller(t, a, byOld, "ada") })
		}
		callers.Wait()
		p.wantFetches(t, 1)

		p.publish(old, next)
		wantCaller(t, a, byNext, "ada")
		p.wantFetches(t, 2)

		p.publish(next)
		time.Sleep(keysFresh + time.Second)
		wantCaller(t, a, byNext, "ada")
		synctest.Wait()
		p.wantFetches(t, 3)
		wantRefusal(t, a, byOld, errs.Unauthenticated, "none of")
	})
}

func TestBadTokensCannotHammerTheProvider(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := newKey(t, "next")
		p := newFakeProvider(newKey(t, "old"))
		a, token := p.trusting("sub", "groups"), sign(t, jose.ES256, key, adas(nil))
		for range 100 {
			wantRefusal(t, a, token, errs.Unauthenticated, "none of")
		}
		p.wantFetches(t, fetchBurst)

		p.publish(key)
		time.Sleep(fetchInterval)
		wantCaller(t, a, token, "ada")
	})
}

func TestAProviderOutOfReachIsNeitherARefusalNorAPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := newKey(t, "k")
		p := newFakeProvider(key)
		a, token := p.trusting("sub", "groups"), sign(t, jose.ES256, key, adas(nil))
		p.change(func() { p.down = true })
		for range 100 {
			wantRefusal(t, a, token, errs.Unavailable, "connection refused")
		}
		p.wantFetches(t, 1)
		wantCaller(t, a, issue(t, a, "etl", "one"), "etl")

		p.change(func() { p.down = false })
		time.Sleep(retryInterval)
		wantCaller(t, a, token, "ada")

		// The keys that are known go on serving, with no wait, but not for ever.
		p.change(func() { p.stuck = true })
		time.Sleep(keysUsable / 2)
		start := time.Now()
		wantCaller(t, a, token, "ada")
		if waited := time.Since(start); waited != 0 {
			t.Errorf("a known key waited %s for the provider", waited)
		}
		wantRefusal(t, a, sign(t, jose.ES256, newKey(t, "new"), adas(nil)), errs.Unavailable, "deadline")
		time.Sleep(keysUsable / 2)
		wantRefusal(t, a, token, errs.Unavailable, "deadline")
	})
}

func TestWhatAProviderPublishesIsChecked(t *testing.T) {
	key := newKey(t, "k")
	forEncryption := key.Public()
	forEncryption.Use = "enc"
	for want, spoil := range map[string]func(*fakeProvider){
		"calls itself":          func(p *fakeProvider) { p.name = issuer + "/" },
		"not https":             func(p *fakeProvider) { p.keysURL = "http://idp.test/keys" },
		"no public signing key": func(p *fakeProvider) { p.keys = []any{forEncryption, jose.JSONWebKey{Key: []byte("shared")}} },
	} {
		p := newFakeProvider(key)
		p.change(func() { spoil(p) })
		wantRefusal(t, p.trusting("sub", "groups"), sign(t, jose.ES256, key, adas(nil)), errs.Unavailable, want)
	}
}
