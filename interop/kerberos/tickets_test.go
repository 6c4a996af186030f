//go:build interop

package kerberos

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/kerberos"
	"github.com/lakegate/lakegate/interop/rig"
)

func testTickets(t *testing.T, c *cluster) {
	t.Run("that live for seconds", func(t *testing.T) { testShortTickets(t, c) })
	t.Run("from a cache", func(t *testing.T) {
		login := logInAs(t, kerberos.Options{TicketCache: c.kdc.Kinit(t, c.alice)})
		client := metastoreClient(t, login, metastorePrincipal, hive.Options{URIs: []string{c.metastoreURI()}})
		if _, err := client.Databases(t.Context()); err != nil || login.Principal() != c.alice.Name {
			t.Errorf("as %s: %v", login.Principal(), err)
		}
	})
	t.Run("a stale keytab is named, and a rotated one is picked up", func(t *testing.T) {
		for _, preauth := range []string{"+requires_preauth", "-requires_preauth"} {
			p := c.kdc.Add(t, "rotated"+strings.Replace(preauth, "+", "_", 1), 0)
			c.kdc.Admin(t, "modprinc", preauth, p.Name)
			next := filepath.Join(t.TempDir(), "next.keytab")
			c.kdc.Rekey(t, p.Name, next)
			login := logInAs(t, byKeytab(p))
			err := buyTicket(t, login)
			wantUnavailable(t, err, "is stale: its key for "+p.Name)

			if err := os.Rename(next, p.Keytab); err != nil {
				t.Fatal(err)
			}
			if err := buyTicket(t, login); err != nil {
				t.Error(err)
			}
		}
	})
	t.Run("a principal that the KDC lacks is named", func(t *testing.T) {
		p := c.kdc.Add(t, "deleted", 0)
		c.kdc.Admin(t, "delprinc", "-force", p.Name)
		err := buyTicket(t, logInAs(t, byKeytab(p)))
		wantUnavailable(t, err, "wrong principal: the KDC does not know "+p.Name)
	})
	t.Run("clock skew is named", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { // whose clock is years behind the KDC's
			err := buyTicket(t, logInAs(t, byKeytab(c.alice)))
			wantUnavailable(t, err, "clock skew: the clocks of lakegate and the KDC")
		})
	})
}

// buyTicket asks for one to the login itself, since the metastore takes none without preauthentication.
func buyTicket(t *testing.T, login *kerberos.Login) error {
	tickets, err := login.Service(login.Principal())
	if err == nil {
		_, err = tickets.Current(t.Context())
	}
	return err
}

func testShortTickets(t *testing.T, c *cluster) {
	const lifetime, lifetimes, list = 2 * time.Second, 10, "GET /v1/hive/namespaces"
	brief := c.kdc.Add(t, "brief", lifetime)
	server := rig.Lakegate(t, fmt.Sprintf(`
kerberos: {principal: %q, keytab: %q}
catalogs: {hive: {type: hms, uri: %q, location: %q, service_principal: %q}}
`, brief.Name, brief.Keytab, c.metastoreURI(), c.metastore().Warehouse, metastorePrincipal))
	caller := rig.Caller{URL: server.URL}
	caller.Want(t, "POST /v1/hive/namespaces", `{"namespace": ["brief"]}`, 200)

	rounds := 0
	for end := time.Now().Add(lifetimes * lifetime); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		rounds++
		caller.Want(t, "POST /v1/hive/namespaces/brief/properties", fmt.Sprintf(`{"updates": {"round": "%d"}}`, rounds), 200)
		caller.Want(t, "GET /v1/hive/namespaces/brief", "", 200, fmt.Sprintf(`"round":"%d"`, rounds))
	}
	bought := strings.Count(c.kdc.Log(), brief.Name+" for "+c.hive.Name)
	if t.Logf("%d rounds, on %d tickets", rounds, bought); bought < lifetimes {
		t.Errorf("the KDC issued %d tickets for the metastore in %d lifetimes", bought, lifetimes)
	}

	func() {
		c.kdc.Stop()
		defer c.kdc.Start()
		awaitStatus(t, caller, list, 503)
		caller.Want(t, list, "", 503, "the KDC of "+rig.Realm+" is unreachable")
		caller.Want(t, "POST /v1/hive/namespaces", `{"namespace": ["unsent"]}`, 503, "ServiceUnavailableException")
		caller.Want(t, "GET /admin/v1/status", "", 200, `{"kind":"kerberos","name":"ticket for `+c.hive.Name+`","usable":false,"expires_at":`)
		caller.Want(t, "GET /admin/v1/status", "", 200, `"health":{"state":"down"`)
	}()
	if reply := awaitStatus(t, caller, list, 200); strings.Contains(reply, "unsent") {
		t.Errorf("a refused write took effect: %s", reply)
	}
	caller.Want(t, "DELETE /v1/hive/namespaces/brief", "", 204)
}
