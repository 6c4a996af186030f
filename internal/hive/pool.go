package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// server is one of the metastore's URIs, and what has been learned about it.
type server struct {
	uri, address string
	forms        sync.Map // the first *method of a request -> the index of the form that works
}

func newServer(uri string) (*server, error) {
	u, err := url.Parse(uri)
	if err != nil || u.Hostname() == "" || strings.TrimSuffix(uri, "/") != "thrift://"+u.Host {
		return nil, errs.Invalid.Errorf("uri: %q is not of the form thrift://host:port", uri)
	}
	return &server{uri: uri, address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "9083"))}, nil
}

func (s *server) acceptedForm(first *method) int {
	stored, _ := s.forms.Load(first)
	form, _ := stored.(int)
	return form
}

// pool lends a bounded number of connections, all to one server until it fails.
type pool struct {
	opts    Options
	servers []*server
	slots   chan struct{} // holds a token for each connection that is lent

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
		p.servers = append(p.servers, s)
	}
	return p, nil
}

// get lends a connection, which must go back through put.
func (p *pool) get(ctx context.Context) (*conn, error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("%s: all %d connections are busy: %w",
			strings.Join(p.opts.URIs, ", "), cap(p.slots), context.Cause(ctx))
	}
	c, current := p.takeIdle()
	if c != nil {
		return c, nil
	}
	c, err := p.connectAny(ctx, current)
	if err != nil {
		<-p.slots
	}
	return c, err
}

func (p *pool) takeIdle() (c *conn, current int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		c, p.idle = p.idle[last], p.idle[:last]
	}
	return c, p.current
}

// connectAny tries each server once. They share the time that is left, so one
// that never answers cannot keep the others from being tried.
func (p *pool) connectAny(ctx context.Context, first int) (*conn, error) {
	deadline, _ := ctx.Deadline()
	var failures []string
	for i := range p.servers {
		s := p.servers[(first+i)%len(p.servers)]
		share := time.Until(deadline) / time.Duration(len(p.servers)-i)
		attempt, cancel := context.WithTimeoutCause(ctx, share, timeoutError(share.Round(time.Millisecond)))
		c, err := p.connect(attempt, s)
		cancel()
		if err == nil {
			return c, nil
		}
		p.failed(ctx, s)
		failures = append(failures, fmt.Sprintf("%s: %v", s.uri, err))
	}
	return nil, errors.New(strings.Join(failures, "; "))
}

func (p *pool) connect(ctx context.Context, s *server) (*conn, error) {
	socket, err := p.opts.Dial(ctx, s.address)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	c := newConn(s, socket, p.opts.Transport, p.opts.MaxMessageSize)
	// A stuck server's kernel still accepts connections, so each must answer something.
	greeting := request{method: getStatus}
	if p.opts.User != "" {
		greeting = request{method: setUGI, args: wire.Args(wire.String(p.opts.User), wire.StringList(nil))}
	}
	if _, err := c.call(ctx, greeting); err != nil && (c.broken || greeting.method == setUGI) {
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
	if p.closed || c.server != p.servers[p.current] {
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

func (p *pool) closeIdle() {
	for _, c := range p.idle {
		c.close()
	}
	p.idle = nil
}
