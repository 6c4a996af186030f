package hivecache

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

const ttl = 30 * time.Second

var (
	orders = hive.TableName{Database: "sales", Table: "orders"}
	items  = hive.TableName{Database: "sales", Table: "items"}
)

// fixture is a cache, and the metastore behind it.
type fixture struct {
	*Cache
	journal
	eventtest.Version
	t *testing.T

	profiles []hive.Profile
	epoch    uint64
	answers  map[string]string // by key; one that is missing is an absence
	fail     map[string]error  // by call
	takes    map[string]time.Duration

	// meanwhile orders what the test did while a reply was held before what follows the reply. A timer does not.
	meanwhile atomic.Int64

	mu    sync.Mutex
	calls map[string]int
}

// run gives test a cache that has passed no barrier yet, of a log that has ten events.
func run(t *testing.T, v eventtest.Version, opts Options, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{
			Version: v, t: t, profiles: []hive.Profile{profileOf(v, "thrift://one", "uuid")},
			answers: map[string]string{}, fail: map[string]error{}, takes: map[string]time.Duration{}, calls: map[string]int{},
		}
		f.pad(10)
		opts.Source, opts.Root, opts.UnannouncedTTL = f, cache.New(1<<20).NewRoot(), ttl
		f.Cache = New(opts)
		test(f)
	})
}

// errBug makes a call panic.
var errBug = errors.New("a bug")

// call counts a call, and holds its reply for as long as the test says.
func (f *fixture) call(ctx context.Context, name string) error {
	f.mu.Lock()
	f.calls[name]++
	err, takes := f.fail[name], f.takes[name]
	f.mu.Unlock()
	if errors.Is(err, errBug) {
		panic(err)
	}
	time.Sleep(takes)
	f.meanwhile.Load()
	return cmp.Or(err, ctx.Err())
}

func (f *fixture) CurrentEvent(ctx context.Context) (int64, error) {
	current := f.current
	return current, f.call(ctx, "current")
}

func (f *fixture) Events(ctx context.Context, after int64, limit int) ([]hive.Event, error) {
	page := f.page(after, limit)
	return page, f.call(ctx, "events")
}

func (f *fixture) Survey(ctx context.Context) ([]hive.Profile, error) {
	return f.profiles, f.call(ctx, "survey")
}

func (f *fixture) Epoch() uint64 { return f.epoch }

func (f *fixture) count(name string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[name]
}

func (f *fixture) question(key string, scope cache.Scope) Read[string] {
	return Read[string]{Kind: "read", Key: key, Scope: scope, Announced: true, Load: func(ctx context.Context) (cache.Item[string], error) {
		answer := f.answers[key]
		return cache.Item[string]{Value: answer, Private: strings.HasPrefix(answer, "private")}, f.call(ctx, "load")
	}}
}

func (f *fixture) table(n hive.TableName) Read[string] {
	return f.question(n.String(), f.Scope(hive.TopicTable, n))
}

// write changes the answer to r.
func (f *fixture) write(r Read[string], answer string, events ...hive.Event) {
	f.answers[r.Key] = answer
	f.append(events...)
}

// get reads, and reports whether that took a load.
func (f *fixture) get(r Read[string], want string) (loaded bool) {
	f.t.Helper()
	before := f.count("load")
	if got, err := Get(f.t.Context(), f.Cache, r); got != want || err != nil {
		f.t.Errorf("%s is %q, %v; want %q", r.Key, got, err, want)
	}
	return f.count("load") > before
}

func (f *fixture) wantLoad(r Read[string], want string) {
	f.t.Helper()
	if !f.get(r, want) {
		f.t.Errorf("%s came from the cache", r.Key)
	}
}

func (f *fixture) wantHit(r Read[string], want string) {
	f.t.Helper()
	if f.get(r, want) {
		f.t.Errorf("%s came from the source", r.Key)
	}
}

// start begins a read, and returns what waits for its answer.
func (f *fixture) start(ctx context.Context, r Read[string]) func() (string, error) {
	var answer string
	var err error
	var wg sync.WaitGroup
	wg.Go(func() { answer, err = Get(ctx, f.Cache, r) })
	synctest.Wait()
	return func() (string, error) {
		f.meanwhile.Add(1)
		wg.Wait()
		return answer, err
	}
}

// tick waits for the next one, and runs it.
func (f *fixture) tick() {
	f.t.Helper()
	time.Sleep(f.Interval())
	if err := f.Tick(f.t.Context()); err != nil {
		f.t.Errorf("Tick: %v", err)
	}
}

func (f *fixture) wantFeed(cursor, flushes int64) {
	f.t.Helper()
	if s := f.Status(); s.Cursor != cursor || s.Flushes != flushes || s.Reason != "" {
		f.t.Errorf("the status is %+v; want the cursor at %d after %d flushes", s, cursor, flushes)
	}
}

func (f *fixture) wantReason(parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if reason := f.Status().Reason; !strings.Contains(reason, part) {
			f.t.Errorf("the reason is %q, which lacks %q", reason, part)
		}
	}
}
