//go:build interop

package door

import (
	"strings"

	"github.com/lakegate/lakegate/interop/rig"
)

// A script ends by dropping what it made, so both of its runs use the same names and folders.

func testSparkAgrees(f fixture) {
	script, warehouse := f.readScript("spark.sql"), f.TempDir()
	gate := f.gateway(rig.DoorConfig{Settings: []string{grants("write spark_a", "write spark_b")}})
	straight, through := f.spark(f.metastore.URI, warehouse), f.spark(gate.front.URI, warehouse)
	want := f.play(straight, script, "straight")
	f.equal("through lakegate", f.play(through, script, "through"), want)
	f.checkCached(gate)
}

func testSparkWorks(f fixture) {
	gate := f.gateway(rig.DoorConfig{})
	f.play(f.spark(gate.front.URI, f.TempDir()), f.readScript("spark.sql"), "through")
	f.checkCached(gate)
	f.checkTranslated(gate)
}

func (f fixture) spark(uri, warehouse string) *rig.Engine {
	return rig.SQL(f.T, "spark", uri, []string{"ice"}, "spark.sql.warehouse.dir="+warehouse)
}

func testTrinoAgrees(f fixture) {
	script, gate := f.readScript("trino.sql"), f.gateway(rig.DoorConfig{})
	trino := rig.SQL(f.T, "trino", f.metastore.URI+","+gate.front.URI, []string{"straight", "through"},
		"hive.non-managed-table-writes-enabled=true") // Hive 4 makes a table external unless it is transactional
	want := f.play(trino, script, "straight")
	f.equal("through lakegate", f.play(trino, script, "through"), want)
	f.checkCached(gate)
}

func testPyIcebergWorks(f fixture) {
	gate := f.gateway(rig.DoorConfig{})
	output := rig.Run(f.T, "engines/python", "pyiceberg_client.py", gate.front.URI, unusedName())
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
