package config

import (
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
)

// Security holds the keys that say how callers reach lakegate and prove who they are.
type Security struct {
	PublicURL string            `yaml:"public_url"` // with no final slash once validated
	TLS       *TLS              `yaml:"tls"`        // nil for plain HTTP
	SecretKey credential.Secret `yaml:"secret_key"` // unset for one that is generated under Data
	Auth      *Auth             `yaml:"auth"`       // nil lets anyone do anything
}

// TLS names the server's certificate chain and its key, both in PEM.
type TLS struct {
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// Auth says who may call.
type Auth struct {
	Clients       map[string]Client `yaml:"clients"` // by ID
	TokenLifetime Duration          `yaml:"token_lifetime"`
	OIDC          *OIDC             `yaml:"oidc"`
	Grants        []Grant           `yaml:"grants"`
}

func (a *Auth) setDefaults() { a.TokenLifetime = Duration(time.Hour) }

// Client is a program that gets its tokens from lakegate.
type Client struct {
	Secret credential.Secret `yaml:"secret"`
}

// OIDC is an identity provider whose tokens are accepted.
type OIDC struct {
	Issuer      string `yaml:"issuer"`
	Audience    string `yaml:"audience"`
	UserClaim   string `yaml:"user_claim"`
	GroupsClaim string `yaml:"groups_claim"`
	CAFile      string `yaml:"ca_file"`

	Console *ConsoleClient `yaml:"console"` // nil if people cannot sign in to the console there
}

func (o *OIDC) setDefaults() { o.UserClaim, o.GroupsClaim = "sub", "groups" }

// ConsoleClient is how the console is registered at the identity provider.
type ConsoleClient struct {
	ClientID     string            `yaml:"client_id"`
	ClientSecret credential.Secret `yaml:"client_secret"` // unset for a public client
	Scope        string            `yaml:"scope"`
}

func (c *ConsoleClient) setDefaults() { c.Scope = "openid profile email" }

// MetastoreTLS holds the keys for TLS toward a metastore, and on its catalog's Thrift listener.
type MetastoreTLS struct {
	TLS       bool `yaml:"tls"`
	ThriftTLS bool `yaml:"thrift_tls"`
}

func (c *Config) validateSecurity(r *report) {
	if c.PublicURL != "" {
		webURL(r, "public_url", c.PublicURL, "https://gate.example.com")
		c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	}
	if given(r, "tls", &c.TLS) {
		required(r, "tls.cert_file", c.TLS.CertFile, "a PEM file with the certificate, and then its chain")
		required(r, "tls.key_file", c.TLS.KeyFile, "a PEM file with the certificate's private key")
	}
	c.validateDoors(r)
	if given(r, "auth", &c.Auth) {
		c.Auth.validate(r, c.HasKerberosDoor())
	}
	c.validateSecretKey(r)
	for _, name := range slices.Sorted(maps.Keys(c.Catalogs)) {
		if catalog := c.Catalogs[name]; catalog.Type == HMS {
			c.validateMetastoreTLS(r, "catalogs."+name, catalog)
		}
	}
}

// given reports whether the file has the section at path. One that was left
// empty gets its defaults, to be found wanting: it must not pass for none.
func given[T any](r *report, path string, section **T) bool {
	if *section == nil && r.inFile(path) {
		*section = new(T)
		if d, ok := any(*section).(defaulter); ok {
			d.setDefaults()
		}
	}
	return *section != nil
}

func required(r *report, path, value, what string) {
	if value == "" {
		r.addf(path, "is required: %s", what)
	}
}

// webURL returns nil for a mistake. It never quotes text, which may hold a password.
func webURL(r *report, path, text, example string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		r.addf(path, "want a URL such as %s, with no user, query or fragment", example)
		return nil
	}
	return u
}

// Engines join an ID and a secret with a colon, and grants write a group with one.
var clientID = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,254}$`)

func (a *Auth) validate(r *report, byKerberos bool) {
	if given(r, "auth.oidc", &a.OIDC) {
		a.OIDC.validate(r)
	} else if len(a.Clients) == 0 && !byKerberos {
		r.addf("auth", "needs clients or oidc, or a catalog with thrift_kerberos, or nobody could call; to serve with no authentication, remove the key")
	}
	for _, id := range slices.Sorted(maps.Keys(a.Clients)) {
		switch path := "auth.clients." + id; {
		case !clientID.MatchString(id):
			// After a slip such as "etl:secret", the key holds a secret.
			r.addAtf(r.lines[path], "auth.clients: a client's ID may hold only letters, digits, _, -, . and @")
		case strings.EqualFold(id, "anonymous"):
			r.addf(path, "that name is kept for callers who cannot be identified")
		case a.Clients[id].Secret.IsZero():
			r.addf(path+".secret", "is required")
		}
	}
	atLeast(r, "auth.token_lifetime", a.TokenLifetime, time.Second)
}

func (o *OIDC) validate(r *report) {
	if u := webURL(r, "auth.oidc.issuer", o.Issuer, "https://idp.example.com"); u != nil && u.Scheme == "http" {
		if ip, _ := netip.ParseAddr(u.Hostname()); !ip.IsLoopback() && u.Hostname() != "localhost" {
			r.addf("auth.oidc.issuer", "must be https, or whoever is on the way to it could supply the keys")
		}
	}
	required(r, "auth.oidc.audience", o.Audience, "the aud claim of the tokens that are meant for lakegate")
	required(r, "auth.oidc.user_claim", o.UserClaim, "the claim that names the caller, such as sub")
	if given(r, "auth.oidc.console", &o.Console) {
		required(r, "auth.oidc.console.client_id", o.Console.ClientID, "the ID under which the console is registered at the provider")
	}
}

// MinSecretKey is the length of the shortest secret_key.
const MinSecretKey = 16

const secretKeyAdvice = "make one with `openssl rand -base64 32`"

func (c *Config) validateSecretKey(r *report) {
	switch key, err := c.SecretKey.Reveal(); {
	case err != nil:
		r.addf("secret_key", "%v", err)
	case key != "" && len(key) < MinSecretKey:
		r.addf("secret_key", "must have at least %d characters: %s", MinSecretKey, secretKeyAdvice)
	case key == "" && c.State != nil && c.Auth != nil && len(c.Auth.Clients) > 0:
		r.addf("auth.clients", "needs secret_key when state is in PostgreSQL, so that each replica accepts the others' tokens: %s", secretKeyAdvice)
	}
}

func (c *Config) validateMetastoreTLS(r *report, path string, catalog Catalog) {
	if catalog.ThriftTLS && c.TLS == nil {
		r.addf(path+".thrift_tls", "needs a certificate: set tls.cert_file and tls.key_file at the top level")
	}
	if catalog.ThriftTLS && catalog.ThriftListen == "" {
		r.addf(path+".thrift_tls", "has no effect without thrift_listen")
	}
	if r.inFile(path+".ca_file") && !catalog.TLS {
		r.addf(path+".ca_file", "has no effect without tls: true")
	}
}
