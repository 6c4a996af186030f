//go:build interop

// Package engines runs real query engines against lakegate.
package engines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/interop/rig"
)

// catalogs are those that startGateway serves: a native one, and one on a metastore.
var catalogs = []string{"lake", "hive"}

func startGateway(t *testing.T) *rig.Server {
	t.Helper()
	return rig.Lakegate(t, fmt.Sprintf(`
default_catalog: lake
catalogs:
  lake: {type: native, location: "file://%s"}
  hive: {type: hms, uri: %q, location: "file://%s"}
`, t.TempDir(), rig.Metastore(t, rig.Hive3).URI, t.TempDir()))
}

// guardedCatalog has a name that every engine must quote, and some fold.
const guardedCatalog = "2nd-Lake"

// startGuarded starts a gateway that demands a login.
func startGuarded(t *testing.T) rig.Link {
	t.Helper()
	const secret = "the-secret-of-etl"
	return rig.Link{Client: "etl", Secret: secret, Gate: rig.Lakegate(t, fmt.Sprintf(`
catalogs: {%s: {type: native}}
auth: {clients: {etl: {secret: %s}}, grants: [{to: etl, allow: write, on: "*"}]}
`, guardedCatalog, secret))}
}

// session is an engine's SQL session, bound to one test.
type session struct {
	t      *testing.T
	engine *rig.Engine
}

func (s session) run(statements ...string) {
	s.t.Helper()
	for _, sql := range statements {
		s.engine.Query(s.t, sql)
	}
}

// expect checks a query's rows, each given as its values with spaces between.
func (s session) expect(sql string, want ...string) {
	s.t.Helper()
	var got []string
	for _, row := range s.engine.Query(s.t, sql) {
		got = append(got, strings.Join(row, " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", sql, diff)
	}
}

// refuses checks that a statement fails with an error that mentions cause.
func (s session) refuses(sql, cause string) {
	s.t.Helper()
	if _, err := s.engine.Try(s.t, sql); err == nil || !strings.Contains(err.Error(), cause) {
		s.t.Errorf("%s: got error %v, want one with %q", sql, err, cause)
	}
}

// value is the one value that a query returns.
func (s session) value(sql string) string {
	s.t.Helper()
	rows := s.engine.Query(s.t, sql)
	if len(rows) != 1 || len(rows[0]) != 1 {
		s.t.Fatalf("%s: got %q, want one value", sql, rows)
	}
	return rows[0][0]
}
