package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"github.com/lakegate/lakegate/internal/errs"
)

// maxFileSize is far above any keytab, and stops a path such as /dev/zero.
const maxFileSize = 1 << 20

var errMalformed = errors.New("it is malformed")

// decode runs one of gokrb5's parsers on bytes from outside. They panic on some
// that are cut short, and their errors may quote keys, so neither gets out.
func decode(parse func() error) (err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = errMalformed
		}
	}()
	return parse()
}

func readFile(what, path string, parse func([]byte) error) error {
	f, err := os.Open(path)
	if err != nil {
		return errs.Invalid.Errorf("cannot read the %s: %w", what, err)
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxFileSize))
	if err == nil {
		err = parse(content)
	}
	if err != nil {
		return errs.Invalid.Errorf("cannot read the %s %s: %w", what, path, err)
	}
	return nil
}

// unusedSetting matches those that gokrb5 cannot read: the common value "fallback", and a block inside a realm's.
var unusedSetting = regexp.MustCompile(`(?m)^\s*(dns_canonicalize_hostname\s*=|auth_to_local_names\s*=\s*\{[^}]*\}).*$`)

// readConfig reads the first of a list of files that exists.
func readConfig(list string) (conf *config.Config, _ error) {
	paths := filepath.SplitList(cmp.Or(list, os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	first := slices.IndexFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
	err := readFile("Kerberos configuration (KRB5_CONFIG)", paths[max(first, 0)], func(text []byte) error {
		var refusal error
		return cmp.Or(decode(func() error {
			conf, refusal = config.NewFromString(unusedSetting.ReplaceAllString(string(text), ""))
			if conf != nil { // it only passed over a setting
				refusal = nil
			}
			return nil
		}), refusal)
	})
	if err != nil {
		return nil, err
	}
	conf.LibDefaults.Canonicalize = false // a reply must name what was asked for
	return conf, nil
}

func readKeytab(path string) (*keytab.Keytab, error) {
	keys := keytab.New()
	return keys, readFile("keytab", path, func(b []byte) error {
		return decode(func() error { return keys.Unmarshal(b) })
	})
}

// keysOf returns the keys that a keytab has for p, and the newest of their versions.
func keysOf(path string, p principal) (_ *keytab.Keytab, newest uint32, _ error) {
	all, err := readKeytab(path)
	if err != nil {
		return nil, 0, err
	}
	own := keytab.New()
	for _, e := range all.Entries {
		if p.is(newPrincipal(e.Principal.Realm, e.Principal.Components...)) {
			own.Entries, newest = append(own.Entries, e), max(newest, e.KVNO)
		}
	}
	if len(own.Entries) == 0 {
		return nil, 0, errs.Invalid.Errorf("wrong principal: the keytab %s has no key for %s, only for [%s]",
			path, p, strings.Join(principalsIn(all), ", "))
	}
	return own, newest, nil
}

func principalsIn(keys *keytab.Keytab) (names []string) {
	for _, e := range keys.Entries {
		names = append(names, e.Principal.String())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ownPrincipal reads _HOST as this machine's name, and checks that the keytab has
// keys for the result. If that name lacks its domain, the keytab supplies it.
func ownPrincipal(text, defaultRealm, path string) (principal, error) {
	host, _ := os.Hostname() // without one, _HOST gives a principal that is refused
	p, err := parsePrincipal(ForHost(text, host), defaultRealm)
	if err != nil {
		return p, err
	}
	all, err := readKeytab(path)
	if err != nil {
		return p, err
	}
	if names := principalsIn(all); strings.Contains(text, hostPattern) && !slices.Contains(names, p.String()) {
		for _, name := range names {
			if strings.HasPrefix(name, p.name.PrincipalNameString()+".") && strings.HasSuffix(name, "@"+p.realm) {
				return parsePrincipal(name, "")
			}
		}
	}
	_, _, err = keysOf(path, p)
	return p, err
}

// readTicketCache returns the ticket-granting ticket that kinit left.
func readTicketCache(path string) (*Ticket, error) {
	var t *Ticket
	err := readFile("ticket cache", path, func(b []byte) error {
		var cache credentials.CCache
		if err := decode(func() error { return cache.Unmarshal(b) }); err != nil {
			return err
		}
		owner := principal{cache.GetClientPrincipalName(), cache.GetClientRealm()}
		entry, ok := cache.GetEntry(grantor(owner.realm, owner.realm).name)
		if !ok {
			return fmt.Errorf("it has no ticket-granting ticket for %s: run kinit", owner)
		}
		t = &Ticket{client: owner, key: entry.Key, expires: entry.EndTime}
		return decode(func() error { return t.sealed.Unmarshal(entry.Ticket) })
	})
	return t, err
}
