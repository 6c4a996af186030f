package hive

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// pingAfter is how long a connection may rest before a write must test it. A
// server that closes one is noticed at once, but a lost host says nothing.
const pingAfter = time.Second

// conn is a connection with one call at a time.
type conn struct {
	server    *server
	socket    net.Conn
	transport wire.Transport
	seq       int32
	lastReply time.Time
	caller    string    // the key of the Caller that it is bound to
	user      string    // who is impersonated on it, if anyone
	expires   time.Time // of its login; zero without one
	broken    bool
	spent     bool // it must not be used again, though the server is well

	replies chan wire.Message // closed when the stream ends
	readErr error             // why; set before that
}

func newConn(s *server, socket net.Conn, transport wire.Transport, maxSize int64) *conn {
	c := &conn{
		server:    s,
		socket:    socket,
		transport: transport,
		lastReply: time.Now(),
		replies:   make(chan wire.Message, 1),
	}
	go c.receive(maxSize)
	return c
}

// receive reads even while the connection is idle, to see the server close it.
func (c *conn) receive(maxSize int64) {
	defer close(c.replies)
	defer c.socket.Close()
	stream := bufio.NewReader(c.socket)
	if StartsTLS(stream) {
		c.readErr = errWantsTLS
		return
	}
	if refusesSASL(stream) {
		c.readErr = errWantsLogin
		return
	}
	r := wire.NewReader(stream, c.transport, maxSize)
	r.Spools = returnsPartitions
	for {
		m, err := r.Read()
		if errors.Is(err, io.EOF) {
			err = errors.New("the server closed the connection")
		}
		if err != nil {
			c.readErr = err
			return
		}
		select {
		case c.replies <- m:
		default:
			c.readErr = errUnasked
			return
		}
	}
}

var errUnasked = errors.New("the server answered a call that was not made")

func (c *conn) expired() bool { return !c.expires.IsZero() && !time.Now().Before(c.expires) }

func (c *conn) close() {
	c.broken = true
	c.socket.Close()
}

// send makes the last checks, and then the call.
func (c *conn) send(ctx context.Context, req request) (wire.Struct, error) {
	if err := c.prepare(ctx, req); err != nil {
		// Not wrapped: an exception met on the way is no answer to the request.
		return nil, &NotSentError{errors.New(err.Error())}
	}
	reply, err := c.call(ctx, req)
	if errors.Is(err, ErrUnknownMethod) {
		return nil, &NotSentError{err}
	}
	return reply, err
}

// prepare makes the checks that come last before a write leaves.
func (c *conn) prepare(ctx context.Context, req request) error {
	if req.held != nil {
		if err := req.held.confirm(ctx, c); err != nil {
			return err
		}
	}
	if req.method.access == write && time.Since(c.lastReply) > pingAfter {
		if _, err := c.call(ctx, request{method: getStatus}); c.broken {
			return err
		}
	}
	return nil
}

// call makes one round trip, and breaks the connection unless that is completed.
func (c *conn) call(ctx context.Context, req request) (wire.Struct, error) {
	if ctx.Err() != nil {
		return nil, &NotSentError{context.Cause(ctx)}
	}
	stop := context.AfterFunc(ctx, func() { c.socket.Close() })
	reply, err := c.exchange(ctx, req)
	if !stop() || err != nil {
		c.close()
	}
	if err != nil {
		return nil, err
	}
	c.lastReply = time.Now()
	return c.interpret(req, reply)
}

func (c *conn) exchange(ctx context.Context, req request) (wire.Message, error) {
	select {
	case _, open := <-c.replies:
		if open {
			return wire.Message{}, &NotSentError{errUnasked}
		}
		return wire.Message{}, &NotSentError{c.readErr}
	default:
	}

	c.seq++
	out := wire.Message{Name: req.method.name, Kind: wire.Call, Seq: c.seq, Body: req.args}.Append(nil, c.transport)
	if n, err := c.socket.Write(out); n < len(out) { // a server acts only on a whole message
		return wire.Message{}, &NotSentError{cmp.Or(context.Cause(ctx), err)}
	}

	reply, open := <-c.replies
	switch {
	case !open:
		return reply, cmp.Or(context.Cause(ctx), c.readErr)
	case reply.Seq != c.seq || reply.Name != req.method.name,
		reply.Kind != wire.Reply && reply.Kind != wire.Exception:
		return reply, errUnasked
	}
	return reply, nil
}

func (c *conn) interpret(req request, reply wire.Message) (wire.Struct, error) {
	if reply.Kind == wire.Exception {
		fault := &Fault{Message: reply.Body.Text(1), Type: FaultType(wire.Get[wire.I32](reply.Body, 2))}
		if fault.Type == UnknownMethod {
			return nil, ErrUnknownMethod
		}
		c.spent = true // the server may have left a part of the call unread
		return nil, fault
	}
	if err := req.method.thrown(c.server.uri, reply.Body); err != nil && !req.raw {
		if thrown, ok := errors.AsType[*Exception](err); ok && c.user != "" {
			thrown.Denied = thrown.saysDenied()
		}
		return nil, err
	}
	return reply.Body, nil
}
