package hive

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
)

// secure returns socket, over TLS if the pool has settings for that. It closes socket if it fails.
func (p *pool) secure(ctx context.Context, s *server, socket net.Conn) (net.Conn, error) {
	if p.opts.TLS == nil {
		return socket, nil
	}
	settings := p.opts.TLS()
	settings.ServerName, _, _ = net.SplitHostPort(s.address)
	secured := tls.Client(socket, settings)
	err := secured.HandshakeContext(ctx)
	if err == nil {
		return secured, nil
	}
	socket.Close()
	// A server without TLS takes the greeting for the start of a huge call: it hangs up, or waits for the rest.
	advice := "if the server has no TLS, remove tls: true"
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		advice = "ca_file must hold the certificate's authority, and uri one of its names"
	}
	return nil, fmt.Errorf("TLS handshake: %w (%s)", cmp.Or(context.Cause(ctx), err), advice)
}

var errWantsTLS = errors.New("the server speaks TLS: set tls: true")

// StartsTLS waits for the start of a stream, and reports whether that is a TLS
// handshake or alert. As Thrift, it would declare a first message of over 300 MB.
func StartsTLS(stream *bufio.Reader) bool {
	const alert, handshake, version = 21, 22, 3
	start, err := stream.Peek(2)
	return err == nil && (start[0] == alert || start[0] == handshake) && start[1] == version
}
