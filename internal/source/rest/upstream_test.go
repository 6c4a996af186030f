package rest_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	door "github.com/lakegate/lakegate/internal/server/rest"
	"github.com/lakegate/lakegate/internal/source/native"
)

// upstream is a native catalog behind its REST door, a token endpoint and a layer of
// faults. Its connections are pipes, so that a test's clock can be a synctest one.
type upstream struct {
	direct   catalog.Catalog // around the network
	location string
	door     http.Handler

	tokenLifetime time.Duration
	issued        atomic.Int64 // the tokens are "token-1" and so on
	conns         chan net.Conn
	closed        chan struct{}

	mu     sync.Mutex
	faults []*fault
	calls  []call
}

// call is a request that reached the upstream.
type call struct {
	line   string // the method, the path and the query
	header http.Header
	body   string
	conn   net.Conn
}

func (c call) token() string { return strings.TrimPrefix(c.header.Get("Authorization"), "Bearer ") }

// An action stands in for the upstream, which it may call as serve.
type action func(w http.ResponseWriter, r *http.Request, serve http.Handler)

type fault struct {
	picks func(call) bool
	times int64
	act   action
	fired atomic.Int64
}

const always = -1

type connKey struct{}

func newUpstream(t *testing.T, keyLifetime time.Duration) *upstream {
	t.Helper()
	u := &upstream{location: "file://" + t.TempDir(), tokenLifetime: time.Hour, conns: make(chan net.Conn), closed: make(chan struct{})}
	db := committest.State(t)
	opts := committest.Options(t, db, native.New(db, "lake"), u.location)
	u.direct = commit.New(opts)
	u.door = door.New(door.Options{
		Catalogs: map[string]catalog.Catalog{"lake": idempotent.Wrap(u.direct, opts.Ledger, time.Minute)}, KeyLifetime: keyLifetime,
		MaxRequestSize: 1 << 20, Log: slog.New(slog.DiscardHandler),
	})
	server := &http.Server{
		Handler:     u,
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
	}
	go func() { _ = server.Serve(u) }()
	t.Cleanup(func() { _ = server.Close() })
	return u
}

func (u *upstream) Addr() net.Addr { return &net.TCPAddr{} }
func (u *upstream) Close() error   { close(u.closed); return nil }

func (u *upstream) Accept() (net.Conn, error) {
	select {
	case conn := <-u.conns:
		return conn, nil
	case <-u.closed:
		return nil, net.ErrClosed
	}
}

func (u *upstream) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case u.conns <- server:
		return client, nil
	case <-u.closed:
		return nil, net.ErrClosed
	}
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if f := u.admit(call{r.Method + " " + r.RequestURI, r.Header, string(body), r.Context().Value(connKey{}).(net.Conn)}); f != nil {
		f.act(w, r, http.HandlerFunc(u.serve))
	} else {
		u.serve(w, r)
	}
}

func (u *upstream) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/token" {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "token-%d", "token_type": "bearer", "expires_in": %d}`, u.issued.Add(1), u.tokenLifetime/time.Second)
		return
	}
	u.door.ServeHTTP(w, r)
}

func (u *upstream) admit(c call) *fault {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.calls = append(u.calls, c)
	for _, f := range u.faults {
		if f.fired.Load() != f.times && f.picks(c) {
			f.fired.Add(1)
			return f
		}
	}
	return nil
}

// inject acts on so many of the calls that it picks. The test fails unless it has fired by the end.
func (u *upstream) inject(t *testing.T, picks func(call) bool, times int64, act action) {
	t.Helper()
	f := &fault{picks: picks, times: times, act: act}
	t.Cleanup(func() {
		if fired := f.fired.Load(); fired == 0 || fired < times {
			t.Errorf("a fault fired %d times of %d", fired, times)
		}
	})
	u.mu.Lock()
	defer u.mu.Unlock()
	u.faults = append(u.faults, f)
}

// reset removes the faults, and forgets the calls so far.
func (u *upstream) reset() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.faults, u.calls = nil, nil
}

func (u *upstream) history(picks func(call) bool) []call {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(u.calls), func(c call) bool { return !picks(c) })
}

func starting(prefix string) func(call) bool {
	return func(c call) bool { return strings.HasPrefix(c.line, prefix) }
}

func bearing(token string) func(call) bool { return func(c call) bool { return c.token() == token } }

var (
	tokenRequests = starting("POST /token")
	reads         = starting("GET /v1/lake/")
)

func catalogCalls(c call) bool { return strings.Contains(c.line, " /v1/lake/") }
func writes(c call) bool       { return starting("POST /v1/")(c) || starting("DELETE ")(c) }

func answer(status int, body string) action {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func typed(status int, name, message string) action {
	return answer(status, fmt.Sprintf(`{"error": {"code": %d, "type": %q, "message": %q}}`, status, name, message))
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// after lets the upstream do its part, and then answers for it.
func after(then action) action {
	return func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		serve.ServeHTTP(httptest.NewRecorder(), r)
		then(w, r, serve)
	}
}

// editing changes the text of the upstream's reply, and leaves out its headers.
func editing(oldNew ...string) action {
	return func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		reply := httptest.NewRecorder()
		serve.ServeHTTP(reply, r)
		answer(reply.Code, strings.NewReplacer(oldNew...).Replace(reply.Body.String()))(w, r, serve)
	}
}

// delay returns an action that answers 504 and keeps the request, and what delivers that.
func delay() (_ action, deliver func() (status int)) {
	var late func() int
	return func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		late = func() int {
			reply := httptest.NewRecorder()
			serve.ServeHTTP(reply, r.WithContext(context.Background()))
			return reply.Code
		}
		w.WriteHeader(http.StatusGatewayTimeout)
	}, func() int { return late() }
}
