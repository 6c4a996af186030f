//go:build interop

package tls_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/certs/certstest"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestHive(t *testing.T) {
	versions := []string{rig.Hive3}
	if rig.Full() {
		versions = []string{rig.Hive2, rig.Hive3, rig.Hive4}
	}
	for _, version := range versions {
		t.Run(version, func(t *testing.T) { testHive(t, version) })
		if rig.Full() {
			t.Run(version+" without SSL", func(t *testing.T) {
				g := startGateway(t, clients+fmt.Sprintf("catalogs: {hive: {type: hms, uri: %q, location: %q, tls: true, timeout: 5s}}",
					rig.Metastore(t, version).URI, t.TempDir()))
				g.etl.Want(t, "GET /v1/hive/namespaces", "", 503, "remove tls: true")
			})
		}
	}
}

// testHive mounts one metastore that has SSL several times over, with right and wrong settings.
func testHive(t *testing.T, version string) {
	keys, certificate := keyStore(t)
	metastore := rig.Metastore(t, version,
		"hive.metastore.use.SSL=true", "hive.metastore.keystore.path="+keys, "hive.metastore.keystore.password="+storePassword)
	securedDoor, openDoor, strangers := rig.FreeAddr(t), rig.FreeAddr(t), certstest.New(t).CA
	g := startGateway(t, clients+fmt.Sprintf(`
catalogs:
  hive: &hive {type: hms, uri: %q, location: %q, tls: true, ca_file: %q, thrift_listen: %q, thrift_tls: true}
  open: {<<: *hive, thrift_listen: %q, thrift_tls: false}
  clear: {type: hms, uri: %[1]q, location: %[2]q}
  doubting: {type: hms, uri: %[1]q, location: %[2]q, tls: true, ca_file: %[6]q}
  misnamed: {type: hms, uri: %[7]q, location: %[2]q, tls: true, ca_file: %[3]q}
`, metastore.URI, metastore.Warehouse, certificate, securedDoor, openDoor, strangers, strings.Replace(metastore.URI, "127.0.0.1", "localhost", 1)))

	t.Run("wrong settings toward the metastore are named", func(t *testing.T) {
		g.etl.Want(t, "GET /v1/clear/namespaces", "", 503, "the server speaks TLS: set tls: true")
		g.etl.Want(t, "GET /v1/misnamed/namespaces", "", 503, "localhost")
		g.etl.Want(t, "GET /v1/doubting/namespaces", "", 503, "ca_file must hold")
	})
	t.Run("a mended ca_file needs no restart", func(t *testing.T) {
		content, err := os.ReadFile(certificate)
		if err == nil {
			err = os.WriteFile(strangers, content, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		g.etl.Want(t, "GET /v1/doubting/namespaces", "", 200, "default")
	})
	t.Run("a table is made and changed", func(t *testing.T) {
		g.etl.Want(t, "POST /v1/hive/namespaces", `{"namespace": ["sales"]}`, 200)
		g.etl.Want(t, "POST /v1/hive/namespaces/sales/tables",
			`{"name": "orders", "schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}}`, 200)
		g.etl.Want(t, "POST /v1/hive/namespaces/sales/tables/orders",
			`{"requirements": [], "updates": [{"action": "set-properties", "updates": {"over": "tls"}}]}`, 200, `"over":"tls"`)
	})
	t.Run("Hive's client meets the door", func(t *testing.T) {
		g.files.Replace(t) // so that the client trusts only a certificate that came after the start
		lines := strings.Split(rig.Run(t, "hms/client", version, "testdata/Ask.java", "asked", trustStore(t, g.files.CA), storePassword,
			"thrift://"+securedDoor, "true", "thrift://"+securedDoor, "false", "thrift://"+openDoor, "true"), "\n")
		for i, want := range []string{"[asked]", "this door speaks only TLS", "TTransportException"} {
			if i >= len(lines) || !strings.Contains(lines[i], want) {
				t.Errorf("line %d of %q lacks %q", i, lines, want)
			}
		}
		if !strings.Contains(g.Log(), "thrift_tls is not set") {
			t.Error("the log does not say why the client with SSL was refused")
		}
	})
}
