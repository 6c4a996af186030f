// Package thrift is the door for Hive's clients: it reads their calls, in
// Thrift's binary protocol with or without frames, and writes the replies.
package thrift

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/admit"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// Session answers the calls of one connection, one at a time.
type Session interface {
	Answer(ctx context.Context, method string, args wire.Struct) (_ wire.Kind, _ wire.Encoded, replies bool)
}

// Server is how a [Door] answers under one configuration.
type Server struct {
	Catalog string
	// Open starts the session of a client at an IP address, unless there are Logins.
	Open func(address string) Session
	// Resume goes on with a session that an earlier Server of the catalog opened.
	Resume         func(Session) Session
	Logins         *Logins // nil lets anyone in
	OnCall         func()  // told of each, if set
	Share          *admit.Share
	MaxMessageSize int64
	TLS            *tls.Config // nil for clear text
	Log            *slog.Logger
}

// Door serves connections, which outlive configurations.
type Door struct {
	// Use returns the Server in force, for one login or call, or nil if there is none. release follows either way.
	Use    func() (_ *Server, release func())
	Budget *admit.Budget
	Log    *slog.Logger

	locks lockTally
}

// A connection may rest for ever between messages, as Hive's clients expect, but not within one.
const patience = 2 * time.Minute

// Serve answers on listener until ctx ends, and then finishes the calls and commits in flight.
func (d *Door) Serve(ctx context.Context, listener net.Listener) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer d.locks.await()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listener = d.Budget.Limit(listener)
	context.AfterFunc(ctx, func() { listener.Close() })

	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			connections.Go(func() { (&connection{door: d, socket: socket}).serve(serving) })
		case ctx.Err() != nil:
			return nil // we closed the listener
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as too many open files, which passes
			d.Log.WarnContext(ctx, "a Thrift connection could not be accepted", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// open returns no session for a client that may make no call.
func (s *Server) open(ctx context.Context, socket net.Conn) (io.ReadWriter, Session) {
	address, _, _ := net.SplitHostPort(socket.RemoteAddr().String())
	if s.Logins != nil {
		return s.logIn(ctx, socket, address)
	}
	if stream := s.admit(ctx, socket); stream != nil {
		return stream, anonymous{s.Open(address), address}
	}
	return nil, nil
}

// refuse says what is wrong with a message, after which the next cannot be found.
func (s *Server) refuse(ctx context.Context, socket net.Conn, w *wire.Writer, m wire.Message, err error) {
	ctx, reason := asRequest(ctx, socket), err.Error()
	switch errs.KindOf(err) {
	case errs.Throttled:
		hangUp(socket, w, m, telemetry.Cite(ctx, reason))
		return
	case errs.TooLarge:
		reason += " (limits.thrift_message_size bounds the size)"
	case errs.Invalid:
		reason += " (this door speaks the binary protocol, plain or framed, with no SASL unless thrift_kerberos is set)"
	default:
		return
	}
	s.Log.InfoContext(ctx, "refused a Thrift message", "client", socket.RemoteAddr().String(), "error", err)
	hangUp(socket, w, m, telemetry.Cite(ctx, reason))
}

// hangUp answers m with an exception, and ends the connection.
func hangUp(socket net.Conn, w *wire.Writer, m wire.Message, reason string) {
	defer time.AfterFunc(time.Second, func() { socket.Close() }).Stop()
	if writeRefusal(w, m, reason) != nil {
		return
	}
	// To close with bytes unread would reset the connection, and the refusal with it.
	if m, ok := socket.(metered); ok {
		socket = m.Conn
	}
	if c, ok := socket.(*admit.Conn); ok && c.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, socket)
	}
}

func writeRefusal(w *wire.Writer, m wire.Message, reason string) error {
	fault := hive.Fault{Type: hive.ProtocolError, Message: "lakegate: " + reason}
	return w.Write(wire.Message{Name: m.Name, Kind: wire.Exception, Seq: m.Seq}, wire.Encode(fault.Body()))
}
