package rest_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
)

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	const (
		namespaces = "/v1/lake/namespaces"
		commitT    = "POST " + tables + "/t"
		bad        = "BadRequestException"
		forbidden  = "ForbiddenException"
	)
	c := newClient(t, setup{metadataSize: 32 << 10})
	outside := t.TempDir()
	must(t, os.Symlink(outside, filepath.Join(c.dir, "link")))
	for file, content := range map[string][]byte{
		"garbage.json":    []byte("not JSON"),
		"bomb.json.gz":    gzipped(strings.Repeat(" ", 1<<20)),
		"roaming.json":    icebergtest.TableJSON("file://"+outside, 1, 0),
		"partial.json":    []byte(`{"format-version": 2}`),
		"clipped.json.gz": gzipped(c.glueV1())[:40],
	} {
		must(t, os.WriteFile(filepath.Join(c.dir, file), content, 0o600))
	}
	c.want(200, "POST "+namespaces+"/ns/views", `{"name": "v", "schema": `+schema+`, "view-version": `+viewVersion+`}`)
	addSchemas := strings.Repeat(`, {"action": "add-schema", "schema": `+schema+`}`, 257)[1:]
	before, files := c.createTable("t").body, c.files()
	register := func(location string) string { return `{"name": "r", "metadata-location": "` + location + `"}` }
	create := func(members string) string { return `{"name": "n", "schema": ` + schema + `, ` + members + `}` }
	property := func(key, value string) string {
		return updates(`{"action": "set-properties", "updates": {"` + key + `": ` + value + `}}`)
	}

	for _, tc := range []struct {
		request, body string
		status        int
		kind, message string
	}{
		{"GET /v1/config?warehouse=x", "", 404, "NoSuchWarehouseException", "this server has lake"},
		{"GET /v1/x/namespaces", "", 404, "NoSuchWarehouseException", "does not exist: x"},
		{"GET /v1/namespaces", "", 404, "NotFoundException", "/v1/config gives the prefix"},
		{commitT + "/plan", "{}", 404, "NotFoundException", "no endpoint"},
		{"PUT " + tables + "/t", "", 405, "UnsupportedOperationException", "takes GET, HEAD, POST, DELETE"},
		{"DELETE " + tables + "/x/../t", "", 400, bad, "segment"},
		{"DELETE " + tables + "//t", "", 400, bad, "segment"},
		{"GET " + tables + "/" + strings.Repeat("x", 256), "", 400, bad, "table: is 256 bytes long, and the limit is 255"},
		{"GET " + tables + "/%FF", "", 400, bad, "not valid UTF-8"},
		{"GET " + namespaces + "/a%1F", "", 400, bad, "namespace[1]: must not be empty"},
		{"GET " + namespaces + "?parent=%00", "", 400, bad, "parent[0]"},
		{"GET " + namespaces + "?parent=%zz", "", 400, bad, "query string"},
		{"GET " + tables + "?pageSize=0", "", 400, bad, "pageSize"},
		{"GET " + tables + "?pageToken=abcd", "", 400, bad, "pageToken"},
		{"GET " + tables + "?pageToken=YWZ0ZXI6AA", "", 400, bad, "pageToken"}, // after a NUL
		{"GET " + tables + "/t?snapshots=some", "", 400, bad, "snapshots"},
		{"DELETE " + tables + "/t?purgeRequested=maybe", "", 400, bad, "purgeRequested"},
		{"DELETE " + namespaces + "/ns", "", 409, "NamespaceNotEmptyException", "ns is not empty"},

		{"POST " + namespaces, "", 400, bad, ""},
		{"POST " + namespaces, "null", 400, bad, ""},
		{"POST " + namespaces, "{}", 400, bad, "namespace: must have at least one level"},
		{"POST " + namespaces, `{"namespace": "a"}`, 400, bad, "namespace"},
		{"POST " + namespaces, `{"namespace": [".."]}`, 400, bad, "namespace[0]"},
		{"POST " + namespaces, `{"namespace": [` + strings.Repeat(`"a",`, 16) + `"a"]}`, 400, bad, "the limit is 16"},
		{"POST " + namespaces, `{"namespace": ["a"], "properties": {"k": 1}}`, 400, bad, "properties.k"},
		{"POST " + namespaces, `{"namespace": ["a"], "properties": {"location": "file:///etc"}}`, 403, forbidden, "allowed_locations"},
		{"POST " + namespaces, `{"x": ` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}`, 400, bad, "256"},
		{"POST " + namespaces, strings.Repeat(" ", requestSize+1), 413, bad, "limits.request_size"},
		{"POST " + namespaces + "/ns/properties", `{"updates": {"location": "/etc"}}`, 403, forbidden, "location"},
		{"POST " + namespaces + "/ns/properties", `{"updates": {"k": "v"}, "removals": ["k"]}`, 422, "UnprocessableEntityException", `"k"`},

		{"POST " + tables, `{"schema": ` + schema + `}`, 400, bad, "name: must not be empty"},
		{"POST " + tables, `{"name": "n"}`, 400, bad, "schema"},
		{"POST " + tables, create(`"location": "file://` + outside + `"`), 403, forbidden, "allowed_locations"},
		{"POST " + tables, create(`"location": "$DIR-sibling"`), 403, forbidden, "location"},
		{"POST " + tables, create(`"location": "s3://bucket/t"`), 403, forbidden, "location"},
		{"POST " + tables, create(`"location": "relative/t"`), 400, bad, "location"},
		{"POST " + tables, create(`"location": "$DIR/link/t"`), 403, forbidden, "link"},
		{"POST " + tables, create(`"location": "$DIR/link/t", "stage-create": true`), 403, forbidden, "link"},
		{"POST " + tables, create(`"location": "/etc/t", "stage-create": true`), 403, forbidden, "location"},
		{"POST " + tables, create(`"location": "$DIR/garbage.json/t"`), 400, bad, "garbage.json"},
		{"POST " + tables, create(`"location": "$DIR/` + strings.Repeat("x", 300) + `"`), 400, bad, "too long"},
		{"POST " + tables, create(`"properties": {"write.data.path": "/etc"}`), 403, forbidden, "write.data.path"},
		{"POST " + namespaces + "/ns/views", `{"name": "v", "schema": ` + schema + `}`, 400, "IllegalArgumentException", "view-version"},

		{"POST " + namespaces + "/ns/register", `{"name": "r"}`, 400, bad, "metadata-location: is required"},
		{"POST " + namespaces + "/ns/register", register("/etc/passwd"), 403, forbidden, "metadata-location"},
		{"POST " + namespaces + "/ns/register", register("$DIR/absent.json"), 400, bad, "metadata-location"},
		{"POST " + namespaces + "/ns/register", register("$DIR"), 400, bad, "metadata-location"},
		{"POST " + namespaces + "/ns/register", register("$DIR/garbage.json"), 400, bad, "garbage.json"},
		{"POST " + namespaces + "/ns/register", register("$DIR/clipped.json.gz"), 400, bad, "gzip"},
		{"POST " + namespaces + "/ns/register", register("$DIR/partial.json"), 400, bad, "required"},
		{"POST " + namespaces + "/ns/register", register("$DIR/bomb.json.gz"), 400, bad, "limits.metadata_size"},
		{"POST " + namespaces + "/ns/register", register("$DIR/roaming.json"), 403, forbidden, "allowed_locations"},

		{commitT, `{"requirements": []}`, 400, bad, "updates: is required"},
		{commitT, `{"requirement": [], "updates": []}`, 400, bad, "requirements: is required"},
		{commitT, `{"requirements": [{"type": "assert-luck"}], "updates": []}`, 400, bad, "assert-luck"},
		{commitT, `{"identifier": {"namespace": ["ns"], "name": "u"}, "requirements": [], "updates": []}`, 400, bad, "identifier"},
		{commitT, updates(`{"action": "paint"}`), 400, bad, "paint"},
		{commitT, updates(addSchemas), 400, bad, "the limit is 256"},
		{"POST " + namespaces + "/ns/views/v", updates(addSchemas), 400, bad, "the limit is 256"},
		{commitT, updates(`null`), 400, bad, "updates[0]"},
		{commitT, updates(`{"action": "add-snapshot"}`), 400, bad, "snapshot"},
		{commitT, updates(`{"action": "set-location", "location": "file:///etc"}`), 403, forbidden, "location"},
		{commitT, property("write.metadata.path", `"file:///etc"`), 403, forbidden, "write.metadata.path"},
		{commitT, property("write.metadata.compression-codec", `"zip"`), 400, bad, "write.metadata.compression-codec"},
		{commitT, property("k", "null"), 400, bad, "updates[0].updates.k"},
		{commitT, property("k", `"`+strings.Repeat("x", 40<<10)+`"`), 400, bad, "limits.metadata_size"},
		{commitT + "/metrics", `{}`, 400, bad, "report-type"},
		{commitT + "/metrics", `{"report-type": "scan-report", "metrics": 5}`, 400, bad, "metrics: want an object"},
		{"POST /v1/lake/tables/rename", `{"source": {"namespace": ["ns"], "name": "t"}}`, 400, bad, "destination.namespace"},
		{"POST /v1/lake/transactions/commit", `{"table-changes": []}`, 400, bad, "table-changes"},
		{"POST /v1/lake/transactions/commit", `{"table-changes": [` + updates("") + `]}`, 400, bad, "table-changes[0].identifier"},
	} {
		t.Run(tc.request[:min(60, len(tc.request))], func(t *testing.T) {
			wantError(t, c.do(tc.request, tc.body), tc.status, tc.kind, tc.message)
		})
	}
	if r := c.do("POST "+tables, create(`"location": "$DIR/../t"`)); r.status != 400 && r.status != 403 {
		t.Errorf("a location with .. got %d %s", r.status, r.body)
	}

	leaked, _ := os.ReadDir(outside)
	if after := c.do("GET "+tables+"/t", "").body; after != before || !slices.Equal(c.files(), files) || len(leaked) > 0 {
		t.Errorf("the table is now %s, the files are %v, and %v lie outside", after, c.files(), leaked)
	}
	wantContains(t, c.do("GET "+tables, ""), `"identifiers":[{"namespace":["ns"],"name":"t"}]`)
}

func TestRequestSizeCountsAfterDecompression(t *testing.T) {
	c := newClient(t, setup{})
	post := func(body []byte, encoding string) response {
		return c.do("POST /v1/lake/namespaces", string(body), "Content-Encoding", encoding)
	}
	wantContains(t, post(gzipped(`{"namespace": ["zipped"]}`), "gzip"), `"namespace":["zipped"]`)
	wantError(t, post(gzipped(strings.Repeat(" ", requestSize+1)), "gzip"), 413, "BadRequestException", "limits.request_size")
	wantError(t, post([]byte(`{"namespace": ["plain"]}`), "gzip"), 400, "BadRequestException", "gzip")
	wantError(t, post(nil, "br"), 400, "BadRequestException", "Content-Encoding")
}

// Each of these elements would cost many times its few bytes, if all were decoded.
func TestTinyElementsCostNoMoreThanPadding(t *testing.T) {
	c := newClient(t, setup{})
	c.createTable("t")
	elements := strings.Repeat("{},", 20_000) + "{}"
	for _, tc := range []struct {
		status                 int
		request, before, after string
	}{
		{400, "POST /v1/lake/transactions/commit", `{"table-changes": [`, `]}`},
		{204, "POST " + tables + "/t/metrics", `{"report-type": "scan-report", "metrics": {"n": [`, `]}}`},
	} {
		cost := func(list string) uint64 {
			return allocated(func() { c.want(tc.status, tc.request, tc.before+list+tc.after) })
		}
		if got, padded := cost(elements), cost(strings.Repeat(" ", len(elements))); got > 2*padded {
			t.Errorf("%s takes %d bytes, and %d with spaces for its elements", tc.request, got, padded)
		}
	}
}

// A schema lies deeper in a metadata file than in the request that creates it.
func TestWhatIsAcceptedAtTheNestingLimitCanBeReadBack(t *testing.T) {
	c := newClient(t, setup{})
	accepted := 0
	for depth := 245; depth < 260; depth++ {
		var nested strings.Builder
		for level := range depth {
			nested.WriteString(`{"type": "list", "element-required": false, "element-id": ` + strconv.Itoa(level+2) + `, "element": `)
		}
		name := "t" + strconv.Itoa(depth)
		r := c.do("POST "+tables, `{"name": "`+name+`", "schema": {"type": "struct", "fields": [{"id": 1, "name": "x", "required": false, "type": `+
			nested.String()+`"int"`+strings.Repeat("}", depth)+`}]}}`)
		if r.status != 200 {
			wantError(t, r, 400, "BadRequestException", "256")
			continue
		}
		accepted++
		c.want(200, "GET "+tables+"/"+name, "")
	}
	if accepted == 0 || accepted == 15 {
		t.Errorf("%d of 15 were accepted, so the limit was not crossed", accepted)
	}
}

func TestAWebPageCannotWrite(t *testing.T) {
	c := newClient(t, setup{})
	wantError(t, c.do("DELETE /v1/lake/namespaces/ns", "", "Sec-Fetch-Site", "cross-site"), 403, "ForbiddenException", "cross-origin")
	c.want(204, "HEAD /v1/lake/namespaces/ns", "")
}

type panics struct{ commit.Store }

func (panics) Load(context.Context, names.ID) (commit.Pointer, error) { panic("a bug") }

func TestAPanicIsAnErrorReplyAndBlocksNobody(t *testing.T) {
	c := newClient(t, setup{wrap: func(s commit.Store) commit.Store { return panics{s} }})
	for _, method := range []string{"GET", "GET", "DELETE", "DELETE"} {
		wantError(t, c.do(method+" "+tables+"/t", ""), 500, "InternalServerError", "a bug")
	}
}
