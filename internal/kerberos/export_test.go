package kerberos

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/lakegate/lakegate/internal/credential"
)

// Realm stands in for a KDC that has one service.
type Realm struct {
	t       testing.TB
	Options Options // of a login as the service
	service principal
	keys    *keytab.Keytab
	version uint8
}

func NewRealm(t testing.TB, service string) *Realm {
	dir := t.TempDir()
	r := &Realm{t: t, keys: keytab.New(), Options: Options{
		Principal: service, Keytab: filepath.Join(dir, "keytab"), Config: filepath.Join(dir, "krb5.conf"),
		Policy: credential.Policy{Disabled: true},
	}}
	r.service, _ = parsePrincipal(service, "HOME")
	r.must(os.WriteFile(r.Options.Config, []byte("[libdefaults]\n default_realm = HOME\n dns_canonicalize_hostname = fallback\n"), 0o600))
	r.Rekey()
	r.WriteKeytab()
	return r
}

func (r *Realm) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Rekey gives the service a new key, which the keytab lacks until it is written.
func (r *Realm) Rekey() {
	r.version++
	r.keys = keytab.New()
	r.must(r.keys.AddEntry(r.service.name.PrincipalNameString(), r.service.realm, string('a'+r.version), time.Now(), r.version, ciphers[0]))
}

func (r *Realm) WriteKeytab() {
	b, err := r.keys.Marshal()
	r.must(err)
	r.must(os.WriteFile(r.Options.Keytab, b, 0o600))
}

// Ticket is good for an hour.
func (r *Realm) Ticket(client ...string) *Ticket {
	owner, now := newPrincipal("HOME", client...), time.Now().UTC()
	sealed, key, err := messages.NewTicket(owner.name, owner.realm, r.service.name, r.service.realm, types.NewKrbFlags(),
		r.keys, ciphers[0], int(r.version), now, now, now.Add(time.Hour), now.Add(time.Hour))
	r.must(err)
	return &Ticket{client: owner, sealed: sealed, key: key}
}

func (r *Realm) Acceptor() *Acceptor {
	login, err := NewLogin(r.Options)
	r.must(err)
	defer login.Close()
	a, err := login.Acceptor("")
	r.must(err)
	return a
}

// Claiming returns t as one who steals it might use it.
func (t Ticket) Claiming(name string) *Ticket {
	t.client = newPrincipal("HOME", name)
	return &t
}

// Replica returns an acceptor for the same service, which has seen nothing.
func (a *Acceptor) Replica() *Acceptor {
	return &Acceptor{service: a.service, keytab: a.keytab, kdcs: a.kdcs}
}

func (a *Acceptor) Principal() string { return a.service.String() }
