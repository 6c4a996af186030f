package token

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// Anyone can take a step of a sign-in, and each one calls the provider, so they are rationed.
const (
	signInRate  = 10 // a second
	signInBurst = 100
)

// Registration is the OAuth client by which people sign in at a provider.
type Registration struct {
	ID     string
	Secret credential.Secret // zero for a public client
	Scope  string
}

// SignIn is an authorization code flow that has begun. The browser keeps it, and
// checks State, so that any replica can finish it.
type SignIn struct {
	URL      string `json:"url"` // where the person goes next
	State    string `json:"state"`
	Verifier string `json:"verifier"` // for PKCE
}

// HasClients reports whether anyone can get a token with a secret.
func (a *Authority) HasClients() bool { return len(a.clients) > 0 }

// SignsIn reports whether people can sign in at the provider.
func (a *Authority) SignsIn() bool { return a.provider != nil && a.provider.Console != nil }

// BeginSignIn starts a flow that ends at redirect, which is for the provider to accept or refuse.
func (a *Authority) BeginSignIn(ctx context.Context, redirect string) (SignIn, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	flow, err := a.flow(ctx, redirect)
	if err != nil {
		return SignIn{}, err
	}
	s := SignIn{State: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	s.URL = flow.AuthCodeURL(s.State, oauth2.S256ChallengeOption(s.Verifier))
	return s, nil
}

// FinishSignIn trades a code for a token that [Authority.Verify] accepts: the access token
// or, since many providers make that opaque, the ID token. A refresh token is dropped.
func (a *Authority) FinishSignIn(ctx context.Context, redirect, code, verifier string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	flow, err := a.flow(ctx, redirect)
	if err != nil {
		return "", err
	}
	granted, err := a.provider.redeem(ctx, flow, code, verifier)
	if err != nil {
		return "", err
	}
	_, accessErr := a.Verify(ctx, granted.AccessToken)
	id, _ := granted.Extra("id_token").(string)
	switch {
	case accessErr == nil:
		return granted.AccessToken, nil
	case id == "" || !errs.Is(accessErr, errs.Unauthenticated):
		return "", fmt.Errorf("the identity provider's access token: %w", accessErr)
	}
	if _, err := a.Verify(ctx, id); err != nil {
		return "", fmt.Errorf("the identity provider's access token is refused (%s), and so is its ID token: %w", accessErr.Error(), err)
	}
	return id, nil
}

func (a *Authority) flow(ctx context.Context, redirect string) (*oauth2.Config, error) {
	if !a.SignsIn() {
		return nil, errs.Unsupported.Errorf("this server has no auth.oidc.console, so nobody can sign in at a provider")
	}
	p := a.provider
	if !p.signIns.Allow() {
		return nil, errs.Throttled.Errorf("too many sign-ins at once: try again in a moment")
	}
	endpoint, err := discovery{p.Issuer, p.Transport}.codeFlow(ctx)
	if err != nil {
		return nil, errs.Unavailable.Errorf("ask the identity provider how to sign in: %w", err)
	}
	return &oauth2.Config{ClientID: p.Console.ID, Endpoint: endpoint, RedirectURL: redirect, Scopes: strings.Fields(p.Console.Scope)}, nil
}

func (d discovery) codeFlow(ctx context.Context) (oauth2.Endpoint, error) {
	provider, err := d.endpoints(ctx)
	if err != nil {
		return oauth2.Endpoint{}, err
	}
	for _, address := range []string{provider.Authorization, provider.Token} {
		u, err := url.Parse(address)
		if err != nil || address == "" {
			return oauth2.Endpoint{}, errors.New("it publishes no usable authorization_endpoint and token_endpoint")
		}
		if err := d.mayUse(u); err != nil {
			return oauth2.Endpoint{}, err
		}
	}
	return oauth2.Endpoint{AuthURL: provider.Authorization, TokenURL: provider.Token}, nil
}

// redeem tells no more of a refusal than its code, since a provider may echo the secret that it was sent.
func (p *provider) redeem(ctx context.Context, flow *oauth2.Config, code, verifier string) (_ *oauth2.Token, err error) {
	if flow.ClientSecret, err = p.Console.Secret.Reveal(); err != nil {
		return nil, errs.Unavailable.Errorf("auth.oidc.console.client_secret: %w", err)
	}
	// The library would try both styles, and a code is good only once.
	flow.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if flow.ClientSecret == "" {
		flow.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	client := &http.Client{Transport: p.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	granted, err := flow.Exchange(context.WithValue(ctx, oauth2.HTTPClient, client), code, oauth2.VerifierOption(verifier))
	switch refusal, refused := errors.AsType[*oauth2.RetrieveError](err); {
	case err == nil:
		return granted, nil
	case !refused:
		return nil, errs.Unavailable.Errorf("ask the identity provider for a token: %w", err)
	case refusal.ErrorCode == "" || refusal.Response.StatusCode >= http.StatusInternalServerError:
		return nil, errs.Unavailable.Errorf("%s answered with status %d", flow.Endpoint.TokenURL, refusal.Response.StatusCode)
	default:
		return nil, errs.Unauthenticated.Errorf("the identity provider refused the sign-in: %.64s", refusal.ErrorCode)
	}
}
