//go:build interop

package kerberos

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/oauth2/clientcredentials"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/rig"
)

func testImpersonation(t *testing.T, c *cluster) {
	opts := hive.Options{URIs: []string{c.metastoreURI()}, MaxConnections: 1}
	t.Run("the metastore sees each user", func(t *testing.T) {
		client := metastoreClient(t, logInAs(t, byKeytab(c.gateway)), metastorePrincipal, opts)
		token, err := rig.Relay(t.Context(), client, "get_delegation_token", wire.String("carol"), wire.String("carol"))
		if err != nil {
			t.Fatal(err)
		}
		for _, user := range []string{"alice", "bob", "alice"} { // its refusal says whom it saw
			_, err := rig.Relay(asUser(t.Context(), user), client, "renew_delegation_token", token)
			wantUnavailable(t, err, user+" tries to renew")
		}
	})
	t.Run("a token is renewed and cancelled", func(t *testing.T) {
		var log strings.Builder
		logged := opts
		logged.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		client := metastoreClient(t, logInAs(t, byKeytab(c.gateway)), metastorePrincipal, logged)
		_, err := client.Databases(asUser(t.Context(), "alice"))
		client.Close()
		if err != nil || strings.Contains(log.String(), "cannot") || !strings.Contains(log.String(), "renewing in 18h") {
			t.Errorf("got %v, and the log has %s", err, &log)
		}
	})
	t.Run("a missing proxy-user setting is named", func(t *testing.T) {
		client := metastoreClient(t, logInAs(t, byKeytab(c.bob)), metastorePrincipal, opts)
		_, err := client.Databases(asUser(t.Context(), "alice"))
		wantUnavailable(t, err, "hadoop.proxyuser.*")
	})
	t.Run("over REST", func(t *testing.T) {
		alice, _, _ := impersonating(t, c, c.metastore())
		alice.Want(t, "POST /v1/hive/namespaces", `{"namespace": ["alices"]}`, 200)
		alice.Want(t, "GET /v1/hive/namespaces/alices", "", 200, `"hive.metastore.database.owner":"alice"`)
		alice.Want(t, "POST /v1/hive/namespaces/alices/tables", emptyTable, 200)
		alice.Want(t, "POST /v1/hive/namespaces/alices/tables/t", setProperty, 200)
		alice.Want(t, "DELETE /v1/hive/namespaces/alices/tables/t", "", 204)
		alice.Want(t, "DELETE /v1/hive/namespaces/alices", "", 204)
	})
	t.Run("an anonymous caller does not get lakegate's rights", func(t *testing.T) {
		server := rig.Lakegate(t, impersonatingConfig(c, c.metastore(), ""))
		rig.Caller{URL: server.URL}.Want(t, "GET /v1/hive/namespaces", "", 403, "only those who log in")
	})
	if rig.Full() {
		t.Run("short tokens, a restart and a revoke", func(t *testing.T) { testTokensAndRevokes(t, c) })
	}
}

const (
	emptyTable  = `{"name": "t", "schema": {"type": "struct", "fields": [{"id": 1, "name": "n", "type": "int", "required": false}]}}`
	setProperty = `{"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}`
)

func impersonatingConfig(c *cluster, metastore *rig.HMS, moreKeys string) string {
	return fmt.Sprintf(`
kerberos: {principal: %q, keytab: %q}
cache: {unannounced_ttl: 1s}
catalogs: {hive: {type: hms, uri: %q, location: %q, service_principal: %q, impersonate: true, %s}}
`, c.gateway.Name, c.gateway.Keytab, byName(metastore.URI), metastore.Warehouse, metastorePrincipal, moreKeys)
}

func impersonating(t *testing.T, c *cluster, metastore *rig.HMS) (alice, bob rig.Caller, door string) {
	t.Helper()
	const secret = "a-secret-of-the-test"
	door = rig.FreeAddr(t)
	server := rig.Lakegate(t, impersonatingConfig(c, metastore, fmt.Sprintf("thrift_listen: %q, thrift_kerberos: {}", door))+fmt.Sprintf(`
auth:
  clients: {alice: {secret: %q}, bob: {secret: %[1]q}}
  grants: [{to: alice, allow: write, on: hive}, {to: bob, allow: write, on: hive}, {to: dora, allow: read, on: hive}]
`, secret))
	callerOf := func(id string) rig.Caller {
		login := clientcredentials.Config{ClientID: id, ClientSecret: secret, TokenURL: server.URL + "/v1/oauth/tokens"}
		return rig.Caller{URL: server.URL, Client: login.Client(t.Context())}
	}
	return callerOf("alice"), callerOf("bob"), "thrift://" + door
}

// testTokensAndRevokes has a metastore that goes by the permissions of a table's folder.
func testTokensAndRevokes(t *testing.T, c *cluster) {
	const table, maxLifetime = "GET /v1/hive/namespaces/db/tables/t", 8 * time.Second
	const authorization = "org.apache.hadoop.hive.ql.security."
	metastore := rig.Metastore(t, rig.Hive3, append(rig.KerberosSettings(c.hive, rig.Privacy, "lakegate"),
		"hive.cluster.delegation.token.renew-interval=4000",
		fmt.Sprint("hive.cluster.delegation.token.max-lifetime=", maxLifetime.Milliseconds()),
		"hive.metastore.pre.event.listeners="+authorization+"authorization.AuthorizationPreEventListener",
		"hive.security.metastore.authorization.manager="+authorization+"authorization.StorageBasedAuthorizationProvider",
	)...)
	warehouse := strings.TrimPrefix(metastore.Warehouse, "file://")
	permit := func(mode os.FileMode, folder string) {
		t.Helper()
		path := filepath.Join(warehouse, folder)
		if err := os.MkdirAll(path, mode); err != nil {
			t.Fatal(err)
		}
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
	}
	for _, folder := range []string{"", "db.db", "db.db/t"} {
		permit(0o777, folder)
	}
	placed := strings.Replace(emptyTable, "{", fmt.Sprintf(`{"location": "%s/db.db/t", `, metastore.Warehouse), 1)
	alice, bob, door := impersonating(t, c, metastore)
	alice.Want(t, "POST /v1/hive/namespaces", `{"namespace": ["db"]}`, 200)
	alice.Want(t, "POST /v1/hive/namespaces/db/tables", placed, 200)

	for end := time.Now().Add(3 * maxLifetime); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		alice.Want(t, table, "", 200)
	}
	metastore.Stop() // and with it, its store of tokens
	metastore.Start()
	awaitStatus(t, alice, table, 200)

	permit(0o700, "db.db/t")
	bob.Want(t, table, "", 403, "user=bob") // not from what was kept for alice
	time.Sleep(time.Second)                 // unannounced_ttl
	alice.Want(t, table, "", 403, "user=alice")

	client := metastoreClient(t, logInAs(t, byKeytab(c.kdc.Add(t, "dora", 0))), c.gateway.Name, hive.Options{URIs: []string{door}})
	_, err := client.Table(t.Context(), hive.TableName{Database: "db", Table: "t"})
	wantUnavailable(t, err, "user=dora")
}
