package token

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/errs"
)

// OIDC describes an identity provider.
type OIDC struct {
	Issuer, Audience string
	// A claim is a name or, failing that, a path with dots. Without a GroupsClaim, callers have no groups.
	UserClaim, GroupsClaim string
	Transport              http.RoundTripper
	Console                *Registration // nil if people cannot sign in through us
}

// keyRecheck bounds how long a token outlives the news that its key was withdrawn.
const keyRecheck = 10 * time.Second

type provider struct {
	OIDC
	keys    *keyring
	signIns *rate.Limiter
}

func newProvider(opts OIDC, log *slog.Logger) *provider {
	return &provider{opts, newKeyring(discovery{opts.Issuer, opts.Transport}.keys, log), rate.NewLimiter(signInRate, signInBurst)}
}

// judge looks at the signature last, so that no token which is bad on its face costs the provider a request.
func (p *provider) judge(ctx context.Context, t parsed) (verdict, error) {
	if t.claims.Issuer != p.Issuer {
		return verdict{}, errs.Unauthenticated.Errorf("the token's issuer is not %s", p.Issuer)
	}
	if !t.claims.Audience.Contains(p.Audience) {
		return verdict{}, errs.Unauthenticated.Errorf("the token's audience is not %s", p.Audience)
	}
	until, err := t.goodUntil(keyRecheck)
	if err != nil {
		return verdict{}, err
	}
	claims, err := p.keys.verify(ctx, t)
	if err != nil {
		return verdict{}, err
	}
	caller, err := p.callerOf(claims)
	return verdict{caller, until}, err
}

func (p *provider) callerOf(claims map[string]any) (caller auth.Caller, _ error) {
	if caller.Name, _ = lookup(claims, p.UserClaim).(string); caller.Name == "" {
		return auth.Caller{}, errs.Unauthenticated.Errorf("the token has no claim %s to name its caller", p.UserClaim)
	}
	// Many providers let a user type any address. Some write the flag as a string.
	if verified, said := claims["email_verified"]; p.UserClaim == "email" && said && verified != true && verified != "true" {
		return auth.Caller{}, errs.Unauthenticated.Errorf("the identity provider has not verified the token's email address")
	}
	switch groups := lookup(claims, p.GroupsClaim).(type) {
	case string:
		caller.Groups = []string{groups}
	case []any:
		for _, group := range groups {
			if name, ok := group.(string); ok {
				caller.Groups = append(caller.Groups, name)
			}
		}
	}
	return caller, nil
}

func lookup(claims map[string]any, path string) any {
	if value, ok := claims[path]; ok {
		return value
	}
	first, rest, _ := strings.Cut(path, ".")
	if inner, ok := claims[first].(map[string]any); ok {
		return lookup(inner, rest)
	}
	return nil
}
