// Package telemetry tells an operator what requests did: in metrics, in traces,
// and by an id in each log line.
//
// Every label is a constant or a name from the configuration. Nothing that a
// client sends may be passed as one, so no client can add a series.
package telemetry

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// The doors.
const (
	httpDoor   = "http"
	thriftDoor = "thrift"
)

// Other is the operation of a request that was refused before it was routed, or that no table knows.
const Other = "other"

// Telemetry lives as long as the process, so that no reload resets a counter.
type Telemetry struct {
	requests, commits *prometheus.CounterVec
	latency           *prometheus.HistogramVec

	adding sync.Mutex
	series atomic.Pointer[map[labels]*series] // replaced whole, so that a request takes no lock

	provider *sdktrace.TracerProvider // nil without tracing
	tracer   trace.Tracer
}

// New registers the metrics. Tracing is off until [Telemetry.Trace].
func New(registry prometheus.Registerer) *Telemetry {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	t := &Telemetry{
		requests: counter("lakegate_requests_total", "Requests that have been answered.", "door", "catalog", "operation", "outcome"),
		commits:  counter("lakegate_commits_total", "Commits by clients, by what each client was told.", "catalog", "outcome"),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "lakegate_request_duration_seconds",
			Help:    "Time that requests took.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60},
		}, []string{"door", "catalog", "operation"}),
	}
	t.series.Store(&map[labels]*series{})
	registry.MustRegister(t.requests, t.commits, t.latency)
	return t
}

// labels are what is known of a request before its outcome.
type labels struct {
	door, catalog, operation string
	commits                  bool
}

// series holds the metrics of one set of labels, which cost several times more to look up than to move.
type series struct {
	latency           prometheus.Observer
	requests, commits [len(outcomes)]prometheus.Counter
}

func (t *Telemetry) seriesOf(l labels) *series {
	if s := (*t.series.Load())[l]; s != nil {
		return s
	}
	s := &series{latency: t.latency.WithLabelValues(l.door, l.catalog, l.operation)}
	for i, o := range outcomes { // all at once, since rate() misses the first event of a series that does not start at zero
		s.requests[i] = t.requests.WithLabelValues(l.door, l.catalog, l.operation, o.label)
		if l.commits {
			s.commits[i] = t.commits.WithLabelValues(l.catalog, o.ofCommit)
		}
	}
	t.adding.Lock()
	defer t.adding.Unlock()
	all := maps.Clone(*t.series.Load())
	all[l] = s
	t.series.Store(&all)
	return s
}
