package app

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/config"
)

// running is a server on a socket, whose configuration can be reloaded. In that, $DIR is its folder, and $DOWN a [downServer].
type running struct {
	*testing.T
	*process
	dir, address string
	client       *http.Client
	file         atomic.Pointer[string]
	level        slog.LevelVar
	hangups      chan os.Signal
	stop         func()
	wait         func() error // for Serve
}

// exposed is a loopback listener that claims to be on every address.
type exposed struct{ net.Listener }

func (exposed) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

// downServer returns an address that hangs up on everyone.
func downServer(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func startRunning(t *testing.T, yaml string) *running {
	return startBehind(t, yaml, func(l net.Listener) net.Listener { return l })
}

func startBehind(t *testing.T, yaml string, wrap func(net.Listener) net.Listener) *running {
	t.Helper()
	r := &running{T: t, dir: t.TempDir(), hangups: make(chan os.Signal), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}}}
	r.file.Store(&yaml)
	expand := strings.NewReplacer("$DIR", r.dir, "$DOWN", downServer(t)).Replace
	load := func() (*config.Config, error) {
		return config.Parse("gate.yaml", []byte(expand(*r.file.Load())), config.Flags{Data: r.dir, Listen: "127.0.0.1:0"})
	}
	cfg, err := load()
	r.ok(err)
	a, err := New(t.Context(), cfg, slog.New(slog.DiscardHandler))
	r.ok(err)
	listener, err := Listen(cfg, false)
	r.ok(err)
	r.process, r.address = a.process, listener.Addr().String()

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() {
		stopped <- a.Serve(ctx, wrap(listener), false, &Reloads{Signals: r.hangups, Load: load, Level: &r.level})
	}()
	r.stop, r.wait = stop, sync.OnceValue(func() error { return <-stopped })
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		r.ok(errors.Join(r.wait(), a.Close()))
	})
	return r
}

func (r *running) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// await polls for what other goroutines and the kernel bring about.
func (r *running) await(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("still waiting for %s", what)
		}
	}
}

func (r *running) reload(yaml string) error {
	r.Helper()
	before := r.lastReload.Load()
	r.file.Store(&yaml)
	r.hangups <- syscall.SIGHUP
	r.await("the reload", func() bool { return r.lastReload.Load() != before })
	return r.lastReload.Load().Err
}

type answer struct {
	status int // 0 if there was none, and then body says why
	header http.Header
	body   string
}

// do sends a request such as "GET /v1/config". header is names and values.
func (r *running) do(request, body string, header ...string) answer {
	method, path, _ := strings.Cut(request, " ")
	req, _ := http.NewRequestWithContext(context.Background(), method, "http://"+r.address+path, strings.NewReader(body))
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(text)}
}

func (r *running) beginCommit(body string) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- r.do("POST "+upTable, body) }()
	return answered
}

func (r *running) want(status int, got answer) string {
	r.Helper()
	if got.status != status {
		r.Fatalf("got %d, want %d: %.500s", got.status, status, got.body)
	}
	return got.body
}

func (r *running) wantOverloaded(limit string, got answer) {
	r.Helper()
	if body := r.want(http.StatusServiceUnavailable, got); !strings.Contains(body, limit) || got.header.Get("Retry-After") == "" {
		r.Errorf("got %v and %s, want Retry-After and %s", got.header, body, limit)
	}
}

func (r *running) wantMetric(line string) {
	r.Helper()
	if !strings.Contains(r.want(http.StatusOK, r.do("GET /metrics", "")), line+"\n") {
		r.Errorf("the metrics lack %s", line)
	}
}

func (r *running) addTable(catalog string) {
	r.Helper()
	r.want(http.StatusOK, r.do("POST /v1/"+catalog+"/namespaces", `{"namespace": ["db"]}`))
	r.want(http.StatusOK, r.do("POST /v1/"+catalog+"/namespaces/db/tables", tableBody("t", "")))
}

func setting(key, value string) string {
	return `{"requirements": [], "updates": [{"action": "set-properties", "updates": {"` + key + `": "` + value + `"}}]}`
}

const upTable = "/v1/up/namespaces/db/tables/t"

// slowSource is an upstream catalog with one table, db.t. It holds each request of one method on that until letGo.
type slowSource struct {
	catalogs string // a section that serves it as up, beside a native lake, with $KEYS for more of up's
	held     chan struct{}
	letGo    func()
	commits  atomic.Int64
}

func newSlowSource(t *testing.T, method string) *slowSource {
	g := newGuardedApp(t, "catalogs: {lake: {type: native, location: $DIR/lake}}")
	g.want(http.StatusOK, "", "POST /v1/lake/namespaces", `{"namespace": ["db"]}`)
	g.want(http.StatusOK, "", "POST /v1/lake/namespaces/db/tables", tableBody("t", ""))

	free := make(chan struct{})
	s := &slowSource{held: make(chan struct{}, 2000), letGo: sync.OnceFunc(func() { close(free) })}
	context.AfterFunc(t.Context(), s.letGo)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			s.commits.Add(1)
		}
		if r.Method == method && strings.HasSuffix(r.URL.Path, "/tables/t") {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			s.held <- struct{}{}
			<-free
		}
		g.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.catalogs = "catalogs:\n  lake: {type: native}\n  up: {type: rest, uri: '" + server.URL + "', allowed_locations: [" + g.dir + "/lake]$KEYS}\n"
	return s
}

// with returns a configuration: the catalogs, with further keys of up, and then other sections.
func (s *slowSource) with(keys, sections string) string {
	return strings.Replace(s.catalogs, "$KEYS", keys, 1) + sections
}
