package telemetry

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/trace"
)

// RequestKey is the context key of the request being served, whose value has a method RequestID() string.
type RequestKey struct{}

// RequestID returns the id of the request that ctx serves, or "".
func RequestID(ctx context.Context) string {
	if r, ok := ctx.Value(RequestKey{}).(interface{ RequestID() string }); ok {
		return r.RequestID()
	}
	return ""
}

// Cite ends a message with the id of the request that ctx serves, if there is one.
func Cite(ctx context.Context, message string) string {
	if id := RequestID(ctx); id != "" {
		return message + " (request " + id + ")"
	}
	return message
}

// WithRequestIDs adds request_id to each line that is logged under a request's context, and trace_id if it is traced.
func WithRequestIDs(h slog.Handler) slog.Handler { return identifying{h} }

type identifying struct{ slog.Handler }

func (h identifying) Handle(ctx context.Context, r slog.Record) error {
	if id := RequestID(ctx); id != "" {
		r = r.Clone()
		r.AddAttrs(slog.String("request_id", id))
		if span := trace.SpanContextFromContext(ctx); span.IsSampled() {
			r.AddAttrs(slog.String("trace_id", span.TraceID().String()))
		}
	}
	return h.Handler.Handle(ctx, r)
}

func (h identifying) WithAttrs(attrs []slog.Attr) slog.Handler {
	return identifying{h.Handler.WithAttrs(attrs)}
}

func (h identifying) WithGroup(name string) slog.Handler {
	return identifying{h.Handler.WithGroup(name)}
}
