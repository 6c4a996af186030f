//go:build interop

// Package metastore runs lakegate against real Hive Metastores.
package metastore

import (
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/catalogtest"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/interop/rig"
)

// TestMetastore starts each version once, and gives each test a database of its own there.
func TestMetastore(t *testing.T) {
	for _, version := range append(rig.OneOf(rig.Hive2, rig.Hive4), rig.Hive3) {
		t.Run(version, func(t *testing.T) {
			server := rig.Metastore(t, version)
			for _, test := range []struct {
				name string
				run  func(*fixture)
				when bool
			}{
				{"Conformance", testConformance, true},
				{"HiveTablesAreLeftAlone", testHiveTablesAreLeftAlone, true},
				{"Inventory", testInventory, true},
				{"LongListing", testLongListing, version == rig.Hive3},
				{"ImpossibleNames", testImpossibleNames, true},
				{"RecreatedTable", testRecreatedTable, true},
				{"ForeignParametersSurvive", testForeignParametersSurvive, true},
				{"DropsKeepFiles", testDropsKeepFiles, true},
				{"ProtectedTables", testProtectedTables, true},
				{"SchemaChanges", testSchemaChanges, true},
				{"DatabaseFields", testDatabaseFields, true},
				{"UnknownScheme", testUnknownScheme, true},
				{"CallsOfACommit", testCallsOfACommit, true},
				{"StalePointer", testStalePointer, true},
				{"LockFreeTable", testLockFreeTable, true},
				{"LockWait", testLockWait, true},
				{"LostLockMessages", testLostLockMessages, true},
				{"FaultyWrites", testFaultyWrites, true},
				{"LateAlter", testLateAlter, true},
				{"Failover", testFailover, version == rig.Hive3},
				{"DroppedReplyOverREST", testDroppedReplyOverREST, version == rig.Hive3},
				{"OutagesOverREST", testOutagesOverREST, version == rig.Hive3},
				// Java's HiveCatalog, on its 2.3 client, cannot talk to Hive 4.
				{"LooksLikeJava", testLooksLikeJava, version != rig.Hive4},
				{"AppendsBesideJava", testAppendsBesideJava, version != rig.Hive4},
			} {
				if test.when {
					t.Run(test.name, func(t *testing.T) { test.run(newFixture(t, server, version, false)) })
				}
			}
		})
	}
}

func testConformance(f *fixture) {
	catalogtest.Run(f.T, catalogtest.Harness{
		Open: func(t *testing.T) catalog.Catalog {
			return newGateway(t, f.location, hms.Options{URIs: []string{f.server.URI}, User: "etl"})
		},
		Lacks: []catalogtest.Feature{catalogtest.NestedNamespaces, catalogtest.MultiTableTransactions, catalogtest.FreeFormNames},
	})
}
