package telemetry

import (
	"context"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const scope = "lakegate"

// Span is a call that a request makes of another system. Outside a traced request it is zero, and costs nothing.
type Span struct{ span trace.Span }

// Start begins the span of an operation on a system. subject says on what, and must hold no secret.
func Start(ctx context.Context, system, operation, subject string) Span {
	return startEarlier(ctx, 0, system, operation, subject)
}

// Record is [Start] and [Span.End] for a call that has just ended.
func Record(ctx context.Context, system, operation, subject string, took time.Duration, o Outcome) {
	startEarlier(ctx, took, system, operation, subject).End(o)
}

func startEarlier(ctx context.Context, by time.Duration, system, operation, subject string) Span {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return Span{}
	}
	_, span := parent.TracerProvider().Tracer(scope).Start(ctx, system+" "+operation,
		trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(time.Now().Add(-by)))
	if subject != "" { // Protobuf would refuse the whole batch for one bad byte.
		span.SetAttributes(attribute.String("lakegate.subject", strings.ToValidUTF8(subject, "\uFFFD")))
	}
	return Span{span}
}

// Propagate lets the server that gets a request continue the trace.
func (s Span) Propagate(to http.Header) {
	if s.span != nil {
		propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), s.span), propagation.HeaderCarrier(to))
	}
}

// End ends the span.
func (s Span) End(o Outcome) {
	if s.span != nil {
		endSpan(s.span, o)
	}
}
