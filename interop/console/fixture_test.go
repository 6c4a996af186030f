//go:build interop

// Package console clicks through the console in headless Chromium.
// LAKEGATE_SCREENSHOTS names a folder in which to keep a picture of each page.
package console

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/cli"
	"github.com/lakegate/lakegate/interop/rig"
)

const (
	markup     = `<img src=x onerror=alert(1)>`
	secret     = "open-sesame"
	wideTables = 10_000
	writers    = 16
)

const config = `
catalogs:
  lake: {type: native, location: %[1]q}
  finance: {type: rest, uri: %[2]q, read_only: true, oauth2: {token_url: "%[2]s/v1/oauth/tokens", client_id: gate, client_secret: upstream}}
  partner: {type: rest, uri: %[3]q, oauth2: {token_url: "%[2]s/v1/oauth/tokens", client_id: gate, client_secret: upstream}}
commit: {settle_timeout: 1s}
auth:
  clients: {operator: {secret: %[4]q}}
  oidc: {issuer: %[5]q, audience: lakegate, console: {client_id: console}}
  grants:
    - {to: operator, allow: admin, on: "*"}
    - {to: "group:analysts", allow: read, on: lake.sales}
`

// site is a lakegate with something for every page. The source of its catalog "partner" went down under a write.
type site struct {
	*rig.Server
	location string // of the catalog "lake"
	provider *provider
	operator *http.Client
}

func newSite(t *testing.T) *site {
	upstream := rig.Lakegate(t, `auth: {clients: {gate: {secret: upstream}}, grants: [{to: gate, allow: admin, on: "*"}]}`)
	var down atomic.Bool
	partner := proxy(t, upstream.URL, "", func(r *http.Request) bool {
		down.CompareAndSwap(false, r.Method == http.MethodDelete)
		return down.Load()
	})
	s := &site{location: "file://" + t.TempDir(), provider: newProvider(t)}
	s.Server = rig.Lakegate(t, fmt.Sprintf(config, s.location, upstream.URL, partner, secret, s.provider.URL))
	login := clientcredentials.Config{ClientID: "operator", ClientSecret: secret, TokenURL: s.URL + "/v1/oauth/tokens"}
	transport := &http.Transport{MaxIdleConnsPerHost: writers}
	t.Cleanup(transport.CloseIdleConnections)
	s.operator = login.Client(context.WithValue(t.Context(), oauth2.HTTPClient, &http.Client{Transport: transport}))

	rig.Link{Gate: s.Server, Client: "operator", Secret: secret}.PyIceberg(t, "pyiceberg_client.py", markup)
	must(t, s.send(t.Context(), http.StatusOK, "POST /v1/lake/namespaces/sales/views", `{"name": "big_orders", "properties": {}, "schema": `+oneColumn+`,
		"view-version": {"version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}, "default-namespace": ["sales"],
		"representations": [{"type": "sql", "dialect": "spark", "sql": "SELECT order_id FROM orders WHERE total > 400"}]}}`))
	s.fillWideNamespace(t)

	must(t, s.send(t.Context(), http.StatusOK, "POST /v1/partner/namespaces", `{"namespace": ["ledger"]}`))
	must(t, s.send(t.Context(), http.StatusOK, "POST /v1/partner/namespaces/ledger/tables", `{"name": "invoices", "schema": `+oneColumn+`}`))
	must(t, s.send(t.Context(), http.StatusInternalServerError, "DELETE /v1/partner/namespaces/ledger/tables/invoices", ""))

	token, err := login.Token(t.Context())
	must(t, err)
	t.Setenv("LAKEGATE_TOKEN", token.AccessToken)
	var out strings.Builder
	if cli.Run(t.Context(), []string{"check", "lake.sales", "--server", s.URL}, &out, &out) != 0 {
		t.Fatalf("lakegate check: %s", &out)
	}
	return s
}

const oneColumn = `{"type": "struct", "fields": [{"id": 1, "name": "order_id", "type": "long", "required": false}]}`

func (s *site) fillWideNamespace(t *testing.T) {
	var group errgroup.Group
	group.SetLimit(writers)
	for n := range wideTables {
		group.Go(func() error {
			return s.send(t.Context(), http.StatusOK, "POST /v1/lake/namespaces/wide/tables", fmt.Sprintf(`{"name": "events_%04d", "schema": %s}`, n, oneColumn))
		})
	}
	must(t, group.Wait())
}

func (s *site) send(ctx context.Context, want int, route, body string) error {
	status, reply, err := rig.Caller{URL: s.URL, Client: s.operator}.Try(ctx, route, body)
	if err == nil && status != want {
		return fmt.Errorf("%s: got %d %s, want %d", route, status, reply, want)
	}
	return err
}

// proxy serves upstream under a prefix, and returns its URL. It answers 502 to the requests that fail.
func proxy(t *testing.T, upstream, prefix string, fails func(*http.Request) bool) string {
	target, err := url.Parse(upstream)
	must(t, err)
	relay := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.StripPrefix(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fails(r) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		relay.ServeHTTP(w, r)
	})))
	t.Cleanup(server.Close)
	return server.URL + prefix
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
