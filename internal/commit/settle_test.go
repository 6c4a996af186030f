package commit_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

// eachStore runs test on fake time, once for each kind of store.
func eachStore(t *testing.T, test func(*testing.T, *gateway), kinds ...storeKind) {
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(25 * 365 * 24 * time.Hour) // past the times of the fixtures' snapshots
				test(t, newGatewayOf(t, kind, 0))
			})
		})
	}
}

// lose makes the next write end in doubt, after meanwhile has had the chance to deliver it.
func (g *gateway) lose(meanwhile func(deliver func() commit.Outcome)) {
	g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome {
		g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome { return send() }
		meanwhile(send)
		// A cause that reads like a lost race must not be taken for one.
		return commit.InDoubt{Cause: errors.Join(io.ErrUnexpectedEOF, commit.ErrMoved)}
	}
}

func (g *gateway) loseReply()   { g.lose(func(deliver func() commit.Outcome) { deliver() }) }
func (g *gateway) loseRequest() { g.lose(func(func() commit.Outcome) {}) }

// strand runs write, whose request is held back while the store is down for the whole settle timeout.
func (g *gateway) strand(write func() error) (deliver func() commit.Outcome) {
	g.t.Helper()
	g.lose(func(late func() commit.Outcome) { deliver, g.store.down = late, true })
	wantKind(g.t, write(), errs.OutcomeUnknown)
	g.store.down = false
	return deliver
}

func (g *gateway) settle() {
	g.t.Helper()
	must(g.t, commit.NewSettler(g.Catalog).Tick(g.t.Context()))
}

func (g *gateway) wantLedger(want ...ledger.State) []ledger.Entry {
	g.t.Helper()
	entries, err := g.ledger.Doubts(g.t.Context())
	must(g.t, err)
	var got []ledger.State
	for _, e := range entries {
		got = append(got, e.State)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		g.t.Fatalf("the ledger (-want +got):\n%s%+v", diff, entries)
	}
	return entries
}

func (g *gateway) appendOne() error { return g.commit(icebergtest.AppendJSON(0, 1, 1)) }
func (g *gateway) hasAppend() bool  { return strings.Contains(g.load(), `"current-snapshot-id":1,`) }

// writes has one of each action. Run twice, each would fail.
var writes = map[string]func(context.Context, catalog.Catalog) error{
	"create": func(ctx context.Context, c catalog.Catalog) error {
		_, err := c.CreateTable(ctx, id("new"), icebergtest.Definition(1))
		return err
	},
	"rename": func(ctx context.Context, c catalog.Catalog) error {
		return c.Rename(ctx, catalog.Table, id("t"), id("u"))
	},
	"drop": func(ctx context.Context, c catalog.Catalog) error { return c.Drop(ctx, catalog.Table, id("t")) },
	"create namespace": func(ctx context.Context, c catalog.Catalog) error {
		_, err := c.CreateNamespace(ctx, names.Namespace{"new"}, catalog.Properties{"k": "v"})
		return err
	},
	"update namespace": func(ctx context.Context, c catalog.Catalog) error {
		removed, err := c.UpdateNamespace(ctx, names.Namespace{"ns"}, nil, []string{"location"})
		if err == nil && len(removed) != 1 {
			return fmt.Errorf("removed %v", removed)
		}
		return err
	},
}

func TestALostReplyIsFoundToHaveLanded(t *testing.T) {
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, g *gateway) {
				g.loseReply()
				if err := write(t.Context(), g); err != nil || g.store.intercepted != 1 {
					t.Errorf("got %v after %d sends, want success after 1", err, g.store.intercepted)
				}
				g.wantLedger(ledger.Applied)
			}, recording, conditional, unconditional)
		})
	}
}

func TestALostRequestIsRedoneOnlyWhereItsCopyCanDoNoHarm(t *testing.T) {
	for name, want := range map[string]map[storeKind]ledger.State{
		"create":           {recording: ledger.Refused, conditional: ledger.Abandoned, unconditional: ledger.Abandoned},
		"rename":           {recording: ledger.Refused, conditional: ledger.Refused, unconditional: ledger.Abandoned},
		"drop":             {recording: ledger.Refused, conditional: ledger.Abandoned, unconditional: ledger.Abandoned},
		"create namespace": {recording: ledger.Refused, conditional: ledger.Abandoned, unconditional: ledger.Abandoned},
		"update namespace": {recording: ledger.Refused, conditional: ledger.Abandoned, unconditional: ledger.Abandoned},
	} {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, g *gateway) {
				g.loseRequest()
				err := writes[name](t.Context(), g)
				g.settle()
				entry := g.wantLedger(want[g.store.kind])[0]
				if entry.State != ledger.Abandoned {
					must(t, err)
				} else if !errs.Is(err, errs.OutcomeUnknown) || !strings.Contains(err.Error(), entry.ID) || g.store.intercepted != 1 {
					t.Errorf("got %v after %d sends, want it unknown after 1, with the entry's id", err, g.store.intercepted)
				}
			}, recording, conditional, unconditional)
		})
	}
}

func TestEvidenceSurvivesOtherWriters(t *testing.T) {
	const short = `"write.metadata.previous-versions-max": "1"`
	for name, tc := range map[string]struct {
		commit  string
		deliver bool
		rivals  []string
		want    ledger.State
	}{
		"in the log":             {setProperties(`"ours": "1"`), true, []string{`"a": "1"`, `"b": "1"`}, ledger.Applied},
		"only its snapshot left": {icebergtest.AppendJSON(0, 1, 1), true, []string{short, `"b": "1"`}, ledger.Applied},
		"no trace left":          {setProperties(`"ours": "1"`), true, []string{short, `"b": "1"`}, ledger.Abandoned},
		"overtaken":              {setProperties(`"ours": "1"`), false, []string{`"a": "1"`, `"b": "1"`}, ledger.Refused},
		"overtaken, log trimmed": {setProperties(`"ours": "1"`), false, []string{short, `"b": "1"`}, ledger.Abandoned},
	} {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, g *gateway) {
				g.lose(func(deliver func() commit.Outcome) {
					if tc.deliver {
						deliver()
					}
					for _, properties := range tc.rivals {
						must(t, g.rival().commit(setProperties(properties)))
					}
				})
				err := g.commit(tc.commit)
				g.settle()
				g.wantLedger(tc.want)
				if unknown := tc.want == ledger.Abandoned; errs.Is(err, errs.OutcomeUnknown) != unknown || (err == nil) == unknown {
					t.Errorf("got %v", err)
				}
				if deletes := g.faults.Attempts(objstore.OpDelete); deletes != 0 {
					t.Errorf("a doubt led to %d deletes", deletes)
				}
			}, conditional)
		})
	}
}

func TestADoubtThatOutlivesItsRequestIsFenced(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		deliver := g.strand(g.appendOne)
		g.wantLedger(ledger.Open)
		g.rival().settle()
		g.wantLedger(ledger.Refused)
		if outcome := deliver(); outcome == (commit.Applied{}) || g.hasAppend() {
			t.Errorf("the late request got %+v", outcome)
		}
		must(t, g.appendOne())
	}, recording, conditional)
}

func TestAnAbandonedCommitIsNeverRefusedAndStillWatched(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		deliver := g.strand(g.appendOne)
		g.settle()
		g.wantLedger(ledger.Abandoned)
		deliver()
		g.settle()
		if e := g.wantLedger(ledger.Applied)[0]; !strings.Contains(e.Evidence, "may have overwritten") || !g.hasAppend() {
			t.Errorf("the evidence is %q", e.Evidence)
		}

		g.strand(func() error { return g.commit(setProperties(`"k": "ours"`)) })
		must(t, g.commit(setProperties(`"k": "theirs"`)))
		g.settle()
		g.wantLedger(ledger.Applied, ledger.Abandoned)
	}, unconditional)
}

func TestADropInDoubtKeepsItsNameForAWhile(t *testing.T) {
	for name, lift := range map[string]func(*gateway, ledger.Entry){
		"time passes": func(*gateway, ledger.Entry) { time.Sleep(10 * time.Minute) },
		"it is closed": func(g *gateway, e ledger.Entry) {
			_, err := g.ledger.CloseEntry(g.t.Context(), e.ID)
			must(g.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, g *gateway) {
				drop := func() error { return writes["drop"](t.Context(), g) }
				g.strand(drop)

				// That the table is gone does not show that the first drop has arrived.
				must(t, drop())
				g.settle()
				entry := g.wantLedger(ledger.Abandoned)[0]
				g.create("other")
				_, err := g.CreateTable(t.Context(), id("t"), icebergtest.Definition(1))
				wantKind(t, err, errs.Conflict)
				wantKind(t, g.Rename(t.Context(), catalog.Table, id("other"), id("t")), errs.Conflict)
				lift(g, entry)
				g.create("t")
			}, conditional)
		})
	}
}

func TestAWriteThatChangesNothingIsNotSent(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		g.loseRequest()
		_, err := g.UpdateNamespace(t.Context(), names.Namespace{"ns"}, nil, []string{"absent"})
		must(t, err)
		_, err = g.Register(t.Context(), catalog.Table, id("t"), "file://"+g.metadataFiles()[0], true)
		if err != nil || g.store.intercepted != 0 {
			t.Errorf("got %v after %d sends, want success after none", err, g.store.intercepted)
		}
	}, unconditional)
}

func TestALearnedUUIDDoesNotMakeAnotherObject(t *testing.T) {
	bare, learned, other := commit.Pointer{Identity: "1"}, commit.Pointer{Identity: "1", UUID: "a"}, commit.Pointer{Identity: "1", UUID: "b"}
	if !bare.SameObject(learned) || learned.SameObject(other) || bare.SameObject(commit.Pointer{}) {
		t.Error("a UUID must count only where both pointers have one")
	}
}

// die makes the next write the last thing that g does.
func (g *gateway) die(afterSending bool, write func()) {
	g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome {
		if afterSending {
			send()
		}
		g.db.dead = true
		runtime.Goexit()
		return nil
	}
	go write()
	synctest.Wait()
}

// takeOver ticks until the leases of silent processes have run out.
func (g *gateway) takeOver() {
	for range 7 {
		must(g.t, g.ledger.Tick(g.t.Context()))
		g.settle()
		time.Sleep(g.ledger.Interval())
	}
}

func TestARetryAfterACrashGetsTheTrueAnswer(t *testing.T) {
	for name, write := range writes {
		for _, sent := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", sent ", sent), func(t *testing.T) {
				eachStore(t, func(t *testing.T, g *gateway) {
					ctx := catalog.WithKey(t.Context(), catalog.Key{ID: "key", Digest: "digest"})
					g.die(sent, func() { _ = write(ctx, idempotent.Wrap(g, g.ledger, time.Minute)) })
					successor := g.rival()
					retried := make(chan error)
					go func() { retried <- write(ctx, idempotent.Wrap(successor, successor.ledger, time.Minute)) }()
					successor.takeOver()

					switch err := <-retried; {
					case sent:
						must(t, err)
						successor.wantLedger(ledger.Applied)
					case g.store.kind == recording || name == "rename":
						must(t, err)
						successor.wantLedger(ledger.Refused)
					default:
						wantKind(t, err, errs.OutcomeUnknown)
						successor.wantLedger(ledger.Abandoned)
					}
				}, recording, conditional)
			})
		}
	}
}

func TestADuplicateInFlightWaitsForTheFirst(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		ctx := catalog.WithKey(t.Context(), catalog.Key{ID: "key", Digest: "digest"})
		g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome {
			time.Sleep(2 * time.Second)
			return send()
		}
		results := make(chan error)
		for _, replica := range []*gateway{g, g.rival()} {
			go func() { results <- writes["create"](ctx, idempotent.Wrap(replica, replica.ledger, 0)) }()
			synctest.Wait()
		}
		must(t, errors.Join(<-results, <-results))
		if files := g.metadataFiles(); g.store.intercepted != 1 || len(files) != 2 {
			t.Errorf("%d sends left the files %v", g.store.intercepted, files)
		}
	}, recording)
}

func TestAProcessTakenForDeadSendsNothingAndLosesItsLocks(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		other, paused := g.rival(), g.ledger.Holder()
		sweeper := commit.NewSweeper(other.Catalog)
		must(t, sweeper.Tick(t.Context()))
		other.takeOver()
		must(t, sweeper.Tick(t.Context()))
		if diff := cmp.Diff([][]string{{paused}}, other.store.released); diff != "" {
			t.Errorf("sweeps (-want +got):\n%s", diff)
		}

		if err := g.appendOne(); !errors.Is(err, ledger.ErrLeaseEnded) || g.hasAppend() {
			t.Errorf("the paused process got %v", err)
		}
		must(t, g.ledger.Tick(t.Context()))
		must(t, g.appendOne())
		g.wantLedger()
	}, unconditional)
}

func TestOnlyAKeyOrAnUnconditionalStoreCostsAnIntent(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		g.db.synced.Store(0)
		g.db.lazy.Store(0)
		files := g.faults.Attempts(objstore.OpCreate)
		must(t, g.appendOne())
		intents := 0
		if g.store.kind == unconditional {
			intents = 1
		}
		got := []int{int(g.db.synced.Load()), int(g.db.lazy.Load()), g.faults.Attempts(objstore.OpCreate) - files}
		if diff := cmp.Diff([]int{intents, intents, 1}, got); diff != "" {
			t.Errorf("synced writes, lazy writes and files (-want +got):\n%s", diff)
		}

		ctx := catalog.WithKey(t.Context(), catalog.Key{ID: "key", Digest: "digest"})
		must(t, writes["rename"](ctx, idempotent.Wrap(g, g.ledger, 0)))
		if keyed := int(g.db.synced.Load()) - intents; keyed != 1 {
			t.Errorf("a key cost %d syncs, want 1", keyed)
		}
		g.wantLedger()
	}, recording, conditional, unconditional)
}
