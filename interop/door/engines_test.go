//go:build interop

package door

import (
	"strings"

	"github.com/lakegate/lakegate/interop/rig"
)

// A script ends by dropping what it made, so both of its runs use the same names and folders.

func testSparkAgrees(f fixture) {
	script, warehouse := f.readScript("spark.sql"), f.TempDir()
	gate := f.gateway(rig.DoorConfig{Settings: []string{
		"auth:", "  clients: {operator: {secret: the-operators-secret}}", "  grants:",
		"    - {to: operator, allow: read, on: hive}",
		"    - {to: anonymous, allow: write, on: hive.spark_a}",
		"    - {to: anonymous, allow: write, on: hive.spark_b}",
	}})
	start := func(uri string) *rig.Engine {
		link := gate.link(uri, "ice", "spark.sql.warehouse.dir="+warehouse)
		link.Client, link.Secret = "operator", "the-operators-secret"
		return rig.SQL(f.T, "spark", link)
	}
	straight, through := start(f.metastore.URI), start(gate.front.URI)
	want := f.play(straight, script, "straight")
	f.equal("through lakegate", f.play(through, script, "through"), want)
	f.checkCached(gate)
}

func testSparkWorks(f fixture) {
	gate := f.gateway(rig.DoorConfig{})
	spark := rig.SQL(f.T, "spark", gate.link(gate.front.URI, "ice", "spark.sql.warehouse.dir="+f.TempDir()))
	f.play(spark, f.readScript("spark.sql"), "through")
	f.checkCached(gate)
	f.checkTranslated(gate)
}

// link has the settings for the gateway's door, turned to a proxy of it or to the metastore itself.
func (g gateway) link(uri, catalog string, testbed ...string) rig.Link {
	return rig.Link{Gate: g.Server, Flags: []string{"--thrift", "--url", uri, "--as", catalog}, Testbed: testbed}
}

func testTrinoAgrees(f fixture) {
	script, gate := f.readScript("trino.sql"), f.gateway(rig.DoorConfig{})
	const writes = "hive.non-managed-table-writes-enabled=true" // Hive 4 makes a table external unless it is transactional
	trino := rig.SQL(f.T, "trino", gate.link(f.metastore.URI, "straight", writes), gate.link(gate.front.URI, "through", writes))
	want := f.play(trino, script, "straight")
	f.equal("through lakegate", f.play(trino, script, "through"), want)
	f.checkCached(gate)
}

func testPyIcebergWorks(f fixture) {
	gate := f.gateway(rig.DoorConfig{})
	output := gate.link(gate.front.URI, "hive").PyIceberg(f.T, "pyiceberg_client.py", unusedName())
	f.equal("what PyIceberg saw", strings.Split(strings.TrimSpace(output), "\n"), []string{
		"team a", "tables ['t']", "exist False True", "rows ['id', 'name'] [1, 2, 3]", "tables []", "namespace False",
	})
	f.checkTranslated(gate)
}

// checkTranslated checks that the client used get_table, which Hive 4 lacks.
func (f fixture) checkTranslated(g gateway) {
	f.Helper()
	for _, call := range g.front.History() {
		if call.Name == "get_table" {
			return
		}
	}
	f.Error("the client never called get_table, and so may need no translation")
}
