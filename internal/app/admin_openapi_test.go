package app

import (
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/connect"
	"github.com/lakegate/lakegate/internal/server/admin"
	"github.com/lakegate/lakegate/internal/server/reply"
)

// description returns the OpenAPI file as it is served, but closed to any field that it does not name.
func (g *guardedApp) description() *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromData([]byte(g.want(200, "root", "GET /admin/v1/openapi.yaml", "")))
	g.ok(err)
	g.ok(doc.Validate(g.t.Context()))
	for _, schema := range doc.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false)
	}
	return doc
}

// operationsOf returns the operations by their patterns.
func operationsOf(doc *openapi3.T) map[string]*openapi3.Operation {
	all := map[string]*openapi3.Operation{}
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			all[method+" "+path] = op
		}
	}
	return all
}

func (g *guardedApp) wantDescribed(op *openapi3.Operation, w *httptest.ResponseRecorder) {
	g.t.Helper()
	response := op.Responses.Status(w.Code)
	if response == nil {
		response = op.Responses.Default()
	}
	mediaType, _, err := mime.ParseMediaType(w.Header().Get("Content-Type"))
	g.ok(err)
	content := response.Value.Content[mediaType]
	if content == nil {
		g.t.Fatalf("a %d of %s is not described", w.Code, mediaType)
	}
	var body any = w.Body.String()
	if mediaType == "application/json" {
		body = nil
		g.ok(json.Unmarshal(w.Body.Bytes(), &body))
	}
	if err := content.Schema.Value.VisitJSON(body); err != nil {
		g.t.Errorf("the %d does not fit its schema: %v", w.Code, err)
	}
}

func TestTheOpenAPIFileDescribesEachRouteAndItsReplies(t *testing.T) {
	server := newGuardedApp(t, "catalogs:\n  lake: {type: native}\n"+
		"  hive: {type: hms, location: $DIR/hive, uri: 'thrift://"+closedPort(t)+"'}\n"+withClients(""))
	operations := operationsOf(server.description())
	var parameters []string
	for pattern, op := range operations {
		if !slices.Contains(server.patterns(), pattern) {
			t.Errorf("%s is described, and is no route", pattern)
		}
		for _, p := range op.Parameters {
			parameters = append(parameters, p.Value.Name)
		}
	}
	slices.Sort(parameters)
	parameters = slices.Compact(parameters)

	fill := server.furnish("shared")
	server.addHistory("lake.shared", "history")
	withJob := strings.NewReplacer("jobs/{id}", "jobs/"+server.finishedJob("lake.shared"), "{number}", "1")
	for _, route := range server.access.routes {
		t.Run(route.Pattern, func(t *testing.T) {
			g, op, row := server.in(t), operations[route.Pattern], routeRows[route.Pattern]
			if op == nil {
				t.Fatal("it is not in openapi.yaml")
			}
			if op.Extensions["x-needs"] != route.Needs.String() || op.Extensions["x-audit"] != route.Operation {
				t.Errorf("it is %s and needs %s, but is described with %v", route.Operation, route.Needs, op.Extensions)
			}
			request := fill.Replace(withJob.Replace(route.Pattern))
			w := g.do("root", request+fill.Replace(row.query), "")
			if want := max(row.status, http.StatusOK); w.Code != want {
				t.Errorf("got %d, want %d: %s", w.Code, want, w.Body)
			}
			g.wantDescribed(op, w)
			g.wantDescribed(op, g.do("", request, ""))

			takes := func(name string) bool {
				return !strings.Contains(g.do("root", request+"?"+url.Values{name: {"."}}.Encode(), "").Body.String(), "takes no parameter")
			}
			readsQuery := !takes("unheard_of")
			for _, name := range parameters {
				if got, described := readsQuery && takes(name), op.Parameters.GetByInAndName("query", name) != nil; got != described {
					t.Errorf("parameter %s: taken is %t, and described is %t", name, got, described)
				}
			}
		})
	}
	for _, target := range []string{"table?name=lake.shared.history", "table?name=lake.shared.v", "status?probe=true", "objects?name=lake.shared&limit=1", "search?q=s&limit=1"} {
		path, _, _ := strings.Cut(target, "?")
		w := server.do("root", "GET /admin/v1/"+target, "")
		if server.wantDescribed(operations["GET /admin/v1/"+path], w); w.Code != http.StatusOK {
			t.Errorf("%s: got %d", target, w.Code)
		}
	}
}

// The replies above lack many optional fields, and all that need a metastore.
func TestTheOpenAPIFileHasTheFieldsOfEachReplyType(t *testing.T) {
	schemas := newGuardedApp(t, withClients("")).description().Components.Schemas
	seen := map[*openapi3.Schema]bool{}
	wantFields(t, "Job", reflect.TypeFor[admin.Job](), schemas["Job"].Value, seen) // first, since those in Jobs lack a field
	for name, body := range map[string]any{
		"Error": reply.ErrorBody{}, "Status": admin.Status{}, "Caller": admin.Caller{}, "Gateway": connect.Gateway{},
		"Entries": admin.Entries{}, "Matches": admin.Matches{}, "Table": admin.Table{}, "Files": admin.Files{},
		"Refreshed": admin.Refreshed{}, "Commits": admin.Commits{}, "DroppedTables": admin.DroppedTables{}, "Undropped": admin.Undropped{},
		"Jobs": admin.Jobs{}, "Tasks": admin.Tasks{}, "TaskFiles": admin.TaskFiles{},
	} {
		wantFields(t, name, reflect.TypeOf(body), schemas[name].Value, seen)
	}
	for name, schema := range schemas {
		if schema.Value.Type.Is("object") && !seen[schema.Value] {
			t.Errorf("no reply's type was compared with %s", name)
		}
	}
}

func wantFields(t *testing.T, at string, typ reflect.Type, schema *openapi3.Schema, seen map[*openapi3.Schema]bool) {
	switch {
	case typ.Kind() == reflect.Pointer:
		wantFields(t, at, typ.Elem(), schema, seen)
		return
	case typ.Kind() == reflect.Slice && schema.Items != nil:
		wantFields(t, at, typ.Elem(), schema.Items.Value, seen)
		return
	case len(schema.Properties) == 0 || seen[schema]:
		return
	}
	seen[schema] = true
	undeclared := maps.Clone(schema.Properties)
	for _, field := range reflect.VisibleFields(typ) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		switch always := !strings.Contains(options, "omit"); {
		case field.Anonymous:
		case property == nil:
			t.Errorf("%s.%s is not described", at, name)
		case always != slices.Contains(schema.Required, name):
			t.Errorf("%s.%s: required must be %t", at, name, always)
		default:
			wantFields(t, at+"."+name, field.Type, property.Value, seen)
		}
		delete(undeclared, name)
	}
	for name := range undeclared {
		t.Errorf("%s.%s is described, and is no field", at, name)
	}
}
