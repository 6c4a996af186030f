package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/kerberos"
)

// server is one of the metastore's URIs, and what has been learned about it.
type server struct {
	uri, address string
	tickets      *credential.Manager[*kerberos.Ticket] // nil without Kerberos
	protection   atomic.Uint32                         // the sasl.Protection of the last login by ticket
}

func newServer(uri string) (*server, error) {
	u, err := url.Parse(uri)
	if err != nil || u.Hostname() == "" || strings.TrimSuffix(uri, "/") != "thrift://"+u.Host {
		return nil, errs.Invalid.Errorf("uri: %q is not of the form thrift://host:port", uri)
	}
	return &server{uri: uri, address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "9083"))}, nil
}

// pool lends a bounded number of connections, all to one server until it
// fails. Each is bound to one caller for life.
type pool struct {
	opts    Options
	servers []*server
	slots   chan struct{} // holds a token for each connection that is lent
	epoch   atomic.Uint64 // counts failures, after any of which the server may be another

	mu      sync.Mutex
	current int     // index into servers
	idle    []*conn // to the current server, most recently used last
	closed  bool
}

func newPool(opts Options) (*pool, error) {
	if len(opts.URIs) == 0 {
		return nil, errs.Invalid.Errorf("uri: a metastore needs at least one")
	}
	p := &pool{opts: opts, slots: make(chan struct{}, opts.MaxConnections)}
	for _, uri := range opts.URIs {
		s, err := newServer(uri)
		if err != nil {
			return nil, err
		}
		if s.tickets, err = opts.Kerberos.ticketsFor(s); err != nil {
			return nil, err
		}
		p.servers = append(p.servers, s)
	}
	return p, nil
}

// get lends a connection, which must go back through put.
func (p *pool) get(ctx context.Context, caller Caller) (*conn, error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("%s: all %d connections are busy: %w",
			strings.Join(p.opts.URIs, ", "), cap(p.slots), context.Cause(ctx))
	}
	c, current := p.takeIdle(caller)
	if c != nil {
		return c, nil
	}
	c, err := p.connectAny(ctx, current, caller)
	if err != nil {
		<-p.slots
	}
	return c, err
}

func (p *pool) takeIdle(caller Caller) (c *conn, current int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeIdleIf((*conn).expired)
	for i, c := range slices.Backward(p.idle) {
		if c.caller == caller.key && c.user == caller.impersonated() {
			p.idle = slices.Delete(p.idle, i, i+1)
			return c, p.current
		}
	}
	if len(p.idle) > 0 && len(p.idle)+len(p.slots) > cap(p.slots) {
		p.idle[0].close() // makes room for the new one
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	return nil, p.current
}

// connectAny tries each server once. They share the time that is left, so one
// that never answers cannot keep the others from being tried.
func (p *pool) connectAny(ctx context.Context, first int, caller Caller) (*conn, error) {
	deadline, _ := ctx.Deadline()
	var failures error
	for i := range p.servers {
		s := p.servers[(first+i)%len(p.servers)]
		share := time.Until(deadline) / time.Duration(len(p.servers)-i)
		attempt, cancel := context.WithTimeoutCause(ctx, share, timeoutError(share.Round(time.Millisecond)))
		c, err := p.connect(attempt, s, caller)
		cancel()
		if _, refused := errors.AsType[*refusedSetting](err); err == nil || refused {
			return c, err
		}
		failure := fmt.Errorf("%s: %s", s.uri, err.Error())
		if refusal, ok := errors.AsType[*refusedLogin](err); ok {
			failure = fmt.Errorf("%s: %w", s.uri, refusal)
			if caller.token != nil { // the token's fault, and no reason to move everyone else
				return nil, failure
			}
		}
		p.failed(ctx, s)
		if failures != nil {
			failure = fmt.Errorf("%w; %w", failures, failure)
		}
		failures = failure
	}
	return nil, failures
}

func (p *pool) connect(ctx context.Context, s *server, caller Caller) (*conn, error) {
	pass, err := s.passFor(ctx, caller)
	if err != nil {
		return nil, err
	}
	socket, err := p.opts.Dial(ctx, s.address)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if socket, err = p.secure(ctx, s, socket); err != nil {
		return nil, err
	}
	var expires time.Time
	if pass != nil {
		if socket, err = pass.logIn(ctx, socket, p.opts.MaxMessageSize); err != nil {
			return nil, err
		}
		expires = pass.expires
	}
	c := newConn(s, socket, p.opts.Transport, p.opts.MaxMessageSize)
	c.expires = expires
	if err := caller.bind(ctx, c, p.opts.User); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// put takes back a connection that was used under ctx.
func (p *pool) put(ctx context.Context, c *conn) {
	defer func() { <-p.slots }()
	if c.broken {
		p.failed(ctx, c.server)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || c.spent || c.server != p.servers[p.current] {
		c.close()
		return
	}
	p.idle = append(p.idle, c)
}

// failed moves on from s and from its idle connections, unless it was the caller who gave up.
func (p *pool) failed(ctx context.Context, s *server) {
	if _, ours := errors.AsType[timeoutError](context.Cause(ctx)); ctx.Err() != nil && !ours {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s == p.servers[p.current] {
		p.epoch.Add(1)
		p.current = (p.current + 1) % len(p.servers)
		p.closeIdle()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.closeIdle()
}

// disconnect closes the idle connections of a user who is impersonated.
func (p *pool) disconnect(user string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeIdleIf(func(c *conn) bool { return c.user == user })
}

func (p *pool) closeIdle() { p.closeIdleIf(func(*conn) bool { return true }) }

func (p *pool) closeIdleIf(unwanted func(*conn) bool) {
	p.idle = slices.DeleteFunc(p.idle, func(c *conn) bool {
		if !unwanted(c) {
			return false
		}
		c.close()
		return true
	})
}
