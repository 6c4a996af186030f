package app

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/credential/credentialtest"
)

const vendedToken = `"gcs.oauth2.token"`

// newVendingApp keeps metadata in local files, and vends for the data folders under gs://b/data.
func newVendingApp(t *testing.T) *guardedApp {
	grant := func(w http.ResponseWriter, _ *http.Request) { credentialtest.Grant(w, "token") }
	google := credentialtest.Start(t, grant, grant)
	g := newGuardedApp(t, fmt.Sprintf(`
catalogs: {lake: {type: native, location: $DIR/lake, allowed_locations: ["gs://b/data"]}}
storage: [{prefix: "gs://b/", endpoint: %q, ca_file: %q, service_account_key: %q, vend: {sts_endpoint: %[1]q}}]
`, google.URL, google.CAFile, google.ServiceAccountKey())+withClients("{to: etl, allow: write, on: lake.sales}", "etl"))
	g.addNamespace("lake.sales")
	g.addNamespace("lake.hr")
	return g
}

// repeatable returns a write of etl's that asks for credentials, under one Idempotency-Key.
func (g *guardedApp) repeatable(path, body string) func(status int) string {
	key := uuid.NewString()
	return func(status int) string {
		g.t.Helper()
		r, w := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+g.token("etl"))
		r.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
		r.Header.Set("Idempotency-Key", key)
		if g.ServeHTTP(w, r); w.Code != status {
			g.t.Fatalf("got %d, want %d: %s", w.Code, status, w.Body)
		}
		return w.Body.String()
	}
}

func tableInBucket(staged bool) string {
	return fmt.Sprintf(`{"name": "t", "stage-create": %t, "properties": {"write.data.path": "gs://b/data/t"}, "schema": %s}`, staged, oneColumn)
}

func TestARetryGetsNoKeysToAFolderThatIsAnothersByNow(t *testing.T) {
	const sales = "/v1/lake/namespaces/sales"
	handOver := func(g *guardedApp, write func(status int) string) {
		wantText(g.t, write(200), vendedToken, "")
		wantText(g.t, write(200), vendedToken, "")
		g.want(204, "root", "POST /v1/lake/tables/rename",
			`{"source": {"namespace": ["sales"], "name": "t"}, "destination": {"namespace": ["hr"], "name": "t"}}`)
		wantText(g.t, write(200), "metadata-location", vendedToken)
	}
	t.Run("create", func(t *testing.T) {
		g := newVendingApp(t)
		handOver(g, g.repeatable(sales+"/tables", tableInBucket(false)))
	})
	t.Run("register", func(t *testing.T) {
		g := newVendingApp(t)
		file := g.metadataLocation(g.want(200, "etl", "POST "+sales+"/tables", tableInBucket(false)))
		g.want(200, "etl", "POST "+sales+"/tables/t/unregister", "")
		handOver(g, g.repeatable(sales+"/register", `{"name": "t", "metadata-location": "`+file+`"}`))
	})
	t.Run("staged create", func(t *testing.T) {
		g := newVendingApp(t)
		stage := g.repeatable(sales+"/tables", tableInBucket(true))
		wantText(t, stage(200), vendedToken, "")
		wantText(t, stage(200), vendedToken, "")
		g.want(200, "root", "POST /v1/lake/namespaces/hr/tables", tableInBucket(false))
		wantText(t, stage(403), "folder of its own", vendedToken)
	})
}

// The file says what is vended, so a writer that could rewrite it would get keys to any folder.
func TestAWriterCannotRegisterAFileThatItsKeysCouldRewrite(t *testing.T) {
	g := newVendingApp(t)
	file := strings.TrimPrefix(g.addTable("lake.sales", "t", ""), "file://")
	register := func(status int, caller, name, ending string) string {
		g.ok(os.Link(file, file+name+ending))
		return g.want(status, caller, "POST /v1/lake/namespaces/sales/register", fmt.Sprintf(`{"name": %q, "metadata-location": %q}`, name, file+name+ending))
	}
	wantText(t, register(400, "etl", "a", ".json"), "must end in .metadata.json", "")
	register(200, "etl", "b", ".metadata.json")
	register(200, "etl", "c", ".metadata.json.gz")
	register(200, "root", "d", ".json")
}
