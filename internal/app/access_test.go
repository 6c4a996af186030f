package app

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/auth/audit"
)

func wantText(t testing.TB, text, has, lacks string) {
	t.Helper()
	if !strings.Contains(text, has) || lacks != "" && strings.Contains(text, lacks) {
		t.Errorf("want %q and no %q in %s", has, lacks, text)
	}
}

func TestARenameNeedsBothEndsAndATransactionEveryTable(t *testing.T) {
	g := newGuardedApp(t, withClients("{to: etl, allow: write, on: lake.sales}, {to: etl, allow: read, on: lake.hr}", "etl"))
	for _, ns := range []string{"lake.sales", "lake.hr"} {
		g.addNamespace(ns)
		g.addTable(ns, "t", "")
	}
	g.addTable("lake.sales", "u", "")
	g.audited()

	const rename = `{"source": {"namespace": [%q], "name": "t"}, "destination": {"namespace": [%q], "name": "new"}}`
	g.want(403, "etl", "POST /v1/lake/tables/rename", fmt.Sprintf(rename, "sales", "hr"))
	g.want(403, "etl", "POST /v1/lake/tables/rename", fmt.Sprintf(rename, "hr", "sales"))
	g.wantAudited("etl rename-table lake.hr.new denied", "etl rename-table lake.hr.t denied")

	const change = `{"identifier": {"namespace": [%q], "name": %q}, ` + setProperty + `}`
	const transaction = `{"table-changes": [` + change + `, ` + change + `]}`
	g.want(403, "etl", "POST /v1/lake/transactions/commit", fmt.Sprintf(transaction, "sales", "t", "hr", "t"))
	wantText(t, g.want(200, "etl", "GET /v1/lake/namespaces/sales/tables/t", ""), "properties", `"k"`)
	g.want(204, "etl", "POST /v1/lake/transactions/commit", fmt.Sprintf(transaction, "sales", "t", "sales", "u"))
	g.wantAudited("etl commit-table lake.hr.t denied", "etl commit-table lake.sales.t,lake.sales.u applied")

	const staged = `{"name": "s", "stage-create": true, "schema": ` + oneColumn + `}`
	g.want(403, "etl", "POST /v1/lake/namespaces/hr/tables", staged)
	g.want(403, "etl", "DELETE /v1/lake/namespaces/hr/tables/t?purgeRequested=true", "")
	g.want(204, "etl", "DELETE /v1/lake/namespaces/sales/tables/t?purgeRequested=true", "")
	g.wantAudited("etl stage-table lake.hr.s denied", "etl purge-table lake.hr.t denied", "etl purge-table lake.sales.t applied")
}

func TestADenialIsTheSameWhetherOrNotTheObjectExists(t *testing.T) {
	g := newGuardedApp(t, withClients("{to: etl, allow: write, on: lake.sales}", "etl"))
	ask := func() (replies string) {
		for _, path := range []string{"", "/tables", "/tables/t", "/views/t"} {
			replies += g.want(403, "etl", "GET /v1/lake/namespaces/hr"+path, "")
		}
		return replies + g.want(403, "etl", "POST /v1/lake/namespaces/hr/tables", tableBody("t", ""))
	}
	absent := ask()
	g.addNamespace("lake.hr")
	g.addTable("lake.hr", "t", "")
	if present := ask(); present != absent {
		t.Errorf("%s\nbecame\n%s", absent, present)
	}
}

func TestGrantsAreInLocalNamesAndFollowTheCatalogsCase(t *testing.T) {
	g := newGuardedApp(t, "catalogs: {exact: {type: native}, folds: {type: native, name_case: insensitive, rename: {legacy: dw}}}\n"+withClients(
		"{to: etl, allow: read, on: exact.Sales}, {to: etl, allow: read, on: folds.Sales}, {to: etl, allow: read, on: folds.dw}", "etl"))
	for _, ns := range []string{"exact.Sales", "exact.sales", "folds.sales", "folds.dw"} {
		g.addNamespace(ns)
	}
	for ns, status := range map[string]int{"exact.Sales": 200, "exact.sales": 403, "folds.SALES": 200, "folds.DW": 200, "folds.legacy": 403} {
		g.want(status, "etl", "GET "+namespacePath(ns), "")
	}
}

func TestAGrantThatCanMatchNobodyIsWarnedOf(t *testing.T) {
	g := newGuardedApp(t, withClients("{to: etl, allow: read, on: lake}, {to: anonymous, allow: read, on: lake}, {to: elt, allow: read, on: lake}", "etl"))
	var logged strings.Builder
	a := &App{cfg: g.cfg, mounts: g.mounts, log: slog.New(slog.NewTextHandler(&logged, nil))}
	a.grants()
	if text := logged.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "to=elt") {
		t.Errorf("want one warning, about elt, got %q", text)
	}

	logged.Reset()
	a.cfg = parseWithData(t, `
kerberos: {principal: lakegate/gate@HOME, keytab: gate.keytab}
catalogs: {lake: {type: hms, uri: "thrift://127.0.0.1:1", location: /warehouse, thrift_listen: "127.0.0.1:0", thrift_kerberos: {}}}
auth: {grants: [{to: alice, allow: read, on: lake}]}`)
	if a.grants(); logged.Len() > 0 {
		t.Errorf("alice can log in by Kerberos, yet got %q", &logged)
	}
}

func TestTheAdminAPIShowsOnlyTheCallersCatalogs(t *testing.T) {
	g := newGuardedApp(t, "catalogs: {lake: {type: native}, second: {type: native}, third: {type: native}}\n"+withClients(
		"{to: ops, allow: admin, on: lake}, {to: ops, allow: admin, on: second.sales}", "ops", "nobody"))
	g.abandon("lake", "mine")
	g.abandon("second", "theirs")

	wantText(t, g.want(200, "ops", "GET /admin/v1/status", ""), "second", "third")
	wantText(t, g.want(200, "ops", "GET /admin/v1/commits", ""), "mine", "theirs")
	wantText(t, g.want(403, "ops", "POST /admin/v1/commits/theirs/close", ""), "admin", "second")
	g.want(404, "ops", "POST /admin/v1/commits/none/close", "")
	if known, unknown := g.want(403, "nobody", "POST /admin/v1/commits/mine/close", ""), g.want(403, "nobody", "POST /admin/v1/commits/none/close", ""); known != unknown {
		t.Errorf("an entry that exists gets %s, and one that does not, %s", known, unknown)
	}
	g.want(200, "ops", "POST /admin/v1/refresh?name=second.sales.t", "")
	g.want(403, "ops", "POST /admin/v1/refresh?name=second", "")
}

func TestALocationCannotReachAnothersFiles(t *testing.T) {
	g := newGuardedApp(t, "catalogs: {lake: {type: native, location: $DIR/lake}, twin: {type: native, location: $DIR/lake/in/twin}}\n"+
		withClients("{to: etl, allow: write, on: lake.sales}", "etl"))
	for _, ns := range []string{"lake.sales", "lake.hr", "twin.hr"} {
		g.addNamespace(ns)
	}
	theirs := g.addTable("lake.hr", "salaries", "$DIR/lake/ext/pay")
	g.addTable("twin.hr", "salaries", "$DIR/lake/in/twin/pay")
	g.addTable("lake.sales", "t", "")
	g.want(200, "etl", "POST /v1/lake/namespaces/sales/views", viewBody("v", ""))

	const sales = "POST /v1/lake/namespaces/sales"
	commit := func(update string) string { return `{"requirements": [], "updates": [` + update + `]}` }
	ways := []struct{ operation, object, request, body string }{
		{"create-table", ".new", sales + "/tables", tableBody("new", "$AT")},
		{"stage-table", ".staged", sales + "/tables", `{"name": "staged", "stage-create": true, "location": "$AT", "schema": ` + oneColumn + `}`},
		{"create-table", ".new2", sales + "/tables", `{"name": "new2", "properties": {"write.data.path": "$AT"}, "schema": ` + oneColumn + `}`},
		{"commit-table", ".t", sales + "/tables/t", commit(`{"action": "set-location", "location": "$AT"}`)},
		{"commit-table", ".t", sales + "/tables/t", commit(`{"action": "set-properties", "updates": {"write.data.path": "$AT"}}`)},
		{"commit-table", ".t", sales + "/tables/t", commit(`{"action": "set-properties", "updates": {"write.metadata.path": "$AT"}}`)},
		{"create-view", ".newview", sales + "/views", viewBody("newview", "$AT")},
		{"commit-view", ".v", sales + "/views/v", commit(`{"action": "set-location", "location": "$AT"}`)},
		{"create-namespace", ".sub", "POST /v1/lake/namespaces", `{"namespace": ["sales", "sub"], "properties": {"location": "$AT"}}`},
		{"update-namespace", "", sales + "/properties", `{"updates": {"location": "$AT"}}`},
	}
	for i, way := range ways {
		g.audited()
		for _, at := range []string{"ext/pay", "ext/pay/data", "ext", "in/twin/pay", "hr.db", "later.db", ""} {
			wantText(t, g.want(403, "etl", way.request, strings.ReplaceAll(way.body, "$AT", "file://$DIR/lake/"+at)), "folder of its own", "salaries")
			g.wantAudited("etl " + way.operation + " lake.sales" + way.object + " denied")
		}
		g.want(200, "etl", way.request, strings.ReplaceAll(way.body, "$AT", fmt.Sprint("file://$DIR/lake/ext/pay", i)))
	}

	register := `{"name": "copy", "metadata-location": "` + theirs + `"}`
	g.want(403, "etl", sales+"/register", register)
	g.want(204, "root", "DELETE /v1/lake/namespaces/hr/tables/salaries", "")
	g.want(403, "etl", sales+"/register", register) // it can still be undropped
	g.want(200, "root", sales+"/register", register)
}

func TestTheAuditLogNeedsNoAuthAndFollowsARotation(t *testing.T) {
	g := newGuardedApp(t, "")
	path := filepath.Join(g.dir, "audit.jsonl")
	w := g.do("", "POST /v1/lake/namespaces", `{"namespace": ["a\"}{.b"]}`)
	g.ok(os.Rename(path, path+".1"))
	g.ok(g.ReopenAudit())
	g.want(404, "", "DELETE /v1/lake/namespaces/none", "")
	g.want(200, "", "GET /v1/lake/namespaces", "")
	g.wantAudited("anonymous drop-namespace lake.none refused")

	text, err := os.ReadFile(path + ".1")
	g.ok(err)
	var line audit.Line
	g.ok(json.Unmarshal(text, &line))
	if line.Object != `lake."a""}{.b"` || line.Outcome != audit.Applied || line.Address != "192.0.2.1" ||
		line.RequestID == "" || line.RequestID != w.Header().Get("X-Request-Id") {
		t.Errorf("the first file holds %s", text)
	}
}

func TestTheDocsNameEveryOperation(t *testing.T) {
	text := repositoryFile(t, "docs/security.md")
	for pattern, row := range routeRows {
		inTable := regexp.MustCompile("(?m)^\\| .*`" + row.operation + "`.* \\| `?" + row.needs.String())
		if row.needs != 0 && !inTable.MatchString(text) {
			t.Errorf("%s: docs/security.md does not say that %s needs %s", pattern, row.operation, row.needs)
		}
	}
}
