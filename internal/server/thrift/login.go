package thrift

import (
	"bufio"
	"context"
	"encoding/base64"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/lakegate/lakegate/internal/auth/audit"
	"github.com/lakegate/lakegate/internal/auth/delegation"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/sasl"
	"github.com/lakegate/lakegate/internal/telemetry"
)

// Logins lets clients in by SASL: with a Kerberos ticket, or with a delegation token.
type Logins struct {
	// Ticket returns the mechanism for one connection.
	Ticket     func() TicketMechanism
	Tokens     *delegation.Authority
	Protection sasl.Protection // what a login by token is offered
	Audit      *audit.Log      // nil for none
	Door       *telemetry.Door // nil reports nothing
	// Open starts the session of a user at an IP address.
	Open func(user, address string) Session
}

// TicketMechanism knows the client's principal once it is done.
type TicketMechanism interface {
	sasl.Mechanism
	Principal() string
}

const (
	// loginTimeout is how long a connection may stay open with nobody logged in.
	loginTimeout = 30 * time.Second
	// frameOverhead is more than any mechanism adds to a message.
	frameOverhead = 1 << 10
)

// logIn returns the stream and the session of a client that proves who it is, and else nil.
func (s *Server) logIn(ctx context.Context, socket net.Conn, address string) (io.ReadWriter, Session) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { socket.Close() })()

	admitted := s.admit(ctx, socket)
	if admitted == nil {
		return nil, nil
	}
	stream := peeked{admitted, bufio.NewReader(admitted)}
	first, err := stream.ahead.Peek(1)
	if err != nil {
		return nil, nil
	}
	if !sasl.Starts(first[0]) {
		err := errs.Unauthenticated.Errorf("this door needs a login by Kerberos or by a delegation token: set hive.metastore.sasl.enabled=true")
		s.recordRefusal(ctx, address, err)
		turnAway(socket, stream, telemetry.Cite(ctx, err.Error()))
		return nil, nil
	}

	session := &loggedIn{Logins: s.Logins, address: address}
	session.login.Address, _ = netip.ParseAddr(address) // an invalid one is in no network
	offered := []sasl.Mechanism{session.byTicket(), session.byToken(ctx)}
	conn, err := sasl.Server(ctx, stream, offered, s.MaxMessageSize+frameOverhead)
	if err != nil {
		s.recordRefusal(ctx, address, err)
		return nil, nil
	}
	conn.Patience = patience
	session.proxy = s.Logins.Open(session.login.User, address)
	return conn, session
}

func (s *Server) recordRefusal(ctx context.Context, address string, err error) {
	s.Log.InfoContext(ctx, "refused a Thrift login", "client", address, "error", err)
	s.Logins.Audit.Record(ctx, "authenticate", err, s.Logins.Tokens.Catalog)
}

func (s *loggedIn) byTicket() sasl.Mechanism {
	m := s.Ticket()
	return vetted{m, func() (err error) {
		s.login.ByTicket, s.provedAs = true, m.Principal()
		s.login.User, err = s.Tokens.Users.Of(s.provedAs)
		return err
	}}
}

// byToken asks the state database only about a token whose password the client has proved to know.
func (s *loggedIn) byToken(ctx context.Context) sasl.Mechanism {
	var token hive.Token
	m := sasl.NewDigestServer(s.Protection, func(name string) (password string, _ error) {
		identifier, err := base64.StdEncoding.DecodeString(name)
		if err != nil {
			return "", errs.Unauthenticated.Errorf("the username of DIGEST-MD5 is not a delegation token's identifier")
		}
		token, err = s.Tokens.TokenOf(identifier)
		_, password = token.Login()
		return password, err
	})
	return vetted{m, func() (err error) {
		s.login.User, err = s.Tokens.Verify(ctx, token)
		s.provedAs = s.login.User
		return err
	}}
}

// vetted can still refuse a client that its mechanism has proved, in time for the client to learn why.
type vetted struct {
	sasl.Mechanism
	vet func() error
}

func (v vetted) Step(in []byte) (out []byte, done bool, err error) {
	if out, done, err = v.Mechanism.Step(in); done && err == nil {
		err = v.vet()
	}
	return out, done, err
}
