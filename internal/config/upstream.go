package config

import (
	"strings"

	"github.com/lakegate/lakegate/internal/credential"
)

// Whose token an upstream is given for a client's request.
const (
	SharedSession = "shared" // the catalog's own
	UserSession   = "user"   // the caller's
)

// Upstream holds the keys that only a catalog of type rest takes.
type Upstream struct {
	Warehouse string            `yaml:"warehouse"` // the upstream's name for the catalog
	Token     credential.Secret `yaml:"token"`
	OAuth2    *OAuth2           `yaml:"oauth2"`
	Session   string            `yaml:"session"`
	Renewal   Renewal           `yaml:"renewal"`
}

// OAuth2 describes a client-credentials grant.
type OAuth2 struct {
	TokenURL     string            `yaml:"token_url"`
	ClientID     string            `yaml:"client_id"`
	ClientSecret credential.Secret `yaml:"client_secret"`
	Scope        string            `yaml:"scope"`
}

func (o *OAuth2) setDefaults() { o.Scope = "catalog" }

func (c *Catalog) validateUpstream(r *report, path string, renewal Renewal) {
	oneOf(r, path+".session", c.Session, SharedSession, UserSession)
	c.Renewal.inherit(r, path+".renewal", renewal)
	if len(c.URI) != 1 || c.URI[0] == "" {
		r.addf(path+".uri", "want one URL, such as https://polaris.example.com/api/catalog")
		return
	}
	c.URI[0] = strings.TrimRight(c.URI[0], "/")
	checkEndpoint(r, path+".uri", c.URI[0], "https", "http")
	if c.OAuth2 == nil {
		return
	}

	if !c.Token.IsZero() {
		r.addf(path+".token", "cannot be set beside oauth2: give one credential")
	}
	if c.OAuth2.ClientID == "" || c.OAuth2.ClientSecret.IsZero() {
		r.addf(path+".oauth2", "needs client_id and client_secret")
	}
	checkEndpoint(r, path+".oauth2.token_url", c.OAuth2.TokenURL, "https", "http")
	if c.OAuth2.TokenURL == "" {
		c.OAuth2.TokenURL = c.URI[0] + "/v1/oauth/tokens"
	}
}
