// Package delegation issues Hadoop's delegation tokens, with which a job logs in as a user whose keytab it lacks.
//
// A token's password derives from the server's secret key, its catalog and its
// identifier, and is never stored. The state database says only which tokens
// live, and until when. No error quotes a token.
package delegation

import (
	"cmp"
	"context"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/auth/principal"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/state"
)

// Authority keeps the tokens of one catalog. It is safe for concurrent use.
type Authority struct {
	DB        *state.DB
	Catalog   string
	SecretKey credential.Secret
	Users     principal.Users
	Proxies   map[string]Proxy // by user

	RenewInterval time.Duration // how long a token lives from its issue or last renewal
	MaxLifetime   time.Duration
}

// Login is who a connection has proved itself to be.
type Login struct {
	User     string
	ByTicket bool // and not by a token
	Address  netip.Addr
}

// Proxy says for whom a user may obtain tokens.
type Proxy struct {
	Users    []string       // "*" for anyone
	Networks []netip.Prefix // from which it may; none for any
}

func (p Proxy) allows(owner string, from netip.Addr) bool {
	return (slices.Contains(p.Users, "*") || slices.Contains(p.Users, owner)) &&
		(len(p.Networks) == 0 || slices.ContainsFunc(p.Networks, func(n netip.Prefix) bool { return n.Contains(from) }))
}

// Issue returns a new token. The owner and the renewer are users or principals:
// with no owner the token is the caller's, and with no renewer it cannot be renewed.
func (a *Authority) Issue(ctx context.Context, by Login, owner, renewer string) (_ hive.Token, err error) {
	if !by.ByTicket { // or a stolen token would never end
		return hive.Token{}, errs.Forbidden.Errorf("a delegation token is issued only after a login by Kerberos, not by another token")
	}
	now := time.Now()
	// The numbers only tell apart the tokens of one moment.
	id := hive.TokenID{Issued: now, MaxExpiry: now.Add(a.MaxLifetime), Sequence: rand.Int32(), Key: rand.Int32()}
	if id.Owner, err = a.Users.Of(cmp.Or(owner, by.User)); err != nil {
		return hive.Token{}, err
	}
	if id.Owner != by.User {
		if id.RealUser = by.User; !a.Proxies[by.User].allows(id.Owner, by.Address) {
			return hive.Token{}, errs.Forbidden.Errorf("%q at %s may not obtain a token for %q: proxy_users does not allow it", by.User, by.Address, id.Owner)
		}
	}
	if renewer != "" {
		if id.Renewer, err = a.Users.Of(renewer); err != nil {
			return hive.Token{}, errs.Invalid.Errorf("the renewer: %w", err)
		}
	}
	t, err := a.TokenOf(id.Encode())
	if err != nil {
		return hive.Token{}, err
	}
	return t, a.insert(ctx, t, a.nextExpiry(id))
}

// TokenOf returns the token that a client must hold to log in with an identifier, whether or not it was ever issued.
func (a *Authority) TokenOf(identifier []byte) (hive.Token, error) {
	master, err := a.SecretKey.Reveal()
	if err != nil {
		return hive.Token{}, errs.Unavailable.Errorf("secret_key cannot be read: %w", err)
	}
	password, err := hkdf.Key(sha256.New, []byte(master), nil, "lakegate delegation token\x00"+a.Catalog+"\x00"+string(identifier), sha256.Size)
	return hive.Token{Identifier: identifier, Password: credential.NewSecret(string(password)), Kind: hive.TokenKind}, err
}

// Verify returns the owner of a live token.
func (a *Authority) Verify(ctx context.Context, t hive.Token) (user string, _ error) {
	id, err := a.authentic(t)
	if err != nil {
		return "", err
	}
	if err := checkLive(ctx, a.DB.Read(), t); err != nil {
		return "", err
	}
	return a.Users.Of(id.Owner) // the name may have gone to a client since
}

// Renew returns a live token's new expiry.
func (a *Authority) Renew(ctx context.Context, by Login, t hive.Token) (time.Time, error) {
	id, err := a.authentic(t)
	switch {
	case err != nil:
		return time.Time{}, err
	case id.Renewer == "":
		return time.Time{}, errs.Forbidden.Errorf("the delegation token was issued with no renewer")
	case by.User != id.Renewer:
		return time.Time{}, errs.Forbidden.Errorf("only %q may renew the delegation token, not %q", id.Renewer, by.User)
	}
	expiry := a.nextExpiry(id)
	return expiry, a.extend(ctx, t, expiry)
}

// Cancel ends a token, if it has not ended. Those who have logged in with it stay so.
func (a *Authority) Cancel(ctx context.Context, by Login, t hive.Token) error {
	id, err := a.authentic(t)
	if err != nil {
		return err
	}
	if by.User != id.Owner && by.User != id.Renewer {
		return errs.Forbidden.Errorf("only its owner or renewer may cancel a delegation token, and %q is neither", by.User)
	}
	return a.remove(ctx, t)
}

// authentic returns what t says, if that is our word.
func (a *Authority) authentic(t hive.Token) (hive.TokenID, error) {
	ours, err := a.TokenOf(t.Identifier)
	if err != nil {
		return hive.TokenID{}, err
	}
	_, want := ours.Login()
	if _, got := t.Login(); !hmac.Equal([]byte(got), []byte(want)) {
		return hive.TokenID{}, errs.Unauthenticated.Errorf("the delegation token was not issued for this catalog, or not under this secret_key")
	}
	return hive.ParseTokenID(t.Identifier)
}

func (a *Authority) nextExpiry(id hive.TokenID) time.Time {
	return time.UnixMilli(min(time.Now().Add(a.RenewInterval).UnixMilli(), id.MaxExpiry.UnixMilli()))
}
