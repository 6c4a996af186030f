package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/state"
)

// A world is one history. It lives in a synctest bubble, and needs no locks
// because its actors never wake at the same instant.
type world struct {
	*databases
	seed     uint64
	kind     catalog.Kind // of every object
	start    time.Time
	source   *source
	files    *files
	gateways []*process // the latest run of each
	ops      []*op
	writes   int // how many of ops are

	calm    bool // no new fault begins
	actors  int
	busy    int // actors that must finish before the world is at rest
	running sync.WaitGroup

	report
}

// databases outlive a history, since opening one takes longer than many histories.
type databases struct {
	db     *state.DB
	closed *state.DB // stands in for db when that cannot be reached
}

// A report is what became of a history.
type report struct {
	trace    []string
	events   map[event]int
	failures []string
}

func (w *world) now() time.Duration { return time.Since(w.start) }

// logf adds to the trace, which must not depend on anything but the seed: so no UUIDs.
func (w *world) logf(format string, args ...any) {
	w.trace = append(w.trace, fmt.Sprintf("%12.9f ", w.now().Seconds())+fmt.Sprintf(format, args...))
}

func (w *world) failf(format string, args ...any) {
	w.failures = append(w.failures, fmt.Sprintf(format, args...))
	w.logf("FAIL: "+format, args...)
}

func (w *world) note(e event, subject any) {
	w.events[e]++
	w.logf("%s: %v", e, subject)
}

// An actor is a thread of events, with its own dice. It wakes only when the
// nanoseconds past the microsecond equal its number, which the product's timers
// preserve. So the order of events depends on the seed and not on Go's scheduler.
type actor struct {
	*rand.Rand
	number time.Duration
	op     *op // that it serves, if any
	// atomic makes its writes to the state database take no time, for work that ranges over a map.
	atomic bool
}

func (w *world) newActor() *actor {
	if w.actors++; w.actors >= int(time.Microsecond) {
		panic("sim: too many actors")
	}
	return &actor{Rand: rand.New(rand.NewPCG(w.seed, uint64(w.actors))), number: time.Duration(w.actors)}
}

// spawn starts an actor that the world waits for.
func (w *world) spawn(act func(*actor)) {
	a := w.newActor()
	w.busy++
	w.running.Go(func() {
		a.step()
		act(a)
		a.step()
		w.busy--
	})
}

type actorKey struct{}

func (a *actor) context(ctx context.Context) context.Context {
	return context.WithValue(ctx, actorKey{}, a)
}

func actorOf(ctx context.Context) *actor { return ctx.Value(actorKey{}).(*actor) }

// sleep returns after about d, when a alone is running. Only then may it change the world.
func (a *actor) sleep(d time.Duration) { a.sleepOr(d, nil) }

// sleepOr is sleep, unless done is closed first: then it reports false, and a is not alone.
func (a *actor) sleepOr(d time.Duration, done <-chan struct{}) bool {
	wake := time.Now().Add(d).Truncate(time.Microsecond).Add(time.Microsecond + a.number)
	select {
	case <-time.After(time.Until(wake)):
		synctest.Wait() // orders this turn after the last, for the race detector too
		return true
	case <-done:
		return false
	}
}

// step takes as long as a message does.
func (a *actor) step() { a.sleep(a.upTo(20 * time.Millisecond)) }

func (a *actor) upTo(d time.Duration) time.Duration { return time.Duration(a.Int64N(int64(d))) }

func (a *actor) oneIn(n int) bool { return a.IntN(n) == 0 }

// strikes decides whether a fault begins now, and notes it if so.
func (w *world) strikes(a *actor, oneIn int, fault event, subject any) bool {
	if w.calm || !a.oneIn(oneIn) {
		return false
	}
	w.note(fault, subject)
	return true
}

// An outage lasts until a time.
type outage struct{ until time.Time }

func (o *outage) begin(d time.Duration) { o.until = time.Now().Add(d) }
func (o *outage) active() bool          { return time.Now().Before(o.until) }
