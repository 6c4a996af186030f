package sasl

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// status is the first byte of a message of the negotiation. A length and a payload follow.
type status byte

const (
	start status = 1 + iota
	proceed
	bad
	failed
	complete
)

const (
	// maxPayload is twice the largest ticket that Active Directory makes.
	maxPayload = 128 << 10
	// maxSteps is more than any mechanism takes.
	maxSteps = 8
)

// ErrNotSASL says that the peer's bytes are not a negotiation at all.
var ErrNotSASL = errors.New("the peer does not speak SASL")

// RefusedError is the peer's refusal of a login, in its own words.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return "the peer refused the login: " + e.Reason }

// Starts reports whether a stream that begins with this byte is a negotiation.
func Starts(first byte) bool { return status(first) == start }

// Refuses reports whether a stream that begins with this byte is a server's refusal.
func Refuses(first byte) bool { return status(first) == bad || status(first) == failed }

// Client logs in to the server at the other end of socket, within ctx. It
// closes socket if it fails. maxFrame bounds a frame that must be held whole.
func Client(ctx context.Context, socket net.Conn, m Mechanism, maxFrame int64) (*Conn, error) {
	return negotiate(ctx, socket, maxFrame, func() (Mechanism, error) { return m, initiate(socket, m) })
}

// Server lets a client log in by one of the mechanisms, within ctx. If it
// fails, it tells the client why, and closes socket.
func Server(ctx context.Context, socket net.Conn, offered []Mechanism, maxFrame int64) (*Conn, error) {
	return negotiate(ctx, socket, maxFrame, func() (Mechanism, error) {
		m, err := accept(socket, offered)
		if _, gaveUp := errors.AsType[*RefusedError](err); err != nil && !gaveUp {
			_ = send(socket, bad, []byte(err.Error())) // the client may be gone
		}
		return m, err
	})
}

func negotiate(ctx context.Context, socket net.Conn, maxFrame int64, run func() (Mechanism, error)) (*Conn, error) {
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	m, err := run()
	if !stop() {
		return nil, errs.Unavailable.Errorf("the SASL negotiation stalled: %w", context.Cause(ctx))
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return &Conn{Conn: socket, Mechanism: m, layer: m.Layer(), maxFrame: maxFrame}, nil
}

func initiate(peer io.ReadWriter, m Mechanism) error {
	out, done, err := m.Step(nil)
	if err != nil {
		return err
	}
	if err := send(peer, start, []byte(m.Name())); err != nil {
		return err
	}
	for range maxSteps {
		if err := send(peer, statusOf(done), out); err != nil {
			return err
		}
		got, in, err := receive(peer, proceed, complete)
		if err != nil {
			return err
		}
		switch {
		case !done:
			if out, done, err = m.Step(in); err != nil {
				return err
			}
		case got != complete:
			return malformed("the server goes on after the last step")
		}
		if got == complete {
			if !done {
				return malformed("the server ended it without proving who it is")
			}
			return nil
		}
	}
	return malformed("it has too many steps")
}

func accept(peer io.ReadWriter, offered []Mechanism) (Mechanism, error) {
	_, name, err := receive(peer, start)
	if err != nil {
		return nil, err
	}
	m, err := choose(offered, string(name))
	if err != nil {
		return nil, err
	}
	for range maxSteps {
		_, in, err := receive(peer, proceed, complete)
		if err != nil {
			return nil, err
		}
		out, done, err := m.Step(in)
		if err != nil {
			return nil, err
		}
		if err := send(peer, statusOf(done), out); err != nil || done {
			return m, err
		}
	}
	return nil, malformed("it has too many steps")
}

func choose(offered []Mechanism, name string) (Mechanism, error) {
	var names []string
	for _, m := range offered {
		if m.Name() == name {
			return m, nil
		}
		names = append(names, m.Name())
	}
	return nil, errs.Unauthenticated.Errorf("the SASL mechanism %.40q is not offered: use %s", name, strings.Join(names, " or "))
}

func statusOf(done bool) status {
	if done {
		return complete
	}
	return proceed
}

func send(w io.Writer, s status, payload []byte) error {
	header := binary.BigEndian.AppendUint32([]byte{byte(s)}, uint32(len(payload)))
	_, err := w.Write(append(header, payload...))
	return err
}

// receive reads one message, and not a byte more.
func receive(r io.Reader, expected ...status) (status, []byte, error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, interrupted(err)
	}
	s, size := status(header[0]), binary.BigEndian.Uint32(header[1:])
	if s < start || s > complete {
		return 0, nil, errs.Unauthenticated.Errorf("%w", ErrNotSASL)
	}
	if size > maxPayload {
		return 0, nil, malformed(fmt.Sprintf("a message has %d bytes, and the limit is %d", size, maxPayload))
	}
	payload := make([]byte, size)
	if _, err := io.ReadFull(r, payload); err != nil {
		return 0, nil, interrupted(err)
	}
	switch {
	case Refuses(header[0]):
		return 0, nil, &RefusedError{cmp.Or(credential.Quote(string(payload)), "it gave no reason")}
	case !slices.Contains(expected, s):
		return 0, nil, malformed("a message is out of order")
	}
	return s, payload, nil
}

func interrupted(cause error) error {
	return errs.Unavailable.Errorf("the connection ended during the SASL negotiation: %w", cause)
}

func malformed(why string) error {
	return errs.Unauthenticated.Errorf("the SASL negotiation is malformed: %s", why)
}
