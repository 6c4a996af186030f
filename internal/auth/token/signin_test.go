package token

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

const redirect = "https://gate.test/"

// signInProvider adds the endpoints of the code flow to a fake provider.
type signInProvider struct {
	*fakeProvider
	authorization string
	status        int
	answer        string
	redeemed      []*http.Request
}

func (p *signInProvider) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.String() {
	case issuer + "/.well-known/openid-configuration":
		fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": "%[1]s/keys", "token_endpoint": "%[1]s/token", "authorization_endpoint": %q}`, issuer, p.authorization)
	case issuer + "/token":
		if err := r.ParseForm(); err != nil {
			return nil, err
		}
		p.redeemed = append(p.redeemed, r)
		w.Header().Set("Location", issuer+"/token")
		w.WriteHeader(cmp.Or(p.status, http.StatusOK))
		fmt.Fprint(w, p.answer)
	default:
		return p.fakeProvider.RoundTrip(r)
	}
	return w.Result(), nil
}

func signingIn(secret credential.Secret, keys ...jose.JSONWebKey) (*Authority, *signInProvider) {
	p := &signInProvider{fakeProvider: newFakeProvider(keys...), authorization: issuer + "/authorize?tenant=1"}
	return New(Options{Log: slog.New(slog.DiscardHandler), OIDC: &OIDC{
		Issuer: issuer, Audience: "lakegate", UserClaim: "sub", Transport: p,
		Console: &Registration{ID: "console", Secret: secret, Scope: "openid groups"},
	}}), p
}

func TestASignInBeginsWithAFreshStateAndChallenge(t *testing.T) {
	a, _ := signingIn(credential.NewSecret("hunter2"))
	first, err := a.BeginSignIn(t.Context(), redirect)
	must(t, err)
	want := issuer + "/authorize?tenant=1&" + url.Values{
		"client_id": {"console"}, "redirect_uri": {redirect}, "response_type": {"code"}, "scope": {"openid groups"}, "state": {first.State},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(first.Verifier)}, "code_challenge_method": {"S256"},
	}.Encode()
	if first.URL != want {
		t.Errorf("got %s, want %s", first.URL, want)
	}
	if second, _ := a.BeginSignIn(t.Context(), redirect); second.State == first.State || second.Verifier == first.Verifier {
		t.Errorf("two sign-ins are %+v and %+v", first, second)
	}
}

func TestNobodyIsSentToAnUnsafeAddress(t *testing.T) {
	for _, address := range []string{"", "http://idp.test/authorize", "javascript:alert(1)", "/authorize", "https://idp.test/%"} {
		a, p := signingIn(credential.Secret{})
		p.authorization = address
		if s, err := a.BeginSignIn(t.Context(), redirect); !errs.Is(err, errs.Unavailable) {
			t.Errorf("%q: got %+v, %v", address, s, err)
		}
	}
}

func TestSignInsAreRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, _ := signingIn(credential.Secret{})
		for range signInBurst {
			_, err := a.BeginSignIn(t.Context(), redirect)
			must(t, err)
		}
		if _, err := a.BeginSignIn(t.Context(), redirect); !errs.Is(err, errs.Throttled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestASignInEndsWithATokenThatIsAccepted(t *testing.T) {
	key := newKey(t, "k")
	access, id := sign(t, jose.ES256, key, adas(nil)), sign(t, jose.ES256, key, adas(map[string]any{"azp": "console"}))
	foreign := sign(t, jose.ES256, key, adas(map[string]any{"aud": "console"}))
	tokens := func(access, id string) string { return fmt.Sprintf(`{"access_token": %q, "id_token": %q}`, access, id) }

	for name, c := range map[string]struct {
		status        int
		answer, token string
		kind          errs.Kind
		message       string
	}{
		"the access token comes first": {answer: tokens(access, id), token: access},
		"an opaque access token":       {answer: tokens("opaque", id), token: id},
		"neither is meant for us":      {answer: tokens("opaque", foreign), kind: errs.Unauthenticated, message: "audience is not lakegate"},
		"no ID token":                  {answer: tokens("opaque", ""), kind: errs.Unauthenticated, message: "not a JWT"},
		"a refusal":                    {status: 400, answer: `{"error": "invalid_grant", "error_description": "hunter2"}`, kind: errs.Unauthenticated, message: "invalid_grant"},
		"an outage":                    {status: 502, answer: "hunter2", kind: errs.Unavailable, message: "status 502"},
		"a redirect is not followed":   {status: 307, kind: errs.Unavailable, message: "status 307"},
	} {
		t.Run(name, func(t *testing.T) {
			a, p := signingIn(credential.NewSecret("hunter2"), key)
			p.status, p.answer = c.status, c.answer
			got, err := a.FinishSignIn(t.Context(), redirect, "code", "verifier")
			if got != c.token || (err == nil) != (c.token != "") {
				t.Fatalf("got %q, %v", got, err)
			}
			if err != nil && (!errs.Is(err, c.kind) || !strings.Contains(err.Error(), c.message) || strings.Contains(err.Error(), "hunter2")) {
				t.Errorf("got %v, want %v with %q", err, c.kind, c.message)
			}
			if len(p.redeemed) != 1 {
				t.Fatalf("the code was sent %d times", len(p.redeemed))
			}
			if _, secret, _ := p.redeemed[0].BasicAuth(); secret != "hunter2" || p.redeemed[0].PostForm.Get("code_verifier") != "verifier" {
				t.Errorf("the provider was sent %v and %v", p.redeemed[0].Header, p.redeemed[0].PostForm)
			}
		})
	}
}
