package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/lakegate/lakegate/internal/credential"
)

const (
	exportTimeout = 10 * time.Second
	flushTimeout  = 5 * time.Second
)

// Tracing says where spans go.
type Tracing struct {
	URL       string // of a collector's OTLP/HTTP route for traces
	Headers   map[string]credential.Secret
	Sample    float64 // the share that is traced, of requests whose clients have not decided
	Transport http.RoundTripper
	Log       *slog.Logger
}

// Trace turns tracing on, and must come before the first request. It does not contact the collector.
// Spans wait in a bounded queue, and are dropped when that is full or the collector fails.
func (t *Telemetry) Trace(ctx context.Context, opts Tracing) error {
	logSDKTo(opts.Log)
	client := &http.Client{
		Transport: withHeaders{opts.Transport, opts.Headers}, Timeout: exportTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // or the headers would follow
	}
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(opts.URL), otlptracehttp.WithHTTPClient(client),
		otlptracehttp.WithTLSClientConfig(nil), // one from the environment would go unused, yet be refused beside an http URL
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}))
	if err != nil {
		return err
	}
	// What could be read comes with any error. The provider reads the environment again, and reports its mistakes.
	process, _ := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", scope)), resource.WithHost(), resource.WithFromEnv())
	t.provider = sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(&reporting{SpanExporter: exporter, log: opts.Log}),
		sdktrace.WithResource(process),
		sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(opts.Sample))),
	)
	t.tracer = t.provider.Tracer(scope)
	return nil
}

// Close sends the spans that are waiting, unless the collector is slow to take them.
func (t *Telemetry) Close() error {
	if t.provider != nil {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		_ = t.provider.Shutdown(ctx) // lost spans are no reason to fail
	}
	return nil
}

// withHeaders reads the secrets at each request, so that they can be rotated.
type withHeaders struct {
	next    http.RoundTripper
	headers map[string]credential.Secret
}

func (t withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, secret := range t.headers {
		value, err := secret.Reveal()
		if err != nil {
			r.Body.Close()
			return nil, fmt.Errorf("tracing.headers.%s: %w", name, err)
		}
		r.Header.Set(name, value)
	}
	resp, err := t.next.RoundTrip(r)
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		resp.Body.Close() // unread, since it may echo a secret, and the exporter's error would quote it
		return nil, fmt.Errorf("the collector answered with status %d", resp.StatusCode)
	}
	return resp, err
}

// reporting logs the first of a run of failures. The SDK would print each one, outside the log.
type reporting struct {
	sdktrace.SpanExporter
	log     *slog.Logger
	failing bool // the batcher makes one call at a time
}

func (r *reporting) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	err := r.SpanExporter.ExportSpans(ctx, spans)
	switch {
	case err != nil && !r.failing:
		r.log.WarnContext(ctx, "traces are being dropped, until the collector takes them again", "error", err)
	case err == nil && r.failing:
		r.log.InfoContext(ctx, "the collector takes traces again")
	}
	r.failing = err != nil
	return nil
}
