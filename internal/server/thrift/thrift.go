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
	"runtime/debug"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Session answers the calls of one connection, one at a time.
type Session interface {
	Answer(ctx context.Context, method string, args wire.Struct) (_ wire.Kind, _ wire.Encoded, replies bool)
}

// Server serves any number of connections.
type Server struct {
	// Open starts the session of a client at an IP address, unless there are Logins.
	Open           func(address string) Session
	Logins         *Logins // nil lets anyone in
	OnCall         func()  // told of each, if set
	MaxMessageSize int64
	TLS            *tls.Config // nil for clear text
	Log            *slog.Logger
}

// A connection may rest for ever between messages, as Hive's clients expect, but not within one.
const (
	patience       = 2 * time.Minute
	slowestReading = 64 << 10 // bytes a second, by which a long reply gets more time
)

// Serve answers on listener until ctx ends, and then finishes the calls in flight.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })

	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			connections.Go(func() { s.serve(ctx, socket) })
		case ctx.Err() != nil:
			return nil // we closed the listener
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as too many open files, which passes
			s.Log.WarnContext(ctx, "a Thrift connection could not be accepted", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (s *Server) serve(ctx context.Context, socket net.Conn) {
	defer socket.Close()
	defer func() {
		if fault := recover(); fault != nil {
			s.Log.ErrorContext(ctx, "a Thrift call panicked", "fault", fault, "stack", string(debug.Stack()))
		}
	}()
	// Stopping wakes a connection that rests, and lets a call run to its end.
	defer context.AfterFunc(ctx, func() { _ = socket.SetReadDeadline(time.Now()) })()
	calls := context.WithoutCancel(ctx)

	stream, session := s.open(ctx, socket)
	if session == nil {
		return
	}
	r := wire.NewReader(stream, wire.Plain, s.MaxMessageSize)
	var w *wire.Writer
	for ctx.Err() == nil && r.Await() == nil {
		_ = socket.SetReadDeadline(time.Now().Add(patience))
		if w == nil {
			transport, err := r.Detect()
			if err != nil {
				return
			}
			w = wire.NewWriter(stream, transport)
		}
		m, err := r.Read()
		if err == nil && m.Kind != wire.Call && m.Kind != wire.Oneway {
			err = errs.Invalid.Errorf("malformed Thrift message: it is no call")
		}
		if err != nil {
			s.refuse(ctx, socket, w, m, err)
			return
		}
		_ = socket.SetReadDeadline(time.Time{})
		if m.Kind == wire.Oneway { // the metastore's API has none that does anything
			continue
		}

		if s.OnCall != nil {
			s.OnCall()
		}
		kind, body, replies := session.Answer(calls, m.Name, m.Body)
		if !replies {
			continue
		}
		_ = socket.SetWriteDeadline(time.Now().Add(patience + time.Duration(body.Size()/slowestReading)*time.Second))
		if w.Write(wire.Message{Name: m.Name, Kind: kind, Seq: m.Seq}, body) != nil {
			return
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
		return stream, s.Open(address)
	}
	return nil, nil
}

// refuse says what is wrong with a message, after which the next cannot be found.
func (s *Server) refuse(ctx context.Context, socket net.Conn, w *wire.Writer, m wire.Message, err error) {
	reason := err.Error()
	switch errs.KindOf(err) {
	case errs.TooLarge:
		reason += " (limits.thrift_message_size bounds the size)"
	case errs.Invalid:
		reason += " (this door speaks the binary protocol, plain or framed, with no SASL unless thrift_kerberos is set)"
	default:
		return
	}
	s.Log.InfoContext(ctx, "refused a Thrift message", "client", socket.RemoteAddr().String(), "error", err)
	hangUp(socket, w, m, reason)
}

// hangUp answers m with an exception, and ends the connection.
func hangUp(socket net.Conn, w *wire.Writer, m wire.Message, reason string) {
	_ = socket.SetDeadline(time.Now().Add(time.Second))
	if writeRefusal(w, m, reason) != nil {
		return
	}
	// To close with bytes unread would reset the connection, and the refusal with it.
	if tcp, ok := socket.(*net.TCPConn); ok && tcp.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, socket)
	}
}

func writeRefusal(w *wire.Writer, m wire.Message, reason string) error {
	fault := hive.Fault{Type: hive.ProtocolError, Message: "lakegate: " + reason}
	return w.Write(wire.Message{Name: m.Name, Kind: wire.Exception, Seq: m.Seq}, wire.Encode(fault.Body()))
}
