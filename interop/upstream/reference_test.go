//go:build interop

// Package upstream mounts real REST catalogs: Iceberg's reference server, and Nessie.
package upstream

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestReference(t *testing.T) {
	reference := rig.Reference(t)
	for _, status := range []int{hangsUp, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout} {
		t.Run(fmt.Sprint("lost replies, shown as ", status), func(t *testing.T) { testLostReplies(t, reference, status) })
	}
	t.Run("a late commit", func(t *testing.T) { testLateCommit(t, reference) })
	t.Run("revalidation", func(t *testing.T) { testRevalidation(t, reference) })
	t.Run("locations", func(t *testing.T) { testLocations(t, reference) })
	t.Run("user sessions", func(t *testing.T) { testUserSessions(t, reference) })
}

const schema = `{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}`

func createTable(name string) string { return fmt.Sprintf(`{"name": %q, "schema": %s}`, name, schema) }

func viewVersion(sql string) string {
	return fmt.Sprintf(`{"version-id": 1, "timestamp-ms": %d, "schema-id": 0, "summary": {}, "default-namespace": ["ns"],
		"representations": [{"type": "sql", "sql": %q, "dialect": "spark"}]}`, time.Now().UnixMilli(), sql)
}

// appending is a commit whose snapshot is as new as Java wants it.
func appending(parent, id int64) string {
	return strings.ReplaceAll(icebergtest.AppendJSON(parent, id, id), fmt.Sprint(1_700_000_000_000+id), fmt.Sprint(time.Now().UnixMilli()))
}

// testLostReplies has the server apply each sort of write, and loses every reply.
func testLostReplies(t *testing.T, reference *rig.Server, status int) {
	proxy := faultproxy.StartHTTP(t, reference.Addr)
	gate := mount(t, balancer(t, proxy.Addr, status), "")
	lost := proxy.Inject(faultproxy.Rule{Match: isWrite, Action: faultproxy.DropReply, Times: -1})

	name := fmt.Sprint("lost_", status)
	ns, id := "/namespaces/"+name, func(object string) string { return fmt.Sprintf(`{"namespace": [%q], "name": %q}`, name, object) }
	const setProperty = `"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "%s"}}]`
	write := func(method, path, body string) string {
		t.Helper()
		before := lost.Fired()
		got, reply, err := rig.Caller{URL: gate.URL + "/v1/up"}.Try(t.Context(), method+" "+path, body)
		if sent := lost.Fired() - before; err != nil || got/100 != 2 || sent != 1 {
			t.Fatalf("%s %s was sent %d times, and answered %d %s %v", method, path, sent, got, reply, err)
		}
		return reply
	}
	write("POST", "/namespaces", fmt.Sprintf(`{"namespace": [%q], "properties": {"a": "1"}}`, name))
	write("POST", ns+"/properties", `{"updates": {"b": "2"}, "removals": ["a"]}`)
	write("POST", ns+"/tables", createTable("t"))
	write("POST", ns+"/tables/t", appending(0, 1))
	write("POST", ns+"/tables/t", appending(1, 2))
	write("POST", ns+"/tables/t", `{"requirements": [], "updates": [{"action": "remove-snapshots", "snapshot-ids": [1]}]}`)
	last := write("POST", ns+"/tables/t", "{"+fmt.Sprintf(setProperty, "v")+"}")
	write("POST", ns+"/tables/staged", fmt.Sprintf(`{"requirements": [{"type": "assert-create"}], "updates": [
		{"action": "assign-uuid", "uuid": %q}, {"action": "add-schema", "schema": %s}, {"action": "set-current-schema", "schema-id": -1},
		{"action": "add-spec", "spec": {"spec-id": 0, "fields": []}}, {"action": "set-default-spec", "spec-id": -1},
		{"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}}, {"action": "set-default-sort-order", "sort-order-id": -1},
		{"action": "set-location", "location": "file://%s"}]}`, uuid.NewString(), schema, t.TempDir()))
	write("POST", "/transactions/commit", fmt.Sprintf(`{"table-changes": [{"identifier": %s, %s}, {"identifier": %s, %[2]s}]}`,
		id("t"), fmt.Sprintf(setProperty, "both"), id("staged")))
	write("POST", "/tables/rename", fmt.Sprintf(`{"source": %s, "destination": %s}`, id("t"), id("renamed")))
	write("DELETE", ns+"/tables/renamed", "")
	write("POST", ns+"/register", fmt.Sprintf(`{"name": "back", "metadata-location": %q}`, strings.Split(last, `"`)[3]))
	write("POST", ns+"/views", fmt.Sprintf(`{"name": "v", "schema": %s, "view-version": %s, "properties": {}}`, schema, viewVersion("select 1")))
	write("POST", ns+"/views/v", `{"updates": [{"action": "add-view-version", "view-version": `+viewVersion("select 2")+`},
		{"action": "set-current-view-version", "view-version-id": -1}]}`)
	for _, path := range []string{"/views/v", "/tables/back", "/tables/staged", ""} {
		write("DELETE", ns+path, "")
	}
	expect(t, http.StatusNotFound, "GET", reference.URL+"/v1"+ns, "", "")
}

// testLateCommit has an append arrive after its client has been told that it is in doubt, and lakegate has been killed.
func testLateCommit(t *testing.T, reference *rig.Server) {
	proxy := faultproxy.StartHTTP(t, reference.Addr)
	gate := mount(t, balancer(t, proxy.Addr, http.StatusServiceUnavailable), "commit: {settle_timeout: 1s, lease: 500ms}")
	tables := gate.URL + "/v1/up/namespaces/late/tables"
	expect(t, http.StatusOK, "POST", reference.URL+"/v1/namespaces", "", `{"namespace": ["late"]}`)
	expect(t, http.StatusOK, "POST", reference.URL+"/v1/namespaces/late/tables", "", createTable("t"))

	late, commit := proxy.Inject(faultproxy.Rule{Match: isWrite, Action: faultproxy.DeliverLate}), appending(0, 1)
	if reply := expect(t, http.StatusInternalServerError, "POST", tables+"/t", "", commit); !strings.Contains(reply, "CommitStateUnknownException") {
		t.Errorf("got %s", reply)
	}
	gate.Kill()
	late.Deliver()
	gate.Start()
	rig.Await(t, "the doubt is settled", func() bool {
		return strings.Contains(expect(t, http.StatusOK, "GET", gate.URL+"/admin/v1/commits", "", ""), `"state":"applied"`)
	})

	// The server itself takes a second copy for a conflict.
	expect(t, http.StatusConflict, "POST", reference.URL+"/v1/namespaces/late/tables/t", "", commit)
	expect(t, http.StatusOK, "POST", tables+"/t", "", commit)
	expect(t, http.StatusConflict, "POST", tables+"/t", "", appending(0, 2))
}

func testRevalidation(t *testing.T, reference *rig.Server) {
	proxy := faultproxy.StartHTTP(t, reference.Addr)
	const path = "/namespaces/fresh/tables"
	table := mount(t, proxy.URI, "").URL + "/v1/up" + path + "/t"
	expect(t, http.StatusOK, "POST", reference.URL+"/v1/namespaces", "", `{"namespace": ["fresh"]}`)
	expect(t, http.StatusOK, "POST", reference.URL+"/v1"+path, "", createTable("t"))
	conditional := proxy.Inject(faultproxy.Rule{Action: faultproxy.Relay, Times: -1, Match: func(c faultproxy.Call) bool {
		return strings.Contains(string(c.Bytes), "If-None-Match")
	}})

	first, second := expect(t, http.StatusOK, "GET", table, "", ""), expect(t, http.StatusOK, "GET", table, "", "")
	expect(t, http.StatusOK, "POST", reference.URL+"/v1"+path+"/t", "", appending(0, 1))
	third := expect(t, http.StatusOK, "GET", table, "", "")
	if first != second || !strings.Contains(third, `"current-snapshot-id":1`) || conditional.Fired() != 2 {
		t.Errorf("after %d conditional loads:\n%s\n%s\n%s", conditional.Fired(), first, second, third)
	}
}

// testLocations has a writer try for the folder of a table that was renamed out of its reach.
func testLocations(t *testing.T, reference *rig.Server) {
	for _, name := range []string{"mine", "theirs"} {
		expect(t, http.StatusOK, "POST", reference.URL+"/v1/namespaces", "", fmt.Sprintf(`{"namespace": [%q]}`, name))
	}
	expect(t, http.StatusOK, "POST", reference.URL+"/v1/namespaces/mine/tables", "", createTable("t"))
	expect(t, http.StatusNoContent, "POST", reference.URL+"/v1/tables/rename", "",
		`{"source": {"namespace": ["mine"], "name": "t"}, "destination": {"namespace": ["theirs"], "name": "t"}}`)

	gate := mount(t, reference.URL, "auth: {clients: {etl: {secret: correct-horse-battery}}, grants: [{to: etl, allow: write, on: up.mine}]}")
	grant := clientcredentials.Config{TokenURL: gate.URL + "/v1/oauth/tokens", ClientID: "etl", ClientSecret: "correct-horse-battery"}
	token, err := grant.Token(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	tables := gate.URL + "/v1/up/namespaces/mine/tables"
	expect(t, http.StatusOK, "POST", tables, token.AccessToken, createTable("u"))
	expect(t, http.StatusForbidden, "POST", tables, token.AccessToken, createTable("t"))
	expect(t, http.StatusForbidden, "POST", tables+"/u", token.AccessToken, fmt.Sprintf(
		`{"requirements": [], "updates": [{"action": "set-properties", "updates": {"write.data.path": "file://%s/warehouse/mine/t/data"}}]}`, reference.Dir))
}

func testUserSessions(t *testing.T, reference *rig.Server) {
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: reference.Addr})
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token := r.Header.Get("Authorization"); {
		case r.URL.Path == "/v1/oauth/tokens" && r.FormValue("client_secret") == "hunter2":
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "gates-token", "token_type": "bearer", "expires_in": 3600}`)
		case token == "Bearer anns-token", token == "Bearer gates-token" && r.URL.Path == "/v1/config":
			relay.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": {"type": "NotAuthorizedException", "code": 401, "message": "%s has expired"}}`, token)
		}
	}))
	defer guarded.Close()
	gate := rig.Lakegate(t, fmt.Sprintf(`
catalogs: {up: {type: rest, uri: %q, session: user, oauth2: {client_id: gate, client_secret: hunter2}}}
log: {level: debug}`, guarded.URL))

	namespaces := gate.URL + "/v1/up/namespaces"
	expect(t, http.StatusOK, "POST", namespaces, "anns-token", `{"namespace": ["users"]}`)
	expect(t, http.StatusOK, "POST", namespaces+"/users/tables", "anns-token", createTable("t"))
	expect(t, http.StatusOK, "GET", namespaces+"/users/tables/t", "anns-token", "")
	expect(t, http.StatusUnauthorized, "GET", namespaces+"/users/tables/t", "bobs-token", "")
	expect(t, http.StatusUnauthorized, "GET", namespaces+"/users/tables/t", "", "")
	if log := gate.Log(); strings.Contains(log, "s-token") || strings.Contains(log, "hunter2") || !strings.Contains(log, "has expired") {
		t.Errorf("want the rejection in the log, and no secret:\n%s", log)
	}
}

func mount(t *testing.T, uri, settings string) *rig.Server {
	t.Helper()
	return rig.Lakegate(t, fmt.Sprintf("catalogs: {up: {type: rest, uri: %q}}\n%s", uri, settings))
}

// hangsUp is the status of a balancer that gives none.
const hangsUp = 0

// balancer returns the URL of a proxy that answers with status when the server at addr does not.
func balancer(t *testing.T, addr string, status int) string {
	t.Helper()
	if status == hangsUp {
		return "http://" + addr
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(status) }
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

func isWrite(c faultproxy.Call) bool {
	return strings.HasPrefix(c.Name, "POST ") || strings.HasPrefix(c.Name, "DELETE ")
}

func expect(t *testing.T, want int, method, url, token, body string) string {
	t.Helper()
	var caller rig.Caller
	if token != "" {
		caller.Header = http.Header{"Authorization": {"Bearer " + token}}
	}
	return caller.Want(t, method+" "+url, body, want)
}
