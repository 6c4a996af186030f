// Package principal says which user a Kerberos principal is, by rules in the syntax of Hadoop's auth_to_local.
package principal

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/errs"
)

// Users maps principals to the names that grants use.
type Users struct {
	Rules        []Rule // the first that applies decides
	DefaultRealm string
	// Reserved reports whether a name stands for something else in grants.
	Reserved func(name string) bool
}

var (
	nameSyntax = regexp.MustCompile(`^([^/@]+)(?:/([^/@]+))?@([^/@]+)$`)
	userSyntax = regexp.MustCompile(`^[^/@\pZ\pC]+$`)
)

const maxUser = 255

// Of returns the user of a principal. A name with no realm is taken for a user's already.
func (u Users) Of(name string) (user string, _ error) {
	user, mapped := name, true
	if strings.Contains(name, "@") {
		user, mapped = u.apply(name)
	}
	switch {
	case !mapped:
		return "", errs.Forbidden.Errorf("no rule of auth_to_local maps %.300q to a user (DEFAULT covers only the realm %s)", name, u.DefaultRealm)
	case !userSyntax.MatchString(user) || !utf8.ValidString(user) || len(user) > maxUser:
		return "", errs.Forbidden.Errorf("%.300q would be the user %.300q, but a user's name has 1 to %d bytes and no /, @ or space", name, user, maxUser)
	case u.Reserved(user):
		return "", errs.Forbidden.Errorf("%q would be the user %q, and pass for a client, a group or anonymous in grants", name, user)
	}
	return user, nil
}

func (u Users) apply(name string) (user string, mapped bool) {
	m := nameSyntax.FindStringSubmatch(name)
	if m == nil {
		return "", false
	}
	parts := []string{m[3], m[1]}
	if m[2] != "" {
		parts = append(parts, m[2])
	}
	for _, rule := range u.Rules {
		if user, mapped = rule.apply(parts, u.DefaultRealm); mapped {
			break
		}
	}
	return user, mapped
}
