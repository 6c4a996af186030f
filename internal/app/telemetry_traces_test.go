package app

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	collectorKey = "PLANTED-collector-key"
	clientTrace  = "4bf92f3577b34da6a3ce929d0e0e4736"
	clientSpan   = "00f067aa0ba902b7"
)

func tracingTo(url string, sample float64) string {
	return fmt.Sprintf("tracing: {endpoint: %q, headers: {X-Key: %s}, sample: %v}\n", url, collectorKey, sample)
}

// spanCollector is a collector on loopback.
type spanCollector struct {
	*httptest.Server
	mu    sync.Mutex
	spans []*otlp.Span
	raw   []byte
}

func newSpanCollector(t *testing.T) *spanCollector {
	c := &spanCollector{}
	c.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a part does not parse
		var export collector.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &export); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Key") != collectorKey {
			t.Errorf("the collector got %s with %v: %v", r.URL, r.Header, err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.raw = append(c.raw, body...)
		for _, resource := range export.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				c.spans = append(c.spans, scope.Spans...)
			}
		}
	}))
	t.Cleanup(c.Close)
	return c
}

// wantSpan returns the last span of a name, which must have children of the other names.
func (c *spanCollector) wantSpan(t *testing.T, name string, children ...string) *otlp.Span {
	t.Helper()
	var all []string
	for _, span := range slices.Backward(c.spans) {
		if all = append(all, span.Name); span.Name != name {
			continue
		}
		for _, child := range children {
			if !slices.ContainsFunc(c.spans, func(s *otlp.Span) bool { return s.Name == child && bytes.Equal(s.ParentSpanId, span.SpanId) }) {
				t.Errorf("the span %s has no child %s", name, child)
			}
		}
		return span
	}
	t.Fatalf("there is no span %s among %q", name, all)
	return nil
}

// traced sends a request as root, under a traceparent with the given flags.
func (w *watchedApp) traced(flags, method, target, body string) *httptest.ResponseRecorder {
	r, got := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+w.token("root"))
	r.Header.Set("Traceparent", "00-"+clientTrace+"-"+clientSpan+"-"+flags)
	w.ServeHTTP(got, r)
	return got
}

func TestATraceFollowsARequestToItsSourceAndItsStorage(t *testing.T) {
	c, relayed := newSpanCollector(t), make(chan string, 1)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/namespaces") {
			_, _ = io.WriteString(w, `{"defaults": {}, "overrides": {}}`)
			return
		}
		relayed <- r.Header.Get("Traceparent")
		http.Error(w, "PLANTED-in-an-error", http.StatusInternalServerError)
	}))
	defer upstream.Close()
	w := newWatchedApp(t, fmt.Sprintf("up: {type: rest, uri: %q, token: PLANTED-token}", upstream.URL), tracingTo(c.URL, 1))

	committed := w.traced("01", http.MethodPost, ordersPath+"?key=PLANTED-in-a-query", `{"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "PLANTED-value"}}]}`)
	w.traced("01", http.MethodGet, "/v1/up/namespaces", "")
	w.traced("00", http.MethodGet, ordersPath, "")
	w.do("root", "GET /v1/lake/namespaces/%FF/tables", "")
	w.thrift("drop_table")
	w.thrift("get_PLANTED")
	w.stop() // which sends them

	commit := c.wantSpan(t, "commit-table", "state query", "storage create", "state transaction")
	if hex.EncodeToString(commit.TraceId) != clientTrace || hex.EncodeToString(commit.ParentSpanId) != clientSpan ||
		!strings.Contains(commit.String(), committed.Header().Get("X-Request-Id")) {
		t.Errorf("the commit's span is %v", commit)
	}
	c.wantSpan(t, "drop_table", "metastore drop_table")
	if failed := c.wantSpan(t, "list-namespaces", "upstream GET"); failed.Status.GetCode() != otlp.Status_STATUS_CODE_ERROR {
		t.Errorf("a failure's span is %v", failed)
	}
	if got, want := <-relayed, fmt.Sprintf("00-%s-%x-01", clientTrace, c.wantSpan(t, "upstream GET").SpanId); got != want {
		t.Errorf("the upstream got the traceparent %q, want %q", got, want)
	}
	if len(w.logged.linesWith("trace_id="+clientTrace)) == 0 {
		t.Error("no log line has the trace's id")
	}
	for _, unwanted := range []string{"PLANTED", w.token("root"), "load-table"} { // the last was not sampled by its client
		if bytes.Contains(c.raw, []byte(unwanted)) {
			t.Errorf("a span holds %s", unwanted)
		}
	}
}

func TestWithNoSampleOnlyWhatAClientTracesIsTraced(t *testing.T) {
	c := newSpanCollector(t)
	w := newWatchedApp(t, "", tracingTo(c.URL+"/v1/traces", 0))
	w.traced("01", http.MethodGet, ordersPath, "")
	w.stop()
	c.wantSpan(t, "load-table")
	if i := slices.IndexFunc(c.spans, func(s *otlp.Span) bool { return hex.EncodeToString(s.TraceId) != clientTrace }); i >= 0 {
		t.Errorf("the collector got %v", c.spans[i])
	}
}

func TestACollectorThatFailsHarmsNothing(t *testing.T) {
	const moreThanTheQueueHolds = 1500 // requests, of two spans each
	stuck, asked := make(chan struct{}), make(chan struct{}, 1)
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case asked <- struct{}{}:
		default:
		}
		<-stuck
		http.Error(w, "bad key "+r.Header.Get("X-Key"), http.StatusUnauthorized)
	}))
	defer failing.Close()
	release := sync.OnceFunc(func() { close(stuck) })
	defer release()

	w := newWatchedApp(t, "", tracingTo(failing.URL, 1))
	for range moreThanTheQueueHolds {
		w.want(200, "root", "GET "+ordersPath, "")
	}
	<-asked
	release()
	w.stop()
	if lines := w.logged.linesWith("traces are being dropped"); len(lines) != 1 || strings.Contains(lines[0], collectorKey) {
		t.Errorf("want one warning with no secret, got %q", lines)
	}
}
