package app

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lakegate/lakegate/internal/certs"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/telemetry"
)

func openTelemetry(ctx context.Context, cfg *config.Config, metrics prometheus.Registerer, log *slog.Logger) (*telemetry.Telemetry, error) {
	t, tracing := telemetry.New(metrics), cfg.Tracing
	if tracing.Endpoint == "" {
		return t, nil
	}
	trust, err := certs.Trust(tracing.CAFile, log)
	if err != nil {
		return nil, fmt.Errorf("tracing.ca_file: %w", err)
	}
	err = t.Trace(ctx, telemetry.Tracing{
		URL: tracing.Endpoint, Headers: tracing.Headers, Sample: tracing.Sample, Transport: certs.Transport(trust), Log: log,
	})
	if err != nil {
		return nil, fmt.Errorf("tracing: %w", err)
	}
	return t, nil
}
