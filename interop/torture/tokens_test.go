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
	"sync/atomic"

	"github.com/lakegate/lakegate/internal/credential/credentialtest"
)

const (
	upstreamTokenExpired = "upstream: token expired"
	// lakegate renews in silence after one rejection. Only after a second does it quote the upstream.
	renewedTokenRejected = "upstream: renewed token rejected"
)

// tokenGate stands before the upstream catalog, which has no logins of its own. Its tokens end long before it says.
type tokenGate struct {
	addr      string
	fates     sync.Map // a token, to good or to the fault that its next use is
	spoilNext atomic.Bool
}

const good = "good"

func startTokenGate(rec *record, upstream string) *tokenGate {
	g, mux := &tokenGate{}, http.NewServeMux()
	mux.HandleFunc("POST /v1/oauth/tokens", func(w http.ResponseWriter, _ *http.Request) {
		token, fate := planted+rand.Text(), good
		if g.spoilNext.Swap(false) {
			fate = renewedTokenRejected
		}
		g.fates.Store(token, fate)
		credentialtest.Grant(w, token)
	})
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: upstream})
	relay.Transport = web.Transport
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if fate, _ := g.fates.Load(token); fate == good {
			r.Header.Del("Authorization")
			relay.ServeHTTP(w, r)
			return
		}
		if fault, first := g.fates.LoadAndDelete(token); first {
			rec.faults.add(fault.(string), 1)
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
	for token := range g.fates.Range {
		g.fates.CompareAndSwap(token, good, upstreamTokenExpired)
	}
}

// expireTwice also ends the next token that is issued.
func (g *tokenGate) expireTwice() {
	g.spoilNext.Store(true)
	g.expire()
}
