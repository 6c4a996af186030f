package hive_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// naming returns arguments that name d.t at one spot.
func naming(spot hive.Spot) (args wire.Struct) {
	if spot.Database != hive.NoField {
		args = args.With(spot.Database, wire.String("@hive#D"))
	}
	if spot.Table != hive.NoField {
		args = args.With(spot.Table, wire.String(" T"))
	}
	for _, id := range slices.Backward(spot.Path) {
		args = wire.Struct{{ID: id, Value: args}}
	}
	return args
}

func TestEveryMethodNeedsARightOnAllThatItNames(t *testing.T) {
	for _, m := range hive.Methods() {
		least := hive.ToSee
		if m.ChangesObjects() {
			least = hive.ToWrite
		}
		if needs := m.Needs(nil); len(needs) != 1 || needs[0].Right < least || needs[0].On != (hive.TableName{}) {
			t.Errorf("%s, with no name, needs %v", m.Name(), needs)
		}
		for _, spot := range m.Args {
			want := hive.Need{Right: least, On: hive.TableName{Database: "d"}}
			if spot.Table != hive.NoField && (m.Writes() || m.Topic != hive.TopicTables) {
				want = hive.Need{Right: max(least, hive.ToRead), On: hive.TableName{Database: "d", Table: "t"}}
			}
			covers := func(n hive.Need) bool {
				return n.Right >= want.Right && (n.On == want.On || n.On == hive.TableName{} && n.Right > hive.ToSee)
			}
			if needs := m.Needs(naming(spot)); m.Name() != "lock" && !slices.ContainsFunc(needs, covers) {
				t.Errorf("%s, with a name at %v, needs %v, want %v", m.Name(), spot, needs, want)
			}
		}
	}
}

func TestCommittingATransactionCanTouchAnyTable(t *testing.T) {
	m, _ := hive.LookUp("commit_txn")
	plain := wire.Args(wire.I64(7))
	ownTable := plain.With(3, wire.StructList(wire.Args(wire.I64(1), wire.String("d"), wire.String("t"))))
	if needs := m.Needs(wire.Args(ownTable)); !slices.Contains(needs, hive.Need{Right: hive.ToWrite}) {
		t.Errorf("it needs %v, want write on the catalog", needs)
	}
	keyValue := wire.Args(wire.I64(42), wire.String("_meta_key"), wire.String("value"))
	if with, without := m.Change(wire.Args(plain.With(5, keyValue))), m.Change(wire.Args(plain)); with.Topic != hive.TopicEverything || without.Topic != hive.TopicNone {
		t.Errorf("it changes %v with a parameter, and %v without", with, without)
	}
}

func TestEveryWriteOfWholePartitionsShowsTheirFolders(t *testing.T) {
	for _, m := range hive.Methods() {
		verb, object, _ := strings.Cut(m.Name(), "_")
		if !slices.Contains([]string{"add", "alter", "rename"}, verb) || !strings.HasPrefix(object, "partition") {
			continue
		}
		shown := slices.ContainsFunc(m.Args, func(spot hive.Spot) bool {
			storage := hive.Spot{Path: append(slices.Clone(spot.Path), 6), Database: 2, Table: hive.NoField}
			return len(hive.Call{Method: m, Args: naming(storage)}.PartitionFolders()) == 1
		})
		if !shown {
			t.Errorf("%s hides the location of its partitions", m.Name())
		}
	}
}
