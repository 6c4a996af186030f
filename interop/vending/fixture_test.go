//go:build interop

// Package vending has clients that hold no storage key reach their tables' files, and no others.
package vending

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/interop/rig"
)

// The clients. Each one's secret is secretOf its name.
const (
	writer = "etl"
	reader = "analyst"
)

func secretOf(client string) string { return "the-secret-of-" + client }

// startGate serves one native catalog, from one storage entry.
func startGate(t *testing.T, name, location, storage, tokenLifetime string) *rig.Server {
	t.Helper()
	return rig.Lakegate(t, fmt.Sprintf(`
catalogs:
  %[1]s: {type: native, location: %[2]q}
storage:
  - %[3]s
auth:
  token_lifetime: %[4]s
  clients: {%[5]s: {secret: %[6]s}, %[7]s: {secret: %[8]s}}
  grants:
    - {to: %[5]s, allow: write, on: %[1]s}
    - {to: %[7]s, allow: read, on: %[1]s}
`, name, location, storage, tokenLifetime, writer, secretOf(writer), reader, secretOf(reader)))
}

// caller speaks to the catalog "lake" as one client, and asks for credentials.
type caller struct{ rig.Caller }

func callerOf(t *testing.T, gate *rig.Server, client string) caller {
	login := clientcredentials.Config{ClientID: client, ClientSecret: secretOf(client), TokenURL: gate.URL + "/v1/oauth/tokens"}
	return caller{rig.Caller{
		URL: gate.URL, Client: login.Client(t.Context()), Header: http.Header{"X-Iceberg-Access-Delegation": {"vended-credentials"}},
	}}
}

type reply struct {
	MetadataLocation string                      `json:"metadata-location"`
	Config           map[string]string           `json:"config"`
	Credentials      []catalog.StorageCredential `json:"storage-credentials"`
}

// call posts body, or without one gets, and wants a 200.
func (c caller) call(t *testing.T, path, body string) (r reply) {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	must(t, json.Unmarshal([]byte(c.Want(t, method+" /"+path, body, http.StatusOK)), &r))
	return r
}

func (c caller) createNamespace(t *testing.T, namespace string) {
	t.Helper()
	c.call(t, "v1/lake/namespaces", fmt.Sprintf(`{"namespace": [%q]}`, namespace))
}

func (c caller) createTable(t *testing.T, namespace, name, location string) reply {
	t.Helper()
	return c.call(t, "v1/lake/namespaces/"+namespace+"/tables", fmt.Sprintf(
		`{"name": %q, "location": %q, "schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}}`, name, location))
}

// pyIceberg runs pyiceberg_client.py on a table of the catalog "lake".
func pyIceberg(t *testing.T, gate *rig.Server, client, verb string, tables ...string) string {
	t.Helper()
	return strings.TrimSpace(linkOf(gate, client).PyIceberg(t, append([]string{"pyiceberg_client.py", verb}, tables...)...))
}

func linkOf(gate *rig.Server, client string, flags ...string) rig.Link {
	return rig.Link{Gate: gate, Flags: flags, Client: client, Secret: secretOf(client)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
