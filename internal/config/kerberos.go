package config

import (
	"regexp"
	"strings"
)

// Kerberos is lakegate's own identity in a realm: a principal and its keytab, or else a ticket cache.
type Kerberos struct {
	Principal string `yaml:"principal"`
	Keytab    string `yaml:"keytab"`
	// TicketCache is a file that kinit keeps fresh.
	TicketCache string `yaml:"ticket_cache"`
}

// MetastoreLogin holds the keys of a metastore that demands Kerberos.
type MetastoreLogin struct {
	// ServicePrincipal is the metastore's. _HOST stands for the host of each URI.
	ServicePrincipal string `yaml:"service_principal"`
	// Impersonate makes each caller's calls under that caller's name.
	Impersonate bool `yaml:"impersonate"`
}

var principalForm = regexp.MustCompile(`^[^/@\s]+(/[^/@\s]+)?(@[^/@\s]+)?$`)

func checkPrincipal(r *report, path, principal string) {
	if !principalForm.MatchString(principal) {
		r.addf(path, "want a principal, such as name/_HOST@EXAMPLE.COM, got %q", principal)
	}
}

func (c *Config) validateKerberos(r *report) {
	if c.Kerberos != nil {
		c.Kerberos.validate(r)
	}
	for name, catalog := range c.Catalogs {
		if catalog.Type == HMS {
			c.validateMetastoreLogin(r, "catalogs."+name, catalog)
		}
	}
}

func (k *Kerberos) validate(r *report) {
	switch {
	case k.TicketCache == "" && k.Keytab == "":
		r.addf("kerberos", "needs principal and keytab, or else ticket_cache")
	case k.TicketCache == "":
		checkPrincipal(r, "kerberos.principal", k.Principal)
	case k.Keytab != "" || k.Principal != "":
		r.addf("kerberos.ticket_cache", "cannot stand beside principal or keytab: the cache says whose it is")
	default:
		k.TicketCache = strings.TrimPrefix(k.TicketCache, "FILE:")
		if kind, _, ok := strings.Cut(k.TicketCache, ":"); ok && !strings.Contains(kind, "/") {
			r.addf("kerberos.ticket_cache", "must be a file, not of type %s: run kinit -c FILE:PATH", kind)
		}
	}
}

func (c *Config) validateMetastoreLogin(r *report, path string, catalog Catalog) {
	if catalog.ServicePrincipal == "" {
		if catalog.Impersonate {
			r.addf(path+".impersonate", "needs service_principal: only a metastore with Kerberos issues delegation tokens")
		}
		return
	}
	checkPrincipal(r, path+".service_principal", catalog.ServicePrincipal)
	if c.Kerberos == nil {
		r.addf(path+".service_principal", "needs a kerberos section, which says who lakegate is")
	}
	if catalog.Transport == "framed" {
		r.addf(path+".transport", "cannot be framed under service_principal: SASL has frames of its own")
	}
	if catalog.User != "" {
		r.addf(path+".user", "has no effect under service_principal: the metastore goes by the login")
	}
}
