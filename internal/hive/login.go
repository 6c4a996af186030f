package hive

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/hive/sasl"
	"github.com/lakegate/lakegate/internal/kerberos"
)

// Kerberos says how to log in to a metastore that demands it.
type Kerberos struct {
	Login *kerberos.Login
	// Service is the metastore's principal. _HOST stands for the host of each URI.
	Service string
	// Impersonate, if not nil, names the user whose call this is, or "" for
	// lakegate's own. A user's calls are made with a delegation token of that user.
	Impersonate func(context.Context) (user string, _ error)
	// Renewal is the schedule of those tokens.
	Renewal credential.Policy
}

// ticketsFor returns nil if k is.
func (k *Kerberos) ticketsFor(s *server) (*credential.Manager[*kerberos.Ticket], error) {
	if k == nil {
		return nil, nil
	}
	host, _, _ := net.SplitHostPort(s.address)
	return k.Login.Service(kerberos.ForHost(k.Service, host))
}

// A pass is the credential for one login.
type pass struct {
	server    *server
	mechanism sasl.ClientMechanism
	// expires ends the connection too, which a server would keep for ever.
	expires time.Time
	// reject sees to it that the next pass is another.
	reject func()
	advice string // on a refusal
}

// passFor returns nil if the server takes no login.
func (s *server) passFor(ctx context.Context, caller Caller) (*pass, error) {
	if token := caller.token; token != nil {
		return &pass{
			server: s, mechanism: sasl.DigestClient(token.Value().Login()), expires: token.Value().expires,
			reject: func() { token.from.Reject(token.Lease) },
			advice: "servers that share one address must share their store of delegation tokens",
		}, nil
	}
	if s.tickets == nil {
		return nil, nil
	}
	ticket, err := s.tickets.Current(ctx)
	if err != nil {
		return nil, err
	}
	return &pass{
		server: s, mechanism: sasl.NewGSSAPIClient(ticket.Value()), expires: ticket.Value().Expires(),
		reject: func() { s.tickets.Reject(ticket) },
		advice: "service_principal must be the metastore's own, its keytab must be current, and its clock must agree with lakegate's",
	}, nil
}

// refusedLogin says that a server which is up turned a credential down. A new one may do.
type refusedLogin struct{ reason, advice string }

func (e *refusedLogin) Error() string {
	return fmt.Sprintf("the server refused the login: %s (%s)", e.reason, e.advice)
}

// logIn returns socket under the strongest protection that the server offers. It closes socket if it fails.
func (p *pass) logIn(ctx context.Context, socket net.Conn, maxSize int64) (net.Conn, error) {
	conn, err := sasl.Client(ctx, socket, p.mechanism, maxSize+kerberos.MaxOverhead)
	if refusal, ok := errors.AsType[*sasl.RefusedError](err); ok {
		p.reject()
		return nil, &refusedLogin{refusal.Reason, p.advice}
	} else if err != nil {
		// A server without SASL takes the greeting for the start of a huge call: it hangs up, or waits for the rest.
		return nil, fmt.Errorf("%w (if the server has no Kerberos, remove service_principal)", err)
	}
	if err := p.checkProtection(); err != nil {
		conn.Close()
		p.reject()
		return nil, err
	}
	return conn, nil
}

// checkProtection holds a token's login to what a ticket's got. Anyone on the way
// could weaken the offer that a token is made, but the offer to a ticket is signed.
func (p *pass) checkProtection() error {
	got := p.mechanism.Protection()
	if _, byTicket := p.mechanism.(*sasl.GSSAPIClient); byTicket {
		p.server.protection.Store(uint32(got))
	} else if want := sasl.Protection(p.server.protection.Load()); got < want {
		return &refusedLogin{fmt.Sprintf("a token was offered only %s, where a ticket got %s", got, want), "the offer may have been changed on its way"}
	}
	return nil
}

var errWantsLogin = errors.New("the server demands Kerberos: set service_principal")

// refusesSASL waits for the start of a stream, and reports whether that is a
// negotiation's refusal. As Thrift, it would declare a first message of over 50 MB.
func refusesSASL(stream *bufio.Reader) bool {
	start, err := stream.Peek(1)
	return err == nil && sasl.Refuses(start[0])
}
