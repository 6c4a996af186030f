package hivecache

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/eventtest"
)

func TestMissedEventsFlushTheCacheAndTheFeedGoesOn(t *testing.T) {
	for cause, miss := range map[string]func(*fixture){
		"event 10 was followed by 50":   func(f *fixture) { f.pad(45); f.prune(49) },
		"but the log ends at 10":        func(f *fixture) { f.pad(5); f.prune(15) },
		"went back from 10 to 1":        func(f *fixture) { f.reset(1); f.pad(1) },
		"event 10 is gone from the log": func(f *fixture) { f.reset(1); f.pad(10); f.epoch++ },
		"10001 events are waiting":      func(f *fixture) { f.current += maxBacklog; f.pad(1) },
		"too large":                     func(f *fixture) { f.pad(1); f.fail["events"] = errors.New("too large") },
	} {
		t.Run(cause, func(t *testing.T) {
			var log strings.Builder
			run(t, eventtest.Hive3, Options{Log: slog.New(slog.NewTextHandler(&log, nil))}, func(f *fixture) {
				table := f.table(orders)
				f.wantLoad(table, "")
				f.write(table, "missed")
				miss(f)
				f.wantLoad(table, "missed")
				f.wantHit(table, "missed")
				if f.wantFeed(f.current, 1); !strings.Contains(log.String(), cause) || f.Status().Repeats {
					f.t.Errorf("the log has %q, and the status is %+v", &log, f.Status())
				}

				clear(f.fail)
				f.write(table, "next", f.AlterTable(orders, orders))
				f.wantLoad(table, "next")
				flushes := f.Status().Flushes
				f.pad(1)
				f.wantHit(table, "next")
				f.wantFeed(f.current, flushes)
			})
		})
	}
}

func TestAResetIsNoticedThoughTheLogWasEmpty(t *testing.T) {
	for _, v := range eventtest.Versions {
		for name, reset := range map[string]func(*fixture){
			"at the same id":       func(f *fixture) { f.reset(1); f.pad(10); f.epoch++ },
			"just behind, no rows": func(f *fixture) { f.reset(9) },
		} {
			t.Run(string(v)+" "+name, func(t *testing.T) {
				run(t, v, Options{}, func(f *fixture) {
					table := f.table(orders)
					f.prune(10)
					f.wantLoad(table, "")
					f.wantHit(table, "")
					f.write(table, "restored")
					reset(f)
					f.wantLoad(table, "restored")
				})
			})
		}
	}
}

func TestAResetInTheMiddleOfABarrierLeavesNoCursorAhead(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.tick()
		f.pad(1)
		f.takes["current"] = time.Second
		held := f.start(f.t.Context(), f.table(orders))
		f.reset(1)
		f.pad(7)
		f.wantAnswer(held, "")
		f.tick()
		f.wantFeed(7, 2)
	})
}

func TestTheFirstEventOfANewServerIsNoFlush(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.reset(1)
		f.wantLoad(f.table(orders), "")
		f.append(f.Table("CREATE_TABLE", items))
		f.wantHit(f.table(orders), "")
		f.wantFeed(1, 0)
	})
}

func TestAReconnectionAloneKeepsTheCache(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.wantLoad(f.table(orders), "")
		f.epoch++
		f.wantHit(f.table(orders), "")
	})
}

func TestABadEventHoldsUpNoOther(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		dropped, bystander := hive.TableName{Database: "ops", Table: "logs"}, hive.TableName{Database: "ops", Table: "jobs"}
		partition := f.question("partition", f.Scope(hive.TopicPartitions, items, hive.KeyOfName("day=1")))
		for _, r := range []Read[string]{f.table(orders), partition, f.table(dropped), f.table(bystander)} {
			f.write(r, "old")
			f.wantLoad(r, "old")
		}
		f.write(f.table(orders), "altered", eventtest.Hive4.AlterTable(orders, orders))
		f.write(partition, "moved", eventtest.With(f.Event("ALTER_PARTITION", items, nil), eventtest.Message, "garbage"))
		f.write(f.table(dropped), "", f.Table("DROP_TABLE", dropped))

		f.wantLoad(f.table(orders), "altered")
		f.wantLoad(partition, "moved")
		f.wantLoad(f.table(dropped), "")
		f.wantHit(f.table(bystander), "old") // so the zipped body was understood
		f.wantFeed(13, 0)

		// An alter that cannot be read may have been a rename, of any table.
		f.write(f.table(bystander), "", eventtest.With(f.AlterTable(bystander, orders), eventtest.Message, "garbage"))
		f.wantLoad(f.table(bystander), "")
	})
}

func TestEventsAboutATableThatIsGoneAreApplied(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.wantLoad(f.table(items), "")
		f.append(f.Table("CREATE_TABLE", orders), f.AlterTable(orders, orders), f.Table("DROP_TABLE", orders))
		f.write(f.table(items), "altered", f.AlterTable(items, items))
		f.wantLoad(f.table(orders), "")
		f.wantLoad(f.table(items), "altered")
		f.wantFeed(14, 0)
	})
}

func TestHandlingAnEventCallsNoSource(t *testing.T) {
	typed, target := hive.TableName{Database: "Sales", Table: "ORDERS"}, hive.TableName{Database: "New_DB", Table: "Facts"}
	for _, v := range eventtest.Versions {
		for _, targetCached := range []bool{false, true} {
			run(t, v, Options{}, func(f *fixture) {
				from, to := f.table(orders), f.table(target.Normal())
				f.write(from, "table")
				if f.wantLoad(from, "table"); targetCached {
					f.wantLoad(to, "")
				}
				f.write(from, "", f.Database("CREATE_DATABASE", "Other"), f.Table("CREATE_TABLE", items))
				f.write(to, "table", f.AlterTable(typed, target))

				clear(f.calls)
				if f.tick(); len(f.calls) != 2 || f.count("current") != 1 || f.count("events") != 1 {
					f.t.Errorf("on %s, the calls were %v; want one for the id and one for the events", v, f.calls)
				}
				f.wantLoad(from, "")
				f.wantLoad(to, "table")
				f.wantFeed(13, 0)
			})
		}
	}
}

func TestAFailedBarrierSendsReadsToTheSourceUntilATickPasses(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.wantLoad(f.table(orders), "")
		f.wantLoad(f.table(items), "")
		f.fail["current"] = errors.New("connection refused")
		f.write(f.table(orders), "new", f.AlterTable(orders, orders))
		clear(f.calls)
		f.wantLoad(f.table(orders), "new")
		f.wantLoad(f.table(items), "")
		if f.wantReason("connection refused"); f.count("current") != 1 {
			f.t.Errorf("%d barriers were tried, want 1", f.count("current"))
		}
		clear(f.fail)
		f.tick()
		f.wantLoad(f.table(orders), "new")
		f.wantHit(f.table(items), "")
		f.wantFeed(11, 0)
	})
}

func TestAPanicInABarrierLeavesNothingStale(t *testing.T) {
	run(t, eventtest.Hive3, Options{}, func(f *fixture) {
		f.wantLoad(f.table(orders), "")
		f.write(f.table(orders), "new", f.AlterTable(orders, orders))
		f.fail["events"] = errBug
		func() {
			defer func() {
				if recover() == nil {
					f.t.Error("the barrier did not panic")
				}
			}()
			f.get(f.table(orders), "new")
		}()
		clear(f.fail)
		f.wantLoad(f.table(orders), "new")
	})
}

func TestStatusTellsTheLagAndTheCounts(t *testing.T) {
	run(t, eventtest.Hive4, Options{}, func(f *fixture) {
		f.wantReason("not answered yet")
		f.wantLoad(f.table(orders), "")
		f.wantHit(f.table(orders), "")
		f.wantHit(f.table(orders), "")
		time.Sleep(time.Minute)
		if got, want := f.Status(), (Status{Followed: true, Cursor: 10, Lag: time.Minute, Hits: 2, Misses: 1}); got != want {
			f.t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
