package rest

import (
	"context"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/lakegate/lakegate/internal/credential"
)

// OAuth2 describes a client-credentials grant.
type OAuth2 struct {
	TokenURL     string
	ClientID     string
	ClientSecret credential.Secret
	Scope        string
}

// newTokens returns the keeper of the catalog's own token, or nil if it has
// none. idp must be a client of its own, whose pool holds no old connection.
func newTokens(opts Options, idp *http.Client) *credential.Manager[string] {
	manage := func(provider credential.Provider[string], secret credential.Secret) *credential.Manager[string] {
		return credential.NewManager(provider, credential.Options{
			Name: "catalog " + opts.Name, Policy: opts.Renewal, Secrets: []credential.Secret{secret}, Log: opts.Log,
		})
	}
	switch {
	case opts.OAuth2 != nil:
		return manage(credential.OverHTTP(idp, opts.OAuth2.obtain), opts.OAuth2.ClientSecret)
	case !opts.Token.IsZero():
		return manage(func(context.Context) (string, time.Time, error) {
			token, err := opts.Token.Reveal() // its file may have changed
			return token, time.Time{}, err
		}, opts.Token)
	default:
		return nil
	}
}

func (o *OAuth2) obtain(ctx context.Context, idp *http.Client) (string, time.Time, error) {
	secret, err := o.ClientSecret.Reveal()
	if err != nil {
		return "", time.Time{}, err
	}
	grant := clientcredentials.Config{
		TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: secret, Scopes: strings.Fields(o.Scope),
		AuthStyle: oauth2.AuthStyleInParams, // as Iceberg's clients do; left to guess, the library asks twice
	}
	token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, idp))
	if err != nil {
		return "", time.Time{}, err
	}
	return token.AccessToken, token.Expiry, nil
}
