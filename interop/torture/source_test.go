//go:build interop

package torture

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const namespace = "db"

var errNotFound = errors.New("not found")

// client is an engine's connection to a catalog.
type client interface {
	fmt.Stringer
	load(name string) (version, error)
	list() ([]string, error)
	// commit sends one change, or several as a transaction.
	commit(r *rand.Rand, changes ...change) answer
}

// route is a way to a catalog: one of lakegate's doors, with a client for each replica, or around lakegate.
type route struct {
	name    string
	clients []client
	writers int
	cheap   bool // so its writers never rest
}

// isAhead reports whether a costly route has had its share of the commits, which is the same on any machine.
func (rec *record) isAhead(rt *route) bool {
	const start, oneIn = 30, 50
	return !rt.cheap && rec.commits.of(result{rt, acknowledged}) > start+rec.acknowledged()/oneIn
}

// source is a catalog, its tables, and the routes to them.
type source struct {
	*record
	catalog      string
	files        files
	doors        []*restClient // for creates and drops
	routes       []*route
	witness      client // for audits: it goes around lakegate where it can
	size         int    // how many tables are in use at a time
	transactions bool

	created atomic.Int64
	mu      sync.Mutex
	tables  []*table
	dropped map[string]time.Time
}

func (src *source) live() []*table {
	src.mu.Lock()
	defer src.mu.Unlock()
	return slices.Clone(src.tables)
}

func (src *source) populate() {
	src.dropped = map[string]time.Time{}
	src.insist("create a namespace in "+src.catalog, func() error {
		return src.doors[0].post("/namespaces", fmt.Sprintf(`{"namespace": [%q]}`, namespace)).unless(http.StatusConflict)
	})
	for range src.size {
		if !src.create(src.doors[0]) {
			src.t.FailNow()
		}
	}
}

// create adds a table. Each attempt has a name of its own, so one that arrives late disturbs nothing.
func (src *source) create(door *restClient) bool {
	const shortLog = `"write.metadata.delete-after-commit.enabled": "true", "write.metadata.previous-versions-max": "20"`
	return src.insist("create a table in "+src.catalog, func() error {
		tb := &table{source: src, name: fmt.Sprint("t", src.created.Add(1))}
		var v version
		if err := door.create(tb.name, shortLog).decode(&v); err != nil {
			return err
		}
		tb.location = v.Metadata.Location
		src.mu.Lock()
		defer src.mu.Unlock()
		src.tables = append(src.tables, tb)
		return src.files.prepare(tb.location)
	})
}

func (src *source) employ(c *crew) {
	for _, rt := range src.routes {
		for i := range rt.writers {
			c.repeat(fmt.Sprint(src.catalog, rt.name, i), func(ctx context.Context, r *rand.Rand) {
				if src.isAhead(rt) {
					pause(ctx, about(r, 200*time.Millisecond))
					return
				}
				tables := src.live()
				r.Shuffle(len(tables), func(i, j int) { tables[i], tables[j] = tables[j], tables[i] })
				n := 1
				if src.transactions && r.IntN(10) == 0 {
					n = 2
				}
				if err := src.write(r, rt, pick(r, rt.clients), tables[:n]...); err != nil && !errors.Is(err, errRefused) {
					pause(ctx, 50*time.Millisecond)
				}
			})
		}
	}
	c.repeat(src.catalog+" reader", func(ctx context.Context, r *rand.Rand) {
		// An error is an honest answer, and the checks are made on the way.
		switch c, tb, dice := pick(r, pick(r, src.routes).clients), pick(r, src.live()), r.IntN(40); {
		case dice == 0:
			_ = tb.checkFiles(c)
		case dice < 8:
			_ = src.checkListing(c)
		default:
			_, _, _ = tb.read(c)
		}
		pause(ctx, about(r, 250*time.Millisecond))
	})
	c.repeat(src.catalog+" keeper", func(ctx context.Context, r *rand.Rand) {
		if src.await(ctx, r, 3000, len(src.dropped) == 0) && src.create(pick(r, src.doors)) {
			src.retire(pick(r, src.live()[1:]), pick(r, src.doors)) // The first table lasts the whole run.
		}
	})
}

var errRefused = errors.New("refused")

// write commits a snapshot to each table at once, and fails unless that is acknowledged.
func (src *source) write(r *rand.Rand, rt *route, c client, tables ...*table) error {
	var changes []change
	for _, tb := range tables {
		if !tb.writing.TryRLock() {
			return fmt.Errorf("%v is retired", tb)
		}
		defer tb.writing.RUnlock()
		base, head, err := tb.read(c)
		if err != nil {
			return err
		}
		s, err := tb.stage(head, rt)
		if err != nil {
			return err
		}
		changes = append(changes, change{s, base})
	}
	for i, ch := range changes {
		if i > 0 {
			ch.twin = changes[0].snapshot
		}
		ch.table.sending(ch.snapshot)
	}
	a := c.commit(r, changes...)
	src.commits.add(result{rt, a.outcome}, 1)
	for _, ch := range changes {
		ch.table.answered(ch.snapshot, a)
		if a.outcome == refused {
			src.files.remove(ch.written()...)
		}
	}
	switch a.outcome {
	case acknowledged:
		src.clock.Add(1)
		return nil
	case refused:
		return fmt.Errorf("%w: %s", errRefused, a.text)
	default:
		return errors.New(a.text)
	}
}

// checkListing checks that a listing has every table that exists, and none that was dropped before.
func (src *source) checkListing(c client) error {
	began, tables := time.Now(), src.live()
	names, err := c.list()
	if err != nil && !errors.Is(err, errNotFound) {
		return err
	}
	for _, tb := range tables {
		src.check(honestFailure, slices.Contains(names, tb.name) || tb.dropping.Load(), "%v does not list %v: %q, %v", c, tb, names, err)
	}
	src.mu.Lock()
	defer src.mu.Unlock()
	for _, name := range names {
		at, dropped := src.dropped[name]
		src.check(freshReads, !dropped || at.After(began), "%v lists %s, which was dropped at %v", c, name, at)
	}
	return nil
}

// retire audits a table, and drops it with a purge.
func (src *source) retire(tb *table, door *restClient) {
	src.mu.Lock()
	src.tables = slices.DeleteFunc(src.tables, func(other *table) bool { return other == tb })
	src.mu.Unlock()
	tb.audit()
	tb.dropping.Store(true)
	if src.insist("drop "+tb.String(), func() error { return door.purge(tb.name).unless(http.StatusNotFound) }) {
		src.mu.Lock()
		defer src.mu.Unlock()
		src.dropped[tb.name] = time.Now()
	}
}

// auditAll ends the run's use of the source.
func (src *source) auditAll() {
	for _, tb := range src.live() {
		tb.audit()
	}
	for _, value := range src.snapshots.Range {
		if s := value.(*snapshot); s.table.source == src && s.twin != nil {
			half := s.verdict == landed && s.twin.verdict == ruledOut || s.verdict == ruledOut && s.twin.verdict == landed
			src.check(atomicCommits, !half, "only one of %v and %v was applied", s, s.twin)
		}
	}
}

// checkRecovery commits to every table by every route and replica. It is for when the faults have ended.
func (src *source) checkRecovery() {
	r := rand.New(rand.NewPCG(0, 0))
	for _, rt := range src.routes {
		for _, c := range rt.clients {
			src.insist(fmt.Sprint("list by ", c), func() error { return src.checkListing(c) })
			for _, tb := range src.live() {
				src.insist(fmt.Sprint("commit to ", tb, " by ", c), func() error { return src.write(r, rt, c, tb) })
			}
		}
	}
}
