//go:build interop

package rig

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Realm is the realm of every [KDC].
const Realm = "LAKEGATE.TEST"

// The values of hadoop.rpc.protection.
const (
	Authentication = "authentication"
	Integrity      = "integrity"
	Privacy        = "privacy"
)

// KDCServer is a running MIT KDC. Services are on the host "localhost".
type KDCServer struct {
	*Server
	Config string // the path of its krb5.conf
}

// Principal is an account in a KDC.
type Principal struct {
	Name   string // with the realm
	Keytab string // the path of a keytab with its keys
}

// KDC starts a KDC with no principals. Until the test ends, KRB5_CONFIG points this process, and all that the rig
// starts, at it.
func KDC(t testing.TB) *KDCServer {
	t.Helper()
	s := newServer(t, "KDC")
	s.argv = []string{launcherPath(t, "kdc/run"), s.Dir, s.port}
	s.Start()
	kdc := &KDCServer{Server: s, Config: filepath.Join(s.Dir, "krb5.conf")}
	t.Setenv("KRB5_CONFIG", kdc.Config)
	return kdc
}

// Add creates a principal, such as "alice" or "hive/localhost". Tickets that it holds, and tickets for it, live for
// at most lifetime. Zero means a day.
func (s *KDCServer) Add(t testing.TB, name string, lifetime time.Duration) Principal {
	t.Helper()
	if lifetime == 0 {
		lifetime = 24 * time.Hour
	}
	p := Principal{Name: name + "@" + Realm, Keytab: filepath.Join(s.Dir, strings.ReplaceAll(name, "/", "_")+".keytab")}
	s.Admin(t, "addprinc", "-randkey", "+requires_preauth", "-maxlife", fmt.Sprintf("%.0fs", lifetime.Seconds()), p.Name)
	s.Rekey(t, p.Name, p.Keytab)
	return p
}

// Rekey gives a principal new keys and adds them to a keytab, which it creates if need be. Other keytabs go stale.
func (s *KDCServer) Rekey(t testing.TB, name, keytab string) {
	t.Helper()
	s.Admin(t, "ktadd", "-k", keytab, name)
}

// Admin runs one command of kadmin.
func (s *KDCServer) Admin(t testing.TB, command ...string) string {
	t.Helper()
	return Run(t, "kdc/tool", append([]string{s.Dir, "kadmin.local"}, command...)...)
}

// Kinit logs p in, and returns the path of a new ticket cache, for KRB5CCNAME.
func (s *KDCServer) Kinit(t testing.TB, p Principal) string {
	t.Helper()
	cache := filepath.Join(t.TempDir(), "tickets")
	Run(t, "kdc/tool", s.Dir, "kinit", "-k", "-t", p.Keytab, "-c", cache, p.Name)
	return cache
}

// KerberosSettings are the settings of a [Metastore] that runs as service and asks for a protection, such as [Privacy].
// Each proxy user, a short name, may act for anyone.
func KerberosSettings(service Principal, protection string, proxyUsers ...string) []string {
	return append(proxyUserSettings(proxyUsers),
		"hadoop.security.authentication=kerberos",
		"hadoop.rpc.protection="+protection,
		"hive.metastore.sasl.enabled=true",
		"hive.metastore.kerberos.principal="+service.Name,
		"hive.metastore.kerberos.keytab.file="+service.Keytab,
	)
}

func proxyUserSettings(users []string) []string {
	var settings []string
	for _, user := range users {
		settings = append(settings, "hadoop.proxyuser."+user+".hosts=127.0.0.1", "hadoop.proxyuser."+user+".users=*")
	}
	return settings
}
