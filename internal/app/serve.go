package app

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/server/admit"
)

// Listen opens the HTTP listener. Without authentication, an address other
// than loopback is refused, before anything is bound, unless insecure.
func Listen(cfg *config.Config, insecure bool) (net.Listener, error) {
	return httpExposure(cfg, insecure).listen(cfg.Listen)
}

// exposure says whether a listener may leave loopback, and what would let it.
type exposure struct {
	allowed  bool
	override string
}

func httpExposure(cfg *config.Config, insecure bool) exposure {
	return exposure{insecure || cfg.Auth != nil, "add an auth section, or give --insecure"}
}

func (e exposure) listen(address string) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", address, err)
	}
	if err := e.check(address, addr); err != nil {
		return nil, err
	}
	return net.Listen("tcp", addr.String())
}

func (e exposure) check(address string, resolved net.Addr) error {
	if tcp, ok := resolved.(*net.TCPAddr); e.allowed || ok && tcp.IP.IsLoopback() {
		return nil
	}
	return fmt.Errorf("listen on %s: whoever can reach that address could read and drop every table; use a loopback address, or %s", address, e.override)
}

// server is a process with its listeners.
type server struct {
	*process
	log       *slog.Logger
	insecure  bool
	address   net.Addr // of HTTP
	doors     map[doorKey]*door
	listeners *errgroup.Group
}

// Serve answers on listener, and on every thrift_listen, until ctx ends or one of them fails. It
// then finishes the requests in flight, for up to limits.drain_timeout. insecure is as for [Listen].
// reloads may be nil.
func (a *App) Serve(ctx context.Context, listener net.Listener, insecure bool, reloads *Reloads) error {
	s := &server{process: a.process, log: a.log, insecure: insecure, address: listener.Addr(), doors: map[doorKey]*door{}}
	bound, err := s.prepare(a)
	if err != nil {
		return err
	}
	s.listeners, ctx = errgroup.WithContext(ctx)
	s.serveUnder(ctx, a, bound)
	s.listeners.Go(func() error { return s.serveHTTP(ctx, listener, a.identity.tls != nil) })
	for reloads = cmp.Or(reloads, &Reloads{}); ; {
		select {
		case <-ctx.Done():
			return s.drain()
		case <-reloads.Signals:
			s.hangUp(ctx, reloads)
		}
	}
}

// prepare holds a to the rules for listeners, and returns the Thrift listeners that are new.
func (s *server) prepare(a *App) (map[doorKey]net.Listener, error) {
	if err := httpExposure(a.cfg, s.insecure).check(a.cfg.Listen, s.address); err != nil {
		return nil, err
	}
	a.front = a.underOwnNames(s.insecure)
	return s.openDoors(a)
}

// serveUnder follows prepare, once a is in force.
func (s *server) serveUnder(ctx context.Context, a *App, bound map[doorKey]net.Listener) {
	a.paceCollector()
	a.warnOfClearText(s.address)
	s.serveDoors(ctx, a, bound)
}

// drain waits for the listeners, which have been told to stop.
func (s *server) drain() error {
	s.log.Info("finishing the requests in flight; a second signal stops at once")
	stopped := make(chan error, 1)
	go func() { stopped <- s.listeners.Wait() }()
	timeout := time.Duration(s.current.Load().cfg.Limits.DrainTimeout)
	select {
	case err := <-stopped:
		return err
	case <-time.After(timeout):
		s.cutShort = true
		return fmt.Errorf("stopping with requests still in flight after limits.drain_timeout, %s: their writes will be settled as after a crash", timeout)
	}
}

func (s *server) serveHTTP(ctx context.Context, listener net.Listener, secure bool) error {
	web := &http.Server{
		Handler:           s,
		ConnContext:       admit.ConnContext,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(serverLog{s.log}, "", 0),
	}
	scheme, serve := "http", web.Serve
	if secure {
		web.TLSConfig = &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return s.current.Load().identity.tls.GetCertificate(hello)
		}}
		scheme, serve = "https", func(l net.Listener) error { return web.ServeTLS(l, "", "") }
	}
	s.listeners.Go(func() error {
		<-ctx.Done()
		s.draining.Store(true)
		return web.Shutdown(context.WithoutCancel(ctx))
	})
	s.log.InfoContext(ctx, "serving Iceberg REST", "url", scheme+"://"+s.address.String())
	if err := serve(s.budget.Limit(listener)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// ServeHTTP answers under the configuration that is in force when a request arrives.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := s.use()
	defer a.release()
	a.front.ServeHTTP(w, r)
}
