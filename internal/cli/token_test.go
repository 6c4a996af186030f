package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/certs/certstest"
)

const operatorConfig = `
auth:
  clients: {operator: {secret: "a+b c"}}
  grants: [{to: operator, allow: admin, on: "*"}]
`

func TestAnOperatorGetsATokenThatOutlivesARestart(t *testing.T) {
	t.Chdir(t.TempDir())
	url, stop := serveConfig(t, operatorConfig)
	wantReply(t, "GET", url+"/readyz", "", 200, "ok")
	wantRun(t, "status", exitFailure, "needs a bearer token", "--token-file", "lakegate token CLIENT")

	t.Setenv("LAKEGATE_CLIENT_SECRET", "wrong")
	wantRun(t, "token operator", exitFailure, "ID or secret is wrong")
	writeFile(t, "secret", "a+b c\n")
	wantRun(t, "token operator --secret-file secret --json", exitOK, `"expires_in": 3600`)
	var token strings.Builder
	Run(t.Context(), strings.Fields("token operator --secret-file secret"), &token, t.Output())
	writeFile(t, "token", token.String())
	stop()

	if info, err := os.Stat("data/secret.key"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the generated key is %v, %v", info, err)
	}
	_, stop = serveConfig(t, operatorConfig)
	t.Setenv("LAKEGATE_TOKEN", token.String())
	wantRun(t, "status", exitOK, "lake")
	t.Setenv("LAKEGATE_TOKEN", "stale")
	wantRun(t, "status --token-file token", exitOK, "lake")
	wantRun(t, "status --token-file absent", exitFailure, "--token-file", "absent")
	stop()

	_, stop = serveConfig(t, operatorConfig+"secret_key: another-key-altogether")
	wantRun(t, "status --token-file token", exitFailure, "has changed")
	stop()

	writeFile(t, "data/secret.key", "")
	writeFile(t, "gate.yaml", operatorConfig)
	wantRun(t, "serve --config gate.yaml --data data --listen 127.0.0.1:0", exitFailure, "too short")
}

func TestCommandsFollowAServersCertificate(t *testing.T) {
	t.Chdir(t.TempDir())
	files := certstest.New(t)
	url, stop := serveConfig(t, fmt.Sprintf("tls: {cert_file: %q, key_file: %q}", files.Cert, files.Key))
	wantRun(t, "status --ca-file "+files.CA, exitOK, "lake")
	wantRun(t, "status --ca-file "+certstest.New(t).CA, exitFailure, "unknown authority", "--ca-file")
	wantRun(t, "status --server "+strings.Replace(url, "https", "http", 1), exitFailure, "use https://")
	files.Replace(t)
	t.Setenv("LAKEGATE_CA_FILE", files.CA)
	wantRun(t, "status", exitOK, "lake")
	stop()

	url, _ = serveConfig(t, "")
	wantRun(t, "status --server "+strings.Replace(url, "http", "https", 1), exitFailure, "use http://")
}
