//go:build interop

// Package tls_test puts TLS between lakegate and Hive's own server and client, and tokens between it and an engine.
package tls_test

import (
	"context"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/lakegate/lakegate/internal/certs/certstest"
	"github.com/lakegate/lakegate/interop/rig"
)

const (
	storePassword = "changeit"
	clientSecret  = "s3cret+/="
	clients       = `
auth:
  clients: {etl: {secret: "` + clientSecret + `"}}
  grants: [{to: etl, allow: admin, on: "*"}, {to: anonymous, allow: admin, on: "*"}]
`
)

func keytool(t *testing.T, store string, args ...string) {
	t.Helper()
	args = append(args, "-alias", "only", "-keystore", store, "-storetype", "JKS", "-storepass", storePassword, "-noprompt")
	if out, err := exec.CommandContext(t.Context(), "keytool", args...).CombinedOutput(); err != nil {
		t.Fatalf("keytool: %v\n%s", err, out)
	}
}

// keyStore returns a Java server's key for 127.0.0.1, and the certificate that it has signed for itself.
func keyStore(t *testing.T) (store, certificate string) {
	t.Helper()
	store, certificate = filepath.Join(t.TempDir(), "keys.jks"), filepath.Join(t.TempDir(), "server.pem")
	keytool(t, store, "-genkeypair", "-keyalg", "EC", "-keypass", storePassword, "-dname", "CN=metastore", "-ext", "SAN=ip:127.0.0.1")
	keytool(t, store, "-exportcert", "-rfc", "-file", certificate)
	return store, certificate
}

func trustStore(t *testing.T, caFile string) string {
	t.Helper()
	store := filepath.Join(t.TempDir(), "trust.jks")
	keytool(t, store, "-importcert", "-file", caFile)
	return store
}

// gateway is a lakegate over TLS, and a client of it that logs in as etl.
type gateway struct {
	*rig.Server
	files certstest.Files
	etl   rig.Caller
}

func startGateway(t *testing.T, config string) gateway {
	t.Helper()
	files := certstest.New(t)
	server := rig.LakegateOverTLS(t, files.Cert, files.Key, config)
	base := &http.Client{Transport: &http.Transport{TLSClientConfig: files.Client(t)}, Timeout: time.Minute}
	login := clientcredentials.Config{ClientID: "etl", ClientSecret: clientSecret, TokenURL: server.URL + "/v1/oauth/tokens", AuthStyle: oauth2.AuthStyleInHeader}
	return gateway{server, files, rig.Caller{URL: server.URL, Client: login.Client(context.WithValue(t.Context(), oauth2.HTTPClient, base))}}
}
