package hivecache

import (
	"errors"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

func (f *fixture) wantRepeats(repeats, windowOpen bool) {
	f.t.Helper()
	if s := f.Status(); s.Repeats != repeats || s.WindowOpen != windowOpen {
		f.t.Errorf("the status is %+v; want Repeats %t and WindowOpen %t", s, repeats, windowOpen)
	}
}

func TestAPageMayEndInsideAnID(t *testing.T) {
	run(t, eventtest.Hive2, Options{}, func(f *fixture) {
		f.wantLoad(f.table(orders), "")
		f.wantLoad(f.table(items), "")
		f.pad(pageSize - lateIDs) // with those that are read again, a full page
		f.answers[orders.String()] = "new"
		f.commit(f.current, f.AlterTable(orders, orders))
		clear(f.calls)
		f.wantLoad(f.table(orders), "new")
		if f.count("events") != 2 {
			f.t.Errorf("%d pages were read, want 2", f.count("events"))
		}
		f.wantHit(f.table(items), "")
		f.wantFeed(f.current, 0)
	})
}

func TestMoreEventsUnderOneIDThanAPageHoldsFlush(t *testing.T) {
	run(t, eventtest.Hive2, Options{}, func(f *fixture) {
		f.wantLoad(f.table(orders), "")
		for range pageSize {
			f.commit(11, idle)
		}
		f.answers[orders.String()] = "new"
		f.commit(11, f.AlterTable(orders, orders))
		f.wantLoad(f.table(orders), "new")
		f.wantFeed(11, 1)
	})
}

func TestLateEventsAreAppliedOnceEach(t *testing.T) {
	run(t, eventtest.Hive2, Options{}, func(f *fixture) {
		table, alter := f.table(orders), f.AlterTable(orders, orders)
		f.wantLoad(table, "")
		for i, id := range []int64{10, 10, 3, 4, 11} { // the first two alike to the last byte
			answer := string(rune('a' + i))
			f.write(table, answer)
			f.commit(id, alter)
			f.wantLoad(table, answer)
			f.wantHit(table, answer)
		}
		f.wantFeed(11, 0)
	})
}

func TestTheWindowOpensWithAChangeAndClosesAfterTenQuietSeconds(t *testing.T) {
	run(t, eventtest.Hive2, Options{}, func(f *fixture) {
		after := func(d time.Duration, open bool) {
			f.t.Helper()
			time.Sleep(d)
			f.get(f.table(orders), "")
			f.wantRepeats(true, open)
		}
		after(0, true)
		after(window, false)
		clear(f.calls)
		if after(time.Second, false); f.count("events") != 0 {
			f.t.Error("the log was read though the window was closed")
		}

		f.pad(1)
		after(0, true)
		after(window-time.Millisecond, true)
		f.commit(f.current, idle) // which the current id does not show
		after(time.Millisecond, true)
		after(window-time.Millisecond, true)
		after(time.Millisecond, false)
	})
}

func TestTheSourceIsReadWhileABarrierCostsMore(t *testing.T) {
	run(t, eventtest.Hive2, Options{}, func(f *fixture) {
		f.takes["events"], f.takes["load"] = 50*time.Millisecond, time.Millisecond
		cheap, dear := f.table(orders), f.table(items)
		dear.Kind = "dear"
		f.wantLoad(cheap, "")
		f.takes["load"] = time.Second
		f.wantLoad(dear, "")
		f.takes["load"] = time.Millisecond

		clear(f.calls)
		if f.wantLoad(cheap, ""); f.count("current") != 0 || f.Status().Bypassed != 1 {
			f.t.Errorf("the cheap read made the calls %v", f.calls)
		}
		f.wantHit(dear, "")

		time.Sleep(window)
		f.tick()
		f.wantHit(cheap, "")
	})
}

func TestAServerRepeatsIfItsNewestEventsDo(t *testing.T) {
	for since, want := range map[int]bool{0: true, repeatSample - 1: true, repeatSample: false} {
		run(t, eventtest.Hive3, Options{}, func(f *fixture) {
			f.commit(f.current, idle)
			f.pad(since)
			f.tick()
			f.wantRepeats(want, want)
		})
	}
}

func TestNothingIsCachedUntilTheNewestEventsHaveBeenSearched(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.commit(f.current, idle)
		f.fail["events"] = errors.New("timed out")
		f.wantLoad(f.table(orders), "")
		f.wantReason("timed out")
		clear(f.fail)
		f.tick()
		f.wantRepeats(true, true)
	})
}

func TestAFirstRepeatPutsABoundOnEveryEntry(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		table := f.table(orders)
		f.wantLoad(table, "")
		time.Sleep(10 * ttl)
		f.wantHit(table, "")

		f.commit(11, idle)
		f.commit(11, idle)
		f.wantLoad(table, "")
		f.wantRepeats(true, true)
		f.wantHit(table, "")
		time.Sleep(ttl)
		f.wantLoad(table, "")
	})
}

func TestOneHive2ServerAmongOthersMakesIDsRepeat(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.tick()
		f.wantRepeats(false, false)
		f.profiles = append(f.profiles, profileOf(eventtest.Hive2, "thrift://two", ""))
		time.Sleep(surveyEvery)
		f.tick()
		f.wantRepeats(true, true)
	})
}
