package hdfs

import (
	"bytes"
	"io"
	"net"
	"slices"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/sasl"
)

// A connection starts with one of these.
const (
	plainPreamble = "hrpc\x09\x00\x00"
	saslPreamble  = "hrpc\x09\x00\xdf"
)

// The states of an RpcSaslProto.
const (
	saslSuccess = iota
	saslNegotiate
	saslInitiate
	saslChallenge
	saslResponse
	saslWrap
)

func saslMessage(state uint64, token []byte) message {
	return message{}.withNumber(2, state).withBytes(3, token)
}

// logIn proves each side of a new connection to the other, and returns it under the protection that they agreed on.
func logIn(conn net.Conn, mechanism sasl.Mechanism) (net.Conn, error) {
	exchange := func(m message) (fields, error) {
		if err := writePacket(conn, nil, saslCall, m); err != nil {
			return fields{}, err
		}
		return readPacket(conn, saslCall)
	}
	if _, err := io.WriteString(conn, saslPreamble); err != nil {
		return nil, err
	}
	reply, err := exchange(message{}.withNumber(2, saslNegotiate))
	if err != nil {
		return nil, err
	}
	offers := reply.values[4]
	chosen := slices.IndexFunc(offers, func(m message) bool {
		offer, err := m.decode()
		return err == nil && string(offer.value(2)) == mechanism.Name()
	})
	if chosen < 0 {
		return nil, errs.Unavailable.Errorf("it does not offer Kerberos, which hadoop.security.authentication asks for")
	}

	token, proven, err := mechanism.Step(nil)
	for next := saslMessage(saslInitiate, token).withBytes(4, offers[chosen]); err == nil; next = saslMessage(saslResponse, token) {
		if reply, err = exchange(next); err != nil {
			return nil, err
		}
		switch state := reply.numbers[2]; {
		case state == saslChallenge && !proven:
			token, proven, err = mechanism.Step(reply.value(3))
		case state == saslSuccess && proven:
			if layer := mechanism.Layer(); layer != nil {
				return &protectedConn{Conn: conn, layer: layer}, nil
			}
			return conn, nil
		default:
			return nil, errs.Unavailable.Errorf("it broke off the login before it had proved who it is")
		}
	}
	return nil, err
}

// protectedConn signs or seals all that it sends, and takes nothing that is not.
type protectedConn struct {
	net.Conn
	layer  sasl.Layer
	unread bytes.Reader
}

func (c *protectedConn) Write(p []byte) (n int, _ error) {
	for piece := range slices.Chunk(p, c.layer.MaxPlain()) {
		token, err := c.layer.Wrap(piece)
		if err == nil {
			err = writePacket(c.Conn, nil, saslCall, saslMessage(saslWrap, token))
		}
		if err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

func (c *protectedConn) Read(p []byte) (int, error) {
	for c.unread.Len() == 0 {
		reply, err := readPacket(c.Conn, saslCall)
		if refusal, ok := err.(*exception); ok { //nolint:errorlint // readPacket does not wrap one
			// Anyone could have sent it, so it must not pass for the name node's word that a file is missing.
			return 0, errs.Unavailable.Errorf("an unprotected reply says: %s", refusal.message)
		} else if err != nil {
			return 0, err
		}
		plain, err := c.layer.Unwrap(reply.value(3))
		if err != nil {
			return 0, err
		}
		c.unread.Reset(plain)
	}
	return c.unread.Read(p)
}

// openedConn is a connection whose preamble has been sent. It drops the one that the library writes.
type openedConn struct {
	net.Conn
	dropped int
}

func (c *openedConn) Write(p []byte) (int, error) {
	drop := min(len(p), len(plainPreamble)-c.dropped)
	if c.dropped += drop; drop == len(p) {
		return drop, nil
	}
	n, err := c.Conn.Write(p[drop:])
	return drop + n, err
}
