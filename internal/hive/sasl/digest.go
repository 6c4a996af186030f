package sasl

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

// DIGEST-MD5 is RFC 2831. It is old, and the only way in which Hadoop presents a delegation token.
const (
	digestName = "DIGEST-MD5"
	// Hadoop gives Java no protocol and the server "default", and Java insists on the result.
	digestRealm, digestURI = "default", "null/default"
	firstUse               = "00000001" // of a nonce, which is never used again
	defaultMaxBuf          = "65536"
)

// exchange is what both sides know once the client has answered.
type exchange struct {
	response   directives // the client's
	secret     [md5.Size]byte
	protection Protection
	peerMaxBuf int
}

// newExchange checks the choices in a response. peer is what the other side has sent.
func newExchange(response, peer directives, password string) (*exchange, error) {
	e := &exchange{response: response, protection: protectionsOf(cmp.Or(response["qop"], "auth"))}
	if e.protection == AuthConf && !slices.Contains(listOf(peer["cipher"]), digestCipher) {
		return nil, errs.Unauthenticated.Errorf("DIGEST-MD5 has no cipher in common: lakegate has %s", digestCipher)
	}
	var err error
	if e.peerMaxBuf, err = strconv.Atoi(cmp.Or(peer["maxbuf"], defaultMaxBuf)); err != nil || e.protection != Auth && e.peerMaxBuf <= digestOverhead {
		return nil, malformed("maxbuf leaves no room for a message")
	}
	account := hashOf(response["username"], response["realm"], password)
	parts := []string{string(account[:]), response["nonce"], response["cnonce"]}
	if authzid, ok := response["authzid"]; ok {
		parts = append(parts, authzid)
	}
	e.secret = hashOf(parts...)
	return e, nil
}

func hashOf(parts ...string) [md5.Size]byte { return md5.Sum([]byte(strings.Join(parts, ":"))) }

func (e *exchange) clientProof() string { return e.proof("AUTHENTICATE") }
func (e *exchange) serverProof() string { return e.proof("") }

func (e *exchange) proof(method string) string {
	request := []string{method, e.response["digest-uri"]}
	if e.protection != Auth {
		request = append(request, strings.Repeat("0", 32))
	}
	return fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "%x:%s:%s:%s:%s:%x",
		e.secret, e.response["nonce"], firstUse, e.response["cnonce"], e.protection, hashOf(request...))))
}

func sameProof(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func protectionsOf(qop string) (offer Protection) {
	for _, p := range protections {
		if slices.Contains(listOf(qop), p.String()) {
			offer |= p
		}
	}
	return offer
}

func qopOf(offer Protection) string {
	var names []string
	for _, p := range protections {
		if offer&p != 0 {
			names = append(names, p.String())
		}
	}
	return strings.Join(names, ",")
}

// DigestClient logs in by a password, under the strongest protection that the server offers.
// Nothing proves that offer, so the caller must judge the protection that results.
func DigestClient(user, password string) ClientMechanism {
	return &digestClient{user: user, password: password, cnonce: rand.Text()}
}

type digestClient struct {
	user, password, cnonce string
	started                bool
	exchange               *exchange
}

func (*digestClient) Name() string             { return digestName }
func (c *digestClient) Protection() Protection { return c.exchange.protection }
func (c *digestClient) Layer() Layer           { return c.exchange.layer(toServer, toClient) }

func (c *digestClient) Step(in []byte) (out []byte, done bool, _ error) {
	if !c.started { // the server speaks first
		c.started = true
		return nil, false, nil
	}
	challenge, err := parseDirectives(in)
	switch {
	case err != nil:
		return nil, false, err
	case c.exchange == nil:
		out, err = c.respond(challenge)
		return out, false, err
	case !sameProof(challenge["rspauth"], c.exchange.serverProof()):
		return nil, false, errs.Unauthenticated.Errorf("the server does not know the delegation token's password")
	}
	return nil, true, nil
}

func (c *digestClient) respond(challenge directives) (_ []byte, err error) {
	protection := protectionsOf(cmp.Or(challenge["qop"], "auth")).Strongest()
	if protection == 0 || challenge["nonce"] == "" || challenge["algorithm"] != "md5-sess" {
		return nil, malformed("the challenge lacks a nonce, md5-sess or a known qop")
	}
	response := directives{
		"username": c.user, "realm": challenge["realm"], "nonce": challenge["nonce"], "cnonce": c.cnonce,
		"nc": firstUse, "digest-uri": digestURI, "qop": protection.String(), "charset": challenge["charset"],
	}
	if protection == AuthConf {
		response["cipher"] = digestCipher
	}
	if c.exchange, err = newExchange(response, challenge, c.password); err != nil {
		return nil, err
	}
	response["response"] = c.exchange.clientProof()
	return response.encode("qop"), nil
}

// DigestServer is the server's side of one login by a password.
type DigestServer struct {
	offer      Protection
	passwordOf func(user string) (string, error)
	nonce      string // empty until it is sent
	exchange   *exchange
}

// NewDigestServer returns a mechanism that asks passwordOf about the user whom a client claims to be.
func NewDigestServer(offer Protection, passwordOf func(user string) (string, error)) *DigestServer {
	return &DigestServer{offer: offer, passwordOf: passwordOf}
}

// Name implements [Mechanism].
func (*DigestServer) Name() string { return digestName }

// Layer implements [Mechanism].
func (s *DigestServer) Layer() Layer { return s.exchange.layer(toClient, toServer) }

// Step implements [Mechanism].
func (s *DigestServer) Step(in []byte) (out []byte, done bool, _ error) {
	if s.nonce == "" { // whatever came is an attempt to resume, which the RFC lets us ignore
		return s.challenge(), false, nil
	}
	response, err := parseDirectives(in)
	if err == nil {
		s.exchange, err = s.verify(response)
	}
	if err != nil {
		return nil, false, err
	}
	return directives{"rspauth": s.exchange.serverProof()}.encode(), true, nil
}

func (s *DigestServer) challenge() []byte {
	s.nonce = rand.Text()
	challenge := directives{"realm": digestRealm, "nonce": s.nonce, "qop": qopOf(s.offer), "charset": "utf-8", "algorithm": "md5-sess"}
	if s.offer&AuthConf != 0 {
		challenge["cipher"] = digestCipher
	}
	return challenge.encode()
}

func (s *DigestServer) verify(response directives) (*exchange, error) {
	user, qop := response["username"], cmp.Or(response["qop"], "auth")
	switch chosen := protectionsOf(qop) & s.offer; {
	case user == "" || response["cnonce"] == "":
		return nil, malformed("the response lacks a username or a cnonce")
	case response["nonce"] != s.nonce || response["nc"] != firstUse:
		return nil, errs.Unauthenticated.Errorf("the DIGEST-MD5 response answers another challenge: it may be a replay")
	case chosen == 0 || chosen.String() != qop:
		return nil, errs.Unauthenticated.Errorf("the protection %.20q is not offered: use %s", qop, qopOf(s.offer))
	case cmp.Or(response["authzid"], user) != user:
		return nil, errs.Unauthenticated.Errorf("a login cannot ask to act as another user")
	}
	password, err := s.passwordOf(user)
	if err != nil {
		return nil, err
	}
	e, err := newExchange(response, response, password)
	if err == nil && !sameProof(response["response"], e.clientProof()) {
		return nil, errs.Unauthenticated.Errorf("the delegation token's password is wrong: it was not issued here, or not under the present key")
	}
	return e, err
}
