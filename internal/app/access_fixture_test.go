package app

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/auth/audit"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/server/gate"
)

const (
	oneColumn   = `{"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]}`
	oneQuery    = `{"version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}, "default-namespace": [], "representations": [{"type": "sql", "sql": "select 1", "dialect": "spark"}]}`
	setProperty = `"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]`
)

// guardedApp is a whole server with an audit log. In its configuration and in bodies, $DIR is its folder.
type guardedApp struct {
	*App
	t      testing.TB
	dir    string
	tokens map[string]string // by caller
	seen   int               // bytes of the audit log
}

// withClients returns an auth section in which root may do anything. Each client's secret is "secret".
func withClients(grants string, clients ...string) string {
	text := "auth:\n  clients:\n"
	for _, id := range append(clients, "root") {
		text += "    " + id + ": {secret: secret}\n"
	}
	return text + "  grants: [{to: root, allow: admin, on: '*'}, " + strings.ReplaceAll(grants, "\n", " ") + "]\n"
}

func newGuardedApp(t testing.TB, yaml string) *guardedApp {
	t.Helper()
	g := &guardedApp{t: t, dir: t.TempDir(), tokens: map[string]string{}}
	cfg, err := config.Parse("test.yaml", []byte(g.expand("data: $DIR/data\naudit: {path: $DIR/audit.jsonl}\n"+yaml)), config.Flags{})
	g.ok(err)
	g.App, err = New(t.Context(), cfg, slog.New(slog.DiscardHandler))
	g.ok(err)
	t.Cleanup(func() { g.ok(g.Close()) })
	return g
}

// in returns g for a subtest.
func (g *guardedApp) in(t testing.TB) *guardedApp {
	sub := *g
	sub.t = t
	sub.audited()
	return &sub
}

func (g *guardedApp) ok(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *guardedApp) expand(text string) string { return strings.ReplaceAll(text, "$DIR", g.dir) }

func (g *guardedApp) token(caller string) string {
	if g.tokens[caller] == "" {
		var body gate.TokenBody
		reply := g.want(200, "", "POST /v1/oauth/tokens", "grant_type=client_credentials&client_secret=secret&client_id="+caller)
		g.ok(json.Unmarshal([]byte(reply), &body))
		g.tokens[caller] = body.AccessToken
	}
	return g.tokens[caller]
}

// do sends a request such as "GET /v1/config", with no token if caller is empty.
func (g *guardedApp) do(caller, request, body string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(request, " ")
	r := httptest.NewRequest(method, target, strings.NewReader(g.expand(body)))
	if strings.HasPrefix(body, "grant_type=") {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if caller != "" {
		r.Header.Set("Authorization", "Bearer "+g.token(caller))
	}
	w := httptest.NewRecorder()
	g.ServeHTTP(w, r)
	return w
}

func (g *guardedApp) want(status int, caller, request, body string) string {
	g.t.Helper()
	w := g.do(caller, request, body)
	if w.Code != status {
		g.t.Fatalf("%s as %q: got %d, want %d: %s", request, caller, w.Code, status, w.Body)
	}
	return strings.Replace(w.Body.String(), `,"request_id":"`+w.Header().Get("X-Request-Id")+`"`, "", 1) // so that errors can be compared
}

// audited returns the lines that the audit log has gained since the last call.
func (g *guardedApp) audited() (lines []audit.Line) {
	g.t.Helper()
	text, err := os.ReadFile(filepath.Join(g.dir, "audit.jsonl"))
	g.ok(err)
	for one := range strings.Lines(string(text[g.seen:])) {
		var line audit.Line
		g.ok(json.Unmarshal([]byte(one), &line))
		lines = append(lines, line)
	}
	g.seen = len(text)
	return lines
}

// wantAudited compares the new lines, each written as "caller operation objects outcome".
func (g *guardedApp) wantAudited(want ...string) {
	g.t.Helper()
	var got []string
	for _, l := range g.audited() {
		got = append(got, fmt.Sprint(l.Caller, " ", l.Operation, " ", strings.Join(append([]string{l.Object}, l.Also...), ","), " ", l.Outcome))
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		g.t.Errorf("the audit log gained:\n%s\nwant:\n%s", got, want)
	}
}

// namespacePath returns the URL path of a namespace such as "lake.a.b".
func namespacePath(name string) string {
	catalog, ns, _ := strings.Cut(name, ".")
	return "/v1/" + catalog + "/namespaces/" + strings.ReplaceAll(ns, ".", "%1F")
}

func (g *guardedApp) addNamespace(name string) {
	g.t.Helper()
	catalog, ns, _ := strings.Cut(name, ".")
	g.want(http.StatusOK, "root", "POST /v1/"+catalog+"/namespaces", `{"namespace": ["`+strings.ReplaceAll(ns, ".", `", "`)+`"]}`)
}

// addTable returns the new table's metadata location. An empty location is the default one.
func (g *guardedApp) addTable(namespace, name, location string) string {
	g.t.Helper()
	return g.metadataLocation(g.want(http.StatusOK, "root", "POST "+namespacePath(namespace)+"/tables", tableBody(name, location)))
}

func (g *guardedApp) metadataLocation(reply string) string {
	var body struct {
		Location string `json:"metadata-location"`
	}
	g.ok(json.Unmarshal([]byte(reply), &body))
	return body.Location
}

func tableBody(name, location string) string {
	return fmt.Sprintf(`{"name": %q, "location": %q, "schema": %s}`, name, location, oneColumn)
}

func viewBody(name, location string) string {
	return fmt.Sprintf(`{"name": %q, "location": %q, "schema": %s, "view-version": %s}`, name, location, oneColumn, oneQuery)
}
