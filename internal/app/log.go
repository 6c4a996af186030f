package app

import (
	"context"
	"io"
	"log/slog"
	"strings"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// serverLog takes what net/http has to say.
type serverLog struct{ log *slog.Logger }

func (s serverLog) Write(line []byte) (int, error) {
	message, level := strings.TrimSpace(string(line)), slog.LevelWarn
	if strings.HasPrefix(message, "http: TLS handshake error") && strings.HasSuffix(message, ": EOF") {
		level = slog.LevelDebug // a load balancer has checked the port
	}
	s.log.Log(context.Background(), level, message)
	return len(line), nil
}

// NewLogger returns the logger that cfg describes.
func NewLogger(cfg config.Log, w io.Writer) *slog.Logger {
	return NewLoggerAt(cfg.Level, cfg.Format, w)
}

// NewLoggerAt is [NewLogger] for a level that may change.
func NewLoggerAt(level slog.Leveler, format string, w io.Writer) *slog.Logger {
	opts := &slog.HandlerOptions{Level: level}
	if format == "json" {
		return slog.New(telemetry.WithRequestIDs(slog.NewJSONHandler(w, opts)))
	}
	return slog.New(telemetry.WithRequestIDs(slog.NewTextHandler(w, opts)))
}
