package app

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/config"
)

// Listen opens the HTTP listener. There is no authentication, so an address
// other than loopback is refused, before anything is bound, unless insecure.
func Listen(address string, insecure bool) (net.Listener, error) {
	return listen(address, insecure, "give --insecure")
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
func (a *App) Serve(ctx context.Context, listener net.Listener, insecure bool) error {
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
	servers.Go(func() error { return a.serveHTTP(ctx, listener) })
	return servers.Wait()
}

func (a *App) serveHTTP(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           a,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	a.log.Info("serving Iceberg REST", "url", "http://"+listener.Addr().String())

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		a.log.Info("finishing the requests in flight; a second signal stops at once")
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

// NewLogger returns the logger that cfg describes.
func NewLogger(cfg config.Log, w io.Writer) *slog.Logger {
	opts := &slog.HandlerOptions{Level: cfg.Level}
	if cfg.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, opts))
	}
	return slog.New(slog.NewTextHandler(w, opts))
}
