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

// Protocol is that of a door.
type Protocol string

// The protocols.
const (
	HTTP   Protocol = "http"
	Thrift Protocol = "thrift"
)

// Other is the operation of a request that was refused before it was routed, or that no table knows.
const Other = "other"

// Telemetry lives as long as the process, so that no reload resets a counter.
type Telemetry struct {
	requests, commits, reloads, shed *prometheus.CounterVec
	latency                          *prometheus.HistogramVec
	reloadFailed                     prometheus.Gauge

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
		reloads:  counter("lakegate_reloads_total", "Attempts to reload the configuration.", "outcome"),
		shed:     counter("lakegate_overload_refusals_total", "Requests that were turned away because the server was too busy.", "door"),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "lakegate_request_duration_seconds",
			Help:    "Time that requests took.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60},
		}, []string{"door", "catalog", "operation"}),
		reloadFailed: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "lakegate_last_reload_failed", Help: "1 while older settings are in force than the file's.",
		}),
	}
	t.series.Store(&map[labels]*series{})
	// A series that starts at zero lets rate() see its first event.
	t.reloads.WithLabelValues("applied")
	t.reloads.WithLabelValues("refused")
	t.shed.WithLabelValues(string(HTTP))
	t.shed.WithLabelValues(string(Thrift))
	registry.MustRegister(t.requests, t.commits, t.reloads, t.shed, t.latency, t.reloadFailed)
	return t
}

// Reloaded counts an attempt to reload the configuration.
func (t *Telemetry) Reloaded(err error) {
	outcome, failed := "applied", 0.0
	if err != nil {
		outcome, failed = "refused", 1
	}
	t.reloads.WithLabelValues(outcome).Inc()
	t.reloadFailed.Set(failed)
}

// Shed counts a request that overload turned away.
func (t *Telemetry) Shed(door Protocol) { t.shed.WithLabelValues(string(door)).Inc() }

// labels are what is known of a request before its outcome.
type labels struct {
	door               Protocol
	catalog, operation string
	commits            bool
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
	s := &series{latency: t.latency.WithLabelValues(string(l.door), l.catalog, l.operation)}
	for i, o := range outcomes {
		s.requests[i] = t.requests.WithLabelValues(string(l.door), l.catalog, l.operation, o.label)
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
