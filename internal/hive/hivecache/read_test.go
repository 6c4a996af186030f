package hivecache

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

func (f *fixture) wantAnswer(wait func() (string, error), want string) {
	f.t.Helper()
	if got, err := wait(); got != want || err != nil {
		f.t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

// holdLoad begins a read whose answer is an hour on its way.
func (f *fixture) holdLoad(r Read[string]) func() (string, error) {
	f.takes["load"] = time.Hour
	defer delete(f.takes, "load")
	return f.start(f.t.Context(), r)
}

func TestALoadUnderWayCannotPutBackAnOldAnswer(t *testing.T) {
	for name, commit := range map[string]func(*fixture){
		"around lakegate":  func(f *fixture) { f.append(f.AlterTable(orders, orders)); f.tick() },
		"through lakegate": func(f *fixture) { f.Invalidate(hive.Change{Topic: hive.TopicTable, Names: []hive.TableName{orders}}) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, eventtest.Hive3, Options{}, func(f *fixture) {
				table := f.table(orders)
				f.write(table, "old")
				held := f.holdLoad(table)
				f.write(table, "new")
				commit(f)
				f.wantAnswer(held, "old")
				f.wantLoad(table, "new")
			})
		})
	}
}

func TestAPartitionEventFencesItsLoadsAndSparesTheRest(t *testing.T) {
	values := []string{"1", "a/b"}
	for name, event := range map[string]hive.Event{
		"add":    eventtest.Hive2.Partitions("ADD_PARTITION", orders, values),
		"drop":   eventtest.Hive3.Partitions("DROP_PARTITION", orders, values),
		"rename": eventtest.Hive4.AlterPartition(orders, []string{"9", "z"}, values),
		"insert": eventtest.Hive2.Insert(orders, values),
	} {
		t.Run(name, func(t *testing.T) {
			run(t, eventtest.Hive3, Options{}, func(f *fixture) {
				partition := f.question("partition", f.Scope(hive.TopicPartitions, orders, hive.KeyOfName("day=1/city=a%2Fb")))
				list := f.question("list", f.Scope(hive.TopicPartitions, orders))
				spared := []Read[string]{
					f.question("sibling", f.Scope(hive.TopicPartitions, orders, hive.KeyOfName("day=2/city=a%2Fb"))),
					f.question("namesake", f.Scope(hive.TopicPartitions, items, hive.KeyOfValues(values))),
					f.table(orders), f.question("tables", f.Scope(hive.TopicTables, orders)), f.question("database", f.Scope(hive.TopicDatabase, orders)),
				}
				for _, r := range spared {
					f.wantLoad(r, "")
				}
				heldPartition, heldList := f.holdLoad(partition), f.holdLoad(list)
				f.write(partition, "new")
				f.write(list, "new", event)
				f.tick()
				f.wantAnswer(heldPartition, "")
				f.wantAnswer(heldList, "")

				f.wantLoad(partition, "new")
				f.wantLoad(list, "new")
				for _, r := range spared {
					f.wantHit(r, "")
				}
			})
		})
	}
}

func TestAnAlterSparesTheMetadataUnderTheName(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		metadata := f.question("metadata", f.opts.Root.Child(orders.Database).Child(orders.Table))
		f.wantLoad(metadata, "")
		f.append(f.AlterTable(orders, orders))
		f.wantHit(metadata, "")
	})
}

func TestAllWaitingReadersShareOneBarrierThatBeganAfterThem(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		table := f.table(orders)
		f.wantLoad(table, "")
		clear(f.calls)
		f.takes["current"], f.takes["load"] = time.Second, time.Second
		first := f.start(f.t.Context(), table)

		f.write(table, "new", f.AlterTable(orders, orders))
		var waiting []func() (string, error)
		for range 50 {
			waiting = append(waiting, f.start(f.t.Context(), table))
		}
		f.wantAnswer(first, "")
		for _, wait := range waiting {
			f.wantAnswer(wait, "new")
		}
		if f.count("current") != 2 || f.count("load") != 1 {
			f.t.Errorf("the calls were %v; want two barriers and one load", f.calls)
		}
	})
}

func TestAReaderThatHangsUpStopsWaitingAndFailsNoBarrier(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.takes["current"] = time.Minute
		ctx, hangUp := context.WithCancel(f.t.Context())
		starter, waiter := f.start(ctx, f.table(orders)), f.start(ctx, f.table(orders))
		began := time.Now()
		hangUp()
		if _, err := waiter(); !errors.Is(err, context.Canceled) || time.Since(began) > 0 {
			f.t.Errorf("the waiter got %v after %v", err, time.Since(began))
		}
		f.wantAnswer(starter, "")
		f.wantHit(f.table(orders), "")
	})
}

func TestUnderADurationABarrierIsReusedForThatLong(t *testing.T) {
	run(t, eventtest.Hive3, Options{Within: 2 * time.Second}, func(f *fixture) {
		table := f.table(orders)
		f.takes["current"] = time.Second // which counts towards its age
		f.wantLoad(table, "")
		f.write(table, "new", f.AlterTable(orders, orders))
		time.Sleep(time.Second - time.Nanosecond)
		f.wantHit(table, "")
		time.Sleep(time.Nanosecond)
		f.wantLoad(table, "new")
	})
}

func TestUnderADurationTicksSpareReadersTheBarrier(t *testing.T) {
	run(t, eventtest.Hive3, Options{Within: 2 * time.Second}, func(f *fixture) {
		for range 5 {
			f.tick()
			time.Sleep(f.Interval() / 2)
			f.get(f.table(orders), "")
		}
		if f.count("current") != 5 {
			f.t.Errorf("there were %d barriers in 5 ticks", f.count("current"))
		}
	})
}

func TestARelayedEventIsAppliedAtOnceUnlessItWasBefore(t *testing.T) {
	run(t, eventtest.Hive3, Options{Within: time.Minute}, func(f *fixture) {
		table := f.table(orders)
		f.append(f.Table("CREATE_TABLE", orders))
		f.wantLoad(table, "")
		f.Relayed(f.page(0, pageSize))
		f.wantHit(table, "")
		f.write(table, "new", f.AlterTable(orders, orders))
		f.Relayed(f.page(0, pageSize))
		f.wantLoad(table, "new")
	})
}

func TestAnErrorIsNeverCached(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.fail["load"] = errInjected
		if _, err := Get(f.t.Context(), f.Cache, f.table(orders)); !errors.Is(err, errInjected) {
			f.t.Errorf("got %v, want the source's error", err)
		}
		clear(f.fail)
		f.wantLoad(f.table(orders), "")
	})
}

func TestAPrivateAnswerIsNeverShared(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		table := f.table(orders)
		f.write(table, "private 1")
		first := f.holdLoad(table)
		f.write(table, "private 2")
		second := f.start(f.t.Context(), table)
		f.wantAnswer(first, "private 1")
		f.wantAnswer(second, "private 2")

		clear(f.calls)
		if f.wantLoad(table, "private 2"); f.count("current") != 0 {
			f.t.Error("a read that is known to be private waited for a barrier")
		}
	})
}

func TestANameIsCachedAgainOnceItsAnswerIsNotPrivate(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		table := f.table(orders)
		f.write(table, "private")
		held := f.holdLoad(table)
		f.write(table, "plain", f.AlterTable(orders, orders))
		f.tick()
		f.wantAnswer(held, "private")
		f.wantLoad(table, "plain")
		f.wantHit(table, "plain")
	})
}

func TestVerifyingCountsARealDifferenceButNotARacingChange(t *testing.T) {
	for name, c := range map[string]struct {
		change                func(*fixture, Read[string])
		verified, differences int64
	}{
		"no change":      {func(*fixture, Read[string]) {}, 1, 0},
		"no event":       {func(f *fixture, r Read[string]) { f.write(r, "new") }, 1, 1},
		"racing":         {func(f *fixture, r Read[string]) { f.write(r, "new", f.AlterTable(orders, orders)) }, 0, 0},
		"load fails":     {func(f *fixture, r Read[string]) { f.write(r, "new"); f.fail["load"] = errInjected }, 0, 0},
		"no way to tell": {func(f *fixture, r Read[string]) { f.write(r, "new"); f.fail["current"] = errInjected }, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, eventtest.Hive3, Options{Within: time.Minute, VerifySample: 1}, func(f *fixture) {
				table := f.table(orders)
				f.wantLoad(table, "")
				c.change(f, table)
				f.get(table, "")
				synctest.Wait()
				if s := f.Status(); s.Verified != c.verified || s.Differences != c.differences || f.count("load") != 2 {
					f.t.Errorf("the status is %+v after %d loads; want %d verified and %d different", s, f.count("load"), c.verified, c.differences)
				}
				if c.differences > 0 {
					f.wantLoad(table, "new")
				}
			})
		})
	}
}

func TestOnlyAnAnswerThatIsKeptIsCompacted(t *testing.T) {
	run(t, eventtest.Hive3, Options{VerifySample: 1}, func(f *fixture) {
		table := f.table(orders)
		table.Compact = func(answer string) (string, error) { return strings.TrimSpace(answer), nil }
		f.write(table, "loose ")
		f.wantLoad(table, "loose")
		f.get(table, "loose")
		synctest.Wait()
		if s := f.Status(); s.Verified != 1 || s.Differences != 0 {
			f.t.Errorf("the status is %+v; want one hit verified, and no difference", s)
		}

		f.write(table, "private ", f.AlterTable(orders, orders))
		f.wantLoad(table, "private ")

		f.write(table, "bypassed ", f.AlterTable(orders, orders))
		f.fail["current"] = errInjected
		f.wantLoad(table, "bypassed ")
	})
}
