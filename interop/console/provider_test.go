//go:build interop

package console

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"

	"github.com/lakegate/lakegate/internal/server/reply"
)

// provider is an OIDC provider on loopback, for one public client. Its page has a button for each user.
type provider struct {
	*httptest.Server
	key   jose.JSONWebKey
	codes sync.Map // to the form that each was given for
}

func newProvider(t *testing.T) *provider {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	p := &provider{key: jose.JSONWebKey{Key: key}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		reply.JSON(w, http.StatusOK, map[string]string{
			"issuer": p.URL, "jwks_uri": p.URL + "/keys", "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		reply.JSON(w, http.StatusOK, map[string]any{"keys": []jose.JSONWebKey{p.key.Public()}})
	})
	mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><link rel=icon href="data:,"><form method=post>
			<button name=user value=ada>ada</button> <button name=user value=guest>guest</button> <button>cancel</button></form>`)
	})
	mux.HandleFunc("POST /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.redeem)
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	return p
}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	answer := url.Values{"state": {r.FormValue("state")}}
	if r.FormValue("user") == "" {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", rand.Text())
		p.codes.Store(answer.Get("code"), r.Form)
	}
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusSeeOther)
}

func (p *provider) redeem(w http.ResponseWriter, r *http.Request) {
	stored, _ := p.codes.LoadAndDelete(r.FormValue("code"))
	asked, _ := stored.(url.Values)
	if asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) ||
		asked.Get("redirect_uri") != r.FormValue("redirect_uri") || r.FormValue("client_id") != "console" {
		reply.JSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	reply.JSON(w, http.StatusOK, map[string]string{"token_type": "Bearer", "access_token": p.token(asked.Get("user"), time.Hour)})
}

// token puts ada, alone, in the group analysts.
func (p *provider) token(user string, lifetime time.Duration) string {
	claims := map[string]any{"iss": p.URL, "aud": "lakegate", "sub": user, "exp": time.Now().Add(lifetime).Unix()}
	if user == "ada" {
		claims["groups"] = []string{"analysts"}
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.key}, nil)
	if err != nil {
		panic(err)
	}
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		panic(err)
	}
	return token
}
