//go:build interop

package vending

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// tokenLifetime is that of the gateway whose catalog is "brief". Java renews with a tenth of it left, which must outlast a busy machine's pauses.
const tokenLifetime = 8 * time.Second

// testEngines has each engine write a table whose ids add up to 6, and read them all.
func testEngines(t *testing.T, gate, brief *rig.Server) {
	wire := faultproxy.StartHTTP(t, brief.Addr)
	spark := rig.SQL(t, "spark", linkOf(gate, writer), linkOf(brief, writer, "--url", wire.URI))
	duckDB := func(client string) *rig.Engine { return rig.SQL(t, "duckdb", linkOf(gate, client)) }
	engines := map[string]*rig.Engine{"spark": spark, "duckdb": duckDB(writer)}
	callerOf(t, gate, writer).createNamespace(t, "db")

	pyIceberg(t, gate, writer, "write", "db.pyiceberg")
	for name, engine := range engines {
		engine.Query(t, "CREATE TABLE lake.db."+name+" AS SELECT CAST(1 AS BIGINT) AS id") // which is staged
		engine.Query(t, "INSERT INTO lake.db."+name+" VALUES (2), (3)")
	}

	tables := []string{"db.spark", "db.duckdb", "db.pyiceberg"}
	engines["duckdb"] = duckDB(reader)
	if rig.Full() { // only to read: its CREATE TABLE lists the folder, which SeaweedFS refuses to any session
		engines["trino"] = rig.SQL(t, "trino", linkOf(gate, reader))
	}
	for _, table := range tables {
		for _, engine := range engines {
			wantSum(t, engine, "lake."+table, 6)
		}
	}
	if got := pyIceberg(t, gate, reader, "sum", tables...); got != "6\n6\n6" {
		t.Errorf("PyIceberg read the sums %q", got)
	}
	if _, err := engines["duckdb"].Try(t, "INSERT INTO lake.db.duckdb VALUES (4)"); !strings.Contains(fmt.Sprint(err), ".parquet") {
		t.Errorf("a reader's insert: got %v, want the store to refuse its data file", err)
	}

	t.Run("SparkOutlivesItsTokens", func(t *testing.T) { testRenewal(t, spark, wire, brief) })
}

func wantSum(t *testing.T, engine *rig.Engine, table string, want int) {
	t.Helper()
	if got := engine.Query(t, "SELECT sum(id) FROM "+table)[0][0]; got != fmt.Sprint(want) {
		t.Errorf("the ids of %s add up to %s, want %d", table, got, want)
	}
}

var bearer = regexp.MustCompile(`(?i)Authorization: (Bearer \S+)`)

func testRenewal(t *testing.T, spark *rig.Engine, wire *faultproxy.Proxy, brief *rig.Server) {
	spark.Query(t, "CREATE NAMESPACE brief.db")
	spark.Query(t, "CREATE TABLE brief.db.t (id BIGINT)")
	inserts := 0
	for end, last := time.Now().Add(3*tokenLifetime), false; !last; inserts++ {
		last = time.Now().After(end)
		spark.Query(t, "INSERT INTO brief.db.t VALUES (1)")
	}
	wantSum(t, spark, "brief.db.t", inserts)

	var tokens []string // of the loads
	refreshes := 0
	for _, call := range wire.History() {
		switch call.Name {
		case "GET /v1/brief/namespaces/db/tables/t":
			tokens = append(tokens, string(bearer.FindSubmatch(call.Bytes)[1]))
		case "GET /v1/brief/namespaces/db/tables/t/credentials":
			refreshes++
		}
	}
	if tokens = slices.Compact(tokens); len(tokens) < 3 || refreshes == 0 {
		t.Fatalf("Spark used %d tokens and refreshed its keys %d times, want at least 3 and 1", len(tokens), refreshes)
	}
	withFirstToken := rig.Caller{URL: brief.URL, Header: http.Header{"Authorization": tokens[:1]}}
	withFirstToken.Want(t, "GET /v1/brief/namespaces", "", http.StatusUnauthorized) // so it had to be renewed
	t.Logf("%d inserts on %d tokens, with %d refreshes of the keys", inserts, len(tokens), refreshes)
}
