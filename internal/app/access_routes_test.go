package app

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/internal/server/gate"
	"github.com/lakegate/lakegate/internal/server/rest"
)

// A routeRow says what one route needs. Its text may use the placeholders of [guardedApp.furnish].
type routeRow struct {
	needs     auth.Level // zero if it is public
	operation string
	objects   string // as the audit log has them
	query     string
	body      string
	status    int  // for those who may; 200 if zero
	writes    bool // and so is audited when it is allowed too
	anywhere  bool // the level on anything will do
}

const (
	inNamespace = "/v1/{prefix}/namespaces/{namespace}"
	renameBody  = `{"source": {"namespace": ["$NS"], "name": "%s"}, "destination": {"namespace": ["$NS"], "name": "new"}}`
)

var routeRows = map[string]routeRow{
	"GET /healthz":          {},
	"GET /readyz":           {},
	"POST /v1/oauth/tokens": {body: "grant_type=client_credentials&client_id=nobody&client_secret=secret"},

	"GET /v1/config":               {needs: auth.Read, operation: "config", objects: "lake", query: "?warehouse=lake"},
	"GET /v1/{prefix}/namespaces":  {needs: auth.Read, operation: "list-namespaces", objects: "lake"},
	"POST /v1/{prefix}/namespaces": {needs: auth.Write, operation: "create-namespace", objects: "lake.$NS.new", writes: true, body: `{"namespace": ["$NS", "new"]}`},

	"GET " + inNamespace:                  {needs: auth.Read, operation: "load-namespace", objects: "lake.$NS"},
	"HEAD " + inNamespace:                 {needs: auth.Read, operation: "load-namespace", objects: "lake.$NS", status: 204},
	"DELETE " + inNamespace:               {needs: auth.Write, operation: "drop-namespace", objects: "lake.$NS", writes: true, status: 409}, // not empty
	"POST " + inNamespace + "/properties": {needs: auth.Write, operation: "update-namespace", objects: "lake.$NS", writes: true, body: `{"updates": {"k": "v"}}`},

	"GET " + inNamespace + "/tables":                     {needs: auth.Read, operation: "list-tables", objects: "lake.$NS"},
	"POST " + inNamespace + "/tables":                    {needs: auth.Write, operation: "create-table", objects: "lake.$NS.new", writes: true, body: tableBody("new", "")},
	"GET " + inNamespace + "/tables/{table}":             {needs: auth.Read, operation: "load-table", objects: "lake.$NS.t"},
	"HEAD " + inNamespace + "/tables/{table}":            {needs: auth.Read, operation: "find-table", objects: "lake.$NS.t", status: 204},
	"POST " + inNamespace + "/tables/{table}":            {needs: auth.Write, operation: "commit-table", objects: "lake.$NS.t", writes: true, body: "{" + setProperty + "}"},
	"DELETE " + inNamespace + "/tables/{table}":          {needs: auth.Write, operation: "drop-table", objects: "lake.$NS.t", writes: true, status: 204},
	"POST " + inNamespace + "/tables/{table}/unregister": {needs: auth.Write, operation: "unregister-table", objects: "lake.$NS.t", writes: true},
	"GET " + inNamespace + "/tables/{table}/credentials": {needs: auth.Read, operation: "load-table", objects: "lake.$NS.t"},
	"POST " + inNamespace + "/tables/{table}/metrics": {
		needs: auth.Read, operation: "find-table", objects: "lake.$NS.t", status: 204, body: `{"report-type": "scan-report", "metrics": {}}`,
	},
	"POST " + inNamespace + "/register": {
		needs: auth.Write, operation: "register-table", objects: "lake.$NS.new", writes: true, body: `{"name": "new", "metadata-location": "$TABLE_FILE"}`,
	},
	"POST /v1/{prefix}/tables/rename": {
		needs: auth.Write, operation: "rename-table", objects: "lake.$NS.t,lake.$NS.new", writes: true, status: 204, body: fmt.Sprintf(renameBody, "t"),
	},
	"POST /v1/{prefix}/transactions/commit": {
		needs: auth.Write, operation: "commit-table", objects: "lake.$NS.t", writes: true, status: 204,
		body: `{"table-changes": [{"identifier": {"namespace": ["$NS"], "name": "t"}, ` + setProperty + `}]}`,
	},

	"GET " + inNamespace + "/views":           {needs: auth.Read, operation: "list-views", objects: "lake.$NS"},
	"POST " + inNamespace + "/views":          {needs: auth.Write, operation: "create-view", objects: "lake.$NS.new", writes: true, body: viewBody("new", "")},
	"GET " + inNamespace + "/views/{view}":    {needs: auth.Read, operation: "load-view", objects: "lake.$NS.v"},
	"HEAD " + inNamespace + "/views/{view}":   {needs: auth.Read, operation: "find-view", objects: "lake.$NS.v", status: 204},
	"POST " + inNamespace + "/views/{view}":   {needs: auth.Write, operation: "commit-view", objects: "lake.$NS.v", writes: true, body: "{" + setProperty + "}"},
	"DELETE " + inNamespace + "/views/{view}": {needs: auth.Write, operation: "drop-view", objects: "lake.$NS.v", writes: true, status: 204},
	"POST " + inNamespace + "/register-view": {
		needs: auth.Write, operation: "register-view", objects: "lake.$NS.new", writes: true, body: `{"name": "new", "metadata-location": "$VIEW_FILE"}`,
	},
	"POST /v1/{prefix}/views/rename": {
		needs: auth.Write, operation: "rename-view", objects: "lake.$NS.v,lake.$NS.new", writes: true, status: 204, body: fmt.Sprintf(renameBody, "v"),
	},

	"GET /metrics":                      {needs: auth.Read, operation: "metrics", objects: "*"},
	"GET /admin/v1/status":              {needs: auth.Read, operation: "status", objects: "*", anywhere: true},
	"GET /admin/v1/files":               {needs: auth.Read, operation: "list-files", objects: "lake.$NS.t", query: "?name=lake.$NS.t", status: 406}, // no metastore
	"POST /admin/v1/refresh":            {needs: auth.Admin, operation: "refresh", objects: "lake.$NS", writes: true, query: "?name=lake.$NS"},
	"GET /admin/v1/commits":             {needs: auth.Admin, operation: "list-commits", objects: "*", anywhere: true},
	"POST /admin/v1/commits/{id}/close": {needs: auth.Admin, operation: "close-commit", objects: "lake", writes: true},

	"GET /admin/v1/openapi.yaml": {needs: auth.Read, operation: "openapi", objects: "*", anywhere: true},
	"GET /admin/v1/whoami":       {needs: auth.Read, operation: "whoami", objects: "*", anywhere: true},
	"GET /admin/v1/connect":      {needs: auth.Read, operation: "connect", objects: "*", anywhere: true},
	"GET /admin/v1/search":       {needs: auth.Read, operation: "search", objects: "*", anywhere: true, query: "?q=t"},
	"GET /admin/v1/table":        {needs: auth.Read, operation: "show-table", objects: "lake.$NS.t", query: "?name=lake.$NS.t"},
	"POST /admin/v1/backup":      {needs: auth.Admin, operation: "backup", objects: "*", writes: true},

	"GET /admin/v1/objects":        {needs: auth.Read, operation: "list-objects", objects: "*", anywhere: true},
	"GET /admin/v1/dropped":        {needs: auth.Read, operation: "list-dropped", objects: "*", anywhere: true},
	"POST /admin/v1/undrop":        {needs: auth.Admin, operation: "undrop", objects: "lake.$NS.gone", writes: true, query: "?name=lake.$NS.gone"},
	"POST /admin/v1/check":         {needs: auth.Read, operation: "check", objects: "lake.$NS", writes: true, query: "?name=lake.$NS"},
	"POST /admin/v1/orphans":       {needs: auth.Read, operation: "report-orphans", objects: "lake.$NS", writes: true, query: "?name=lake.$NS"},
	"POST /admin/v1/orphans/apply": {needs: auth.Admin, operation: "delete-orphans", objects: "lake.$NS", writes: true, query: "?name=lake.$NS"},
	"POST /admin/v1/expire":        {needs: auth.Read, operation: "report-expiry", objects: "lake.$NS", writes: true, query: "?name=lake.$NS"},
	"POST /admin/v1/expire/apply":  {needs: auth.Admin, operation: "expire-snapshots", objects: "lake.$NS", writes: true, query: "?name=lake.$NS"},

	// The job is root's, and has ended, so it cannot be steered.
	"GET /admin/v1/jobs":                            {needs: auth.Read, operation: "list-jobs", objects: "*", anywhere: true},
	"GET /admin/v1/jobs/{id}":                       {needs: auth.Read, operation: "show-job", objects: "lake.shared"},
	"GET /admin/v1/jobs/{id}/tables":                {needs: auth.Read, operation: "show-job", objects: "lake.shared"},
	"GET /admin/v1/jobs/{id}/tables/{number}/files": {needs: auth.Read, operation: "show-job", objects: "lake.shared"},
	"POST /admin/v1/jobs/{id}/pause":                {needs: auth.Admin, operation: "pause-job", objects: "lake.shared", writes: true, status: 409},
	"POST /admin/v1/jobs/{id}/resume":               {needs: auth.Admin, operation: "resume-job", objects: "lake.shared", writes: true, status: 409},
	"POST /admin/v1/jobs/{id}/cancel":               {needs: auth.Admin, operation: "cancel-job", objects: "lake.shared", writes: true, status: 409},
}

// routeCallers have their levels on everything. The stranger is an admin of another catalog.
var routeCallers = []struct {
	name  string
	level auth.Level
}{{"", 0}, {"nobody", 0}, {"stranger", 0}, {"reader", auth.Read}, {"writer", auth.Write}, {"root", auth.Admin}}

func (g *guardedApp) patterns() []string {
	all := slices.Concat(rest.Routes(), gate.Routes(), slices.Collect(maps.Keys(g.probes())))
	for _, route := range g.access.routes {
		all = append(all, route.Pattern)
	}
	return all
}

// furnish makes a namespace with the tables t and gone, which is dropped, a view v and an abandoned write.
// It returns what fills in a row for them.
func (g *guardedApp) furnish(ns string) *strings.Replacer {
	g.addNamespace("lake." + ns)
	tableFile := g.addTable("lake."+ns, "t", "")
	viewFile := g.metadataLocation(g.want(200, "root", "POST "+namespacePath("lake."+ns)+"/views", viewBody("v", "")))
	g.addTable("lake."+ns, "gone", "")
	g.want(204, "root", "DELETE "+namespacePath("lake."+ns)+"/tables/gone", "")
	g.abandon("lake", ns)
	return strings.NewReplacer(
		"{prefix}", "lake", "{namespace}", ns, "{table}", "t", "{view}", "v", "commits/{id}", "commits/"+ns,
		"$NS", ns, "$TABLE_FILE", tableFile, "$VIEW_FILE", viewFile)
}

func (g *guardedApp) abandon(catalog, id string) {
	g.ledger.Save(g.t.Context(), ledger.Entry{
		ID: id, Catalog: catalog, State: ledger.Abandoned, Created: time.Now(), Details: ledger.Details{Write: []byte("{}")},
	})
}

// finishedJob returns the id of a job on name.
func (g *guardedApp) finishedJob(name string) string {
	var job admin.Job
	g.ok(json.Unmarshal([]byte(g.want(200, "root", "POST /admin/v1/check?name="+name, "")), &job))
	for job.Finished.IsZero() {
		g.ok(json.Unmarshal([]byte(g.want(200, "root", "GET /admin/v1/jobs/"+job.ID+"?wait=1s", "")), &job))
	}
	return job.ID
}

func TestEveryRouteChecksItsCaller(t *testing.T) {
	server := newGuardedApp(t, "catalogs: {lake: {type: native}, other: {type: native}}\n"+withClients(`
		{to: stranger, allow: admin, on: other}, {to: reader, allow: read, on: "*"}, {to: writer, allow: write, on: "*"}`,
		"nobody", "stranger", "reader", "writer"))
	patterns := server.patterns()
	for pattern := range routeRows {
		if !slices.Contains(patterns, pattern) {
			t.Errorf("%s has a row, and is no route", pattern)
		}
	}

	shared, made := server.furnish("shared"), 0
	withJob := strings.NewReplacer("jobs/{id}", "jobs/"+server.finishedJob("lake.shared"), "{number}", "1")
	snapshot := func() (text string) {
		for _, path := range []string{"", "/tables", "/tables/t", "/views", "/views/v"} {
			text += server.want(200, "root", "GET "+namespacePath("lake.shared")+path, "")
		}
		return text
	}
	before := snapshot()
	for _, pattern := range patterns {
		row, ok := routeRows[pattern]
		if !ok {
			t.Errorf("%s has no row in routeRows: say what it needs", pattern)
			continue
		}
		t.Run(pattern, func(t *testing.T) {
			g := server.in(t)
			for _, caller := range routeCallers {
				allowed := caller.level >= row.needs || row.anywhere && caller.name == "stranger"
				fill := shared
				if allowed && row.needs >= auth.Write && row.writes && row.status < http.StatusBadRequest {
					made++
					fill = g.furnish(fmt.Sprint("n", made))
				}
				g.tryRoute(withJob.Replace(pattern), row, fill, caller.name, allowed)
			}
		})
	}
	if after := snapshot(); after != before {
		t.Errorf("denied requests changed\n%s\nto\n%s", before, after)
	}
}

func (g *guardedApp) tryRoute(pattern string, row routeRow, fill *strings.Replacer, caller string, allowed bool) {
	g.t.Helper()
	objects := fill.Replace(row.objects)
	status, lines := max(row.status, http.StatusOK), []string{}
	switch first, _, _ := strings.Cut(objects, ","); {
	case !allowed && caller == "":
		status, lines = http.StatusUnauthorized, []string{"anonymous authenticate  denied"}
	case !allowed:
		status, lines = http.StatusForbidden, []string{caller + " " + row.operation + " " + first + " denied"}
	case row.writes && status >= http.StatusBadRequest:
		lines = []string{caller + " " + row.operation + " " + objects + " refused"}
	case row.writes:
		lines = []string{caller + " " + row.operation + " " + objects + " applied"}
	}
	g.audited()
	g.want(status, caller, fill.Replace(pattern+row.query), fill.Replace(row.body))
	g.wantAudited(lines...)
}
