package config

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/auth/principal"
)

// ThriftKerberos makes the clients of a Thrift listener log in, by a ticket or by a delegation token.
type ThriftKerberos struct {
	Principal          string               `yaml:"principal"`  // in kerberos.keytab; empty for kerberos.principal
	Protection         []string             `yaml:"protection"` // some of Protections
	AuthToLocal        []string             `yaml:"auth_to_local"`
	ProxyUsers         map[string]ProxyUser `yaml:"proxy_users"`
	TokenRenewInterval Duration             `yaml:"token_renew_interval"`
	TokenMaxLifetime   Duration             `yaml:"token_max_lifetime"`
}

// Protections are the values of hadoop.rpc.protection, from the weakest.
var Protections = []string{"authentication", "integrity", "privacy"}

// ProxyUser says for whom a user may obtain delegation tokens.
type ProxyUser struct {
	Users    []string       `yaml:"users"`    // "*" for anyone
	Networks []netip.Prefix `yaml:"networks"` // none for any
}

func (k *ThriftKerberos) setDefaults() {
	k.Protection, k.AuthToLocal = Protections, []string{"DEFAULT"}
	k.TokenRenewInterval, k.TokenMaxLifetime = Duration(24*time.Hour), Duration(7*24*time.Hour)
}

// Rules returns those of AuthToLocal, whose items may each hold several.
func (k *ThriftKerberos) Rules() ([]principal.Rule, error) {
	return principal.ParseRules(strings.Join(k.AuthToLocal, "\n"))
}

// HasKerberosDoor reports whether any Thrift listener makes its clients log in.
func (c *Config) HasKerberosDoor() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.Catalogs)), func(c Catalog) bool { return c.ThriftKerberos != nil })
}

func (c *Config) validateDoors(r *report) {
	for _, name := range slices.Sorted(maps.Keys(c.Catalogs)) {
		path, catalog := "catalogs."+name+".thrift_kerberos", c.Catalogs[name]
		if catalog.Type != HMS || !given(r, path, &catalog.ThriftKerberos) {
			continue
		}
		c.Catalogs[name] = catalog
		if catalog.ThriftListen == "" {
			r.addf(path, "has no effect without thrift_listen")
		}
		if c.Kerberos == nil || c.Kerberos.Keytab == "" {
			r.addf(path, "needs the key that clients' tickets are for: set kerberos.principal and kerberos.keytab at the top level")
		}
		if c.State != nil && c.SecretKey.IsZero() {
			r.addf(path, "needs secret_key when state is in PostgreSQL, so that each replica accepts the others' delegation tokens: %s", secretKeyAdvice)
		}
		catalog.ThriftKerberos.validate(r, path)
	}
}

func (k *ThriftKerberos) validate(r *report, path string) {
	if k.Principal != "" {
		checkPrincipal(r, path+".principal", k.Principal)
	}
	// hadoop.rpc.protection has commas.
	k.Protection = strings.Fields(strings.ReplaceAll(strings.Join(k.Protection, " "), ",", " "))
	if len(k.Protection) == 0 {
		oneOf(r, path+".protection", "", Protections...)
	}
	for _, protection := range k.Protection {
		oneOf(r, path+".protection", protection, Protections...)
	}
	if rules, err := k.Rules(); err != nil {
		r.addf(path+".auth_to_local", "%v", err)
	} else if len(rules) == 0 {
		r.addf(path+".auth_to_local", "needs a rule, or nobody could log in")
	}
	for _, user := range slices.Sorted(maps.Keys(k.ProxyUsers)) {
		path, users := fmt.Sprintf("%s.proxy_users.%s", path, user), k.ProxyUsers[user].Users
		if len(users) == 0 {
			r.addf(path+".users", `is required: those for whom it may obtain tokens, or "*"`)
		}
		if strings.ContainsAny(user+strings.Join(users, ""), "/@, ") {
			r.addf(path, "want users' names as auth_to_local gives them, with no /, @, comma or space")
		}
	}
	atLeast(r, path+".token_renew_interval", k.TokenRenewInterval, time.Second)
	atLeast(r, path+".token_max_lifetime", k.TokenMaxLifetime, time.Second)
}
