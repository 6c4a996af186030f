package sim

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/state"
)

var (
	histories = flag.Uint64("histories", defaultHistories, "run the seeds from 1 to this")
	onlySeed  = flag.Uint64("seed", 0, "run only this seed, and log its trace")
)

const (
	fullRun     = 2000 // enough histories for the rarest event
	maxFailures = 10   // for each flavour
)

func TestHistories(t *testing.T) {
	if *onlySeed != 0 {
		r := play(t, openDatabases(t), *onlySeed)
		t.Log("\n" + strings.Join(r.trace, "\n"))
		r.check(t, *onlySeed)
		return
	}
	for _, f := range flavours {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			dbs, events, failures := openDatabases(t), map[event]int{}, 0
			for seed := uint64(1); seed <= *histories; seed++ {
				if flavourOf(seed) != f {
					continue
				}
				r := play(t, dbs, seed)
				if failures += r.check(t, seed); failures >= maxFailures {
					t.FailNow()
				}
				for e, n := range r.events {
					events[e] += n
				}
			}
			for _, e := range f.expectedEvents() {
				if t.Logf("%7d %s", events[e], e); events[e] == 0 && *histories >= fullRun {
					t.Errorf("no history had the event %q", e)
				}
			}
		})
	}
}

// These are past the usual range, and each found a fault. Any change in timing turns them into other histories.
func TestSeedsThatOnceFailed(t *testing.T) {
	t.Parallel()
	dbs := openDatabases(t)
	for _, seed := range []uint64{3563, 11617} {
		play(t, dbs, seed).check(t, seed)
	}
}

func TestASeedReplays(t *testing.T) {
	t.Parallel()
	first, second := openDatabases(t), openDatabases(t)
	for seed := uint64(1); seed <= *histories/20; seed++ {
		if diff := cmp.Diff(play(t, first, seed).trace, play(t, second, seed).trace); diff != "" {
			t.Fatalf("seed %d gave two histories:\n%s", seed, diff)
		}
	}
}

func flavourOf(seed uint64) flavour { return flavours[seed%uint64(len(flavours))] }

// check reports r's failures, and returns their number.
func (r report) check(t *testing.T, seed uint64) int {
	t.Helper()
	for _, failure := range r.failures {
		t.Errorf("%s; replay with -run TestHistories -seed %d", failure, seed)
	}
	return len(r.failures)
}

func openDatabases(t *testing.T) *databases {
	dbs := &databases{db: committest.State(t), closed: committest.State(t)}
	if err := dbs.closed.Close(); err != nil {
		t.Fatal(err)
	}
	dbs.exec(t, watchLedger...)
	return dbs
}

func (dbs *databases) exec(t *testing.T, statements ...string) {
	err := dbs.db.WriteLazily(t.Context(), func(q *state.Queries) error {
		for _, statement := range statements {
			if _, err := q.Exec(t.Context(), statement); err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// play runs the history of a seed, and checks it.
func play(t *testing.T, dbs *databases, seed uint64) report {
	dbs.exec(t, `DELETE FROM leases`, `DELETE FROM ledger`, `DELETE FROM idempotency_keys`, `DELETE FROM shown`)
	w := &world{
		databases: dbs,
		seed:      seed,
		source:    &source{flavour: flavourOf(seed), record: map[string]bool{}, writes: map[string]*write{}},
		files:     &files{byKey: map[string]*file{}},
		report:    report{events: map[event]int{}},
	}
	synctest.Test(t, func(*testing.T) {
		w.start = time.Now()
		a := w.newActor()
		w.setUp(a)
		w.storm(a)
		w.windDown(a)

		w.checkLedger()
		w.checkAnswers()
		w.checkFiles()
		w.checkLinearizable()
	})
	return w.report
}

func (w *world) setUp(a *actor) {
	w.calm, w.kind = true, catalog.Table
	if a.oneIn(4) {
		w.kind = catalog.View
	}
	w.logf("%ss on a %s source", w.kind, w.source.flavour)
	w.gateways = make([]*process, 2+a.IntN(4)/3)
	for i := range w.gateways {
		w.boot(a, i)
	}
	for at := range slot(1 + a.IntN(slots)) {
		w.attempt(a, w.newOp(op{verb: create, slot: at}), w.gateways[0])
	}
}

// storm runs the clients under faults, until they and all that they set off are done.
func (w *world) storm(a *actor) {
	w.calm = false
	for range 3 {
		w.spawn(w.client)
	}
	if w.source.flavour != recording && !a.oneIn(3) {
		w.spawn(w.outsider)
	}
	for w.busy > 0 && w.now() < time.Minute {
		a.sleep(500 * time.Millisecond)
	}
	w.calm = true
}

// windDown asks again under the keys that have no answer and some that do, loads each name, and stops the gateways.
func (w *world) windDown(a *actor) {
	w.awaitRest(a)
	for _, o := range w.ops {
		if o.keyed && (!o.outcome().final() || a.oneIn(3)) {
			w.attempt(a, o, w.anyGateway(a))
		}
	}
	w.awaitRest(a)
	for at := range slot(slots) {
		if r := w.attempt(a, w.newOp(op{verb: load, slot: at}), w.anyGateway(a)); !r.final() {
			w.failf("%s cannot be loaded, though every fault has ended", at)
		}
	}
	for _, p := range w.gateways {
		p.stop()
	}
	w.running.Wait()
}

func (w *world) awaitRest(a *actor) {
	for began := time.Now(); w.unrest() != ""; a.sleep(500 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			w.failf("long after the last fault, %s", w.unrest())
			return
		}
	}
}
