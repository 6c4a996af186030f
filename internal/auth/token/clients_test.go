package token

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

func withClients(key string, secrets map[string]string) Options {
	opts := Options{Clients: map[string]credential.Secret{}, SecretKey: credential.NewSecret(key), Lifetime: time.Minute}
	for id, secret := range secrets {
		opts.Clients[id] = credential.NewSecret(secret)
	}
	return opts
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func issue(t testing.TB, a *Authority, id, secret string) string {
	t.Helper()
	issued, err := a.Issue(Login{id, []string{secret}})
	must(t, err)
	return issued.Token
}

func wantCaller(t *testing.T, a *Authority, token, name string) {
	t.Helper()
	if caller, err := a.Verify(t.Context(), token); err != nil || caller.Name != name {
		t.Errorf("got %+v and %v, want %s", caller, err, name)
	}
}

func wantRefusal(t *testing.T, a *Authority, token string, kind errs.Kind, part string) {
	t.Helper()
	caller, err := a.Verify(t.Context(), token)
	if !errs.Is(err, kind) || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), token) || caller.Name != "" {
		t.Errorf("got %+v and %v, want an error of kind %s with %q", caller, err, kind, part)
	}
}

func TestOnlyAClientsOwnSecretGetsItAToken(t *testing.T) {
	a := New(withClients("key", map[string]string{"etl": "one", "bi": "two"}))
	wantCaller(t, a, issue(t, a, "etl", "one"), "etl")
	for _, login := range []Login{{"etl", []string{"two"}}, {"etl", []string{""}}, {"etl", nil}, {"ETL", []string{"one"}}, {"", []string{""}}} {
		if _, err := a.Issue(login); !errs.Is(err, errs.Unauthenticated) {
			t.Errorf("%+v: %v", login, err)
		}
	}
}

func TestATokenLastsAsLongAsWasSaidAndUnderASecondMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(withClients("key", map[string]string{"etl": "one"}))
		time.Sleep(time.Second / 2)
		token := issue(t, a, "etl", "one")
		time.Sleep(time.Minute)
		wantCaller(t, a, token, "etl")
		renewed, err := a.Renew(token)
		must(t, err)

		time.Sleep(time.Second / 2) // within the time for which a verdict is kept
		wantRefusal(t, a, token, errs.Unauthenticated, "expired")
		if _, err := a.Renew(token); !errs.Is(err, errs.Unauthenticated) {
			t.Errorf("renewing an expired token gave %v", err)
		}
		wantCaller(t, a, renewed.Token, "etl")
	})
}

func TestATokenHoldsWhereverItsClientAndSecretsAreTheSame(t *testing.T) {
	token := issue(t, New(withClients("key", map[string]string{"etl": "one"})), "etl", "one")
	wantCaller(t, New(withClients("key", map[string]string{"etl": "one", "bi": "two"})), token, "etl")
	for _, opts := range []Options{
		withClients("another key", map[string]string{"etl": "one"}),
		withClients("key", map[string]string{"etl": "another secret"}),
		withClients("key", map[string]string{"renamed": "one"}),
	} {
		a := New(opts)
		wantRefusal(t, a, token, errs.Unauthenticated, "has changed")
		if _, err := a.Renew(token); !errs.Is(err, errs.Unauthenticated) {
			t.Errorf("renewing it gave %v", err)
		}
	}
}

func TestTokensEndWithTheSecretInTheirClientsFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	put := func(secret string) { must(t, os.WriteFile(file, []byte(secret), 0o600)) }
	synctest.Test(t, func(t *testing.T) {
		put("one")
		secret, err := credential.ParseSecret("${file:" + file + "}")
		must(t, err)
		opts := withClients("key", nil)
		opts.Clients["etl"] = secret
		a := New(opts)
		first := issue(t, a, "etl", "one")
		wantCaller(t, a, first, "etl")

		put("two")
		second := issue(t, a, "etl", "two")
		wantRefusal(t, a, first, errs.Unauthenticated, "has changed")
		wantCaller(t, a, second, "etl")

		put("")
		time.Sleep(secretRecheck)
		wantRefusal(t, a, second, errs.Unavailable, "is empty")
		if _, err := a.Issue(Login{"etl", []string{""}}); !errs.Is(err, errs.Unavailable) {
			t.Errorf("an empty secret gave %v", err)
		}

		put("three")
		wantRefusal(t, a, second, errs.Unauthenticated, "has changed")
	})
}

func TestAClientCannotMakeAToken(t *testing.T) {
	secret := strings.Repeat("s", 32)
	a := New(withClients("key", map[string]string{"etl": secret, "admin": secret}))
	ours, admins := strings.Split(issue(t, a, "etl", secret), "."), strings.Split(issue(t, a, "admin", secret), ".")
	claims := map[string]any{"iss": ourIssuer, "sub": "etl", "exp": time.Now().Add(time.Hour).Unix()}

	wantRefusal(t, a, admins[0]+"."+admins[1]+"."+ours[2], errs.Unauthenticated, "not issued by this server")
	wantRefusal(t, a, sign(t, jose.HS256, []byte(secret), claims), errs.Unauthenticated, "not issued by this server")
	wantRefusal(t, a, sign(t, jose.ES256, newKey(t, "k"), claims), errs.Unauthenticated, "no auth.oidc")
	wantRefusal(t, a, ours[0]+"."+ours[1]+".", errs.Unauthenticated, "")
	wantRefusal(t, a, unsigned(t, claims), errs.Unauthenticated, "accepted algorithm")
	wantRefusal(t, a, secret, errs.Unauthenticated, "not a JWT")
}

func TestAKnownTokenAllocatesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := New(withClients("key", map[string]string{"etl": "one"}))
		token := issue(t, a, "etl", "one")
		if n := testing.AllocsPerRun(1000, func() { _, _ = a.Verify(t.Context(), token) }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	a := New(withClients("key", map[string]string{"etl": "one"}))
	token := issue(b, a, "etl", "one")
	for b.Loop() {
		if _, err := a.Verify(b.Context(), token); err != nil {
			b.Fatal(err)
		}
	}
}
