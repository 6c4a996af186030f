package token

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDocumentSize = 1 << 20
	maxRedirects    = 5
)

// discovery reads what a provider publishes.
type discovery struct {
	issuer    string
	transport http.RoundTripper
}

// endpoints are a provider's addresses.
type endpoints struct {
	Issuer        string `json:"issuer"`
	Keys          string `json:"jwks_uri"`
	Authorization string `json:"authorization_endpoint"`
	Token         string `json:"token_endpoint"`
}

func (d discovery) endpoints(ctx context.Context) (provider endpoints, _ error) {
	if err := d.get(ctx, strings.TrimSuffix(d.issuer, "/")+"/.well-known/openid-configuration", &provider); err != nil {
		return endpoints{}, err
	}
	if provider.Issuer != d.issuer {
		return endpoints{}, fmt.Errorf("the provider calls itself %q, and auth.oidc.issuer is %q", provider.Issuer, d.issuer)
	}
	return provider, nil
}

// keys returns the provider's signing keys. It asks each time where they are, since they may move.
func (d discovery) keys(ctx context.Context) (keys []jose.JSONWebKey, _ error) {
	provider, err := d.endpoints(ctx)
	if err != nil {
		return nil, err
	}
	var set struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := d.get(ctx, provider.Keys, &set); err != nil {
		return nil, err
	}
	for _, text := range set.Keys { // one by one, so that a kind which we do not know spoils no other
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no public signing key", provider.Keys)
	}
	return keys, nil
}

func (d discovery) get(ctx context.Context, address string, into any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	if err := d.mayFollow(req, nil); err != nil {
		return err
	}
	resp, err := (&http.Client{Transport: d.transport, CheckRedirect: d.mayFollow}).Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", address, resp.Status)
	}
	if err := json.UnmarshalRead(io.LimitReader(resp.Body, maxDocumentSize), into); err != nil {
		return fmt.Errorf("%s: %w", address, err)
	}
	return nil
}

func (d discovery) mayFollow(req *http.Request, via []*http.Request) error {
	if err := d.mayUse(req.URL); err != nil {
		return err
	}
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	req.Close = true // fetches are rare, and a connection that has rested may be dead
	return nil
}

// mayUse refuses an address that is less safe than the issuer's own.
func (d discovery) mayUse(u *url.URL) error {
	if u.Scheme == "https" || u.Scheme == "http" && strings.HasPrefix(d.issuer, "http:") {
		return nil
	}
	return fmt.Errorf("the provider points to %q, which is not https", u.Redacted())
}
