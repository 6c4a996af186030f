//go:build interop

package tls_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

func TestTrinoOutlivesItsTokens(t *testing.T) {
	const lifetime = 5 * time.Second
	g := startGateway(t, clients+fmt.Sprint("  token_lifetime: ", lifetime))
	t.Setenv("JAVA_TOOL_OPTIONS", "-Djavax.net.ssl.trustStore="+trustStore(t, g.files.CA)+" -Djavax.net.ssl.trustStorePassword="+storePassword)
	t.Setenv("LAKEGATE_CA_FILE", g.files.CA)
	trino := rig.SQL(t, "trino", rig.Link{Gate: g.Server, Client: "etl", Secret: clientSecret})
	trino.Query(t, "CREATE SCHEMA lake.first")
	time.Sleep(3 * lifetime)
	trino.Query(t, "CREATE SCHEMA lake.second")
	g.etl.Want(t, "GET /v1/lake/namespaces", "", 200, `[["first"],["second"]]`)
}
