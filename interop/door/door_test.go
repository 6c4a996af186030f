//go:build interop

// Package door runs real Hive clients through lakegate's Thrift listener: Spark, Trino, Iceberg's HiveCatalog,
// PyIceberg, and Hive's own Java client of each version.
package door

import (
	"testing"

	"github.com/lakegate/lakegate/interop/rig"
)

// The tests on one metastore run in turn, since 2.3.10 fails some of the writes that it gets at once.

func TestHive2(t *testing.T) {
	t.Parallel()
	m := startMetastore(t, rig.Hive2)
	m.run(t, "Clients", testClients)
	m.run(t, "Events", testEvents)
	m.run(t, "Grants", testGrants)
	m.run(t, "Iceberg", testIceberg)
	if rig.Full() {
		m.run(t, "Spark", testSparkAgrees)
		m.run(t, "Trino", testTrinoAgrees)
	}
}

func TestHive3(t *testing.T) {
	t.Parallel()
	m := startMetastore(t, rig.Hive3)
	m.run(t, "Spark", testSparkAgrees)
	m.run(t, "Events", testEvents)
	m.run(t, "Grants", testGrants)
	m.run(t, "Iceberg", testIceberg)
	if rig.Full() {
		m.run(t, "Trino", testTrinoAgrees)
		m.run(t, "Clients", testClients)
	}
}

func TestHive4(t *testing.T) {
	t.Parallel()
	m := startMetastore(t, rig.Hive4)
	m.run(t, "Spark", testSparkWorks)
	m.run(t, "PyIceberg", testPyIcebergWorks)
	m.run(t, "Clients", testClients)
	m.run(t, "Grants", testGrants)
	if rig.Full() {
		m.run(t, "Events", testEvents)
		m.run(t, "Iceberg", testIceberg)
		m.run(t, "Trino", testTrinoAgrees)
	}
}
