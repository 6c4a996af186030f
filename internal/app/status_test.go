package app

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/certs/certstest"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/server/admin"
)

func TestHealthIsLearntFromTrafficAndFromProbes(t *testing.T) {
	var calls, status atomic.Int32
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1); r.URL.Path == "/v1/config" {
			fmt.Fprint(w, `{"defaults": {}}`)
			return
		}
		w.WriteHeader(int(status.Load()))
		fmt.Fprint(w, `{"error": {"type": "NoSuchTableException", "message": "of hr.salaries"}}`)
	}))
	defer upstream.Close()
	g := newGuardedApp(t, fmt.Sprintf(`catalogs:
  a_hive: {type: hms, location: $DIR/hive, consistency: "off", uri: 'thrift://%[1]s'}
  b_gone: {type: rest, uri: 'http://%[1]s'}
  c_up: {type: rest, uri: %q}
  d_lake: {type: native}
`, closedPort(t), upstream.URL)+withClients("{to: clerk, allow: read, on: d_lake}", "clerk"))
	health := func(i int) admin.Health { return get[admin.Status](g, "root", "status").Catalogs[i].Health }

	g.abandon("d_lake", "write")
	mine := get[admin.Status](g, "clerk", "status?probe=true").Catalogs
	g.equal([]any{len(mine), mine[0].Health.State, *mine[0].Doubts}, []any{1, admin.SourceUp, 1})
	g.equal([]any{health(2), calls.Load()}, []any{admin.Health{State: admin.SourceUnknown}, int32(0)})

	for i, c := range get[admin.Status](g, "root", "status?probe=true").Catalogs {
		if down := i < 2; down != (c.Health.State == admin.SourceDown) || down != strings.Contains(c.Health.Error, "connection refused") || c.Health.Since.IsZero() {
			t.Errorf("%s: %+v", c.Name, c.Health)
		}
	}

	for _, step := range []struct {
		status      int32
		state, text string
	}{
		{500, admin.SourceUp, ""}, // which may be one table's
		{503, admin.SourceDown, "the upstream answered 503 Service Unavailable"},
		{404, admin.SourceUp, ""},
	} {
		status.Store(step.status)
		g.do("root", "GET /v1/c_up/namespaces/hr/tables/salaries", "")
		g.equal([]string{health(2).State, health(2).Error}, []string{step.state, step.text})
	}
	upstream.Close()
	g.want(503, "root", "GET /v1/c_up/namespaces/hr/tables/salaries", "")
	if h := health(2); h.State != admin.SourceDown || strings.Contains(h.Error, "salaries") {
		t.Errorf("once it has stopped: %+v", h)
	}
	g.equal(len(get[admin.Matches](g, "root", "search?q=x").Failures), 3)
}

func TestStatusShowsEachCredentialToThoseItConcerns(t *testing.T) {
	idp := credentialtest.Start(t, func(w http.ResponseWriter, _ *http.Request) { credentialtest.Grant(w, "token") }, http.NotFound)
	files := certstest.New(t)
	g := newGuardedApp(t, fmt.Sprintf(`tls: {cert_file: %q, key_file: %q}
storage: [{prefix: "s3://bucket", endpoint: %[3]q, ca_file: %q, access_key_id: id, secret_access_key: key}]
catalogs:
  good: {type: rest, uri: %[3]q, ca_file: %[4]q, oauth2: {token_url: "%[3]s/tenant/token", client_id: c, client_secret: s}}
  poor: {type: rest, uri: %[3]q, ca_file: %[4]q, oauth2: {token_url: "%[3]s/absent", client_id: c, client_secret: s}}
`, files.Cert, files.Key, idp.URL, idp.CAFile)+withClients("{to: clerk, allow: read, on: good}", "clerk"))
	g.ok(os.WriteFile(files.Key, []byte("half-written"), 0o600))
	for _, catalog := range []string{"good", "poor"} { // which waits for its token
		g.want(503, "root", "GET /v1/"+catalog+"/namespaces", "")
	}
	_, _ = g.storage.Stat(t.Context(), "s3://bucket/key") // likewise

	summary := func(caller string) (lines []string) {
		for _, c := range get[admin.Status](g, caller, "status").Credentials {
			lines = append(lines, fmt.Sprintf("%s %s: usable %t, expires %t, failed %t", c.Kind, c.Name, c.Usable, c.ExpiresAt.After(time.Now()), c.Failures > 0 && c.Error != ""))
		}
		return lines
	}
	want := []string{
		"upstream catalog good: usable true, expires true, failed false",
		"upstream catalog poor: usable false, expires false, failed true",
		"storage s3://bucket: usable true, expires false, failed false",
		"certificate " + files.Cert + ": usable true, expires true, failed true",
	}
	g.equal(summary("root"), want)
	g.equal(summary("clerk"), want[:1])
}
