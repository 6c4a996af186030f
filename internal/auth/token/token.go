// Package token issues bearer tokens to configured clients, and says whose a
// token is: one of those clients', or a user's of an OIDC provider.
//
// A token that is proved bad is errs.Unauthenticated. One that cannot be judged,
// because a provider or a secret's file is out of reach, is errs.Unavailable.
// No error quotes a token.
package token

import (
	"context"
	"log/slog"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/maypok86/otter/v2"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// Options configure an [Authority].
type Options struct {
	Clients   map[string]credential.Secret // by ID
	SecretKey credential.Secret            // required if there are clients
	Lifetime  time.Duration                // of the tokens that are issued
	OIDC      *OIDC                        // nil for none
	Log       *slog.Logger
}

// Authority is safe for concurrent use.
type Authority struct {
	clients   map[string]*client
	secretKey credential.Secret
	lifetime  time.Duration
	provider  *provider // nil for none
	verified  *otter.Cache[string, verdict]
}

// A verdict says whose a token is, and until when that needs no new proof.
type verdict struct {
	caller auth.Caller
	until  time.Time
}

// maxVerified bounds the bytes of the tokens whose verdicts are kept.
const maxVerified = 16 << 20

// New returns an authority. It contacts no provider until it is shown one of its tokens.
func New(opts Options) *Authority {
	a := &Authority{
		clients:   make(map[string]*client, len(opts.Clients)),
		secretKey: opts.SecretKey,
		lifetime:  opts.Lifetime.Truncate(time.Second),
		verified: otter.Must(&otter.Options[string, verdict]{
			MaximumWeight: maxVerified,
			Weigher:       func(token string, _ verdict) uint32 { return uint32(len(token)) },
		}),
	}
	for id, secret := range opts.Clients {
		a.clients[id] = &client{id: id, secret: secret}
	}
	if opts.OIDC != nil {
		a.provider = newProvider(*opts.OIDC, opts.Log)
	}
	return a
}

// Verify returns the caller whose token it is. For one that it has lately seen, it allocates and reads nothing.
func (a *Authority) Verify(ctx context.Context, token string) (auth.Caller, error) {
	if v, ok := a.verified.GetIfPresent(token); ok && time.Now().Before(v.until) {
		return v.caller, nil
	}
	v, err := a.judge(ctx, token)
	if err != nil {
		return auth.Caller{}, err
	}
	a.verified.Set(token, v)
	return v.caller, nil
}

func (a *Authority) judge(ctx context.Context, token string) (verdict, error) {
	t, err := parse(token)
	switch {
	case err != nil:
		return verdict{}, err
	case t.ours():
		return a.judgeOurs(t)
	case a.provider == nil:
		return verdict{}, errs.Unauthenticated.Errorf("the token was not issued by this server, which has no auth.oidc")
	}
	v, err := a.provider.judge(ctx, t)
	if err == nil && (auth.Reserved(v.caller.Name) || a.HasClient(v.caller.Name)) {
		return verdict{}, errs.Unauthenticated.Errorf("the identity provider's name %q would pass for a client, a group or %s in grants", v.caller.Name, auth.Anonymous)
	}
	return v, err
}

// parsed is a token whose signature has not been checked.
type parsed struct {
	*jwt.JSONWebToken
	claims jwt.Claims
}

// ourAlgorithm is symmetric and a provider's are not, so a public key can never serve as a secret one.
const ourAlgorithm = jose.HS256

var algorithms = []jose.SignatureAlgorithm{
	ourAlgorithm,
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

func parse(token string) (t parsed, err error) {
	if t.JSONWebToken, err = jwt.ParseSigned(token, algorithms); err != nil || t.UnsafeClaimsWithoutVerification(&t.claims) != nil {
		return parsed{}, errs.Unauthenticated.Errorf("the token is not a JWT that is signed by an accepted algorithm")
	}
	return t, nil
}

func (t parsed) ours() bool { return t.Headers[0].Algorithm == string(ourAlgorithm) }

// clockSkew is how far a token's maker may be ahead of us. Expiry gets no such allowance.
const clockSkew = time.Minute

// goodUntil checks the token's times, and returns the earlier of its expiry and recheck from now.
func (t parsed) goodUntil(recheck time.Duration) (time.Time, error) {
	now, expiry := time.Now(), t.claims.Expiry.Time()
	switch {
	case t.claims.Expiry == nil:
		return time.Time{}, errs.Unauthenticated.Errorf("the token has no expiry")
	case !now.Before(expiry):
		return time.Time{}, errs.Unauthenticated.Errorf("the token expired at %s", expiry.UTC().Format(time.RFC3339))
	case t.claims.NotBefore.Time().After(now.Add(clockSkew)):
		return time.Time{}, errs.Unauthenticated.Errorf("the token is not valid yet")
	}
	return now.Add(min(recheck, expiry.Sub(now))), nil
}
