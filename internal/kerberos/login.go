// Package kerberos keeps lakegate logged in to a realm, and speaks GSSAPI
// (RFC 4121) as a client and as a server. Messages and ciphers are gokrb5's.
package kerberos

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// Options configure a [Login]. It needs a Principal and a Keytab, or else a TicketCache.
type Options struct {
	Principal   string // _HOST stands for this machine
	Keytab      string
	TicketCache string // a file that something else keeps fresh
	// Config is the path of krb5.conf: by default KRB5_CONFIG, or else /etc/krb5.conf.
	Config string
	Policy credential.Policy
	Log    *slog.Logger
}

// Login is lakegate's own identity. Each of its tickets has a
// [credential.Manager], so one that cannot be had is errs.Unavailable until it can.
type Login struct {
	opts     Options
	kdcs     kdcs
	self     principal
	granting *credential.Manager[*Ticket]

	mu       sync.Mutex
	services map[string]*credential.Manager[*Ticket] // nil once closed
}

// NewLogin checks the files, and logs in in the background. The caller must call [Login.Close].
func NewLogin(opts Options) (*Login, error) {
	conf, err := readConfig(opts.Config)
	if err != nil {
		return nil, err
	}
	l := &Login{opts: opts, kdcs: kdcs{conf}, services: map[string]*credential.Manager[*Ticket]{}}
	path, obtain := opts.Keytab, func(ctx context.Context) (*Ticket, error) { return l.kdcs.logIn(ctx, l.self, opts.Keytab) }
	if opts.Keytab != "" {
		l.self, err = ownPrincipal(opts.Principal, l.DefaultRealm(), opts.Keytab)
	} else {
		path, obtain = opts.TicketCache, l.fromCache
		var cached *Ticket
		if cached, err = readTicketCache(path); err == nil {
			l.self = cached.client
		}
	}
	if err != nil {
		return nil, err
	}
	file, err := credential.ParseSecret("${file:" + path + "}") // for the manager to see it change
	if err != nil {
		return nil, err
	}
	l.granting = l.manage(l.self, obtain, file)
	return l, nil
}

func (l *Login) manage(p principal, obtain func(context.Context) (*Ticket, error), files ...credential.Secret) *credential.Manager[*Ticket] {
	return credential.NewManager(func(ctx context.Context) (*Ticket, time.Time, error) {
		t, err := obtain(ctx)
		if err != nil {
			return nil, time.Time{}, err
		}
		return t, t.expires, nil
	}, credential.Options{Name: p.String(), Policy: l.opts.Policy, Secrets: files, Log: l.opts.Log})
}

func (l *Login) fromCache(context.Context) (*Ticket, error) {
	t, err := readTicketCache(l.opts.TicketCache)
	switch {
	case err != nil:
		return nil, err
	case !t.client.is(l.self):
		return nil, fmt.Errorf("wrong principal: the ticket cache %s is now that of %s", l.opts.TicketCache, t.client)
	case !time.Now().Before(t.expires):
		return nil, fmt.Errorf("the ticket in %s expired at %s: run kinit", l.opts.TicketCache, t.expires.UTC().Format(time.RFC3339))
	}
	return t, nil
}

// Principal returns lakegate's own, in full.
func (l *Login) Principal() string { return l.self.String() }

// DefaultRealm returns that of krb5.conf.
func (l *Login) DefaultRealm() string { return l.kdcs.conf.LibDefaults.DefaultRealm }

// Service returns the tickets for a service, which are kept alive from now on.
// A principal without a realm is in that of its host, or else in lakegate's.
func (l *Login) Service(name string) (*credential.Manager[*Ticket], error) {
	realm := l.kdcs.conf.ResolveRealm(name[strings.LastIndexByte(name, '/')+1:])
	if realm == "" {
		realm = l.self.realm
	}
	service, err := parsePrincipal(name, realm)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.services == nil {
		return nil, errs.Unavailable.Errorf("lakegate is shutting down")
	}
	if l.services[name] == nil {
		l.services[name] = l.manage(service, func(ctx context.Context) (*Ticket, error) { return l.buy(ctx, service) })
	}
	return l.services[name], nil
}

func (l *Login) buy(ctx context.Context, service principal) (t *Ticket, err error) {
	for range 2 {
		var granting *credential.Lease[*Ticket]
		if granting, err = l.granting.Current(ctx); err != nil {
			return nil, err
		}
		t, err = l.kdcs.buy(ctx, granting.Value(), service)
		expiredMeanwhile := !time.Now().Before(granting.Value().expires)
		if !expiredMeanwhile && !refusedWith(err, errorcode.KRB_AP_ERR_TKT_EXPIRED, errorcode.KDC_ERR_TGT_REVOKED,
			errorcode.KRB_AP_ERR_BAD_INTEGRITY, errorcode.KRB_AP_ERR_BADKEYVER) {
			break
		}
		l.granting.Reject(granting)
	}
	return t, err
}

// Close stops all renewal.
func (l *Login) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, tickets := range l.services {
		tickets.Close()
	}
	l.services = nil
	l.granting.Close()
	return nil
}
