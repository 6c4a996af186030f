package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// epoch lets a call read only the monotonic clock, which halves the cost of timing it.
var epoch = time.Now()

// Door reports the calls to one catalog's Thrift listener. A nil one reports nothing.
type Door struct {
	telemetry *Telemetry
	catalog   string
}

// Thrift returns the door of a catalog.
func (t *Telemetry) Thrift(catalog string) *Door { return &Door{t, catalog} }

// Begin starts a call, which [Call.End] must end. operation is a method that lakegate knows, or [Other].
func (d *Door) Begin(ctx context.Context, operation string) (context.Context, Call) {
	if d == nil {
		return ctx, Call{}
	}
	ctx, c := d.telemetry.begin(ctx, labels{door: thriftDoor, catalog: d.catalog, operation: operation})
	if c.span != nil {
		c.span.SetAttributes(requestIDAttribute.String(RequestID(ctx)))
	}
	return ctx, c
}

// Call is a request that is being answered.
type Call struct {
	telemetry *Telemetry
	labels    labels
	began     time.Duration // since the epoch
	span      trace.Span    // nil unless it is recorded
}

const requestIDAttribute = attribute.Key("lakegate.request_id")

func (t *Telemetry) begin(ctx context.Context, l labels) (context.Context, Call) {
	c := Call{telemetry: t, labels: l, began: time.Since(epoch)}
	if t.tracer != nil {
		var span trace.Span
		if ctx, span = t.tracer.Start(ctx, l.operation, trace.WithSpanKind(trace.SpanKindServer)); span.IsRecording() {
			c.span = span
		}
	}
	return ctx, c
}

// Commits has the call counted as a commit too.
func (c *Call) Commits() { c.labels.commits = true }

// End reports the call.
func (c *Call) End(o Outcome) {
	if c.telemetry == nil {
		return
	}
	s := c.telemetry.seriesOf(c.labels)
	s.latency.Observe((time.Since(epoch) - c.began).Seconds())
	s.requests[o].Inc()
	if c.labels.commits {
		s.commits[o].Inc()
	}
	if c.span != nil {
		c.span.SetName(c.labels.operation)
		c.span.SetAttributes(attribute.String("lakegate.door", c.labels.door), attribute.String("lakegate.catalog", c.labels.catalog))
		endSpan(c.span, o)
	}
}

// endSpan records no error's text, which may quote what a client or a server sent. The log has it.
func endSpan(span trace.Span, o Outcome) {
	span.SetAttributes(attribute.String("lakegate.outcome", outcomes[o].label))
	if o >= Throttled {
		span.SetStatus(codes.Error, outcomes[o].label)
	}
	span.End()
}
