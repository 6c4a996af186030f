package drivertest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// wire is a proxy between a driver and its server, which counts requests and can break them.
type wire struct {
	address string
	server  http.Handler

	mu       sync.Mutex
	requests int
	fault    http.HandlerFunc // answers each request the first time that it comes
	broken   map[string]bool  // the requests whose next coming is the retry
	fired    int
}

func newWire(t *testing.T) *wire {
	upstream := &http.Transport{DialContext: DialLoopback, DisableCompression: true, MaxIdleConnsPerHost: 16}
	w := &wire{server: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		Transport: upstream,
		ErrorLog:  log.New(io.Discard, "", 0),
	}}
	proxy := httptest.NewServer(w)
	t.Cleanup(upstream.CloseIdleConnections)
	t.Cleanup(proxy.Close)
	w.address = proxy.Listener.Addr().String()
	return w
}

func (w *wire) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	return DialLoopback(ctx, network, w.address)
}

func (w *wire) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	// With the body read, a fault's reply cannot race with the sending of it.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	w.route(r.Method+" "+r.RequestURI).ServeHTTP(reply, r)
}

func (w *wire) route(request string) http.Handler {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests++
	if w.fault != nil {
		if w.broken[request] = !w.broken[request]; w.broken[request] {
			w.fired++
			return w.fault
		}
	}
	return w.server
}

func (w *wire) inject(fault http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fault, w.broken, w.fired = fault, map[string]bool{}, 0
}

func (w *wire) counts() (requests, fired int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requests, w.fired
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, name := range []string{"X-Amz-Request-Id", "X-Ms-Request-Id", "X-Guploader-Uploadid"} {
			w.Header().Set(name, "request-42")
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(code)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

var overHTTP = []test{
	{"OneRequestPerAdmission", func(t *testing.T, s *store) { testAdmissions(t, s, nil) }},
	{"OneRequestPerAdmissionWhenBusy", func(t *testing.T, s *store) { testAdmissions(t, s, status(http.StatusServiceUnavailable)) }},
	{"OneRequestPerAdmissionWhenCutOff", func(t *testing.T, s *store) { testAdmissions(t, s, hangUp) }},
	{"RefusalIsNotAbsence", testRefusals},
	{"CreateWithLostReply", testCreateWithLostReply},
	{"GetResumes", testGetResumes},
}

type operation struct {
	op  objstore.Op
	run func() error
}

// operations returns calls that between them make every request that the store has.
func (s *store) operations() []operation {
	ctx := s.t.Context()
	return slices.DeleteFunc([]operation{
		{objstore.OpCreate, func() error { return s.Create(ctx, s.at("t/new"), []byte("content")) }},
		{objstore.OpPut, func() error { return s.Put(ctx, s.at("t/put"), []byte("content")) }},
		{objstore.OpGet, func() error { return errorOf(s.Get(ctx, s.at("t/a"), 100)) }},
		{objstore.OpStat, func() error { return errorOf(s.Exists(ctx, s.at("t/a"))) }},
		{objstore.OpList, func() error { return errorOf(s.ListPage(ctx, objstore.ListQuery{Prefix: s.prefix})) }},
		{objstore.OpUploadPart, func() error { return s.Upload(ctx, s.at("t/big"), bytes.NewReader(noise(partSize+1))) }},
		{objstore.OpAbortUpload, func() error {
			stop := s.policy.Inject(&Fault{Op: objstore.OpUploadPart, Err: errSource})
			defer s.policy.Clear()
			err := s.Upload(ctx, s.at("t/aborted"), bytes.NewReader(noise(partSize+1)))
			if s.withheld += stop.Fired(); errors.Is(err, errSource) {
				return nil
			}
			return err
		}},
		{objstore.OpListUploads, func() error { return errorOf(s.Uploads(ctx, s.prefix)) }},
		{objstore.OpLifecycle, func() error { return errorOf(s.Lifecycle(ctx, s.prefix)) }},
		{objstore.OpVersioning, func() error { return errorOf(s.Versioning(ctx, s.prefix)) }},
		{objstore.OpDelete, func() error { return s.Delete(ctx, s.at("t/a")) }},
		{objstore.OpDeleteBatch, func() error { return s.Delete(ctx, s.at("t/b"), s.at("t/c")) }},
		{objstore.OpList, func() error { return errorOf(s.DeleteAll(ctx, s.at("t"), objstore.DeleteAllOptions{})) }},
	}, func(o operation) bool { return s.lacks(o.op) })
}

func errorOf[T any](_ T, err error) error { return err }

func testAdmissions(t *testing.T, s *store, fault http.HandlerFunc) {
	s.put("t/a", "t/b", "t/c")
	for _, o := range s.operations() {
		s.wire.inject(fault)
		before := s.policy.Attempts(o.op)
		must(t, o.run())
		requests, fired := s.wire.counts()
		if admitted := s.policy.Attempts() - s.withheld; admitted != requests {
			t.Fatalf("after %s: %d admissions, but %d requests", o.op, admitted, requests)
		}
		if s.policy.Attempts(o.op) == before || fault != nil && fired == 0 {
			t.Errorf("%s was not attempted, or met no fault", o.op)
		}
	}
}

func testRefusals(t *testing.T, s *store) {
	s.put("t/a", "t/b", "t/c")
	for _, code := range []int{http.StatusForbidden, http.StatusTemporaryRedirect} {
		for _, o := range s.operations() {
			if o.op == objstore.OpAbortUpload {
				continue
			}
			server := s.wire.replace(status(code))
			err := o.run()
			s.wire.replace(server)
			wantKind(t, string(o.op), err, errs.Unavailable)
			failure, ok := errors.AsType[*objstore.Error](err)
			if !ok || failure.Status != code || !strings.Contains(err.Error(), "request-42") {
				t.Errorf("%s: got %v, want HTTP %d and the request id", o.op, err, code)
			}
		}
	}
	if requests, _ := s.wire.counts(); requests != s.policy.Attempts() {
		t.Errorf("%d admissions, but %d requests", s.policy.Attempts(), requests)
	}
}

// replace puts another handler in the server's place, and returns the old one.
func (w *wire) replace(server http.Handler) http.Handler {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.server, server = server, w.server
	return server
}

func testCreateWithLostReply(t *testing.T, s *store) {
	s.put("theirs")
	server := s.wire.server
	s.wire.inject(func(w http.ResponseWriter, r *http.Request) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		hangUp(w, r)
	})
	must(t, s.Create(t.Context(), s.at("ours"), []byte("ours")))
	wantKind(t, "Create over another's object", s.Create(t.Context(), s.at("theirs"), []byte("ours")), errs.AlreadyExists)
	if got := s.policy.Attempts(objstore.OpCreate); got != 4 {
		t.Errorf("two creates took %d attempts, want 4", got)
	}
	s.wire.inject(nil)
	s.wantContent("ours", []byte("ours"))
	s.wantContent("theirs", []byte("theirs"))
}

func testGetResumes(t *testing.T, s *store) {
	content := noise(100_000)
	must(t, s.Put(t.Context(), s.at("object"), content))
	server := s.wire.server
	cutHalfway := func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		server.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2]) // the client's reads tell the outcome
		_ = http.NewResponseController(w).Flush()
		hangUp(w, r)
	}
	s.wire.inject(cutHalfway)
	s.wantContent("object", content)
	if got := s.policy.Attempts(objstore.OpGet); got != 2 {
		t.Errorf("the read took %d requests, want 2", got)
	}

	s.wire.inject(cutHalfway)
	r, err := s.Open(t.Context(), s.at("object"), objstore.Span{})
	must(t, err)
	defer r.Close()
	s.wire.inject(nil)
	slices.Reverse(content)
	must(t, s.Put(t.Context(), s.at("object"), content))
	_, err = io.ReadAll(r)
	wantKind(t, "resuming on a replaced object", err, errs.Conflict)
}
