package iceberg_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/jsondec"
)

func parseView(t tester, text string) *iceberg.View {
	t.Helper()
	view, err := iceberg.ParseView([]byte(text))
	if err != nil {
		t.Fatalf("parsing %s: %v", text, err)
	}
	return view
}

func tryCommitView(base *iceberg.View, body string) (*iceberg.View, error) {
	var change iceberg.ViewChange
	if err := jsondec.Decode([]byte(body), &change); err != nil {
		return nil, err
	}
	return change.Apply(base, now)
}

func commitView(t tester, base *iceberg.View, each ...string) *iceberg.View {
	t.Helper()
	next, err := tryCommitView(base, updates(each...))
	if err != nil {
		t.Fatalf("committing %s: %v", each, err)
	}
	return next
}

func version(schemaID int, sql string, dialects ...string) string {
	var representations []string
	for _, dialect := range dialects {
		representations = append(representations, fmt.Sprintf(`{"type":"sql","sql":%q,"dialect":%q}`, sql, dialect))
	}
	return fmt.Sprintf(`{"version-id":1,"timestamp-ms":9,"schema-id":%d,"summary":{},"default-namespace":[],"representations":[%s]}`,
		schemaID, strings.Join(representations, ","))
}

func replaceWith(version string) string {
	return `{"action":"add-view-version","view-version":` + version + `},{"action":"set-current-view-version","view-version-id":-1}`
}

const (
	viewSchema = `{"type":"struct","schema-id":5,"fields":[{"id":8,"name":"m","required":false,"type":"long"}]}`
	addSchema  = `{"action":"add-schema","schema":` + viewSchema + `}`
	keepTwo    = `{"action":"set-properties","updates":{"version.history.num-entries":"2"}}`
)

func TestNewView(t *testing.T) {
	newView := func(version string) (*iceberg.View, error) {
		return iceberg.NewView(decode[iceberg.ViewDefinition](t,
			`{"location":"s3://bucket/v","properties":{"k":"v"},"schema":`+viewSchema+`,"view-version":`+version+`}`), someUUID, now)
	}
	view, err := newView(version(5, "select 1", "spark"))
	if err != nil {
		t.Fatal(err)
	}
	wantMembers(t, view.JSON(), members{
		"current-version-id": `1`, "versions/0/schema-id": `0`, "schemas/0/fields/0/id": `8`, "properties/k": `"v"`,
		"version-log": `[{"timestamp-ms":1800000000000,"version-id":1}]`,
	})
	_, err = newView(version(5, ""))
	wantError(t, err, errs.Invalid, "without specifying a query")
	_, err = newView("null")
	wantError(t, err, errs.Invalid, "view-version: is required")
}

func TestReplaceView(t *testing.T) {
	base := parseView(t, someView)
	next := commitView(t, base, addSchema, replaceWith(version(-1, "select 3", "Spark", "trino")))
	wantMembers(t, next.JSON(), members{
		"current-version-id": `3`, "versions/2/schema-id": `1`, "version-log/2": `{"timestamp-ms":9,"version-id":3}`,
		"x-view": `1`, "versions/0/representations/1": `{"type":"plan","bytes":"00"}`,
	})
	if got := next.CurrentSchema().Fields[0].Name; got != "m" {
		t.Errorf("the current schema starts with %s", got)
	}
	if same := commitView(t, base, replaceWith(version(0, "select 2", "spark"))); same != base {
		t.Errorf("an equal version made a new view: %s", same.JSON())
	}
}

func TestTheQueryIsInTheWantedDialectOrElseTheFirst(t *testing.T) {
	const last = `{"type": "sql", "sql": "select 2", "dialect": "spark"}`
	view := parseView(t, edited(t, someView, last, `{"type": "plan"}, `+last+`, {"type": "sql", "sql": "select 3", "dialect": "Hive"}`))
	for dialect, want := range map[string]string{"hive": "select 3", "trino": "select 2"} {
		if got, found := view.SQL(dialect); got != want || !found {
			t.Errorf("for %s got %q, want %q", dialect, got, want)
		}
	}
	if got, found := parseView(t, edited(t, someView, last, `{"type": "plan"}`)).SQL("hive"); found {
		t.Errorf("a view with no SQL has %q", got)
	}
}

func TestOldViewVersionsExpire(t *testing.T) {
	next := commitView(t, parseView(t, someView), keepTwo, replaceWith(version(0, "select 3", "spark")))
	wantMembers(t, next.JSON(), members{
		"versions/0/version-id": `3`, "versions/1/version-id": `2`, "versions/2": ``, "version-log/0/version-id": `2`,
	})
}

func TestDroppingADialectNeedsConsent(t *testing.T) {
	base, drop := parseView(t, someView), replaceWith(version(0, "select 3", "trino"))
	_, err := tryCommitView(base, updates(drop))
	wantError(t, err, errs.Invalid, "Previous dialects: [spark]\nNew dialects: [trino]")
	commitView(t, base, drop, `{"action":"set-properties","updates":{"replace.drop-dialect.allowed":"true"}}`)
}

func TestRefusedViewChanges(t *testing.T) {
	base := parseView(t, someView)
	for update, want := range map[string]string{
		replaceWith(version(4, "q", "spark")):                       "unknown schema: 4",
		replaceWith(version(-1, "q", "spark")):                      "no schema has been added",
		replaceWith(version(0, "q", "spark", "SPARK")):              "multiple queries for dialect spark",
		strings.Replace(keepTwo, `"2"`, `"0"`, 1):                   "must be positive",
		`{"action":"set-current-view-version","view-version-id":7}`: "unknown version: 7",
		`{"action":"upgrade-format-version","format-version":2}`:    "Unsupported format version: 2",
		`{"action":"assign-uuid","uuid":"u"}`:                       "Cannot reassign uuid",
		`{"action":"set-location","location":""}`:                   "location: is required",
		`{"action":"add-snapshot"}`:                                 `unknown view update "add-snapshot"`,
	} {
		_, err := tryCommitView(base, updates(update))
		wantError(t, err, errs.Invalid, want)
	}
	_, err := tryCommitView(base, `{"requirements":[{"type":"assert-view-uuid","uuid":"u"}]}`)
	wantError(t, err, errs.Conflict, "Requirement failed: view UUID does not match")
}

func TestParseViewRefusesWhatJavaCannotLoad(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"current-version-id": 2`, `"current-version-id": 3`, "current-version-id: the view has no version 3"},
		{`"schema-id": 0`, `"schema-id": 1`, "schemas: the current version's schema, 0, is missing"},
		{`"version-id": 1`, `"version-id": 2`, "versions: id 2 is used twice"},
		{`, "dialect": "spark"`, ``, "versions[0].representations[0].dialect: is required"},
	} {
		_, err := iceberg.ParseView([]byte(edited(t, someView, c.old, c.replacement)))
		wantError(t, err, errs.Invalid, c.want)
	}
}
