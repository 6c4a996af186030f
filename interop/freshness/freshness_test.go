//go:build interop

package freshness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/interop/rig"
)

const (
	enoughReads = 10_000
	// never is an unannounced_ttl under which no expiry can hide a missed event.
	never = 24 * time.Hour
)

func TestFreshness(t *testing.T) {
	t.Parallel()
	versions, histories := []string{rig.Hive3, rig.Hive2}, 1
	if rig.Full() {
		versions, histories = append(versions, rig.Hive4), 3
	}
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			m := metastore{rig.MetastoreOnPostgres(t, version), version}
			for i := range histories {
				t.Run(fmt.Sprint("announced changes ", i), m.testAnnounced)
				if version == rig.Hive2 {
					t.Run(fmt.Sprint("eight writers ", i), m.testWriters)
				}
			}
			t.Run("unannounced changes", m.testUnannounced)
			t.Run("recreate on the same path", m.testRecreateOnTheSamePath)
			t.Run("rename onto a cached absence", m.testRenameOntoACachedAbsence)
			t.Run("several gateways", m.testSeveralGateways)
			t.Run("commit behind a stale cache", m.testCommitBehindAStaleCache)
			t.Run("mixed case", m.testMixedCase)
			t.Run("collision", m.testCollision)
		})
	}
}

// testAnnounced makes every sort of change, in a random order, and compares every read after each.
func (m metastore) testAnnounced(t *testing.T) {
	w, deck := m.newWorld(t, never), announced(m.version)
	if rig.Full() {
		deck = slices.Repeat(deck, 3)
	}
	steps := 0
	step := func(what string, name hive.TableName, apply func() error) {
		steps++
		before := w.currentEvent()
		if err := apply(); err != nil {
			t.Fatalf("step %d, %s on %s: %v", steps, what, name, err)
		}
		if err := w.compare(t.Context(), everyRead); err != nil {
			t.Fatalf("after step %d, %s on %s: %v", steps, what, name, err)
		}
		if w.currentEvent() == before {
			t.Fatalf("step %d, %s on %s, emitted no event", steps, what, name)
		}
	}
	order := w.r.Perm(len(deck))
	for i := 0; i < len(deck) || w.compared.Load() < enoughReads; i++ {
		c := deck[order[i%len(deck)]]
		name, table, found := w.find(c.on)
		if !found {
			step("making a subject", name, func() error { return w.put(t.Context(), name, pick(w.r, c.on), "") })
			name, table, _ = w.find(c.on)
		}
		step(c.name, name, func() error { return c.apply(t.Context(), w.writer, name, table) })
	}
	t.Logf("made %d changes", steps)
	w.checkCached()
	for _, c := range status(t, w.gate.URL).Catalogs {
		if c.Cache.Flushes > 0 {
			t.Errorf("%s was flushed %d times, which could hide a missed event", c.Name, c.Cache.Flushes)
		}
	}
}

// testWriters has eight writers change a table each at the same moment. Each reads its own at once, while the
// others' events are still being written, and then everything is read.
func (m metastore) testWriters(t *testing.T) {
	const writers = 8
	w := m.newWorld(t, never)
	start, rounds := w.currentEvent(), 0
	var refused atomic.Int64
	for ; w.compared.Load() < enoughReads || rig.Full() && rounds < 40; rounds++ {
		var group errgroup.Group
		for _, i := range w.r.Perm(len(allTables()))[:writers] {
			own, name := &writer{w.client, rand.New(rand.NewPCG(w.r.Uint64(), 0)), w.location}, allTables()[i]
			group.Go(func() error {
				what, err := own.changeTable(t.Context(), name)
				if isRefusal(err) {
					refused.Add(1)
					err = own.announce(t.Context(), name)
				}
				if err != nil {
					return fmt.Errorf("%s on %s: %w", what, name, err)
				}
				if err := w.compare(t.Context(), func(r *read) bool { return r.table == name }); err != nil {
					return fmt.Errorf("in round %d, after %s on %s: %w", rounds, what, name, err)
				}
				return nil
			})
		}
		must(t, group.Wait())
		source := &truth{source: w.client}
		for range 2 { // so much has changed that the first pass mostly fills the cache
			if err := w.compareWith(t.Context(), source, everyRead); err != nil {
				t.Fatalf("after round %d: %v", rounds, err)
			}
		}
	}

	events, err := w.Events(t.Context(), start, 100_000)
	must(t, err)
	ids := slices.CompactFunc(slices.Clone(events), func(a, b hive.Event) bool { return a.ID() == b.ID() })
	t.Logf("%d changes, of which the server refused %d, left %d events under %d ids", rounds*writers, refused.Load(), len(events), len(ids))
	if len(ids) == len(events) {
		t.Error("no event id was repeated")
	}
	w.checkCached()
}

// isRefusal reports whether an error is one with which 2.3 fails some concurrent writes.
func isRefusal(err error) bool {
	return hive.Threw(err, hive.Meta) || hive.Threw(err, hive.InvalidOperation)
}

// announce alters a Hive table after a change was refused halfway: its statistics may have changed, with no event yet.
func (w *writer) announce(ctx context.Context, name hive.TableName) error {
	const attempts = 20
	for attempt := 1; ; attempt++ {
		t, err := w.Table(ctx, name)
		if err == nil && (kindOf(t) == plain || kindOf(t) == withPartitions) {
			err = w.touch(ctx, t)
		}
		if !isRefusal(err) || attempt == attempts {
			return err
		}
	}
}

// changeTable makes a random change that suits what the name holds.
func (w *writer) changeTable(ctx context.Context, name hive.TableName) (what string, _ error) {
	t, err := w.Table(ctx, name)
	if err != nil {
		return "get_table", err
	}
	c := pick(w.r, slices.DeleteFunc(slices.Clone(tableChanges), func(c change) bool { return !slices.Contains(c.on, kindOf(t)) }))
	return c.name, c.apply(ctx, w, name, t)
}

// testUnannounced changes what emits no event, and keeps reading, so that no entry goes for want of use.
func (m metastore) testUnannounced(t *testing.T) {
	const ttl = 2 * time.Second
	w, rounds := m.newWorld(t, ttl), 1
	if rig.Full() {
		rounds = 5
	}
	affected := func(r *read) bool {
		return strings.Contains(r.label, "statistics") || strings.HasPrefix(r.label, "get_function{")
	}
	for range rounds {
		var made []string
		var changes []func() error
		for _, c := range unannounced(m.version) {
			name, table, _ := w.find(c.on)
			changes = append(changes, func() error { return c.apply(t.Context(), w.writer, name, table) })
			made = append(made, fmt.Sprintf("%s on %s", c.name, name))
		}
		before := w.currentEvent()
		time.Sleep(ttl) // so that the entries are new when the changes come
		must(t, w.compare(t.Context(), affected))
		for _, apply := range changes {
			must(t, apply())
		}
		changed, source, old := time.Now(), &truth{source: w.client}, 0
		for time.Since(changed) < ttl {
			found, err := w.differences(t.Context(), source, changed, affected)
			must(t, err)
			old = max(old, len(found))
			time.Sleep(ttl / 20)
		}
		if err := w.compare(t.Context(), everyRead); err != nil {
			t.Fatalf("%v after %q: %v", ttl, made, err)
		}
		t.Logf("%d answers were old within the bound, and none after it", old)
		if m.version != rig.Hive4 && w.currentEvent() != before {
			t.Errorf("one of %q emitted an event", made)
		}
	}
	for _, c := range status(t, w.gate.URL).Catalogs {
		if !c.Cache.Caching || c.Cache.Misses == 0 {
			t.Errorf("%s was not cached: %s", c.Name, counts(c.Cache))
		}
	}
}
