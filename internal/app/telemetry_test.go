package app

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/server/reply"
)

const ordersPath = "/v1/lake/namespaces/sales/tables/orders"

// scrape returns the value of each series, which is written as /metrics writes it.
func (w *watchedApp) scrape() map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(w.want(200, "root", "GET /metrics", "")) {
		if at := strings.LastIndex(line, " "); !strings.HasPrefix(line, "#") {
			values[line[:at]] = strings.TrimSpace(line[at:])
		}
	}
	return values
}

// breakStorage puts a file in the place of the native catalog's folder.
func (w *watchedApp) breakStorage() {
	lake := filepath.Join(w.dir, "lake")
	w.ok(os.RemoveAll(lake))
	w.ok(os.WriteFile(lake, nil, 0o600))
}

func TestRequestsAndCommitsAreCountedByOutcome(t *testing.T) {
	w := newWatchedApp(t, "", "")
	w.want(200, "root", "GET "+ordersPath, "")
	w.want(404, "root", "GET "+ordersPath+"2", "")
	w.want(401, "", "GET "+ordersPath, "")
	w.want(200, "root", "POST "+ordersPath, "{"+setProperty+"}")
	w.want(409, "root", "POST "+ordersPath, `{"requirements": [{"type": "assert-current-schema-id", "current-schema-id": 7}], "updates": []}`)
	w.want(400, "root", "POST "+ordersPath, "{")
	w.want(200, "root", "GET /admin/v1/status", "")
	w.thrift("get_table")
	w.thrift("get_table") // from the cache
	w.thrift("drop_table")
	w.metastore.On("drop_table", hivetest.Fails(hivetest.ErrHangUp))
	w.thrift("drop_table")

	got := w.scrape()
	requests := func(catalog, door, operation, outcome string) string {
		return fmt.Sprintf("lakegate_requests_total{catalog=%q,door=%q,operation=%q,outcome=%q}", catalog, door, operation, outcome)
	}
	for series, want := range map[string]string{
		requests("lake", "http", "load-table", "ok"):         "1",
		requests("lake", "http", "load-table", "not_found"):  "1",
		requests("lake", "http", "load-table", "error"):      "0",
		requests("", "http", "other", "denied"):              "1",
		requests("", "http", "status", "ok"):                 "1",
		requests("", "http", "issue-token", "ok"):            "1",
		requests("hive", "thrift", "get_table", "not_found"): "2",
		requests("hive", "thrift", "drop_table", "ok"):       "1",
		requests("hive", "thrift", "drop_table", "in_doubt"): "1",

		`lakegate_request_duration_seconds_count{catalog="lake",door="http",operation="load-table"}`: "2",

		`lakegate_commits_total{catalog="lake",outcome="applied"}`:  "1",
		`lakegate_commits_total{catalog="lake",outcome="conflict"}`: "1",
		`lakegate_commits_total{catalog="lake",outcome="refused"}`:  "1",
		`lakegate_commits_total{catalog="lake",outcome="in_doubt"}`: "0",
	} {
		if got[series] != want {
			t.Errorf("%s is %q, want %s", series, got[series], want)
		}
	}
}

func TestNothingThatAClientSendsMakesASeries(t *testing.T) {
	w := newWatchedApp(t, "", "")
	ask := func(odd string) {
		for _, request := range []string{
			"GET /?", "? /", "? " + ordersPath, "GET /v1/?", "GET /v1/config?warehouse=?", "GET /v1/?/namespaces", "GET /v1/lake/namespaces/?",
			"POST /v1/?/namespaces/a/tables/b", "POST " + ordersPath + "%00%FF?", "GET /v1/lake/../?", "GET /admin/v1/?", "GET /console/?",
			"POST /admin/v1/commits/?/close", "GET /admin/v1/files?name=?.a.b",
		} {
			at := strings.LastIndex(request, "?")
			w.do("root", request[:at]+odd+request[at+1:], "{}")
			w.do("", request[:at]+odd+request[at+1:], "{}")
		}
		w.do("", "POST /v1/oauth/tokens", "grant_type=client_credentials&client_secret=x&client_id="+odd)
		w.do("root", "POST /v1/lake/namespaces/sales/tables", tableBody(odd, "s3://"+odd+"/t"))
		w.thrift(odd)
		w.thrift("get_" + odd + "\xff")
	}
	ask("odd")
	w.thrift("get_table") // whose barrier has started the cache's own series
	w.scrape()
	before := w.scrape()
	for i := range 5 {
		ask(fmt.Sprint("odd", i))
	}
	for series := range w.scrape() {
		if _, had := before[series]; !had && strings.HasPrefix(series, "lakegate_") || strings.Contains(series, "odd") {
			t.Errorf("there is now %s", series)
		}
	}
}

var (
	metricName   = regexp.MustCompile(`\b(?:lakegate|go|process)_[a-z_]+`)
	selector     = regexp.MustCompile(`(\w+)\{([^{}]*)\}`)
	matcher      = regexp.MustCompile(`(\w+)(?:=~?|!=|!~)"([^"]*)"`)
	labelLists   = regexp.MustCompile(`(?:by|ignoring) \(([^)]*)\)|\{\{ ?(?:\$labels\.)?(\w+) ?\}\}|, (\w+)\)`)
	documentedAs = regexp.MustCompile("(?m)^\\| `(lakegate_\\w+)` \\|([^|]*)\\|")
)

// labelValues returns the values of each label of each metric that a busy server has.
func labelValues(t *testing.T) map[string]map[string][]string {
	w := newWatchedApp(t, "", "")
	w.want(200, "root", "POST "+ordersPath, "{"+setProperty+"}")
	w.thrift("get_table")
	w.breakStorage()
	w.do("root", "POST /v1/lake/namespaces/sales/tables", tableBody("t", ""))

	metrics := map[string]map[string][]string{}
	for series := range w.scrape() {
		name, labels, _ := strings.Cut(series, "{")
		if metrics[name] == nil {
			metrics[name] = map[string][]string{}
		}
		for _, m := range matcher.FindAllStringSubmatch(labels, -1) {
			metrics[name][m[1]] = append(metrics[name][m[1]], m[2])
		}
	}
	return metrics
}

func repositoryFile(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join("../..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheDashboardTheAlertsAndTheManualMatchTheMetrics(t *testing.T) {
	metrics := labelValues(t)

	var dashboard struct {
		Panels []struct {
			Targets []map[string]string `json:"targets"`
		} `json:"panels"`
		Templating struct {
			List []map[string]any `json:"list"`
		} `json:"templating"`
	}
	if err := json.Unmarshal([]byte(repositoryFile(t, "deploy/grafana/lakegate.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panels:", err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			checkQuery(t, metrics, target["expr"]+" "+target["legendFormat"])
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable["type"] == "query" {
			checkQuery(t, metrics, fmt.Sprint(variable["query"]))
		}
	}
	for _, alert := range strings.Split(repositoryFile(t, "deploy/prometheus/alerts.yml"), "- alert:")[1:] {
		checkQuery(t, metrics, alert)
	}

	served, documented := map[string]string{}, map[string]string{}
	for name, labels := range metrics {
		if base, isPart := strings.CutSuffix(name, "_count"); isPart {
			name = base
		} else if strings.HasSuffix(name, "_sum") || strings.HasSuffix(name, "_bucket") {
			continue
		}
		if strings.HasPrefix(name, "lakegate_") {
			served[name] = fmt.Sprint(slices.Sorted(maps.Keys(labels)))
		}
	}
	for _, row := range documentedAs.FindAllStringSubmatch(repositoryFile(t, "docs/monitoring.md"), -1) {
		documented[row[1]] = fmt.Sprint(slices.Sorted(strings.FieldsSeq(strings.NewReplacer("`", "", ",", "").Replace(row[2]))))
	}
	if diff := cmp.Diff(served, documented); diff != "" {
		t.Errorf("docs/monitoring.md (-served +documented):\n%s", diff)
	}
}

// checkQuery finds the metrics, labels and values that text names, and that no server has.
func checkQuery(t *testing.T, metrics map[string]map[string][]string, text string) {
	t.Helper()
	known := map[string]bool{"job": true, "instance": true} // which Prometheus adds
	names := metricName.FindAllString(text, -1)
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return metrics[name] == nil }) {
		t.Errorf("not every metric exists in %s", text)
	}
	for _, name := range names {
		for label := range metrics[name] {
			known[label] = true
		}
	}
	for _, list := range labelLists.FindAllStringSubmatch(text, -1) {
		for label := range strings.SplitSeq(list[1]+list[2]+list[3], ", ") {
			if !known[label] {
				t.Errorf("there is no label %s in %s", label, text)
			}
		}
	}
	for _, s := range selector.FindAllStringSubmatch(text, -1) {
		for _, m := range matcher.FindAllStringSubmatch(s[2], -1) {
			values := metrics[s[1]][m[1]]
			for value := range strings.SplitSeq(m[2], "|") {
				isVariable := value == "$"+m[1] && (m[1] == "job" || m[1] == "instance" || values != nil)
				if !isVariable && !slices.Contains(values, value) {
					t.Errorf("%s has no series with %s=%q", s[1], m[1], value)
				}
			}
		}
	}
}

func TestAnErrorsRequestIDLeadsToItsLogLines(t *testing.T) {
	w := newWatchedApp(t, "", "")
	wantLogged := func(id string, messages ...string) {
		t.Helper()
		for _, message := range messages {
			if lines := w.logged.linesWith("request_id=" + id + "\n"); !slices.ContainsFunc(lines, func(l string) bool { return strings.Contains(l, message) }) {
				t.Errorf("request %s did not log %q, but %q", id, message, lines)
			}
		}
	}
	fail := func(caller, request, body string) (id, message string) {
		t.Helper()
		got := w.do(caller, request, body)
		var failure reply.ErrorBody
		w.ok(json.Unmarshal(got.Body.Bytes(), &failure))
		if id = got.Header().Get("X-Request-Id"); id == "" || failure.Error.RequestID != id {
			t.Errorf("%s: request %q got %s", request, id, got.Body)
		}
		return id, failure.Error.Message
	}

	fail("", "GET "+ordersPath, "")
	fail("root", "PUT "+ordersPath, "")
	fail("root", "GET /admin/v1/none", "")
	id, message := fail("root", "GET "+ordersPath+"2", "")
	if wantLogged(id, "request failed"); strings.Contains(message, id) {
		t.Errorf("clients match on the text of a 404, which is now %q", message)
	}
	w.breakStorage()
	id, _ = fail("root", "POST /v1/lake/namespaces/sales/tables", tableBody("t", ""))
	wantLogged(id, "storage request failed", "request failed")
	w.metastore.On("get_all_databases", hivetest.Fails(hivetest.ErrHangUp))
	if id, message = fail("root", "GET /v1/hive/namespaces", ""); !strings.HasSuffix(message, " (request "+id+")") {
		t.Errorf("request %s got %q", id, message)
	}
	if got := w.do("", "POST /v1/oauth/tokens", "grant_type=none"); !strings.Contains(got.Body.String(), got.Header().Get("X-Request-Id")) {
		t.Errorf("a token was refused with %s", got.Body)
	}

	if message := w.thrift("get_table"); message != "db.t table not found" {
		t.Errorf("clients match on the metastore's text, which is now %q", message)
	}
	cited := func(message string) string {
		_, id, _ := strings.Cut(message, " (request ")
		return strings.TrimSuffix(id, ")")
	}
	wantLogged(cited(w.thrift("get_all_databases")), "a Thrift call failed")
	wantLogged(cited(w.sendThrift(wire.Message{Name: "no_call", Kind: wire.Reply})), "refused a Thrift message")
}
