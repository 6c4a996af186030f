package hdfs

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/sasl"
	"github.com/lakegate/lakegate/internal/kerberos"
)

const (
	dialTimeout = 10 * time.Second
	// stallTimeout is how long a node may be silent, as for Hadoop's own client.
	stallTimeout = time.Minute
)

var errLost = errors.New("the connection was lost")

// A session is the connections that serve one request at a time, through one name node.
// The library takes no context, so a request is interrupted by cutting them all.
type session struct {
	*cluster
	node int // the index in addresses
	// life ends when the session is cut, and takes every connection with it.
	life context.Context
	cut  context.CancelFunc

	names  *nameNode
	client *gohdfs.Client // nil until a file is read or written
	expiry *time.Timer    // while it is idle
}

func (s *session) address() string { return s.addresses[s.node] }

// open connects, and makes sure that the name node is the active one and accepts us.
func (s *session) open(ctx context.Context) error {
	defer context.AfterFunc(ctx, s.cut)()
	conn, err := s.connect(ctx)
	if err == nil {
		s.names, err = newNameNode(conn, s.user)
	}
	if err == nil {
		_, err = s.names.stat("/")
	}
	if errs.Is(err, errs.NotFound) { // which must not be taken to be about the caller's file
		return errMalformed
	}
	return err
}

// connect returns a connection to the name node that is ready for its first packet.
func (s *session) connect(ctx context.Context) (net.Conn, error) {
	conn, err := s.dial(ctx, "tcp", s.address())
	if err != nil {
		return nil, err
	}
	if s.login == nil {
		_, err := io.WriteString(conn, plainPreamble)
		return conn, err
	}
	host, _, _ := net.SplitHostPort(s.address()) // it has been dialled
	tickets, err := s.login.Service(kerberos.ForHost(s.principal, host))
	if err != nil {
		return nil, err
	}
	ticket, err := tickets.Current(ctx)
	if err != nil {
		return nil, err
	}
	conn, err = logIn(conn, sasl.NewGSSAPIClient(ticket.Value()))
	if exceptionOf(err) != nil && !standby(err) { // its key may have changed since the ticket was bought
		tickets.Reject(ticket)
	}
	return conn, err
}

// files returns the library's client. That sees a cluster without Kerberos, on
// a connection that it cannot replace, and so never repeats a call.
func (s *session) files(ctx context.Context) (*gohdfs.Client, error) {
	if s.client != nil {
		return s.client, nil
	}
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	opts := gohdfs.ClientOptionsFromConf(s.settings.conf)
	opts.Addresses, opts.User, opts.KerberosClient, opts.DatanodeDialFunc = []string{s.address()}, s.user, nil, s.dial
	opts.NamenodeDialFunc = func(context.Context, string, string) (net.Conn, error) {
		if conn == nil {
			return nil, errLost
		}
		defer func() { conn = nil }()
		return &openedConn{Conn: conn}, nil
	}
	s.client, err = gohdfs.NewClient(opts)
	return s.client, err
}

func (s *session) dial(_ context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.life, dialTimeout)
	defer cancel()
	conn, err := s.dialer(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &sessionConn{Conn: conn, release: context.AfterFunc(s.life, func() { conn.Close() })}, nil
}

func (s *session) close() {
	s.cut()
	if s.client != nil {
		s.client.Close()
	}
}

// sessionConn is a connection that ends with its session, or when it stalls.
type sessionConn struct {
	net.Conn
	release func() bool
}

func (c *sessionConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *sessionConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *sessionConn) Close() error {
	c.release()
	return c.Conn.Close()
}
