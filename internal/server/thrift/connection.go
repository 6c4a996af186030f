package thrift

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// connection is one client's. While it rests, it keeps no configuration open.
type connection struct {
	door    *Door
	socket  net.Conn
	meter   *admit.Meter // of the socket, below TLS and SASL, which buffer
	stream  io.ReadWriter
	reader  *wire.Reader
	writer  *wire.Writer // nil until the first call shows the transport
	server  *Server      // of the last call
	session Session
}

func (c *connection) serve(ctx context.Context) {
	defer c.socket.Close()
	defer func() {
		c.meter.Release()
		if fault := recover(); fault != nil {
			c.door.Log.ErrorContext(ctx, "a Thrift call panicked", "fault", fault, "stack", string(debug.Stack()))
		}
	}()
	// Stopping wakes a connection that rests, and lets a call run to its end.
	defer context.AfterFunc(ctx, func() { _ = c.socket.SetReadDeadline(time.Now()) })()
	calls := context.WithoutCancel(ctx)

	for open := c.open(ctx); open && ctx.Err() == nil; {
		if err := c.reader.Await(); err != nil {
			return
		}
		open = c.call(calls)
		c.meter.Release()
	}
}

// open reports whether the client may make calls.
func (c *connection) open(ctx context.Context) bool {
	ahead := bufio.NewReaderSize(c.socket, 16)
	if !c.awaitGreeting(ahead) {
		return false // as a check of the port does
	}
	s, release := c.door.Use()
	defer release()
	if s == nil {
		return false
	}
	ctx = asRequest(ctx, c.socket)
	c.meter = s.Share.Meter(ahead)
	if c.stream, c.session = s.open(ctx, metered{c.socket, c.meter}); c.session == nil {
		return false
	}
	if refusal := admit.RefusalOf(c.socket); refusal != nil {
		turnAway(c.socket, c.stream, c.decline(ctx, refusal))
		return false
	}
	c.server, c.reader = s, wire.NewReader(c.stream, wire.Plain, s.MaxMessageSize)
	return true
}

// awaitGreeting waits for the first byte: for ever, unless it must be that of a login.
func (c *connection) awaitGreeting(ahead *bufio.Reader) bool {
	s, release := c.door.Use()
	if release(); s != nil && s.Logins != nil {
		defer time.AfterFunc(loginTimeout, func() { c.socket.Close() }).Stop()
	}
	_, err := ahead.Peek(1)
	return err == nil
}

// call answers a message that has begun to arrive, and reports whether the connection goes on.
func (c *connection) call(ctx context.Context) bool {
	s, release := c.door.Use()
	defer release()
	ousted := c.moveTo(s)

	_ = c.socket.SetReadDeadline(time.Now().Add(patience))
	if c.writer == nil {
		transport, err := c.reader.Detect()
		if err != nil {
			return false
		}
		c.writer = wire.NewWriter(c.stream, transport)
	}
	m, err := c.reader.Read()
	if err == nil && m.Kind != wire.Call && m.Kind != wire.Oneway {
		err = errs.Invalid.Errorf("malformed Thrift message: it is no call")
	}
	_ = c.socket.SetReadDeadline(time.Time{})
	switch {
	case err != nil:
		c.server.refuse(ctx, c.socket, c.writer, m, err)
		return false
	case ousted != nil:
		hangUp(c.socket, c.writer, m, c.decline(ctx, fmt.Errorf("connect again, since the configuration has changed: %w", ousted)))
		return false
	case m.Kind == wire.Oneway: // the metastore's API has none that does anything
		return true
	}

	if !tendsLock(m.Name) {
		if refusal := s.Share.Enter(); refusal != nil {
			return c.throw(m, c.decline(ctx, refusal)) == nil
		}
		defer s.Share.Leave()
	}
	if m.Name == "unlock" {
		defer c.door.locks.unlock()
	} else if m.Name == "lock" && !c.door.locks.lock() {
		return false // on which a client tries its next address
	}
	if s.OnCall != nil {
		s.OnCall()
	}
	kind, body, replies := c.session.Answer(ctx, m.Name, m.Body)
	return !replies || c.writer.Write(wire.Message{Name: m.Name, Kind: kind, Seq: m.Seq}, body) == nil
}

// tendsLock reports whether a method is admitted whatever the load: the requests in flight may be waiting for that lock.
// A farewell has no reply in which to be refused.
func tendsLock(method string) bool {
	switch method {
	case "unlock", "heartbeat", "check_lock", "shutdown", "reinitialize":
		return true
	}
	return false
}

// decline logs why no session will see a call, and returns that for the client.
func (c *connection) decline(ctx context.Context, why error) string {
	ctx = asRequest(ctx, c.socket)
	c.door.Log.DebugContext(ctx, "refused a Thrift call", "error", why)
	return telemetry.Cite(ctx, why.Error())
}

// throw answers m with a MetaException, if its method has one.
func (c *connection) throw(m wire.Message, reason string) error {
	method, _ := hive.LookUp(m.Name)
	if reply, declared := method.Throw("lakegate: "+reason, hive.Meta); declared {
		return c.writer.Write(wire.Message{Name: m.Name, Kind: wire.Reply, Seq: m.Seq}, wire.Encode(reply))
	}
	return writeRefusal(c.writer, m, reason)
}

// moveTo brings the connection under s, or says why s would not have let it in as it is.
func (c *connection) moveTo(s *Server) error {
	switch old := c.server; {
	case s == old:
		return nil
	case s == nil || s.Catalog != old.Catalog:
		return errs.Unavailable.Errorf("this address no longer serves catalog %s", old.Catalog)
	case (s.TLS == nil) != (old.TLS == nil):
		return errs.Unavailable.Errorf("thrift_tls was turned on or off")
	case (s.Logins == nil) != (old.Logins == nil):
		return errs.Unavailable.Errorf("thrift_kerberos was turned on or off")
	}
	switch session := c.session.(type) {
	case anonymous:
		c.session = anonymous{s.Resume(session.Session), session.address}
	case *loggedIn:
		if err := session.moveTo(s.Logins); err != nil {
			return err
		}
		session.proxy = s.Resume(session.proxy)
	}
	c.server = s
	c.reader.SetMaxSize(s.MaxMessageSize)
	return nil
}

// metered is a socket that is read through a meter.
type metered struct {
	net.Conn
	meter *admit.Meter
}

func (m metered) Read(b []byte) (int, error) { return m.meter.Read(b) }
