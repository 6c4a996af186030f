package gate_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/token"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/server/gate"
)

// secret changes when it is escaped, and when it is unescaped.
const secret = "hunter2+/%41:="

// fixture is a gate before a handler that tells who it was called by.
type fixture struct {
	*gate.Gate
	t        *testing.T
	handler  http.Handler
	refusals []string
	agent    string
}

func newFixture(t *testing.T, clients map[string]credential.Secret) *fixture {
	f := &fixture{t: t, Gate: &gate.Gate{Log: slog.New(slog.DiscardHandler)}}
	f.Refused = func(ctx context.Context, operation string, err error) {
		f.refusals = append(f.refusals, fmt.Sprintf("%s %s: %v", auth.RequestOf(ctx).ID, operation, err))
	}
	if clients != nil {
		f.Tokens = token.New(token.Options{Clients: clients, SecretKey: credential.NewSecret("key"), Lifetime: time.Minute})
	}
	f.handler = f.Before(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := auth.RequestOf(r.Context())
		fmt.Fprintf(w, "%s from %s in %s", request.Caller.Name, request.Address, request.ID)
	}))
	return f
}

func withClients(t *testing.T) *fixture {
	return newFixture(t, map[string]credential.Secret{"etl": credential.NewSecret(secret), "b@i": credential.NewSecret("other")})
}

// want sends a request, checks the reply, and that it was recorded if it is a refusal.
func (f *fixture) want(status int, part, route, authorization, form string) *httptest.ResponseRecorder {
	f.t.Helper()
	method, target, _ := strings.Cut(route, " ")
	r := httptest.NewRequest(method, target, strings.NewReader(form))
	r.Header.Set("Authorization", authorization)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("X-Request-Id", "chosen")
	r.Header.Set("User-Agent", f.agent)
	w := httptest.NewRecorder()
	f.refusals = nil
	f.handler.ServeHTTP(w, r)

	id, recorded := w.Header().Get("X-Request-Id"), strings.Join(f.refusals, "\n")
	if w.Code != status || !strings.Contains(w.Body.String(), part) || id == "" || id == "chosen" {
		f.t.Errorf("%s with %q and %.200q: got %d %s in request %q, want %d with %q", route, authorization, form, w.Code, w.Body, id, status, part)
	}
	refused := status != http.StatusOK && status != http.StatusMethodNotAllowed
	if len(f.refusals) > 1 || refused != strings.HasPrefix(recorded, id+" ") || strings.Contains(recorded+w.Body.String(), "hunter2") {
		f.t.Errorf("%s: request %s was answered %d %s, and recorded as %q", route, id, w.Code, w.Body, recorded)
	}
	return w
}

func TestWithoutAuthEveryRequestIsAnonymousUnderAnIDOfItsOwn(t *testing.T) {
	f := newFixture(t, nil)
	first := f.want(200, "anonymous from 192.0.2.1", "GET /v1/config", "", "")
	second := f.want(200, "anonymous", "GET /v1/config", "Bearer for-an-upstream", "")
	if id := first.Header().Get("X-Request-Id"); !strings.HasSuffix(first.Body.String(), id) || id == second.Header().Get("X-Request-Id") {
		t.Errorf("the reply %q has the ID %s, and the next %q", first.Body, id, second.Body)
	}
	f.want(400, "no auth section", tokensRoute, basic("etl", secret), byCredentials)
}

func TestOnlyTheProbesAndTheTokenRouteNeedNoToken(t *testing.T) {
	f := withClients(t)
	for _, route := range []string{"GET /healthz", "HEAD /healthz", "GET /readyz"} {
		f.want(200, "anonymous", route, "Bearer stale", "")
	}
	good := f.token(basic("etl", secret), byCredentials)
	for _, route := range []string{
		"GET /", "GET /metrics", "GET /v1/config", "OPTIONS /v1/config", "POST /admin/v1/refresh", "POST /healthz",
		"GET /healthz/../metrics", "POST /v1/oauth/tokens/../../lake/namespaces", "GET /v1/config?access_token=" + good,
	} {
		for _, authorization := range []string{"", "Bearer", "Bearer hunter2", good, basic("etl", secret)} {
			w := f.want(401, `"type":"NotAuthorizedException","code":401`, route, authorization, "")
			if w.Header().Get("WWW-Authenticate") != "Bearer" || strings.Contains(f.refusals[0], good) {
				t.Errorf("%s: the headers are %v, and the record %q", route, w.Header(), f.refusals)
			}
		}
		f.want(200, "etl from", route, "bearer "+good, "")
	}
	f.want(401, "", "GET "+gate.TokensPath, "", "")
	f.want(405, "takes POST", "GET "+gate.TokensPath, "Bearer "+good, "")
}

func TestOnlyOwnNamesAreAnsweredTo(t *testing.T) {
	f := newFixture(t, nil)
	f.handler = f.OnlyAs([]string{"gate.example.com", ""}, f.handler)
	f.want(200, "anonymous", "GET http://alias.test/v1/config", "", "")
	f.agent = "Mozilla/5.0"
	for _, host := range []string{"127.0.0.1:8181", "[::1]:8181", "[::1]", "LocalHost", "localhost.:1", "gate.example.com:443"} {
		f.want(200, "anonymous", "GET http://"+host+"/v1/config", "", "")
	}
	for _, host := range []string{"rebound.test:8181", "localhost.rebound.test", "127.0.0.1.rebound.test"} {
		f.want(403, "set public_url", "GET http://"+host+"/v1/config", "", "")
	}
}

type lobby struct{}

func (lobby) Answers(r *http.Request) bool { return r.URL.Path == "/" }

func (lobby) ServeHTTP(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "welcome") }

func TestTheLobbyNeedsNoTokenAndLeadsNowhereElse(t *testing.T) {
	f := withClients(t)
	f.Lobby = lobby{}
	f.want(200, "welcome", "GET /", "", "")
	f.want(200, "welcome", "GET /", "Bearer stale", "")
	f.want(401, "NotAuthorizedException", "GET /metrics", "", "")
}

func TestABrowserIsNotAskedForAPassword(t *testing.T) {
	f := withClients(t)
	f.agent = "Mozilla/5.0"
	if w := f.want(401, "invalid_client", tokensRoute, basic("etl", "wrong"), byCredentials); w.Header().Get("WWW-Authenticate") != "" {
		t.Errorf("the headers are %v", w.Header())
	}
}
