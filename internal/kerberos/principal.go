package kerberos

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/lakegate/lakegate/internal/errs"
)

const hostPattern = "/_HOST"

// ForHost puts host in the place of _HOST, as Hadoop does.
func ForHost(principal, host string) string {
	name, _, _ := strings.Cut(principal, "@")
	if service, ok := strings.CutSuffix(name, hostPattern); ok {
		return service + "/" + strings.ToLower(host) + principal[len(name):]
	}
	return principal
}

// principal is a name in a realm.
type principal struct {
	name  types.PrincipalName
	realm string
}

func parsePrincipal(text, defaultRealm string) (principal, error) {
	name, realm, _ := strings.Cut(text, "@")
	p := newPrincipal(cmp.Or(realm, defaultRealm), strings.Split(name, "/")...)
	if !p.isPlain() {
		return p, errs.Invalid.Errorf("the principal %q is not of the form name@REALM or name/host@REALM", text)
	}
	return p, nil
}

func newPrincipal(realm string, parts ...string) principal {
	return principal{types.PrincipalName{NameType: nametype.KRB_NT_PRINCIPAL, NameString: parts}, realm}
}

// grantor returns the principal whose tickets, issued in one realm, buy tickets in another.
func grantor(of, issuedIn string) principal {
	return principal{types.PrincipalName{NameType: nametype.KRB_NT_SRV_INST, NameString: []string{"krbtgt", of}}, issuedIn}
}

// isPlain reports whether p's text stands for no other principal.
func (p principal) isPlain() bool {
	odd := func(part string) bool { return part == "" || strings.ContainsAny(part, "/@") }
	return len(p.name.NameString) > 0 && !odd(p.realm) && !slices.ContainsFunc(p.name.NameString, odd)
}

func (p principal) is(other principal) bool {
	return p.realm == other.realm && p.name.Equal(other.name)
}

func (p principal) String() string { return p.name.PrincipalNameString() + "@" + p.realm }
