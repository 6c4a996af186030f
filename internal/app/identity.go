package app

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/lakegate/lakegate/internal/auth/token"
	"github.com/lakegate/lakegate/internal/certs"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/server/gate"
)

// identity is how the server and its callers prove who they are.
type identity struct {
	gate gate.Gate
	tls  *tls.Config // nil without a certificate
}

func (a *App) openIdentity() (err error) {
	a.identity.gate = gate.Gate{
		Bound:   a.loginShare.Bound,
		Refused: func(ctx context.Context, operation string, err error) { a.access.guard.Record(ctx, operation, err) },
		Log:     a.log,
	}
	if files := a.cfg.TLS; files != nil {
		if a.identity.tls, err = certs.Server(files.CertFile, files.KeyFile, a.log); err != nil {
			return fmt.Errorf("tls: %w", err)
		}
	}
	if a.cfg.Auth != nil {
		a.identity.gate.Tokens, err = a.openAuthority(a.cfg.Auth)
	}
	return err
}

func (a *App) openAuthority(cfg *config.Auth) (_ *token.Authority, err error) {
	opts := token.Options{Clients: map[string]credential.Secret{}, Lifetime: time.Duration(cfg.TokenLifetime), Log: a.log}
	for id, client := range cfg.Clients {
		opts.Clients[id] = client.Secret
	}
	if len(opts.Clients) > 0 {
		if opts.SecretKey, err = secretKey(a.cfg); err != nil {
			return nil, fmt.Errorf("secret_key: %w", err)
		}
	}
	if o := cfg.OIDC; o != nil {
		trust, err := certs.Trust(o.CAFile, a.log)
		if err != nil {
			return nil, fmt.Errorf("auth.oidc.ca_file: %w", err)
		}
		opts.OIDC = &token.OIDC{
			Issuer: o.Issuer, Audience: o.Audience, UserClaim: o.UserClaim, GroupsClaim: o.GroupsClaim, Transport: certs.Transport(trust),
		}
		if c := o.Console; c != nil {
			opts.OIDC.Console = &token.Registration{ID: c.ClientID, Secret: c.ClientSecret, Scope: c.Scope}
		}
	}
	return token.New(opts), nil
}

// underOwnNames returns the handler of the listener. Where loopback is all that
// protects the server, it answers only to the names that the configuration gives it.
func (a *App) underOwnNames(insecure bool) http.Handler {
	if a.cfg.Auth != nil || insecure {
		return a
	}
	listening, _, _ := net.SplitHostPort(a.cfg.Listen)
	public, _ := url.Parse(a.cfg.PublicURL) // both have been validated
	return a.identity.gate.OnlyAs([]string{listening, public.Hostname()}, a)
}
