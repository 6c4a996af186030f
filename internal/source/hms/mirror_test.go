package hms

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
)

// The tests against real servers are in interop/metastore.

func TestZonedTimestampOfANewerClientIsKept(t *testing.T) {
	schema := &iceberg.Schema{Fields: []iceberg.Field{
		{Name: "At", Type: iceberg.Primitive("timestamptz")},
		{Name: "log", Type: &iceberg.List{Element: iceberg.Primitive("timestamptz")}},
		{Name: "added", Type: iceberg.Primitive("timestamptz")},
	}}
	stored := []hive.Column{
		{Name: "at", Type: "timestamp with local time zone"},
		{Name: "log", Type: "array<timestamp with local time zone>"},
	}
	if diff := cmp.Diff(append(stored, hive.Column{Name: "added", Type: "timestamp"}), columnsOf(schema, stored)); diff != "" {
		t.Error(diff)
	}
}

func TestSchemaTooLongForAParameterIsLeftOut(t *testing.T) {
	table := hive.Table{}
	for _, tc := range []struct {
		columns int
		shown   bool
	}{{3, true}, {1000, false}} {
		metadata, err := iceberg.ParseTable(icebergtest.TableJSON("file:///t", tc.columns, 1))
		if err != nil {
			t.Fatal(err)
		}
		table = mirror(table, commit.Swap{Kind: catalog.Table, Next: "file:///t/next", Metadata: metadata}, "")
		if _, shown := table.Parameters()["current-schema"]; shown != tc.shown || len(table.Storage().Columns()) != tc.columns {
			t.Errorf("%d columns: the schema is shown: %t; Hive sees %d", tc.columns, shown, len(table.Storage().Columns()))
		}
	}
}

func TestFoldLowersOnlyASCII(t *testing.T) {
	const kelvinSign = "\u212a"
	got := new(Source).Fold(names.ID{Namespace: names.Namespace{"Sales", "EU"}, Name: "Q1" + kelvinSign})
	if want := "sales.eu.q1" + kelvinSign; got.String() != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
