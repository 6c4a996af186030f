//go:build interop

package kit

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

// The caches are on. The test that moves a metadata file away passes even so: its last load is one replica's first.
func TestTwoReplicasOnPostgres(t *testing.T) {
	config := kitConfig(t, "type: native", "state: "+rig.Postgres(t).NewDatabase(t))
	balancer, served := inTurn(t, rig.Lakegate(t, config), rig.Lakegate(t, config))
	runKitAt(t, balancer).check(t, "")
	for i := range served {
		if n := served[i].Load(); n < kitSize {
			t.Errorf("replica %d served only %d requests", i, n)
		}
	}
}

// inTurn starts a balancer that sends each request to the next replica. It returns its URL, and each replica's replies.
func inTurn(t *testing.T, replicas ...*rig.Server) (string, []atomic.Int64) {
	proxies, served := make([]*httputil.ReverseProxy, len(replicas)), make([]atomic.Int64, len(replicas))
	for i, replica := range replicas {
		proxies[i] = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: replica.Addr})
		proxies[i].ModifyResponse = func(*http.Response) error {
			served[i].Add(1)
			return nil
		}
	}
	var turn atomic.Int64
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Java reports metrics in the background, which would make the order a matter of timing.
		if !strings.HasSuffix(r.URL.Path, "/metrics") {
			turn.Add(1)
		}
		proxies[int(turn.Load())%len(proxies)].ServeHTTP(w, r)
	}))
	t.Cleanup(balancer.Close)
	return balancer.URL, served
}
