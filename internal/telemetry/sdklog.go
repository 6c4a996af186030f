package telemetry

import (
	"context"
	"log/slog"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
)

const sdkComplaint = "OpenTelemetry reports a problem: check the OTEL_ variables of the environment"

// logSDKTo takes the complaints that the SDK would print outside the log. It has one place for them in a process.
func logSDKTo(log *slog.Logger) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn(sdkComplaint, "error", err) }))
	otel.SetLogger(logr.FromSlogHandler(unquoting{log.Handler()}))
}

// unquoting drops the input that the SDK could not parse, which may be a header with its secret.
type unquoting struct{ slog.Handler }

func (h unquoting) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelError && h.Handler.Enabled(ctx, level)
}

func (h unquoting) Handle(ctx context.Context, r slog.Record) error {
	bare := slog.NewRecord(r.Time, r.Level, sdkComplaint, r.PC)
	bare.AddAttrs(slog.String("failed_to", r.Message))
	return h.Handler.Handle(ctx, bare)
}
