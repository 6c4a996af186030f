package rest_test

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
)

type oneTableAtATime struct{ commit.Store }

func (oneTableAtATime) Features() catalog.Features { return catalog.Features{} }

func TestConfigListsWhatIsServed(t *testing.T) {
	const transactions = "POST /v1/{prefix}/transactions/commit"
	type config struct {
		Overrides map[string]string `json:"overrides"`
		Endpoints []string          `json:"endpoints"`
	}
	c := newClient(t, setup{})
	got := parse[config](t, c.want(200, "GET /v1/config", ""))
	if got.Overrides["prefix"] != "lake" || len(got.Endpoints) != 25 || !slices.Contains(got.Endpoints, transactions) {
		t.Errorf("got %+v", got)
	}
	fill := strings.NewReplacer("{prefix}", "lake", "{namespace}", "absent", "{table}", "t", "{view}", "v")
	for _, endpoint := range got.Endpoints {
		if r := c.do(fill.Replace(endpoint), ""); r.status > 404 || strings.Contains(r.body, "no endpoint") {
			t.Errorf("%s is listed, but answers %d %s", endpoint, r.status, r.body)
		}
	}

	c = newClient(t, setup{wrap: func(s commit.Store) commit.Store { return oneTableAtATime{s} }})
	if got := parse[config](t, c.want(200, "GET /v1/config?warehouse=lake", "")); slices.Contains(got.Endpoints, transactions) {
		t.Errorf("a catalog without transactions lists them")
	}
	c.createTable("a")
	change := func(name string) string {
		return `{"identifier": {"namespace": ["ns"], "name": "` + name + `"}, ` + icebergtest.AppendJSON(0, 1, 1)[1:]
	}
	wantError(t, c.do("POST /v1/lake/transactions/commit", `{"table-changes": [`+change("a")+`,`+change("b")+`]}`),
		406, "UnsupportedOperationException", "one table at a time")
	c.want(204, "POST /v1/lake/transactions/commit", `{"table-changes": [`+change("a")+`]}`)
	wantContains(t, c.do("GET "+tables+"/a", ""), `"current-snapshot-id":1,`)
}

func TestAPathIsSplitAndThenDecodedOnce(t *testing.T) {
	c := newClient(t, setup{})
	created := map[string]string{}
	for _, name := range []string{"a b", "a+b", "a/b", "a%2Fb", "a.b", "/a", "a/../b", "é?#"} {
		created[name] = c.createTable(name).body
	}
	for segment, name := range map[string]string{
		"a%20b": "a b", "a%2Bb": "a+b", "a+b": "a+b", "a%2Fb": "a/b", "a%252Fb": "a%2Fb", "a.b": "a.b",
		"%2Fa": "/a", "a%2F..%2Fb": "a/../b", "%C3%A9%3F%23": "é?#", "é%3F%23": "é?#",
	} {
		if got := c.want(200, "GET "+tables+"/"+segment, ""); got.body != created[name] {
			t.Errorf("%s is not the table %q", segment, name)
		}
	}
	// Half escaped, as typed for curl.
	c.createTable("é/x")
	c.want(204, "HEAD "+tables+"/é%2Fx", "")

	c.want(204, "DELETE "+tables+"/a+b", "")
	c.want(404, "DELETE "+tables+"/a+b", "")
	c.want(204, "HEAD "+tables+"/a%20b", "")
}

func TestNestedNamespaces(t *testing.T) {
	c := newClient(t, setup{})
	c.want(200, "POST /v1/lake/namespaces", `{"namespace": ["ns", "a.b", "c d"], "properties": {"old": "1"}}`)
	wantContains(t, c.do("GET /v1/lake/namespaces?parent=ns%1Fa.b", ""), `{"namespaces":[["ns","a.b","c d"]],"next-page-token":null}`)
	wantContains(t, c.do("GET /v1/lake/namespaces?parent=", ""), `{"namespaces":[["ns"]],`)
	wantContains(t, c.do("GET /v1/lake/namespaces/ns%1Fa.b", ""), `"location":"file://`)
	c.want(404, "HEAD /v1/lake/namespaces/ns%1Fa%1Fb", "")
	wantContains(t, c.do("POST /v1/lake/namespaces/ns%1Fa.b%1Fc%20d/properties", `{"removals": ["old", "x", "x"], "updates": {"new": "2"}}`),
		`{"updated":["new"],"removed":["old"],"missing":["x"]}`)
}

func TestPaging(t *testing.T) {
	type page struct {
		Identifiers []names.ID `json:"identifiers"`
		Next        string     `json:"next-page-token"`
	}
	c := newClient(t, setup{})
	wantContains(t, c.do("GET "+tables, ""), `{"identifiers":[],"next-page-token":null}`)
	for _, name := range []string{"c", "a&b", "é"} {
		c.createTable(name)
	}
	var sizes []int
	for token := ""; ; {
		p := parse[page](t, c.want(200, "GET "+tables+"?pageSize=2&pageToken="+url.QueryEscape(token), ""))
		sizes = append(sizes, len(p.Identifiers))
		if token = p.Next; token == "" {
			break
		}
	}
	for _, query := range []string{"pageSize=2", "pageToken=", "pageToken=&pageSize=9223372036854775807"} {
		sizes = append(sizes, len(parse[page](t, c.want(200, "GET "+tables+"?"+query, "")).Identifiers))
	}
	if diff := cmp.Diff([]int{2, 1, 3, 3, 3}, sizes); diff != "" {
		t.Errorf("page sizes (-want +got):\n%s", diff)
	}
}

func TestETags(t *testing.T) {
	c := newClient(t, setup{})
	created := c.createTable("t").header.Get("ETag")
	for _, header := range []string{created, "W/" + created, `"other", ` + created} {
		if r := c.want(304, "GET "+tables+"/t", "", "If-None-Match", header); r.body != "" || r.header.Get("ETag") != created {
			t.Errorf("a 304 came with the ETag %s and the body %q", r.header.Get("ETag"), r.body)
		}
	}
	c.want(200, "GET "+tables+"/t?snapshots=refs", "", "If-None-Match", created)

	committed := c.want(200, "POST "+tables+"/t", icebergtest.AppendJSON(0, 1, 1), "If-None-Match", "*").header.Get("ETag")
	c.want(200, "GET "+tables+"/t", "", "If-None-Match", created)
	c.want(304, "GET "+tables+"/t?snapshots=all", "", "If-None-Match", committed)
}

func TestStagingStoresNothing(t *testing.T) {
	c := newClient(t, setup{})
	staged := c.want(200, "POST "+tables, `{"name": "t", "stage-create": true, "location": "$DIR/t/", "schema": `+schema+`}`)
	if files := c.files(); len(files) != 0 || strings.Contains(staged.body, "metadata-location") {
		t.Errorf("staging wrote %v, and answered %s", files, staged.body)
	}
	c.want(404, "GET "+tables+"/t", "")

	create := func(uuid string) string {
		return `{"requirements": [{"type": "assert-create"}], "updates": [
			{"action": "assign-uuid", "uuid": "` + uuid + `"},
			{"action": "add-schema", "schema": ` + schema + `}, {"action": "set-current-schema", "schema-id": -1},
			{"action": "add-spec", "spec": {"spec-id": 0, "fields": []}}, {"action": "set-default-spec", "spec-id": -1},
			{"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}}, {"action": "set-default-sort-order", "sort-order-id": -1},
			{"action": "set-location", "location": "$DIR/t/"}]}`
	}
	wantContains(t, c.want(200, "POST "+tables+"/t", create("11111111-2222-4333-8444-555555555555")), "/t/metadata/00000-")
	wantError(t, c.do("POST "+tables+"/t", create("21111111-2222-4333-8444-555555555555")), 409, "CommitFailedException", "table already exists")
}

func TestMetricsReportsAndPurges(t *testing.T) {
	const report = `{"report-type": "scan-report", "table-name": "t", "snapshot-id": 1, "filter": true, "metrics": {"n": {"unit": "count", "value": 1}}}`
	c := newClient(t, setup{})
	c.createTable("t")
	c.want(204, "POST "+tables+"/t/metrics", report)
	c.want(204, "DELETE "+tables+"/t?purgeRequested=True", "")
	wantError(t, c.do("POST "+tables+"/t/metrics", report), 404, "NoSuchTableException", "Table does not exist: ns.t")
	if files := c.files(); len(files) != 1 {
		t.Errorf("the files after a drop are %v, want the one that was there", files)
	}
}

// losesSwaps applies swaps, loses their replies, and cannot be asked afterwards.
type losesSwaps struct {
	commit.Store
	commit.Session
	lost *int
}

func (s losesSwaps) Begin(lease commit.Lease) commit.Session {
	s.Session = s.Store.Begin(lease)
	return s
}

func (s losesSwaps) Send(ctx context.Context, w commit.Write) commit.Outcome {
	if outcome := s.Session.Send(ctx, w); w.Action != commit.SwapPointers {
		return outcome
	}
	*s.lost++
	return commit.InDoubt{Cause: io.ErrUnexpectedEOF}
}

func (losesSwaps) Recall(context.Context, commit.Write) (commit.Outcome, error) { return nil, io.EOF }

func TestADoubtIsAnUnknownCommitState(t *testing.T) {
	lost := 0
	c := newClient(t, setup{wrap: func(s commit.Store) commit.Store { return losesSwaps{Store: s, lost: &lost} }})
	wantError(t, c.do("POST "+tables, `{"name": "t", "schema": `+schema+`}`), 500, "CommitStateUnknownException", "do not run it again")
	body := icebergtest.AppendJSON(0, 1, 1)
	for range 2 {
		wantError(t, c.do("POST "+tables+"/t", body, "Idempotency-Key", key(1)), 500, "CommitStateUnknownException", "entry 0")
	}
	if files := c.files(); lost != 2 || len(files) != 2 {
		t.Errorf("after %d lost replies the files are %v, want 2 of each", lost, files)
	}
}
