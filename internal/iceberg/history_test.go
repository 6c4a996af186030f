package iceberg_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

// TestMain fixes rapid's seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A model is a table's snapshots and branches, kept in the obvious way.
type model struct {
	Snapshots []int64
	Branches  map[string]int64
	sequence  int64
}

// draw makes a valid update, and applies it to m.
func (m *model) draw(t *rapid.T) string {
	id := rapid.Int64Range(1, 6).Draw(t, "id")
	name := rapid.SampledFrom([]string{"main", "a", "b"}).Draw(t, "branch")
	switch choice := rapid.IntRange(0, 4).Draw(t, "choice"); {
	case choice == 0:
		m.Snapshots = slices.DeleteFunc(m.Snapshots, func(s int64) bool { return s == id })
		maps.DeleteFunc(m.Branches, func(_ string, s int64) bool { return s == id })
		return remove(id)
	case choice == 1:
		delete(m.Branches, name)
		return fmt.Sprintf(`{"action":"remove-snapshot-ref","ref-name":%q}`, name)
	case slices.Contains(m.Snapshots, id):
		m.Branches[name] = id
		return setBranch(name, id)
	}
	m.Snapshots = append(m.Snapshots, id)
	m.sequence++
	return fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"sequence-number":%d,"timestamp-ms":%d,"manifest-list":"m"}}`,
		id, m.sequence, now.UnixMilli()-rapid.Int64Range(0, 200_000).Draw(t, "age"))
}

func modelOf(t tester, table *iceberg.Table) model {
	type named struct {
		ID int64 `json:"snapshot-id"`
	}
	m := model{Branches: map[string]int64{}}
	for _, s := range decode[[]named](t, member(table.JSON(), "snapshots")) {
		m.Snapshots = append(m.Snapshots, s.ID)
	}
	for name, ref := range decode[map[string]named](t, member(table.JSON(), "refs")) {
		m.Branches[name] = ref.ID
	}
	return m
}

func TestHistoriesFollowAModel(t *testing.T) {
	empty := parse(t, string(icebergtest.TableJSON(location, 1, 0)))
	rapid.Check(t, func(t *rapid.T) {
		table, want := empty, model{Branches: map[string]int64{}}
		for range 10 {
			var each []string
			for range rapid.IntRange(1, 12).Draw(t, "updates") {
				each = append(each, want.draw(t))
			}
			before := string(table.JSON())
			change := decode[iceberg.TableChange](t, updates(each...))
			next, err := change.Apply(table, baseFile, now)
			if err != nil {
				t.Fatalf("%s: %v", each, err)
			}
			checkTable(t, next, nil)
			if d := cmp.Diff(want, modelOf(t, next), cmpopts.IgnoreUnexported(model{}), cmpopts.EquateEmpty()); d != "" {
				t.Fatalf("%s: %s", each, d)
			}
			if string(table.JSON()) != before {
				t.Fatalf("%s changed its base", each)
			}
			// A change can be applied again, and a table is all that its file is.
			for _, base := range []*iceberg.Table{table, parse(t, before)} {
				if again, err := change.Apply(base, baseFile, now); err != nil || string(again.JSON()) != string(next.JSON()) {
					t.Fatalf("%s gave another result the second time: %v", each, err)
				}
			}
			table = next
		}
	})
}
