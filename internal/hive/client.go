// Package hive is a client of the Hive Metastore, versions 2.3 to 4.x.
//
// A read that loses its connection is tried on another. A write is sent at
// most once, and fails in one of three ways: [*NotSentError], [*Exception] or
// [*UnansweredError]. A metastore that cannot be reached is errs.Unavailable,
// and never an absence.
package hive

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/user"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/health"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// Options configure a [Client]. Only URIs is required.
type Options struct {
	URIs           []string // thrift://host:port, of servers that share one database
	Transport      wire.Transport
	User           string        // announced by set_ugi, if not empty
	Timeout        time.Duration // of one call, with its wait for a connection
	LockTimeout    time.Duration // of the wait for a lock
	MaxConnections int
	MaxMessageSize int64
	Log            *slog.Logger
	// TLS, if not nil, makes the settings for each new connection.
	TLS func() *tls.Config
	// Kerberos, if not nil, logs each new connection in.
	Kerberos *Kerberos
	// Dial connects to a host:port; by default, over TCP.
	Dial func(ctx context.Context, address string) (net.Conn, error)
}

// Client is safe for concurrent use.
type Client struct {
	pool        *pool
	background  *background
	delegations *delegations // nil without Kerberos
	health      *health.Monitor
	timeout     time.Duration
	lockTimeout time.Duration
	user, host  string
	log         *slog.Logger
	known       sync.Map // *Method -> presence
}

// New returns a client, which connects when it is first used.
func New(opts Options) (*Client, error) {
	opts.Timeout = cmp.Or(opts.Timeout, time.Minute)
	opts.MaxConnections = cmp.Or(opts.MaxConnections, 32)
	opts.MaxMessageSize = cmp.Or(opts.MaxMessageSize, 256<<20)
	if opts.Dial == nil {
		opts.Dial = func(ctx context.Context, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		}
	}
	pool, err := newPool(opts)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // only labels our locks
	c := &Client{
		pool:        pool,
		background:  newBackground(),
		timeout:     opts.Timeout,
		lockTimeout: cmp.Or(opts.LockTimeout, 3*time.Minute),
		user:        cmp.Or(opts.User, processUser(), "lakegate"),
		host:        cmp.Or(host, "unknown"),
		log:         cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
	}
	c.health = health.New(c.ping)
	if k := opts.Kerberos; k != nil {
		principal := k.Login.Principal()
		c.user = firstPart(principal)
		c.delegations = &delegations{
			call: c.call, disconnect: pool.disconnect, renewer: principal, policy: k.Renewal,
			background: c.background, log: c.log, users: map[string]*delegation{},
		}
	}
	return c, nil
}

func processUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return ""
}

// Close makes a last attempt to free the locks that are held in the
// background, cancels its delegation tokens, and closes the connections. Calls under way run to their end.
func (c *Client) Close() {
	c.background.stop()
	c.pool.close()
}

// request is one call of a method.
type request struct {
	method *Method
	args   wire.Struct
	caller Caller
	held   *Lock // if not nil, the request is sent only while this is ours
	raw    bool  // a declared exception stays in the reply
}

// call sends req as it is, and returns the body of its reply.
func (c *Client) call(ctx context.Context, req request) (wire.Struct, error) {
	user, err := c.Impersonated(ctx)
	if err != nil {
		return nil, &NotSentError{err}
	}
	span := telemetry.Start(ctx, "metastore", req.method.Label(), "")
	reply, err := c.callAs(ctx, user, req)
	span.End(OutcomeOf(err))
	c.observe(ctx, user, err)
	return reply, err
}

func (c *Client) callAs(ctx context.Context, user string, req request) (wire.Struct, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, timeoutError(c.timeout))
	defer cancel()
	once := req.method.access == write

	var failures error
	for range len(c.pool.servers) + 1 { // the first connection may only have been stale
		conn, err := c.borrow(ctx, req.caller, user)
		if _, refused := errors.AsType[*refusedLogin](err); refused { // the credential may only have been stale
			conn, err = c.borrow(ctx, req.caller, user)
		}
		if err != nil {
			failures = unreached{err}
			break
		}
		reply, err := conn.send(ctx, req)
		broken := conn.broken
		c.pool.put(ctx, conn)
		if _, answered := errors.AsType[*Exception](err); answered || err == nil {
			return reply, err
		}
		_, unsent := errors.AsType[*NotSentError](err)
		failures = fmt.Errorf("%s: %w", conn.server.uri, err)
		if broken && !errs.Is(err, errs.TooLarge) {
			failures = unreached{failures}
		}
		if once && !unsent {
			return nil, &UnansweredError{unavailable(req.method, failures)}
		}
		if !broken || ctx.Err() != nil || errs.Is(err, errs.TooLarge) {
			break
		}
	}
	if once {
		return nil, &NotSentError{unavailable(req.method, failures)}
	}
	return nil, unavailable(req.method, failures)
}

func unavailable(m *Method, cause error) error {
	return errs.Unavailable.Errorf("Hive Metastore is unavailable for %s: %w", m.name, cause)
}

// result returns what a method that has a result returned.
func result[V wire.Value](reply wire.Struct, err error) (V, error) {
	v, ok := wire.Lookup[V](reply, 0)
	if err == nil && !ok {
		err = errNoResult
	}
	return v, err
}

// unwrapped is result for a method whose response holds the answer in its first field.
func unwrapped[V wire.Value](reply wire.Struct, err error) (V, error) {
	response, err := result[wire.Struct](reply, err)
	v, ok := wire.Lookup[V](response, 1)
	if err == nil && !ok {
		err = errNoResult
	}
	return v, err
}

var errNoResult = &UnansweredError{errs.Unavailable.Errorf("Hive Metastore sent a reply without its result")}
