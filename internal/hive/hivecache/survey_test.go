package hivecache

import (
	"errors"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

func TestNothingIsCachedUnlessEveryServerWritesEvents(t *testing.T) {
	const one, two = "thrift://one", "thrift://two"
	good := profileOf(eventtest.Hive3, one, "uuid")
	for name, c := range map[string]struct {
		profiles []hive.Profile
		reason   []string
	}{
		"no listener":      {[]hive.Profile{{URI: one}}, []string{one, "no sign", hive.TransactionalListeners + "=" + listener}},
		"a plain listener": {[]hive.Profile{{URI: one, PlainListeners: listener}}, []string{one, "move", hive.PlainListeners}},
		"one without":      {[]hive.Profile{good, {URI: two, DatabaseID: "uuid"}}, []string{two, "no sign"}},
		"one will not say": {[]hive.Profile{good, {URI: two, Err: errors.New("forbidden")}}, []string{two, "forbidden"}},
		"two databases":    {[]hive.Profile{good, profileOf(eventtest.Hive3, two, "other")}, []string{one, two, "different databases"}},
		"two databases, behind Hive 2": {
			[]hive.Profile{profileOf(eventtest.Hive2, "thrift://old", ""), good, profileOf(eventtest.Hive3, two, "other")},
			[]string{one, two, "different databases"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, eventtest.Hive3, Options{Within: time.Minute}, func(f *fixture) {
				f.profiles = c.profiles
				f.wantLoad(f.table(orders), "")
				f.wantLoad(f.table(orders), "")
				f.wantReason(c.reason...)

				f.profiles = []hive.Profile{good}
				time.Sleep(surveyEvery)
				f.tick()
				f.wantLoad(f.table(orders), "")
				f.wantHit(f.table(orders), "")
			})
		})
	}
}

func TestAVendorsListenerCountsOnceItHasWrittenAnEvent(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.profiles[0].TransactionalListeners = "com.example.Events"
		f.reset(1)
		f.wantLoad(f.table(orders), "")
		f.wantReason("no sign")
		f.pad(1)
		f.tick()
		f.wantFeed(1, 0)
	})
}

func TestWhatWasCachedDoesNotOutliveASpellWithNoListener(t *testing.T) {
	for name, notice := range map[string]func(*fixture){
		"at a reconnection": func(f *fixture) { f.epoch++ },
		"at the next survey": func(f *fixture) {
			time.Sleep(surveyEvery)
			if f.Tick(f.t.Context()) == nil {
				f.t.Error("Tick passed with no listener")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, eventtest.Hive3, Options{}, func(f *fixture) {
				table := f.table(orders)
				f.wantLoad(table, "")
				f.profiles[0].TransactionalListeners = ""
				notice(f)
				f.write(table, "silently")
				f.wantLoad(table, "silently")
				f.wantReason("no sign")

				f.profiles[0].TransactionalListeners = listener
				f.epoch++
				f.tick()
				f.wantLoad(table, "silently")
				f.wantHit(table, "silently")
			})
		})
	}
}

func TestACacheThatIsOffFollowsNoEvents(t *testing.T) {
	for reason, opts := range map[string]Options{
		"consistency is off":  {Root: cache.New(1 << 20).NewRoot(), Off: true},
		"cache.max_size is 0": {Root: cache.New(0).NewRoot(), Within: time.Second},
	} {
		run(t, eventtest.Hive3, Options{}, func(f *fixture) {
			opts.Source = f
			f.Cache = New(opts)
			f.tick()
			f.wantLoad(f.table(orders), "")
			f.wantLoad(f.table(orders), "")
			if f.wantReason(reason); len(f.calls) != 1 {
				f.t.Errorf("the calls were %v, want only loads", f.calls)
			}
		})
	}
}
