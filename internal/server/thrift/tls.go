package thrift

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// maxStrayCall bounds a call that is read only to be refused.
const maxStrayCall = 64 << 10

// admit returns the stream on which a client's calls will come, or nil if it may
// make none. A client that disagrees with the door about TLS learns why, if it can.
func (s *Server) admit(ctx context.Context, socket net.Conn) net.Conn {
	stream := peeked{socket, bufio.NewReader(socket)}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { socket.Close() })()

	log := s.Log.With("client", socket.RemoteAddr().String())
	switch speaksTLS := hive.StartsTLS(stream.ahead); {
	case s.TLS == nil && !speaksTLS:
		return stream
	case s.TLS == nil:
		log.InfoContext(ctx, "refused a Thrift client that speaks TLS, because thrift_tls is not set")
		hangUp(socket, wire.NewWriter(socket, wire.Plain), wire.Message{}, telemetry.Cite(ctx, "this door has no TLS"))
	case !speaksTLS:
		log.InfoContext(ctx, "refused a Thrift client that does not speak TLS, because thrift_tls is set")
		turnAway(socket, stream, telemetry.Cite(ctx, "this door speaks only TLS: set hive.metastore.use.SSL=true"))
	default:
		secured := tls.Server(stream, s.TLS)
		err := secured.HandshakeContext(ctx)
		if err == nil {
			return secured
		}
		log.InfoContext(ctx, "a Thrift client's TLS handshake failed", "error", err)
	}
	return nil
}

// turnAway answers the first call on stream with an exception, and ends the connection.
func turnAway(socket net.Conn, stream io.ReadWriter, reason string) {
	r := wire.NewReader(stream, wire.Plain, maxStrayCall)
	transport, err := r.Detect()
	if err != nil {
		return
	}
	w := wire.NewWriter(stream, transport)
	m, err := r.Read() // even part of its header addresses the refusal
	// Java only logs the failure of its greeting, so its user would see no more than a closed socket.
	if err == nil && m.Name == "set_ugi" && writeRefusal(w, m, reason) == nil {
		m, _ = r.Read()
	}
	hangUp(socket, w, m, reason)
}

// peeked is a connection whose first bytes have been read ahead.
type peeked struct {
	net.Conn
	ahead *bufio.Reader
}

func (p peeked) Read(b []byte) (int, error) { return p.ahead.Read(b) }
