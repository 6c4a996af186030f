package app

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/names"
)

// A staged create writes nothing, so this store need only issue tokens.
func TestVendingFollowsTheStorageEntry(t *testing.T) {
	google := credentialtest.Start(t, func(w http.ResponseWriter, r *http.Request) {
		if claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.FormValue("assertion"), ".")[1]); strings.Contains(string(claims), "/cloud-platform") {
			credentialtest.Grant(w, "wide")
		} else {
			credentialtest.Grant(w, "narrow")
		}
	}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/sts/v1/token" {
			t.Errorf("the store got %s", r.URL)
		}
		credentialtest.Grant(w, "from-"+r.FormValue("subject_token"))
	})
	entry := fmt.Sprintf("endpoint: %q, ca_file: %q, service_account_key: %q", google.URL, google.CAFile, google.ServiceAccountKey())
	g := newGuardedApp(t, fmt.Sprintf(`
default_catalog: lake
catalogs:
  lake: {type: native, location: "gs://b/lake", allowed_locations: ["gs://b/extra"]}
  closed: {type: native, location: "gs://b/closed"}
storage:
  - {prefix: "gs://b/", %[1]s, vend: {sts_endpoint: "%[2]s/sts", client_endpoint: "https://public.example"}}
  - {prefix: "gs://b/closed", %[1]s}
  - {prefix: "gs://b/lake/closed", %[1]s}
`, entry, google.URL))

	for catalog, want := range map[string]bool{"lake": true, "closed": false} {
		if got := strings.Contains(g.want(200, "", "GET /v1/config?warehouse="+catalog, ""), "/credentials"); got != want {
			t.Errorf("%s advertises credentials: %t, want %t", catalog, got, want)
		}
	}
	g.want(200, "", "POST /v1/lake/namespaces", `{"namespace": ["db"]}`)
	for location, want := range map[string]string{
		"gs://b/lake/t":        `"gcs.oauth2.token":"from-wide"`,
		"gs://b/extra/t":       `"gcs.service.host":"https://public.example"`,
		"gs://b/extra":         `"config":{}`,
		"gs://b/lake/closed/t": `"config":{}`,
	} {
		body := fmt.Sprintf(`{"name": "t", "stage-create": true, "location": %q, "schema": %s}`, location, oneColumn)
		r, w := httptest.NewRequest(http.MethodPost, "/v1/lake/namespaces/db/tables", strings.NewReader(body)), httptest.NewRecorder()
		r.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
		if g.ServeHTTP(w, r); !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s: got %s, want %s in it", location, w.Body, want)
		}
	}
}

type delegationSpy struct {
	catalog.Catalog
	got catalog.Delegation
}

func (s *delegationSpy) LoadTable(ctx context.Context, _ names.ID, _ catalog.Snapshots) (catalog.Loaded, error) {
	s.got = catalog.DelegationOf(ctx)
	return catalog.Loaded{}, errors.ErrUnsupported
}

func TestAUserSessionWritesOnlyByAGrant(t *testing.T) {
	for auth, want := range map[*config.Auth]catalog.Delegation{nil: catalog.ReadFiles, {}: catalog.WriteFiles} {
		a, m, spy := &App{cfg: &config.Config{}}, &mount{}, &delegationSpy{}
		a.cfg.Auth, m.cfg.Session = auth, config.UserSession
		a.openVending()
		_, _ = a.vended(m, spy).LoadTable(catalog.WithDelegation(t.Context(), catalog.WriteFiles), names.ID{}, catalog.AllSnapshots)
		if spy.got != want {
			t.Errorf("with auth %v, the delegation is %d, want %d", auth, spy.got, want)
		}
	}
}
