package telemetry

import (
	"cmp"
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
)

// RequestIDHeader carries a request's id in each reply.
const RequestIDHeader = "X-Request-Id"

// maxPathInSpan holds the longest names, unless they are all escapes.
const maxPathInSpan = 8 << 10

// exchange rides on the writer rather than the context, which would cost a copy of the request.
type exchange struct {
	http.ResponseWriter
	call    Call
	status  int
	outcome Outcome // if an error has told more than the status does
}

func (e *exchange) WriteHeader(status int) {
	e.status = status
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// HTTP reports each request to next, under what [Name] has called it.
func (t *Telemetry) HTTP(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e, ctx := &exchange{ResponseWriter: w, status: http.StatusOK}, r.Context()
		if t.tracer != nil {
			ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(r.Header))
		}
		if ctx, e.call = t.begin(ctx, labels{door: httpDoor, operation: Other}); t.tracer != nil {
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(e, r)
		if e.call.span != nil {
			e.describe(r)
		}
		e.call.End(cmp.Or(e.outcome, OutcomeOfStatus(e.status)))
	})
}

// describe leaves out the query and every header, and the path unless it named one of our catalogs.
func (e *exchange) describe(r *http.Request) {
	e.call.span.SetAttributes(requestIDAttribute.String(e.Header().Get(RequestIDHeader)), attribute.Int("http.response.status_code", e.status))
	if path := r.URL.EscapedPath(); e.call.labels.catalog != "" {
		e.call.span.SetAttributes(attribute.String("http.request.method", r.Method), attribute.String("url.path", path[:min(len(path), maxPathInSpan)]))
	}
}

// exchangeOf returns nil for a request that is not being reported.
func exchangeOf(w http.ResponseWriter) *exchange {
	for {
		switch wrapper := w.(type) {
		case *exchange:
			return wrapper
		case interface{ Unwrap() http.ResponseWriter }:
			w = wrapper.Unwrap()
		default:
			return nil
		}
	}
}

// Name gives the operation of the request that w answers.
func Name(w http.ResponseWriter, operation string) {
	if e := exchangeOf(w); e != nil {
		e.call.labels.operation = operation
	}
}

// In gives the catalog of the request that w answers, once that is known to exist.
func In(w http.ResponseWriter, catalog string) {
	if e := exchangeOf(w); e != nil {
		e.call.labels.catalog = catalog
	}
}

// Commits has the request that w answers counted as a commit too.
func Commits(w http.ResponseWriter) {
	if e := exchangeOf(w); e != nil {
		e.call.Commits()
	}
}

// Fails gives the error of the request that w answers.
func Fails(w http.ResponseWriter, err error) {
	if e := exchangeOf(w); e != nil {
		e.outcome = OutcomeOf(err)
	}
}
