package token

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
)

const issuer = "https://idp.test/realm"

// fakeProvider publishes keys with no network. Its fields may be set only within change.
type fakeProvider struct {
	mu          sync.Mutex
	name        string
	keysURL     string
	keys        []any
	down, stuck bool
	discoveries int
}

func newFakeProvider(keys ...jose.JSONWebKey) *fakeProvider {
	p := &fakeProvider{name: issuer, keysURL: issuer + "/keys"}
	p.publish(keys...)
	return p
}

func (p *fakeProvider) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *fakeProvider) publish(keys ...jose.JSONWebKey) {
	p.change(func() {
		p.keys = []any{map[string]string{"kty": "of the future"}}
		for _, key := range keys {
			p.keys = append(p.keys, key.Public())
		}
	})
}

func (p *fakeProvider) wantFetches(t *testing.T, want int) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.discoveries != want {
		t.Errorf("the keys were asked for %d times, want %d", p.discoveries, want)
	}
}

func (p *fakeProvider) RoundTrip(r *http.Request) (*http.Response, error) {
	var (
		body        any
		down, stuck bool
	)
	p.change(func() {
		switch down, stuck = p.down, p.stuck; r.URL.String() {
		case issuer + "/.well-known/openid-configuration":
			p.discoveries++
			body = map[string]string{"issuer": p.name, "jwks_uri": p.keysURL}
		case p.keysURL:
			body = map[string]any{"keys": p.keys}
		}
	})
	if stuck {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	if down || body == nil {
		return nil, errors.New("connection refused")
	}
	w := httptest.NewRecorder()
	err := json.MarshalWrite(w, body)
	return w.Result(), err
}

// trusting returns an authority with the client "etl" and the provider.
func (p *fakeProvider) trusting(userClaim, groupsClaim string) *Authority {
	opts := withClients("key", map[string]string{"etl": "one"})
	opts.OIDC = &OIDC{Issuer: issuer, Audience: "lakegate", UserClaim: userClaim, GroupsClaim: groupsClaim, Transport: p}
	opts.Log = slog.New(slog.DiscardHandler)
	return New(opts)
}

func newKey(t *testing.T, id string) jose.JSONWebKey {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return jose.JSONWebKey{Key: key, KeyID: id}
}

// adas returns the claims of a good token of the user ada, with changes. Nil removes a claim.
func adas(changes map[string]any) map[string]any {
	claims := map[string]any{"iss": issuer, "aud": "lakegate", "sub": "ada", "exp": time.Now().Add(24 * time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func sign(t *testing.T, algorithm jose.SignatureAlgorithm, key any, claims map[string]any) string {
	t.Helper()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	must(t, err)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	must(t, err)
	return token
}

func unsigned(t *testing.T, claims map[string]any) string {
	t.Helper()
	payload, err := json.Marshal(claims)
	must(t, err)
	return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + base64.RawURLEncoding.EncodeToString(payload) + "."
}
