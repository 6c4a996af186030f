//go:build interop

package freshness

import (
	"context"
	"fmt"
	"hash/fnv"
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

// metastore is a server that tests use in turn.
type metastore struct {
	*rig.HMS
	version string
}

// newWriter empties the metastore. The writer's choices follow from the seed and the test's name.
func (m metastore) newWriter(t *testing.T) *writer {
	t.Helper()
	name := fnv.New64()
	_, _ = name.Write([]byte(t.Name()))
	w := &writer{client: connect(t, m.Addr), r: rand.New(rand.NewPCG(rig.Seed(), name.Sum64())), location: "file://" + t.TempDir()}
	all, err := w.Databases(t.Context())
	must(t, err)
	for _, database := range all {
		if database != "default" {
			must(t, w.dropDatabase(t.Context(), database))
		}
	}
	return w
}

// world is a metastore with one object of some kind under most names, and one lakegate that shows it in several catalogs.
type world struct {
	*testing.T
	*writer
	gate     *rig.Server
	catalogs []*catalog
	compared atomic.Int64
}

func (m metastore) newWorld(t *testing.T, unannouncedTTL time.Duration) *world {
	t.Helper()
	w := &world{T: t, writer: m.newWriter(t)}
	for i, name := range allTables() {
		must(t, w.put(t.Context(), name, kind(i%(1+len(objects))), ""))
	}
	for _, database := range databases {
		must(t, w.toggleFunction(t.Context(), database, functions[0]))
	}

	w.catalogs = []*catalog{
		{name: "plain"},
		{name: "ruled", rule: randomRule(w.r)},
		{name: "relaxed", rule: randomRule(w.r), within: 200 * time.Millisecond},
	}
	config := fmt.Sprintf("cache: {unannounced_ttl: %v}\ndefault_catalog: plain\ncatalogs:\n", unannouncedTTL)
	for _, c := range w.catalogs {
		address := rig.FreeAddr(t)
		keys := append(c.rule.keys(w.r), "type: hms", "uri: "+m.URI, "location: "+w.location, "thrift_listen: "+address)
		if c.within > 0 {
			keys = append(keys, fmt.Sprint("consistency: ", c.within))
		}
		config += fmt.Sprintf("  %s:\n    %s\n", c.name, strings.Join(keys, "\n    "))
		c.door = connect(t, address)
		c.planReads(w.r)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("LAKEGATE_SEED=%d, with this configuration:\n%s", rig.Seed(), config)
		}
	})
	w.gate = rig.Lakegate(t, config)
	for _, c := range w.catalogs {
		c.url = w.gate.URL + "/v1/" + c.name
	}
	must(t, w.compare(t.Context(), everyRead))
	return w
}

func everyRead(*read) bool { return true }

// differences makes the chosen reads through every catalog, and describes those whose answer is not the truth.
// The last change that concerns them was done at the given time.
func (w *world) differences(ctx context.Context, t *truth, changed time.Time, chosen func(*read) bool) ([]string, error) {
	var found []string
	for _, c := range w.catalogs {
		time.Sleep(time.Until(changed.Add(c.within)))
		reports := make([]string, len(c.reads))
		var group errgroup.Group
		group.SetLimit(8)
		for i := range c.reads {
			r := &c.reads[i]
			if !chosen(r) {
				continue
			}
			group.Go(func() (err error) {
				if reports[i], err = w.difference(ctx, t, r); err != nil {
					return fmt.Errorf("%s: %s: %w", c.name, r.label, err)
				}
				if reports[i] != "" {
					reports[i] = fmt.Sprintf("%s: %s\n%s", c.name, r.label, reports[i])
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(reports, func(report string) bool { return report == "" })...)
	}
	return found, nil
}

// difference makes one read, unless it failed before as it still should: a failure is slow, and is never cached.
func (w *world) difference(ctx context.Context, t *truth, r *read) (_ string, err error) {
	if strings.HasPrefix(r.last, failure) {
		if want, err := r.want(ctx, t); want == r.last || err != nil {
			return "", err
		}
	}
	if r.last, err = r.got(ctx); err != nil { // before the source's answer, to leave lakegate no time to catch up
		return "", err
	}
	want, err := r.want(ctx, t)
	if w.compared.Add(1); r.last != want {
		return fmt.Sprintf("   got %s\n  want %s", r.last, want), err
	}
	return "", err
}

// compare fails if any of the chosen reads differs from the source's.
func (w *world) compare(ctx context.Context, chosen func(*read) bool) error {
	return w.compareWith(ctx, &truth{source: w.client}, chosen)
}

func (w *world) compareWith(ctx context.Context, t *truth, chosen func(*read) bool) error {
	found, err := w.differences(ctx, t, time.Now(), chosen)
	if len(found) > 0 {
		return fmt.Errorf("%d reads differ from the source's:\n%s", len(found), strings.Join(found[:min(len(found), 12)], "\n"))
	}
	return err
}

// find returns a random name that holds one of the kinds, and what it holds.
func (w *world) find(kinds []kind) (hive.TableName, hive.Table, bool) {
	all := allTables()
	for _, i := range w.r.Perm(len(all)) {
		t, err := w.Table(w.Context(), all[i])
		if must(w, err); slices.Contains(kinds, kindOf(t)) {
			return all[i], t, true
		}
	}
	return pick(w.r, all), nil, false
}

func (w *world) currentEvent() int64 {
	id, err := w.CurrentEvent(w.Context())
	must(w, err)
	return id
}

// checkCached checks that enough was compared, and that it came from the cache.
func (w *world) checkCached() {
	w.Helper()
	var hits, all int64
	for _, c := range status(w, w.gate.URL).Catalogs {
		w.Logf("%s: %s", c.Name, counts(c.Cache))
		hits, all = hits+c.Cache.Hits, all+c.Cache.Hits+c.Cache.Misses+c.Cache.Bypassed
		if !c.Cache.Caching || c.Cache.Hits == 0 {
			w.Errorf("%s was not cached: %s", c.Name, c.Cache.Reason)
		}
	}
	w.Logf("compared %d reads; %d%% of the cache's lookups were hits", w.compared.Load(), 100*hits/all)
	if w.compared.Load() < enoughReads || 2*hits <= all {
		w.Errorf("want %d reads or more, and most of them hits", enoughReads)
	}
}
