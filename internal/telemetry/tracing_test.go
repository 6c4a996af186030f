package telemetry

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lakegate/lakegate/internal/certs/certstest"
)

// traceOnce returns what a collector was sent of one call, and what was logged.
func traceOnce(t *testing.T) (exported, logged string) {
	t.Helper()
	var bodies, log strings.Builder
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&bodies, r.Body) }))
	defer collector.Close()
	telemetry := New(prometheus.NewRegistry())
	err := telemetry.Trace(t.Context(), Tracing{
		URL: collector.URL, Sample: 1, Transport: collector.Client().Transport, Log: slog.New(slog.NewTextHandler(&log, nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	_, call := telemetry.Thrift("hive").Begin(t.Context(), "get_table")
	call.End(OK)
	if err := telemetry.provider.Shutdown(t.Context()); err != nil { // Close would give up on a slow machine
		t.Fatal(err)
	}
	collector.Close()
	return bodies.String(), log.String()
}

func TestTheSDKsVariablesStopNoTraceAndShowNoSecret(t *testing.T) {
	for _, tt := range []struct{ variable, value, exported, logged string }{
		{"OTEL_SERVICE_NAME", "gate-7", "gate-7", ""},
		{"OTEL_RESOURCE_ATTRIBUTES", "zone=west-1,", "west-1", "missing value"},
		{"OTEL_EXPORTER_OTLP_CERTIFICATE", certstest.New(t).Cert, "get_table", ""},
		{"OTEL_EXPORTER_OTLP_HEADERS", "Authorization: Bearer hunter2", "get_table", "parse headers"},
	} {
		t.Run(tt.variable, func(t *testing.T) {
			t.Setenv(tt.variable, tt.value)
			exported, logged := traceOnce(t)
			if !strings.Contains(exported, tt.exported) {
				t.Errorf("the collector got %q, want %s in it", exported, tt.exported)
			}
			if !strings.Contains(logged, tt.logged) || tt.logged == "" && logged != "" || strings.Contains(logged, "hunter2") {
				t.Errorf("logged %q, want %q and no secret", logged, tt.logged)
			}
		})
	}
}
