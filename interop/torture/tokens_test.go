//go:build interop

package torture

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
)

const upstreamTokenExpired = "upstream: token expired"

// tokenGate stands before the upstream catalog, which has no logins of its own. Its tokens end long before it says.
type tokenGate struct {
	addr  string
	valid sync.Map // a token, to whether it still is
}

func startTokenGate(rec *record, upstream string) *tokenGate {
	g, mux := &tokenGate{}, http.NewServeMux()
	mux.HandleFunc("POST /v1/oauth/tokens", func(w http.ResponseWriter, _ *http.Request) {
		token := planted + rand.Text()
		g.valid.Store(token, true)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "bearer", "expires_in": 3600}`, token)
	})
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: upstream})
	relay.Transport = web.Transport
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if valid, _ := g.valid.Load(token); valid == true {
			r.Header.Del("Authorization")
			relay.ServeHTTP(w, r)
			return
		}
		if _, first := g.valid.LoadAndDelete(token); first {
			rec.faults.add(upstreamTokenExpired, 1)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		// A careless server quotes the token, which lakegate must not repeat.
		fmt.Fprintf(w, `{"error": {"code": 401, "type": "NotAuthorizedException", "message": "%s has expired"}}`, token)
	})
	server := httptest.NewServer(mux)
	rec.t.Cleanup(server.Close)
	g.addr = server.Listener.Addr().String()
	return g
}

// expire ends every token. Each counts as a fault when it is next used.
func (g *tokenGate) expire() {
	for token := range g.valid.Range {
		g.valid.CompareAndSwap(token, true, false)
	}
}
