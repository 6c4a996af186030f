package sasl

import (
	"encoding/binary"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/kerberos"
)

// gssapiBuffer is the largest frame that RFC 4752 lets a side ask for.
const gssapiBuffer = 1<<24 - 1

// gssapi is what both sides of RFC 4752 have: a Kerberos context, under which
// the server offers protections, and the client picks one.
type gssapi struct {
	context    *kerberos.Context
	protection Protection
	peerBuffer int
}

// Name implements [Mechanism].
func (*gssapi) Name() string { return "GSSAPI" }

// Protection returns the one that was agreed.
func (g *gssapi) Protection() Protection { return g.protection }

// Layer implements [Mechanism].
func (g *gssapi) Layer() Layer {
	if g.protection == Auth {
		return nil
	}
	return gssapiLayer{g}
}

func (g *gssapi) sendTerms(p Protection) ([]byte, error) {
	terms := uint32(p) << 24
	if p != Auth {
		terms |= gssapiBuffer
	}
	return g.context.Wrap(binary.BigEndian.AppendUint32(nil, terms), false)
}

func (g *gssapi) receiveTerms(token []byte) (_ Protection, actAs string, _ error) {
	terms, _, err := g.context.Unwrap(token)
	if err != nil {
		return 0, "", err
	}
	if len(terms) < 4 {
		return 0, "", malformed("the terms of protection are cut short")
	}
	g.peerBuffer = int(binary.BigEndian.Uint32(terms) & gssapiBuffer)
	return Protection(terms[0]), string(terms[4:]), nil
}

func (g *gssapi) agree(p Protection) error {
	if p != Auth && g.peerBuffer <= kerberos.MaxOverhead {
		return malformed("the peer's buffer has no room for a frame")
	}
	g.protection = p
	return nil
}

type gssapiLayer struct{ *gssapi }

func (l gssapiLayer) MaxPlain() int { return l.peerBuffer - kerberos.MaxOverhead }

func (l gssapiLayer) Wrap(plain []byte) ([]byte, error) {
	return l.context.Wrap(plain, l.protection == AuthConf)
}

func (l gssapiLayer) Unwrap(frame []byte) ([]byte, error) {
	plain, sealed, err := l.context.Unwrap(frame)
	if err == nil && !sealed && l.protection == AuthConf {
		return nil, errs.Unauthenticated.Errorf("a frame is not encrypted, though auth-conf was agreed")
	}
	return plain, err
}

// GSSAPIClient logs in with a Kerberos ticket, under the strongest protection that the server offers.
type GSSAPIClient struct {
	gssapi
	ticket    *kerberos.Ticket
	initiator *kerberos.Initiator
}

// NewGSSAPIClient returns the mechanism for one connection.
func NewGSSAPIClient(ticket *kerberos.Ticket) *GSSAPIClient { return &GSSAPIClient{ticket: ticket} }

// Step implements [Mechanism].
func (c *GSSAPIClient) Step(in []byte) (out []byte, done bool, err error) {
	switch {
	case c.initiator == nil:
		c.initiator, out, err = c.ticket.Initiate()
		return out, false, err
	case c.context == nil:
		c.context, err = c.initiator.Finish(in)
		return nil, false, err
	}
	offer, _, err := c.receiveTerms(in)
	if err != nil {
		return nil, false, err
	}
	if offer.Strongest() == 0 {
		return nil, false, malformed("the server offers no protection that is known")
	}
	if err := c.agree(offer.Strongest()); err != nil {
		return nil, false, err
	}
	out, err = c.sendTerms(c.protection)
	return out, true, err
}

// GSSAPIServer lets in the holder of a Kerberos ticket.
type GSSAPIServer struct {
	gssapi
	acceptor  *kerberos.Acceptor
	offer     Protection
	offered   bool
	principal string
}

// NewGSSAPIServer returns the mechanism for one connection.
func NewGSSAPIServer(acceptor *kerberos.Acceptor, offer Protection) *GSSAPIServer {
	return &GSSAPIServer{acceptor: acceptor, offer: offer}
}

// Principal returns the client's, in full. It is proven only once the login is done.
func (s *GSSAPIServer) Principal() string { return s.principal }

// Step implements [Mechanism].
func (s *GSSAPIServer) Step(in []byte) (out []byte, done bool, err error) {
	switch {
	case s.context == nil:
		s.principal, s.context, out, err = s.acceptor.Accept(in)
		return out, false, err
	case !s.offered:
		s.offered = true
		out, err = s.sendTerms(s.offer)
		return out, false, err
	}
	choice, actAs, err := s.receiveTerms(in)
	switch {
	case err != nil:
		return nil, false, err
	case choice != choice.Strongest() || choice&s.offer == 0:
		return nil, false, errs.Unauthenticated.Errorf("the client chose a protection that is not offered: use %s", s.offer)
	case actAs != "" && actAs != s.principal:
		return nil, false, errs.Unauthenticated.Errorf("%s may not log in as %.200q", s.principal, actAs)
	}
	return nil, true, s.agree(choice)
}
