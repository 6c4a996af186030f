//go:build interop

package bench

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"
)

// A socket is one client's connection. Clients share the cores with the server, so they do all they can to be cheap:
// they send bytes that are already encoded, from the goroutine that reads the reply, and skip over its body.
type socket struct {
	addr     string
	conn     net.Conn // nil until needed, and after a failure
	replies  *bufio.Reader
	lastUsed time.Time
}

func newSocket(t *testing.T, addr string) *socket {
	s := &socket{addr: addr, replies: bufio.NewReaderSize(nil, 128<<10)}
	t.Cleanup(s.close)
	return s
}

func (s *socket) close() {
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}

// exchange sends a request, and calls receive to take the reply from s.replies.
func (s *socket) exchange(request []byte, receive func() error) error {
	err := s.connect()
	if err == nil {
		_, err = s.conn.Write(request)
	}
	if err == nil {
		err = receive()
	}
	if s.lastUsed = time.Now(); err != nil {
		s.close()
	}
	return err
}

// connect replaces a connection that has waited so long for its turn that the server may have closed it.
func (s *socket) connect() (err error) {
	const maxIdle, timeout = 9 * time.Second, 5 * time.Minute
	if s.conn != nil && time.Since(s.lastUsed) < maxIdle {
		return nil
	}
	s.close()
	if s.conn, err = net.Dial("tcp", s.addr); err != nil {
		return err
	}
	s.replies.Reset(s.conn)
	return s.conn.SetDeadline(time.Now().Add(timeout))
}

// httpRequest encodes a request that asks for no compression and sets no condition.
func httpRequest(method, path, body string) []byte {
	return fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		method, path, len(body), body)
}

// call makes an HTTP request that must succeed, and returns the size of the reply's body.
func (s *socket) call(request []byte) (size int, err error) {
	err = s.exchange(request, func() error {
		reply, err := http.ReadResponse(s.replies, nil) //nolint:bodyclose // The body is read to its end, or the socket closed.
		switch {
		case err != nil:
			return err
		case reply.StatusCode != http.StatusOK:
			text, _ := io.ReadAll(io.LimitReader(reply.Body, 500))
			return fmt.Errorf("%s: %s", reply.Status, text)
		case reply.ContentLength >= 0:
			size, err = s.replies.Discard(int(reply.ContentLength))
			return err
		}
		chunks, err := io.Copy(io.Discard, reply.Body)
		size = int(chunks)
		return err
	})
	return size, err
}
