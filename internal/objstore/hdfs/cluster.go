package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/internal/objstore"
)

const (
	maxIdle = 32
	// idleLifetime is short, since the library renews its leases every second, even if it has none.
	idleLifetime = 10 * time.Second
)

// cluster finds the active name node, and keeps sessions with it for reuse.
type cluster struct {
	addresses []string
	settings  Settings
	umask     fs.FileMode
	user      string
	login     *kerberos.Login // nil without Kerberos
	principal string          // of the name nodes
	dialer    func(ctx context.Context, network, address string) (net.Conn, error)

	mu     sync.Mutex
	first  int // the name node to try first
	idle   []*session
	closed bool
}

// do makes a request, and classifies its failure.
func (c *cluster) do(ctx context.Context, request func(*session) error) error {
	s, end, err := c.begin(ctx)
	if err != nil {
		return err
	}
	return end(request(s))
}

// begin lends a session for as long as ctx lives. end takes it back, and classifies the request's failure.
func (c *cluster) begin(ctx context.Context) (s *session, end func(error) error, err error) {
	if s = c.takeIdle(); s == nil {
		if s, err = c.connect(ctx); err != nil {
			return nil, nil, err
		}
	}
	spare := context.AfterFunc(ctx, s.cut)
	return s, func(err error) error {
		intact := spare()
		if intact && (err == nil || errs.Is(err, errs.NotFound) || exceptionOf(err) != nil && !standby(err)) {
			c.keep(s)
			return classify(s.address(), err)
		}
		s.close()
		if err == nil {
			return nil
		}
		return c.failed(ctx, s, err)
	}, nil
}

// connect opens a session with the first name node that will have it.
func (c *cluster) connect(ctx context.Context) (*session, error) {
	c.mu.Lock()
	first := c.first
	c.mu.Unlock()
	all := &objstore.Error{Kind: errs.Unavailable}
	for i := range c.addresses {
		s := &session{cluster: c, node: (first + i) % len(c.addresses)}
		s.life, s.cut = context.WithCancel(context.Background())
		err := s.open(ctx)
		if err == nil {
			return s, nil
		}
		s.close()
		if err = c.failed(ctx, s, err); len(c.addresses) == 1 || ctx.Err() != nil {
			return nil, err
		}
		failure, ok := errors.AsType[*objstore.Error](err)
		all.Temporary, all.Err = all.Temporary || ok && failure.Temporary, errors.Join(all.Err, err)
	}
	return nil, all
}

// failed classifies the failure that ended a session. If that may be the name
// node's, the other sessions with it go too, and the next node gets its turn.
func (c *cluster) failed(ctx context.Context, s *session, err error) error {
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if _, ours := errors.AsType[errs.Classified](err); !ours && !errors.Is(err, context.Canceled) {
		c.mu.Lock()
		if c.first == s.node {
			c.first = (s.node + 1) % len(c.addresses)
		}
		c.mu.Unlock()
		c.dropIdle(func(other *session) bool { return other.node == s.node })
	}
	return classify(s.address(), err)
}

func (c *cluster) takeIdle() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return nil
	}
	s := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	s.expiry.Stop()
	return s
}

func (c *cluster) keep(s *session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || len(c.idle) == maxIdle {
		s.close()
		return
	}
	s.expiry = time.AfterFunc(idleLifetime, func() { c.dropIdle(func(other *session) bool { return other == s }) })
	c.idle = append(c.idle, s)
}

func (c *cluster) dropIdle(doomed func(*session) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = slices.DeleteFunc(c.idle, func(s *session) bool {
		if !doomed(s) {
			return false
		}
		s.expiry.Stop()
		s.close()
		return true
	})
}

// Close implements [objstore.Driver].
func (c *cluster) Close() error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.dropIdle(func(*session) bool { return true })
	return nil
}
