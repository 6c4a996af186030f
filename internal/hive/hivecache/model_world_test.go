package hivecache

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

const (
	steps       = 400
	modelTTL    = 30 * time.Second
	modelWithin = 2 * time.Second
	answerSize  = 200
	tinyCache   = 4 << 10 // about eight answers
)

// happening is a kind of change, fault or outcome.
type happening string

// flavour is a server, and the settings of the cache in front of it.
type flavour struct {
	version eventtest.Version
	repeats bool
	within  time.Duration
	tiny    bool
	calm    bool // the log is never pruned or reset, so entries live long enough to expire
}

func flavourOf(seed uint64) flavour {
	f := []flavour{
		{version: eventtest.Hive2, repeats: true},
		{version: eventtest.Hive3, repeats: true}, // over Derby
		{version: eventtest.Hive3},
		{version: eventtest.Hive4},
	}[seed%4]
	if seed/4%2 == 1 {
		f.within = modelWithin
	}
	f.tiny, f.calm = seed%5 == 0, seed%3 == 0
	return f
}

// world is one history. It takes one step at a time, and waits until all that
// the step set going is blocked, so a seed decides the order of everything.
type world struct {
	flavour
	rand  *rand.Rand
	step  int
	began time.Time

	objects objects
	log     journal
	open    []transaction
	resetAt time.Duration
	source  *heldSource

	cache     *Cache
	questions []*question
	favourite []*question // those that were read or changed of late
	ticking   atomic.Bool
	loaded    map[*question]uint64 // the stamp of the last answer that was cached

	mu       sync.Mutex
	finished []read

	trace, violations []string
	counts            map[happening]int
}

// transaction has read the sequence, and not yet committed.
type transaction struct {
	id    int64
	began time.Duration
}

func play(seed uint64, traced bool) *world {
	w := &world{
		flavour: flavourOf(seed), rand: rand.New(rand.NewPCG(seed, 0)), began: time.Now(),
		loaded: make(map[*question]uint64), counts: make(map[happening]int),
	}
	if traced {
		w.trace = []string{fmt.Sprintf("%+v", w.flavour)}
	}
	size := int64(1 << 20)
	if w.tiny {
		size = tinyCache
	}
	w.source = &heldSource{w: w, databaseID: "uuid"}
	w.cache = New(Options{Source: w.source, Root: cache.New(size).NewRoot(), Within: w.within, UnannouncedTTL: modelTTL})
	w.questions = questionsTo(w.cache)
	if w.log.pad(4 * remembered); w.repeats {
		w.log.commit(w.log.current, idle)
	}
	w.tick()
	w.drain()

	for range steps {
		w.act()
		w.settle()
	}
	w.drain()
	status := w.cache.Status()
	w.counts["hit"], w.counts["bypass"], w.counts["flush"] = int(status.Hits), int(status.Bypassed), int(status.Flushes)
	return w
}

func (w *world) act() {
	switch roll := w.rand.IntN(200); {
	case roll < 75:
		w.read(w.pick())
	case roll < 110:
		w.change()
	case roll < 135:
		w.deliverOne(w.source.replies(true))
	case roll < 160:
		w.deliverOne(w.source.replies(false))
	case roll < 172:
		w.drain()
	case roll < 178:
		w.warm()
	case roll < 186:
		w.tick()
	case roll < 195:
		time.Sleep([]time.Duration{time.Second, modelWithin, modelWithin, window / 2, window, modelTTL}[w.rand.IntN(6)])
	case w.calm:
		w.warm()
	case roll < 197:
		w.prune()
	case roll < 199:
		w.replace()
	case w.oneIn(4):
		w.count("more events than a page")
		w.change()
		w.log.pad(pageSize - 2*lateIDs + w.rand.IntN(3*lateIDs))
	}
}

// settle ends a step, and judges the reads that it finished.
func (w *world) settle() {
	synctest.Wait()
	slices.SortFunc(w.finished, func(a, b read) int { return a.step - b.step })
	for _, r := range w.finished {
		w.judge(r)
	}
	w.finished = w.finished[:0]
	w.step++
	time.Sleep(time.Millisecond)
}

func (w *world) favour(q *question) {
	const most = 8
	if len(w.favourite) < most {
		w.favourite = append(w.favourite, q)
	} else {
		w.favourite[w.rand.IntN(most)] = q
	}
}

func (w *world) pick() *question {
	if len(w.favourite) > 0 && !w.oneIn(4) {
		return w.favourite[w.rand.IntN(len(w.favourite))]
	}
	return w.questions[w.rand.IntN(len(w.questions))]
}

func (w *world) read(q *question) {
	w.note("read %s", q.key)
	if stamp, ok := w.loaded[q]; ok && stamp == q.scope.Stamp() && q.announced && !w.repeats && !isCached(q) {
		if w.count("eviction"); !w.tiny {
			w.violate("%s was dropped from a cache with room for it", q.key)
		}
	}
	r := read{question: q, step: w.step, at: w.now()}
	go func() {
		r.answer, r.err = Get(context.Background(), w.cache, Read[answer]{
			Kind: q.kind, Key: q.key, Scope: q.scope, Announced: q.announced,
			Load: func(context.Context) (cache.Item[answer], error) {
				item := cache.Item[answer]{Value: answer{q.answer(&w.objects), w.step}, Size: answerSize}
				return item, w.source.hold(&reply{reader: r.step, question: q, call: q.key})
			},
		})
		w.mu.Lock()
		defer w.mu.Unlock()
		w.finished = append(w.finished, r)
	}()
}

func isCached(q *question) bool {
	_, ok := cache.Get[kept[answer]](q.scope, q.key)
	return ok
}

// warm asks a good part of all questions, so that the next changes find something to make stale.
func (w *world) warm() {
	w.tick()
	w.drain()
	for _, q := range w.questions {
		if w.oneIn(3) {
			w.read(q)
			w.settle()
		}
	}
	w.drain()
}

func (w *world) tick() {
	if w.ticking.Swap(true) {
		return
	}
	w.note("tick")
	go func() {
		defer w.ticking.Store(false)
		_ = w.cache.Tick(context.Background()) // an injected failure
	}()
}

// deliverOne lets any one of the replies arrive, or fail.
func (w *world) deliverOne(replies []*reply) {
	if len(replies) == 0 {
		return
	}
	r := replies[w.rand.IntN(len(replies))]
	if !w.oneIn(15) {
		w.deliver(r)
		return
	}
	if r.question != nil {
		w.count("failed load")
	} else if w.count(happening("failed call: " + r.call)); w.oneIn(2) {
		w.source.epoch++
	}
	w.source.release(r, errInjected)
}

func (w *world) deliver(r *reply) {
	w.note("deliver %s of step %d", r.call, r.step)
	q := r.question
	wasCached := q != nil && isCached(q)
	w.source.release(r, nil)
	if synctest.Wait(); q == nil {
		return
	}
	if isCached(q) {
		w.loaded[q] = q.scope.Stamp()
	} else if wasCached && !w.tiny {
		w.violate("a stale load of %s, from step %d, displaced a fresh answer", q.key, r.step)
	}
}

// drain delivers replies until no one waits for any.
func (w *world) drain() {
	for w.settle(); len(w.source.held) > 0; w.settle() {
		replies := w.source.replies(true)
		if len(replies) == 0 {
			replies = w.source.replies(false)
		}
		w.deliver(replies[w.rand.IntN(len(replies))])
	}
}

func (w *world) now() time.Duration { return time.Since(w.began) }
func (w *world) oneIn(n int) bool   { return w.rand.IntN(n) == 0 }

func (w *world) count(h happening) {
	w.counts[h]++
	w.note("%s", h)
}

func (w *world) note(format string, args ...any) {
	if w.trace != nil {
		w.trace = append(w.trace, fmt.Sprintf("%4d %9v id %d: ", w.step, w.now(), w.log.current)+fmt.Sprintf(format, args...))
	}
}

func (w *world) violate(format string, args ...any) {
	w.violations = append(w.violations, fmt.Sprintf(format, args...))
	w.note("WRONG: "+format, args...)
}
