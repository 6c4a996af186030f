package gcs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore/session"
)

// Credentials say who lakegate is to Google. Set one kind; none is anonymous.
type Credentials struct {
	// ServiceAccountKey is the JSON of a key file.
	ServiceAccountKey credential.Secret
	// Default asks for the SDK's chain, which probes the machine's metadata service.
	Default bool
}

// api is the JSON API under one token.
type api struct {
	*storage.Service
	// http serves resumable uploads, which the SDK offers only as a loop of its own.
	http  *http.Client
	token *oauth2.Token
}

type login = session.Session[api]

// connector makes a client of one endpoint from a credential.
type connector struct {
	Credentials
	endpoint, scope string
	http            *http.Client
}

func (c *connector) provider() credential.Provider[login] {
	if c.Default || !c.ServiceAccountKey.IsZero() {
		return credential.OverHTTP(c.http, c.withToken)
	}
	return func(ctx context.Context) (login, time.Time, error) {
		l, err := c.connect(ctx, &oauth2.Token{})
		return l, time.Time{}, err
	}
}

func (c *connector) withToken(ctx context.Context, client *http.Client) (login, time.Time, error) {
	// A new source has an empty cache, and so cannot return the token that was rejected.
	source, err := c.tokenSource(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return login{}, time.Time{}, err
	}
	token, err := source.Token()
	if err != nil {
		// The library quotes all that a credential program printed.
		if cause, _, ok := strings.Cut(err.Error(), "\nResponse:"); ok && strings.Contains(cause, "unable to parse") {
			err = errors.New(cause)
		}
		return login{}, time.Time{}, err
	}
	if token.AccessToken == "" {
		return login{}, time.Time{}, errors.New("the token endpoint's reply holds no token")
	}
	l, err := c.connect(ctx, token)
	return l, token.Expiry, err
}

func (c *connector) tokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	if c.Default {
		return google.DefaultTokenSource(ctx, c.scope)
	}
	key, err := c.ServiceAccountKey.Reveal()
	if err != nil {
		return nil, fmt.Errorf("service_account_key: %w", err)
	}
	account, err := google.JWTConfigFromJSON([]byte(key), c.scope)
	if err != nil { // which may quote the key
		return nil, errors.New(`service_account_key is not the JSON of a key whose type is "service_account"`)
	}
	return account.TokenSource(ctx), nil
}

func (c *connector) connect(ctx context.Context, token *oauth2.Token) (login, error) {
	client := *c.http
	client.Transport = &bearer{token: token.AccessToken, base: c.http.Transport}
	service, err := storage.NewService(ctx,
		option.WithHTTPClient(&client),
		option.WithoutAuthentication(), // or the SDK looks for credentials of its own
		option.WithEndpoint(c.endpoint+"/storage/v1/"),
		option.WithLogger(slog.New(slog.DiscardHandler)), // or the environment can have it log requests
	)
	return login{Client: api{Service: service, http: &client, token: token}, Secrets: []string{token.AccessToken}}, err
}

// bearer adds the headers that the SDK is not told of.
type bearer struct {
	token string
	base  http.RoundTripper
}

func (b *bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if b.token != "" {
		req.Header.Set("Authorization", "Bearer "+b.token)
	}
	if req.URL.Query().Get("alt") == "media" {
		// Otherwise GCS unpacks an object that is marked as gzip, and ignores any range.
		req.Header.Set("Accept-Encoding", "gzip")
	}
	return b.base.RoundTrip(req)
}

// Standing implements [objstore.Credentialed].
func (d *Driver) Standing() credential.Standing { return d.source.Manager.Standing() }
