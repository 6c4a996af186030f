package app

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/config"
)

// Listen opens the HTTP listener. Without authentication, an address other
// than loopback is refused, before anything is bound, unless insecure.
func Listen(cfg *config.Config, insecure bool) (net.Listener, error) {
	return listen(cfg.Listen, insecure || cfg.Auth != nil, "add an auth section, or give --insecure")
}

func listen(address string, insecure bool, override string) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", address, err)
	}
	if !addr.IP.IsLoopback() && !insecure {
		return nil, fmt.Errorf("listen on %s: whoever can reach that address could read and drop every table; use a loopback address, or %s", address, override)
	}
	return net.Listen("tcp", addr.String())
}

// Serve answers on listener, and on every thrift_listen, until ctx ends or one
// of them fails. It then finishes the requests in flight. insecure is as for [Listen].
// Each of hangups reopens the audit log.
func (a *App) Serve(ctx context.Context, listener net.Listener, insecure bool, hangups <-chan os.Signal) error {
	doors, err := a.openDoors(insecure)
	if err != nil {
		return err
	}
	a.paceCollector()
	servers, ctx := errgroup.WithContext(ctx)
	for _, d := range doors {
		d.server.Log.Info("serving the Hive Metastore API", "uri", "thrift://"+d.listener.Addr().String())
		servers.Go(func() error { return d.server.Serve(ctx, d.listener) })
	}
	servers.Go(func() error { return a.serveHTTP(ctx, listener, insecure) })
	for {
		select {
		case <-ctx.Done():
			return servers.Wait()
		case <-hangups:
			a.hangUp()
		}
	}
}

func (a *App) hangUp() {
	if err := a.ReopenAudit(); err != nil {
		a.log.Error("the audit log could not be reopened, so the old file stays in use", "error", err)
	} else if a.cfg.Audit.Path != "" {
		a.log.Info("reopened the audit log", "path", a.cfg.Audit.Path)
	}
}

func (a *App) serveHTTP(ctx context.Context, listener net.Listener, insecure bool) error {
	server := &http.Server{
		Handler:           a.underOwnNames(insecure),
		TLSConfig:         a.identity.tls.Clone(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(serverLog{a.log}, "", 0),
	}
	scheme, serve := "http", server.Serve
	if server.TLSConfig != nil {
		scheme, serve = "https", func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	failed := make(chan error, 1)
	go func() { failed <- serve(listener) }()
	a.log.Info("serving Iceberg REST", "url", scheme+"://"+listener.Addr().String())
	a.warnOfClearText(listener.Addr())

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		a.log.Info("finishing the requests in flight; a second signal stops at once")
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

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
	opts := &slog.HandlerOptions{Level: cfg.Level}
	if cfg.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, opts))
	}
	return slog.New(slog.NewTextHandler(w, opts))
}
