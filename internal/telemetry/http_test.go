package telemetry

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

// reportedLoad does all that is done for a warm load with tracing off.
func reportedLoad() func() {
	handler := New(prometheus.NewRegistry()).HTTP(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Name(w, "load-table")
		In(w, "lake")
		Start(r.Context(), "state", "query", "SELECT 1").End(OutcomeOf(nil))
		w.WriteHeader(http.StatusOK)
	}))
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	return func() { handler.ServeHTTP(w, r) }
}

func TestARequestCostsOneAllocation(t *testing.T) {
	if n := testing.AllocsPerRun(100, reportedLoad()); n > 1 {
		t.Errorf("it costs %v", n)
	}
}

func BenchmarkRequest(b *testing.B) {
	b.ReportAllocs()
	load := reportedLoad()
	for b.Loop() {
		load()
	}
}
