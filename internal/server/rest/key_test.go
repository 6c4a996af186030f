package rest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

func key(n int) string { return fmt.Sprintf("017f22e2-79b0-7cc3-98c4-%012x", n) }

func TestEveryWriteIsReplayedUnderItsKey(t *testing.T) {
	const ns = "/v1/lake/namespaces/ns"
	c := newClient(t, setup{})
	wantContains(t, c.do("GET /v1/config", ""), `"idempotency-key-lifetime":"PT1800S"`)
	c.register("seed", "table.json", icebergtest.TableJSON("file://"+c.dir+"/seed", 1, 0))
	view := parse[map[string]any](t, c.want(200, "POST "+ns+"/views", `{"name": "seedview", "schema": `+schema+`, "view-version": `+viewVersion+`}`))
	rename := func(from, to string) string {
		return `{"source": {"namespace": ["ns"], "name": "` + from + `"}, "destination": {"namespace": ["ns"], "name": "` + to + `"}}`
	}

	// Run again for real, each of these would get another answer.
	writes := []struct {
		status        int
		request, body string
	}{
		{200, "POST /v1/lake/namespaces", `{"namespace": ["other"], "properties": {"k": "v"}}`},
		{200, "POST /v1/lake/namespaces/other/properties", `{"removals": ["k"]}`},
		{204, "DELETE /v1/lake/namespaces/other", ""},
		{404, "DELETE " + tables + "/t", ""},
		{200, "POST " + tables, `{"name": "t", "stage-create": true, "schema": ` + schema + `}`},
		{200, "POST " + tables, `{"name": "t", "schema": ` + schema + `}`},
		{409, "POST " + tables, `{"name": "t", "schema": ` + schema + `}`},
		{200, "POST " + tables + "/t", icebergtest.AppendJSON(0, 1, 1)},
		{204, "POST /v1/lake/transactions/commit", `{"table-changes": [{"identifier": {"namespace": ["ns"], "name": "t"}, ` + icebergtest.AppendJSON(1, 2, 2)[1:] + `]}`},
		{204, "POST /v1/lake/tables/rename", rename("t", "u")},
		{200, "POST " + tables + "/u/unregister", ""},
		{200, "POST " + ns + "/register", `{"name": "r", "metadata-location": "$DIR/table.json"}`},
		{204, "DELETE " + tables + "/r?purgeRequested=true", ""},
		{200, "POST " + ns + "/views", `{"name": "v", "schema": ` + schema + `, "view-version": ` + viewVersion + `}`},
		{200, "POST " + ns + "/views/v", updates(`{"action": "set-properties", "updates": {"k": "v"}}`)},
		{204, "POST /v1/lake/views/rename", rename("v", "w")},
		{204, "DELETE " + ns + "/views/w", ""},
		{200, "POST " + ns + "/register-view", fmt.Sprintf(`{"name": "x", "metadata-location": %q}`, view["metadata-location"])},
	}
	var answers []response
	replay := func(i int) {
		t.Helper()
		w, want := writes[i], answers[i]
		got := c.do(w.request, w.body, "Idempotency-Key", strings.ToUpper(key(i)))
		if got.status != want.status || got.body != want.body || got.header.Get("ETag") != want.header.Get("ETag") {
			t.Errorf("%s again: got %d %s\nwant %d %s", w.request, got.status, got.body, want.status, want.body)
		}
	}
	for i, w := range writes {
		answers = append(answers, c.want(w.status, w.request, w.body, "Idempotency-Key", key(i)))
		replay(i)
	}
	files := c.files()
	for i := range writes {
		replay(i)
	}
	if after := c.files(); !slices.Equal(after, files) {
		t.Errorf("replays changed the files from %v to %v", files, after)
	}
}

func TestAKeyBelongsToOneRequest(t *testing.T) {
	c := newClient(t, setup{})
	post := func(path, body, key string) response { return c.do("POST "+path, body, "Idempotency-Key", key) }
	c.createTable("a")
	c.createTable("b")
	first := post(tables+"/a", `{"requirements": [], "updates": [{"action": "remove-snapshots", "snapshot-ids": [9007199254740993]}]}`, key(1))
	respaced := post(tables+"/%61", `{"updates":[{"snapshot-ids":[9007199254740993],"action":"remove-snapshots"}],"requirements":[]}`, key(1))
	if first.status != 200 || respaced.body != first.body {
		t.Errorf("the same request, spelled otherwise, got %d %s after %d", respaced.status, respaced.body, first.status)
	}
	for path, id := range map[string]string{"/a": "9007199254740992", "/b": "9007199254740993"} {
		wantError(t, post(tables+path, updates(`{"action": "remove-snapshots", "snapshot-ids": [`+id+`]}`), key(1)),
			422, "UnprocessableEntityException", "was used for a different request")
	}
	wantError(t, post(tables+"/a", updates(""), "soon"), 400, "BadRequestException", "Idempotency-Key: want one UUID")
}

func TestAReplayOutlivesTheFileOfItsAnswer(t *testing.T) {
	c := newClient(t, setup{})
	c.want(200, "POST "+tables, `{"name": "t", "schema": `+schema+`,
		"properties": {"write.metadata.previous-versions-max": "1", "write.metadata.delete-after-commit.enabled": "true"}}`)
	first := icebergtest.AppendJSON(0, 1, 1)
	c.want(200, "POST "+tables+"/t", first, "Idempotency-Key", key(1))
	c.want(200, "POST "+tables+"/t", icebergtest.AppendJSON(1, 2, 2))
	c.want(200, "POST "+tables+"/t", icebergtest.AppendJSON(2, 3, 3))
	wantContains(t, c.want(200, "POST "+tables+"/t", first, "Idempotency-Key", key(1)), `"current-snapshot-id":3`)

	// A 404 here would make Java delete the files of a commit that was applied.
	c.want(204, "DELETE "+tables+"/t", "")
	wantError(t, c.do("POST "+tables+"/t", first, "Idempotency-Key", key(1)), 500, "CommitStateUnknownException", "was applied")
}
