package console

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/auth/token"
	"github.com/lakegate/lakegate/internal/credential"
)

func serve(c *Console, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	c.ServeHTTP(w, r)
	return w
}

func get(target string) *http.Request { return httptest.NewRequest(http.MethodGet, target, nil) }

func TestEveryFileIsReachedFromThePageAndServedUnderThePolicy(t *testing.T) {
	c := New(Options{})
	reference := regexp.MustCompile(`(?:href=|src=|from )"([^"]+)"`)
	reached := map[string]bool{"/console/sign-in": true}
	var follow func(string)
	follow = func(at string) {
		if reached[at] {
			return
		}
		reached[at] = true
		if !c.Answers(get(at)) {
			t.Errorf("%s is not served", at)
			return
		}
		w := serve(c, get(at))
		if w.Code != http.StatusOK || w.Header().Get("Content-Type") == "" || w.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%s: got %d %v", at, w.Code, w.Header())
		}
		for _, match := range reference.FindAllStringSubmatch(w.Body.String(), -1) {
			follow(path.Join(path.Dir(at), match[1]))
		}
	}
	follow("/")
	for r := range c.routes {
		if r.method == http.MethodGet && !reached[r.path] {
			t.Errorf("nothing loads %s", r.path)
		}
	}
}

func TestAFileThatHasNotChangedIsNotSentAgain(t *testing.T) {
	c := New(Options{})
	for target, status := range map[string]int{"/": http.StatusNotModified, "/console/main.js": http.StatusOK} {
		r := get(target)
		r.Header.Set("If-None-Match", serve(c, get("/")).Header().Get("ETag"))
		if w := serve(c, r); w.Code != status {
			t.Errorf("%s: got %d, want %d", target, w.Code, status)
		}
	}
}

func TestOtherRequestsAreLeftToTheAPI(t *testing.T) {
	c := New(Options{})
	for _, request := range []string{
		"POST /", "GET /config", "GET /index.html", "GET /console/", "GET /console/pages", "GET /console/../metrics", "GET /console/sign-in/begin",
	} {
		if method, target, _ := strings.Cut(request, " "); c.Answers(httptest.NewRequest(method, target, nil)) {
			t.Errorf("the console takes %s", request)
		}
	}
}

var clientsOnly = token.New(token.Options{Clients: map[string]credential.Secret{"etl": credential.NewSecret("hunter2")}})

func TestThePageIsToldHowToSignIn(t *testing.T) {
	for want, tokens := range map[string]*token.Authority{
		`{"provider":false,"required":false,"secret":false}`: nil,
		`{"provider":false,"required":true,"secret":true}`:   clientsOnly,
		`{"provider":false,"required":true,"secret":false}`:  token.New(token.Options{OIDC: &token.OIDC{}}),
		`{"provider":true,"required":true,"secret":false}`:   token.New(token.Options{OIDC: &token.OIDC{Console: &token.Registration{}}}),
	} {
		if got := serve(New(Options{Tokens: tokens}), get("/console/sign-in")).Body.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAStepThatCannotBeTakenIsRefusedAndRecorded(t *testing.T) {
	for _, c := range []struct {
		tokens     *token.Authority
		step, form string
		status     int
		message    string
	}{
		{nil, "begin", "redirect_uri=r", 406, "no auth section"},
		{clientsOnly, "begin", "redirect_uri=r", 406, "no auth.oidc.console"},
		{clientsOnly, "begin", "", 400, "redirect_uri"},
		{clientsOnly, "begin", "redirect_uri=" + strings.Repeat("r", maxFormSize), 400, "64 KiB"},
		{clientsOnly, "finish", "redirect_uri=r&code=c", 400, "code_verifier"},
	} {
		var recorded string
		console := New(Options{Tokens: c.tokens, Log: slog.New(slog.DiscardHandler), Refused: func(_ context.Context, _ string, err error) {
			recorded = err.Error()
		}})
		r := httptest.NewRequest(http.MethodPost, "/console/sign-in/"+c.step, strings.NewReader(c.form))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if w := serve(console, r); w.Code != c.status || !strings.Contains(w.Body.String(), c.message) || !strings.Contains(recorded, c.message) {
			t.Errorf("%s with %.40q: got %d %s, recorded as %q", c.step, c.form, w.Code, w.Body, recorded)
		}
	}
}
