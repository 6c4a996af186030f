package hive_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

func TestAWriteMayNameItsCatalogInAnyOfItsPlaces(t *testing.T) {
	db, name := wire.String("db"), wire.String("t")
	table := wire.Args(name, db)
	for catalog, want := range map[wire.String]bool{"hive": true, "HIVE": true, "spark": false} {
		for method, args := range map[string]wire.Struct{
			"create_table":    wire.Args(table.With(17, catalog)),
			"alter_table":     wire.Args("@"+catalog+"#"+db, name, table),
			"alter_table_req": wire.Args(wire.Args(catalog, db, name, table)),
		} {
			m, _ := hive.LookUp(method)
			if w, ok := (hive.Call{Method: m, Args: args}).AsTableWrite(); !ok || w.InDefaultCatalog() != want {
				t.Errorf("%s in %s: want a write of a table, in the default catalog: %t", method, catalog, want)
			}
		}
	}
}
