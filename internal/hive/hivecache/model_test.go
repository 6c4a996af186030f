package hivecache

import (
	"flag"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
)

var (
	histories = flag.Uint64("histories", fullRun, "run the seeds from 1 to this")
	onlySeed  = flag.Uint64("seed", 0, "run only this seed, and log its trace")
)

const fullRun = 80 // enough histories for the rarest happening

var expected = []happening{
	"create database", "alter database", "alter database, unannounced", "drop database",
	"create function", "alter function, unannounced", "drop function",
	"create table", "alter table", "alter table, cascading", "drop table", "rename table", "rename table across databases",
	"statistics", "statistics, unannounced", "insert into table",
	"add partition", "add partitions", "alter partition", "alter partitions", "rename partition", "drop partition",
	"insert into partition", "write files, unannounced", "write through lakegate", "relayed event",

	"garbled event", "event of an unknown type", "event with no table name", "more events than a page",
	"repeated id", "late id", "event too late for the window", "hole in the log", "unread events pruned",
	"database replaced, with the same log", "database reset, after a restart", "database reset under a running server",
	"failed call: current event", "failed call: events", "failed call: survey", "failed load",
	"load held across a change", "eviction",

	"hit", "bypass", "flush", "old answer within its bound",
}

func playInBubble(t *testing.T, seed uint64, traced bool) (w *world) {
	t.Helper()
	synctest.Test(t, func(*testing.T) { w = play(seed, traced) })
	return w
}

func TestModelNeverServesAnAnswerOlderThanItsBound(t *testing.T) {
	if *onlySeed != 0 {
		w := playInBubble(t, *onlySeed, true)
		t.Log("\n" + strings.Join(w.trace, "\n"))
		w.check(t, *onlySeed)
		return
	}
	counts, kinds := map[happening]int{}, map[string]bool{}
	for seed := uint64(1); seed <= *histories; seed++ {
		w := playInBubble(t, seed, false)
		w.check(t, seed)
		if w.counts["hit"] == 0 && !w.repeats && !w.tiny {
			t.Errorf("seed %d had no hit", seed)
		}
		for h, n := range w.counts {
			counts[h] += n
		}
		for _, q := range w.questions {
			kinds[q.kind] = true
		}
	}
	want := expected
	for kind := range kinds {
		want = append(want, happening("earlier answer reused: "+kind))
	}
	for _, h := range want {
		if t.Logf("%7d %s", counts[h], h); counts[h] == 0 && *histories >= fullRun {
			t.Errorf("no history had %q", h)
		}
	}
}

func (w *world) check(t *testing.T, seed uint64) {
	t.Helper()
	if len(w.violations) > 0 {
		t.Fatalf("rerun with -seed=%d (%+v): %s", seed, w.flavour, w.violations[0])
	}
}

// A tiny cache is left out, since what it evicts is up to its own random numbers.
func TestASeedReplays(t *testing.T) {
	for _, seed := range []uint64{3, 4} {
		if diff := cmp.Diff(playInBubble(t, seed, true).trace, playInBubble(t, seed, true).trace); diff != "" {
			t.Errorf("seed %d gave two histories:\n%s", seed, diff)
		}
	}
}
