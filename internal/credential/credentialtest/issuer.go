// Package credentialtest stands in for the clouds' token services, and keeps output in which a test looks for secrets.
package credentialtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Tenant is the Azure tenant that a [Server] knows.
const Tenant = "tenant"

// Server is an HTTPS server on loopback. It is an Azure authority, and the
// token endpoint of [Server.ServiceAccountKey].
type Server struct {
	URL    string
	CAFile string // holds its certificate
}

// Start serves requests for an OAuth2 token with tokens, and all others with rest.
func Start(t testing.TB, tokens, rest http.HandlerFunc) Server {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch base := "https://" + r.Host + "/" + Tenant; {
		case strings.HasSuffix(r.URL.Path, "/.well-known/openid-configuration"):
			fmt.Fprintf(w, `{"issuer": %q, "authorization_endpoint": %q, "token_endpoint": %q}`, base+"/v2.0", base+"/authorize", base+"/token")
		case r.URL.Path == "/"+Tenant+"/token":
			tokens(w, r)
		default:
			rest(w, r)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return Server{URL: server.URL, CAFile: File(t, string(certificate))}
}

// Grant answers a request for a token, which lives for an hour.
func Grant(w http.ResponseWriter, token string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, token)
}

// GrantKeys answers an action of AWS's STS with keys that never expire. The secret key and the session token end in secret.
func GrantKeys(w http.ResponseWriter, action, id, secret string) {
	fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[2]s</AccessKeyId><SecretAccessKey>issued%[3]s</SecretAccessKey>
		<SessionToken>session%[3]s</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, id, secret)
}

// PrivateKey returns the PEM of the key in every [Server.ServiceAccountKey].
var PrivateKey = sync.OnceValue(func() string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
})

// ServiceAccountKey returns the JSON of a Google key file.
func (s Server) ServiceAccountKey() string {
	key, _ := json.Marshal(map[string]string{ // strings cannot fail
		"type": "service_account", "client_email": "gate@example.com",
		"private_key": PrivateKey(), "token_uri": s.URL + "/" + Tenant + "/token",
	})
	return string(key)
}

// File returns the path of a temporary file that holds content.
func File(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
