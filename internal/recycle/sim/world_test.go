//go:build !race

package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle/recycletest"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
)

const (
	bucket = "s3://bucket/"

	length      = 6 * time.Minute
	lease       = 50 * time.Second
	minAge      = time.Minute // no writer takes as long
	keepDropped = 90 * time.Second
)

var namespace = names.Namespace{"db"}

// A world is one history. Its actors wake at different instants, so they need no lock.
type world struct {
	t     *testing.T
	seed  uint64
	began time.Time

	db     *state.DB
	source *native.Source
	// blind makes the source a metastore's like: it keeps no record of a write, and one that is late overwrites.
	blind  bool
	bucket recycletest.Bucket
	files  *objstore.Client // with no delay or fault
	model

	replicas [2]*process
	outsider *process // which is never delayed, and never fails
	calm     bool     // there are no more faults
	outage   time.Time
	actors   uint64
	serial   int
	held     sync.WaitGroup // writes on their way
	upkeep   sync.WaitGroup

	trace   []string
	events  map[string]int
	failure string
}

func newWorld(t *testing.T, db *state.DB, seed uint64) *world {
	w := &world{t: t, seed: seed, began: time.Now(), db: db, source: native.New(db, "lake"), blind: seed%2 == 0, events: map[string]int{}, model: newModel()}
	w.files = drivertest.Client(t, bucket, &w.bucket)
	w.bucket.Deleted = func([]string) { w.checkNothingIsMissing() }
	w.outsider, w.replicas = w.start(), [2]*process{w.start(), w.start()}
	must(w.outsider.CreateNamespace(t.Context(), namespace, nil))
	return w
}

func (w *world) run() {
	var busy sync.WaitGroup
	for _, work := range []func(*actor){w.serve, w.serve, w.serve, w.recycle, w.recycle} {
		a := w.newActor()
		busy.Go(func() {
			for time.Since(w.began) < length && w.failure == "" {
				time.Sleep(a.upTo(20 * time.Second))
				a.process = w.replicas[a.IntN(len(w.replicas))]
				work(a)
			}
		})
	}
	busy.Wait()
	w.calm = true
	w.held.Wait()
	if w.failure == "" {
		w.tidy()
		w.checkNoGarbageIsLeft()
	}
	for _, p := range append(w.replicas[:], w.outsider) {
		p.kill()
	}
	w.upkeep.Wait()
}

// tidy does what time and an operator would: it closes what was abandoned, and runs everything again.
func (w *world) tidy() {
	ctx := w.t.Context()
	time.Sleep(3 * lease)
	for _, e := range must(w.outsider.ledger.Doubts(ctx)) {
		if e.State == ledger.Abandoned {
			must(w.outsider.ledger.CloseEntry(ctx, e.ID))
		}
	}
	time.Sleep(lease)
	for _, p := range append(w.replicas[:], w.outsider) {
		p.kill()
	}
	time.Sleep(8 * 24 * time.Hour)
	w.outsider = w.start()
	time.Sleep(12 * time.Minute) // for the leases to end, and then the placements
	a := w.newActor()
	a.process = w.outsider
	for _, t := range w.liveTables() {
		for range logLength + 1 { // until versions that were overwritten are out of the log's reach
			time.Sleep(time.Second)
			w.outcome("append", t, w.append(ctx, a, t))
		}
	}
	time.Sleep(2 * minAge)
	for range 2 {
		for _, d := range must(w.outsider.Recycler.Due(ctx)) {
			w.purge(ctx, a, d)
		}
		for _, t := range w.liveTables() {
			w.orphans(ctx, a, t, true)
		}
	}
}

func (w *world) note(event string, details ...any) {
	w.events[event]++
	w.trace = append(w.trace, fmt.Sprintf("%12.6f %s %v", time.Since(w.began).Seconds(), event, details))
}

func (w *world) failf(format string, args ...any) {
	if w.failure == "" {
		w.failure = fmt.Sprintf(format, args...)
		w.note("FAILURE", w.failure)
	}
}

func (w *world) fresh(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

// An actor is one line of work, with dice of its own.
type actor struct {
	*rand.Rand
	process *process
	began   time.Time // its current operation
	purges  bool      // whether that is a drop with purge
	slow    bool      // whether that writes no data, and so may take longer than minAge
}

type actorKey struct{}

func (w *world) newActor() *actor {
	w.actors++
	return &actor{Rand: rand.New(rand.NewPCG(w.seed, w.actors))}
}

func (a *actor) context() context.Context {
	return context.WithValue(context.Background(), actorKey{}, a)
}

func actorOf(ctx context.Context) *actor {
	a, _ := ctx.Value(actorKey{}).(*actor)
	return a
}

func (a *actor) upTo(d time.Duration) time.Duration { return 1 + time.Duration(a.Int64N(int64(d))) }

func pick[T any](a *actor, all []T) (one T, ok bool) {
	if len(all) == 0 {
		return one, false
	}
	return all[a.IntN(len(all))], true
}
