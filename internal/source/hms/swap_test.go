package hms

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

// A parameter that stayed would have renames and drops go without the lock that Java's writers now take.
func TestARegisterThatOverwritesRemovesTheOldProperties(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, properties map[string]string) (location string) {
		def := icebergtest.Definition(1)
		def.Location, def.Properties = "file://"+dir, properties
		table, err := iceberg.NewTable(def, "9c12d441-03fe-4693-9a96-a0705ddf69c1", time.Now())
		if err == nil {
			err = os.WriteFile(dir+"/"+name, table.JSON(), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		return "file://" + dir + "/" + name
	}
	old, next := write("old.metadata.json", map[string]string{propLockEnabled: "false"}), write("next.metadata.json", nil)

	for current, stays := range map[string]bool{old: false, "file://" + dir + "/missing.metadata.json": true} {
		name, s := hive.TableName{Database: "db", Table: "t"}, hivetest.New()
		table := hive.NewTable(name, hive.ExternalTable, "", time.Time{}).
			WithParameters(map[string]string{paramType: typeTable, paramLocation: current, propLockEnabled: "false", "another.tool": "x"})
		s.On("get_database", hivetest.Returns(wire.Struct(hive.NewDatabase(name.Database))))
		s.On("get_table_req", hivetest.Returns(wire.Args(wire.Struct(table))))
		s.On(alterMethod, hivetest.Succeeds)
		source := &Source{client: hivetest.Connect(t, hive.Options{}, s), conditionalAlter: true, log: slog.New(slog.DiscardHandler)}

		commits := commit.New(committest.Options(t, committest.State(t), source, "file://"+dir))
		if _, err := commits.Register(t.Context(), catalog.Table, idOf(name), next, true); err != nil {
			t.Fatal(err)
		}
		params := hive.Table(wire.Get[wire.Struct](s.Calls(alterMethod)[0].Args, 3)).Parameters()
		if _, stayed := params[propLockEnabled]; stayed != stays || params[paramLocation] != next || params["another.tool"] != "x" {
			t.Errorf("over %s, the parameters became %v", current, params)
		}
	}
}
