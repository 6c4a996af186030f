//go:build !race

package sim

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/state"
)

var (
	histories = flag.Uint64("histories", 5, "run the seeds from 1 to this")
	onlySeed  = flag.Uint64("seed", 0, "run only this seed, and log its trace")
)

// Even the default histories must have each of these.
var expectedEvents = []string{
	"append: ok", "append: outcome_unknown", "import: ok", "nest: ok", "rename: ok", "drop: ok", "purge: ok", "undrop: ok", "register: ok",
	"orphans deleted", "expiry deleted", "purge deleted", "dry run found", "run: busy", "ambush: conflict",
	"kill", "storage fault", "reply lost", "write held", "write landed late",
}

func TestHistories(t *testing.T) {
	db, events := committest.State(t), map[string]int{}
	first, last := uint64(1), *histories
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	for seed, failed := first, 0; seed <= last && failed < 5; seed++ {
		w := play(t, db, seed)
		if *onlySeed != 0 {
			t.Log("\n" + strings.Join(w.trace, "\n"))
		}
		if w.failure != "" {
			failed++
			t.Errorf("%s; replay with -run TestHistories -seed %d", w.failure, seed)
		}
		for event, n := range w.events {
			events[event] += n
		}
	}
	for _, event := range slices.Sorted(maps.Keys(events)) {
		t.Logf("%7d %s", events[event], event)
	}
	for _, event := range expectedEvents {
		if events[event] == 0 && *onlySeed == 0 && !t.Failed() {
			t.Errorf("no history had the event %q", event)
		}
	}
}

func TestASeedReplays(t *testing.T) {
	db := committest.State(t)
	for seed := uint64(1); seed <= max(*histories/20, 1); seed++ {
		if diff := cmp.Diff(play(t, db, seed).trace, play(t, db, seed).trace); diff != "" {
			t.Fatalf("seed %d gave two histories:\n%s", seed, diff)
		}
	}
}

func play(t *testing.T, db *state.DB, seed uint64) (w *world) {
	err := db.WriteLazily(t.Context(), func(q *state.Queries) error {
		for _, table := range []string{"objects", "namespaces", "operations", "ledger", "leases", "claims", "placements", "placements_epoch", "dropped_tables", "expiries"} {
			if _, err := q.Exec(t.Context(), "DELETE FROM "+table); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, db, seed)
		w.run()
	})
	return w
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
