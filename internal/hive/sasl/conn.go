package sasl

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// maxSend bounds a frame that is sent, whatever the peer can take.
const maxSend = 1 << 20

// Conn is a connection after its login. It is a stream: a message may span
// frames. One goroutine may read while another writes.
type Conn struct {
	net.Conn
	// Mechanism is the one by which the login was made.
	Mechanism Mechanism
	// Patience, if positive, is how long a protected frame may take to arrive before the
	// connection is closed. A reader cannot time that: it sees nothing until the frame is whole.
	Patience time.Duration

	layer    Layer
	maxFrame int64
	pending  int64  // bytes of the current frame that are still in the socket
	plain    []byte // bytes of the current frame that are unwrapped, and not yet read
}

// Read passes on the bytes of a bare frame as they arrive, and those of a
// protected frame once all of it is verified.
func (c *Conn) Read(p []byte) (int, error) {
	for c.pending == 0 && len(c.plain) == 0 {
		if err := c.nextFrame(); err != nil {
			return 0, err
		}
	}
	if c.layer == nil {
		n, err := c.Conn.Read(p[:min(int64(len(p)), c.pending)])
		c.pending -= int64(n)
		return n, withinFrame(err)
	}
	n := copy(p, c.plain)
	if c.plain = c.plain[n:]; len(c.plain) == 0 {
		c.plain = nil // an idle connection must not hold a large frame
	}
	return n, nil
}

func (c *Conn) nextFrame() (err error) {
	var header [4]byte
	if _, err := io.ReadFull(c.Conn, header[:]); err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if c.layer == nil {
		c.pending = size
		return nil
	}
	// Java sends each message as one frame, whatever buffer size was agreed.
	if size > c.maxFrame {
		return errs.TooLarge.Errorf("a SASL frame has %d bytes, and the limit is %d", size, c.maxFrame)
	}
	if c.Patience > 0 {
		defer time.AfterFunc(c.Patience, func() { c.Close() }).Stop()
	}
	var frame bytes.Buffer // grows with what arrives, not with what is declared
	if _, err := io.CopyN(&frame, c.Conn, size); err != nil {
		return withinFrame(err)
	}
	plain, err := c.layer.Unwrap(frame.Bytes())
	if err == nil {
		c.plain = plain
	}
	return err
}

func withinFrame(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Write counts only the bytes of frames that left whole. So a short count
// proves, as it does on a socket, that the peer does not have all of p.
func (c *Conn) Write(p []byte) (written int, err error) {
	limit := maxSend
	if c.layer != nil {
		limit = min(limit, c.layer.MaxPlain())
	}
	for written < len(p) && err == nil {
		part := p[written:min(written+limit, len(p))]
		body := part
		if c.layer != nil {
			if body, err = c.layer.Wrap(part); err != nil {
				break
			}
		}
		frame := append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(body)), uint32(len(body))), body...)
		var n int
		if n, err = c.Conn.Write(frame); n == len(frame) {
			written += len(part)
		}
	}
	return written, err
}
