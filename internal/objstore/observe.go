package objstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// slowRequest is the time past which a request is logged though it succeeded.
const slowRequest = 5 * time.Second

type observer struct {
	logger          *slog.Logger
	latency         *prometheus.HistogramVec
	bytes, failures *prometheus.CounterVec
}

func newObserver(logger *slog.Logger, registerer prometheus.Registerer) (*observer, error) {
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	o := &observer{
		logger: logger,
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "lakegate_storage_request_duration_seconds",
			Help:    "Time that storage requests took, without the wait for admission.",
			Buckets: prometheus.ExponentialBuckets(0.001, 3, 11),
		}, []string{"store", "operation", "caller"}),
		bytes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lakegate_storage_bytes_total",
			Help: "Bytes of objects read and written.",
		}, []string{"store", "operation", "caller"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lakegate_storage_failures_total",
			Help: "Storage requests that failed, whether or not a retry succeeded.",
		}, []string{"store", "operation", "caller", "kind"}),
	}
	if registerer == nil {
		return o, nil
	}
	err := errors.Join(register(registerer, &o.latency), register(registerer, &o.bytes), register(registerer, &o.failures))
	if err != nil {
		return nil, fmt.Errorf("registering storage metrics: %w", err)
	}
	return o, nil
}

// register registers a collector, or replaces it with that of an earlier client.
func register[C prometheus.Collector](registerer prometheus.Registerer, collector *C) error {
	err := registerer.Register(*collector)
	if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if existing, ok := taken.ExistingCollector.(C); ok {
			*collector = existing
			return nil
		}
	}
	return err
}

// observe reports one finished request.
func (t target) observe(ctx context.Context, op Op, took time.Duration, size int64, failure *Error) {
	o, store, caller := t.client.observer, t.mount.prefix.Store(), string(t.client.caller)
	o.latency.WithLabelValues(store, string(op), caller).Observe(took.Seconds())
	if size > 0 {
		o.bytes.WithLabelValues(store, string(op), caller).Add(float64(size))
	}
	outcome := telemetry.OK
	if failure != nil {
		outcome = telemetry.OutcomeOf(failure)
	}
	telemetry.Record(ctx, "storage", string(op), t.location, took, outcome)
	// An absent key is an answer, and a caller may change its mind.
	failed := failure != nil && failure.Kind != errs.NotFound && !errors.Is(ctx.Err(), context.Canceled)
	if !failed && took <= slowRequest {
		return
	}
	logger := o.logger.With("operation", op, "location", t.location, "caller", caller, "took", took.Round(time.Millisecond).String())
	if !failed {
		logger.WarnContext(ctx, "slow storage request")
		return
	}
	o.failures.WithLabelValues(store, string(op), caller, failure.Kind.String()).Inc()
	logger.WarnContext(ctx, "storage request failed", "error", failure.Error())
}
