package rest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore/transport"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// client speaks HTTP to the upstream. It follows no redirect, and sends a write
// a second time only after the upstream has rejected its token.
type client struct {
	name     string
	timeout  time.Duration
	maxReply int64
	tokens   *credential.Manager[string] // nil if the catalog has no credential
	slots    *semaphore.Weighted

	transport transport.Options
	pool      atomic.Pointer[http.Client] // replaced when our token is rejected
}

// A message is a request as it is sent.
type message struct {
	method, url string
	header      http.Header
	body        []byte
	writes      bool // so that a failure may leave a doubt
}

// A reply has been read to its end.
type reply struct {
	status int
	etag   string
	body   []byte
	pool   *http.Client // that it came through
}

func newClient(opts Options) (*client, error) {
	c := &client{
		name: opts.Name, timeout: opts.Timeout, maxReply: opts.MaxMetadataSize, slots: semaphore.NewWeighted(int64(opts.MaxConnections)),
		transport: transport.Options{CAFile: opts.CAFile, StallTimeout: opts.Timeout, Dial: opts.Dial},
	}
	pool, err := transport.New(c.transport)
	if err != nil {
		return nil, err
	}
	idp, err := transport.New(transport.Options{CAFile: opts.CAFile, StallTimeout: opts.Renewal.Timeout, Dial: opts.Dial})
	if err != nil {
		return nil, err
	}
	c.pool.Store(pool)
	c.tokens = newTokens(opts, idp)
	return c, nil
}

func (c *client) close() {
	if c.tokens != nil {
		c.tokens.Close()
	}
	c.pool.Load().CloseIdleConnections()
}

// do returns a reply of 2xx or 304. A write that may have been applied fails with errs.OutcomeUnknown.
func (c *client) do(ctx context.Context, m message) (*reply, error) {
	if user, ok := catalog.UserTokenOf(ctx); ok {
		token, _ := user.Reveal() // it names no file
		return c.doOnce(ctx, m, token, errs.Unauthenticated, "the caller's token")
	}
	if c.tokens == nil {
		return c.doOnce(ctx, m, "", errs.Unavailable, "a call of lakegate's own, which has no credential for it: set token or oauth2")
	}

	lease, err := c.tokens.Current(ctx)
	if err != nil {
		return nil, err
	}
	r, err := c.exchange(ctx, m, lease.Value())
	if err != nil {
		return nil, err
	} else if !r.rejectsToken() {
		return r, c.failureOf(m, r, lease.Value())
	}
	c.retire(r.pool)
	c.tokens.Reject(lease)
	if lease, err = c.tokens.Current(ctx); err != nil {
		return nil, err
	}
	return c.doOnce(ctx, m, lease.Value(), errs.Unavailable, "lakegate's token twice, the second time after renewal")
}

// doOnce is do with a token that cannot be replaced. Its rejection is of the given kind.
func (c *client) doOnce(ctx context.Context, m message, token string, rejection errs.Kind, what string) (*reply, error) {
	r, err := c.exchange(ctx, m, token)
	if err != nil {
		return nil, err
	} else if r.rejectsToken() {
		return nil, rejection.Errorf("catalog %s: the upstream rejected %s (%s)", c.name, what, r.complaint(token))
	}
	return r, c.failureOf(m, r, token)
}

// retire has later requests use new connections, since a server may tie a
// session to one. Those that are in use are closed as their requests end.
func (c *client) retire(old *http.Client) {
	if c.pool.Load() != old {
		return
	}
	if fresh, err := transport.New(c.transport); err == nil { // or ca_file has gone, and the old pool must serve
		c.pool.CompareAndSwap(old, fresh)
	}
	old.CloseIdleConnections()
}

// exchange returns the reply to m, whatever its status.
func (c *client) exchange(ctx context.Context, m message, token string) (*reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if err := c.slots.Acquire(ctx, 1); err != nil {
		return nil, errs.Unavailable.Errorf("catalog %s: wait for one of max_connections: %w", c.name, err)
	}
	defer c.slots.Release(1)

	for {
		var connected, reused bool
		r, err := c.roundTrip(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			GotConn: func(conn httptrace.GotConnInfo) { connected, reused = true, conn.Reused },
		}), m, token)
		switch {
		case err == nil:
			return r, nil
		case m.writes && connected:
			return nil, errs.OutcomeUnknown.Errorf("the upstream's reply was lost: %w", err)
		case reused && r == nil && ctx.Err() == nil:
			// The upstream may have closed the connection while it was idle.
		default:
			return nil, errs.Unavailable.Errorf("catalog %s: no answer from the upstream: %w", c.name, err)
		}
	}
}

// roundTrip returns a reply along with its error, if one had begun.
func (c *client) roundTrip(ctx context.Context, m message, token string) (*reply, error) {
	req, err := http.NewRequestWithContext(ctx, m.method, m.url, bytes.NewReader(m.body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Accept": {"application/json"}, "Accept-Encoding": {"gzip"}, "User-Agent": {"lakegate"}}
	maps.Copy(req.Header, m.header)
	if m.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}

	pool := c.pool.Load()
	defer func() {
		if c.pool.Load() != pool {
			pool.CloseIdleConnections()
		}
	}()
	span := telemetry.Start(ctx, "upstream", m.method, req.URL.Path)
	span.Propagate(req.Header)
	resp, err := pool.Do(req)
	if err != nil {
		span.End(telemetry.Unavailable)
		return nil, err
	}
	defer span.End(telemetry.OutcomeOfStatus(resp.StatusCode))
	defer resp.Body.Close()

	r := &reply{status: resp.StatusCode, etag: resp.Header.Get("Etag"), pool: pool}
	if r.body, err = io.ReadAll(io.LimitReader(resp.Body, c.maxReply+1)); err == nil {
		r.body, err = iceberg.ReadFile(r.body, c.maxReply)
	}
	if r.rejectsToken() {
		return r, nil // the status says all
	}
	return r, err
}
