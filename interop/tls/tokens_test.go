//go:build interop

package tls_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

func TestAHangUpReopensTheAuditLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	g := startGateway(t, clients+fmt.Sprintf("audit: {path: %q}", path))
	g.want(t, "POST /v1/lake/namespaces", `{"namespace": ["before"]}`, 200, "")
	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}
	g.HangUp()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(g.Log(), "reopened the audit log"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the audit log was not reopened")
		}
	}
	g.want(t, "POST /v1/lake/namespaces", `{"namespace": ["after"]}`, 200, "")
	if lines, err := os.ReadFile(path); strings.Count(string(lines), "\n") != 1 || !strings.Contains(string(lines), "lake.after") {
		t.Errorf("the new file holds %q, %v", lines, err)
	}
}

func TestTrinoOutlivesItsTokens(t *testing.T) {
	const lifetime = 5 * time.Second
	g := startGateway(t, clients+fmt.Sprint("  token_lifetime: ", lifetime))
	t.Setenv("JAVA_TOOL_OPTIONS", "-Djavax.net.ssl.trustStore="+trustStore(t, g.files.CA)+" -Djavax.net.ssl.trustStorePassword="+storePassword)
	t.Setenv("LAKEGATE_CA_FILE", g.files.CA)
	trino := rig.SQL(t, "trino", rig.Link{Gate: g.Server, Client: "etl", Secret: clientSecret})
	trino.Query(t, "CREATE SCHEMA lake.first")
	time.Sleep(3 * lifetime)
	trino.Query(t, "CREATE SCHEMA lake.second")
	g.want(t, "GET /v1/lake/namespaces", "", 200, `[["first"],["second"]]`)
}
