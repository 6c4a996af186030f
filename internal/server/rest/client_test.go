package rest_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/server/reply"
	"github.com/lakegate/lakegate/internal/server/rest"
	"github.com/lakegate/lakegate/internal/source/native"
)

const (
	schema      = `{"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]}`
	viewVersion = `{"version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}, "default-namespace": [],
		"representations": [{"type": "sql", "sql": "select 1", "dialect": "spark"}]}`
	tables      = "/v1/lake/namespaces/ns/tables"
	requestSize = 64 << 10
)

// client talks to a server whose catalog "lake" holds the namespace ns.
type client struct {
	t       testing.TB
	handler http.Handler
	dir     string // the only allowed location; $DIR in a body stands for its URI
}

type setup struct {
	wrap         func(commit.Store) commit.Store
	metadataSize int64
}

func newClient(t testing.TB, s setup) *client {
	db := committest.State(t)
	c := &client{t: t, dir: t.TempDir()}
	files, err := drivertest.LocalClient(t).Confine("file://" + c.dir)
	must(t, err)
	var store commit.Store = native.New(db, "lake")
	if s.wrap != nil {
		store = s.wrap(store)
	}
	opts := committest.Options(t, db, store, "file://"+c.dir)
	opts.Files, opts.MaxMetadataSize, opts.SettleTimeout = files, cmp.Or(s.metadataSize, opts.MaxMetadataSize), time.Millisecond
	c.handler = rest.New(rest.Options{
		Catalogs:       map[string]catalog.Catalog{"lake": idempotent.Wrap(commit.New(opts), opts.Ledger, 0)},
		DefaultCatalog: "lake", KeyLifetime: 30 * time.Minute, MaxRequestSize: requestSize, Log: opts.Log,
	})
	c.want(200, "POST /v1/lake/namespaces", `{"namespace": ["ns"]}`)
	return c
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type response struct {
	status int
	header http.Header
	body   string
}

// do sends a request such as "GET /v1/config", with headers as names and values.
func (c *client) do(request, body string, headers ...string) response {
	method, target, _ := strings.Cut(request, " ")
	// Hiding the length makes the server count the bytes.
	r := httptest.NewRequest(method, target, io.MultiReader(strings.NewReader(strings.ReplaceAll(body, "$DIR", "file://"+c.dir))))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, r)
	return response{w.Code, w.Header(), w.Body.String()}
}

func (c *client) want(status int, request, body string, headers ...string) response {
	c.t.Helper()
	got := c.do(request, body, headers...)
	if got.status != status {
		c.t.Fatalf("%s: got %d %s, want %d", request, got.status, got.body, status)
	}
	return got
}

func (c *client) createTable(name string) response {
	c.t.Helper()
	return c.want(200, "POST "+tables, `{"name": "`+name+`", "schema": `+schema+`}`)
}

// register writes a metadata file, and registers it as the table name.
func (c *client) register(name, file string, content []byte) {
	c.t.Helper()
	must(c.t, os.WriteFile(filepath.Join(c.dir, file), content, 0o600))
	c.want(200, "POST /v1/lake/namespaces/ns/register", `{"name": "`+name+`", "metadata-location": "$DIR/`+file+`"}`)
}

func (c *client) files() (found []string) {
	must(c.t, filepath.WalkDir(c.dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func parse[T any](t testing.TB, r response) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.body), &v); err != nil {
		t.Fatalf("%v in %d %s", err, r.status, r.body)
	}
	return v
}

func wantContains(t testing.TB, r response, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.body, part) {
			t.Errorf("no %s in %d %s", part, r.status, r.body)
		}
	}
}

func wantError(t testing.TB, r response, status int, kind, message string) {
	t.Helper()
	got := parse[reply.ErrorBody](t, r).Error
	if r.status != status || got.Code != status || got.Type != kind || !strings.Contains(got.Message, message) {
		t.Errorf("got %d %s\nwant %d %s with %q", r.status, r.body, status, kind, message)
	}
}

func updates(list string) string { return `{"requirements": [], "updates": [` + list + `]}` }
