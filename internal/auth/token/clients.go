package token

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

const (
	ourIssuer = "lakegate"
	// secretRecheck bounds how long a token outlives a change in a secret's file.
	secretRecheck = time.Second
)

// A client's tokens are signed with a key that derives from the server's secret
// key and the client's ID and secret. So nothing is stored: any replica can
// check a token, and a change in any of the three ends them all.
type client struct {
	id      string
	secret  credential.Secret
	lastKey atomic.Pointer[[]byte]
}

// Issued is a new token.
type Issued struct {
	Token    string
	Lifetime time.Duration // whole seconds, and never more than is left
}

// Login is a client's claim to be itself.
type Login struct {
	ID      string
	Secrets []string // the ways to read what it sent, of which one must be right
}

// Issue returns a token for the client that login proves.
func (a *Authority) Issue(login Login) (Issued, error) {
	wrong := errs.Unauthenticated.Errorf("the client ID or secret is wrong")
	c := a.clients[login.ID]
	if c == nil {
		return Issued{}, wrong
	}
	secret, key, err := a.read(c)
	if err != nil {
		return Issued{}, err
	}
	if !slices.ContainsFunc(login.Secrets, func(sent string) bool { return equal(sent, secret) }) {
		return Issued{}, wrong
	}
	return a.sign(c, key)
}

// Renew returns a new token for the client that holds a live one. A provider's
// token is refused: ours would outlive it, and the provider's power to revoke it.
func (a *Authority) Renew(token string) (Issued, error) {
	t, err := parse(token)
	if err != nil {
		return Issued{}, err
	}
	if !t.ours() {
		return Issued{}, errs.Unauthenticated.Errorf("only this server's own tokens are exchanged: send an identity provider's as the bearer token, and renew it there")
	}
	if _, err := t.goodUntil(0); err != nil {
		return Issued{}, err
	}
	c, key, err := a.signer(t)
	if err != nil {
		return Issued{}, err
	}
	return a.sign(c, key)
}

// HasClient reports whether a client has that ID.
func (a *Authority) HasClient(id string) bool { return a.clients[id] != nil }

// Subject returns whose token it claims to be, which proves nothing.
func Subject(token string) string {
	t, _ := parse(token) // a failure leaves no claims
	return t.claims.Subject
}

func (a *Authority) judgeOurs(t parsed) (verdict, error) {
	until, err := t.goodUntil(secretRecheck)
	if err != nil {
		return verdict{}, err
	}
	c, _, err := a.signer(t)
	if err != nil {
		return verdict{}, err
	}
	return verdict{auth.Caller{Name: c.id}, until}, nil
}

// signer returns the client whose present key has signed t, and that key.
func (a *Authority) signer(t parsed) (*client, []byte, error) {
	if c := a.clients[t.claims.Subject]; c != nil {
		_, key, err := a.read(c)
		if err != nil || t.Claims(key) == nil {
			return c, key, err
		}
	}
	return nil, nil, errs.Unauthenticated.Errorf("the token was not issued by this server, or its client or a secret has changed since")
}

// read returns c's secret and signing key as they are now.
func (a *Authority) read(c *client) (secret string, key []byte, err error) {
	if secret, err = c.secret.Reveal(); err != nil {
		return "", nil, errs.Unavailable.Errorf("the secret of the client %s cannot be read: %w", c.id, err)
	}
	master, err := a.secretKey.Reveal()
	if err != nil {
		return "", nil, errs.Unavailable.Errorf("secret_key cannot be read: %w", err)
	}
	if key, err = hkdf.Key(sha256.New, []byte(master), nil, "lakegate token\x00"+c.id+"\x00"+secret, sha256.Size); err != nil {
		return "", nil, err
	}
	if last := c.lastKey.Swap(&key); last != nil && !slices.Equal(*last, key) {
		a.verified.InvalidateAll() // once the new secret works, the old one's tokens do not
	}
	return secret, key, nil
}

func (a *Authority) sign(c *client, key []byte) (Issued, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: ourAlgorithm, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return Issued{}, err
	}
	now := time.Now()
	token, err := jwt.Signed(signer).Claims(jwt.Claims{
		ID:       rand.Text(),
		Issuer:   ourIssuer,
		Subject:  c.id,
		IssuedAt: jwt.NewNumericDate(now),
		// Rounded up, since clients plan their renewal by the lifetime.
		Expiry: jwt.NewNumericDate(now.Add(a.lifetime + time.Second - 1)),
	}).Serialize()
	return Issued{token, a.lifetime}, err
}

// equal takes a time that depends on neither the content nor a match in length.
func equal(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
