package ledger_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/state"
)

// flakyDB fails every write while it is down.
type flakyDB struct {
	*state.DB
	down   bool
	failed int
}

func (db *flakyDB) Write(ctx context.Context, change func(*state.Queries) error) error {
	if db.down {
		db.failed++
		return errs.Unavailable.Errorf("down")
	}
	return db.DB.WriteLazily(ctx, change)
}

func (db *flakyDB) WriteLazily(ctx context.Context, change func(*state.Queries) error) error {
	return db.Write(ctx, change)
}

// withReplicas runs test on fake time, with two processes on one database.
func withReplicas(t *testing.T, test func(t *testing.T, db *flakyDB, a, b *ledger.Ledger)) {
	synctest.Test(t, func(t *testing.T) {
		db := &flakyDB{DB: committest.State(t)}
		test(t, db, committest.Ledger(t, db), committest.Ledger(t, db))
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tickFor(t *testing.T, d time.Duration, ledgers ...*ledger.Ledger) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(ledgers[0].Interval()) {
		for _, l := range ledgers {
			_ = l.Tick(t.Context())
		}
	}
}

func entry(id string, s ledger.State) ledger.Entry {
	return ledger.Entry{ID: id, Catalog: "lake", State: s, Created: time.Now()}
}

func wantDoubts(t *testing.T, l *ledger.Ledger, want string) {
	t.Helper()
	entries, err := l.Doubts(t.Context())
	must(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, e.ID+"="+string(e.State))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the ledger has %v, want %s", got, want)
	}
}

func claim(t *testing.T, l *ledger.Ledger) *ledger.Claim {
	t.Helper()
	standing, err := l.Claim(t.Context(), "key", "digest")
	c, ok := standing.(*ledger.Claim)
	if !ok {
		t.Fatalf("claiming the key gave %#v, %v", standing, err)
	}
	return c
}

func TestALeaseEndsOnlyAfterAWholeTermOfSilence(t *testing.T) {
	withReplicas(t, func(t *testing.T, db *flakyDB, a, b *ledger.Ledger) {
		wantEnded := func(want int) {
			t.Helper()
			if ended, err := a.Ended(t.Context()); len(ended) != want || err != nil {
				t.Fatalf("the ended leases are %v, %v; want %d", ended, err, want)
			}
		}
		tickFor(t, time.Minute, a, b)
		time.Sleep(20 * time.Second) // a stall that all share is nobody's silence
		tickFor(t, 2*time.Second, a)
		wantEnded(0)
		tickFor(t, 2*time.Second, b, a)
		db.down = true // nor is an outage
		tickFor(t, time.Minute, a, b)
		db.down = false
		tickFor(t, 4*time.Second, a)
		wantEnded(0)
		tickFor(t, 2*time.Second, a)
		wantEnded(1)

		old := b.Holder()
		if err := b.CheckLease(t.Context(), old); !errors.Is(err, ledger.ErrLeaseEnded) {
			t.Errorf("checking the ended lease gave %v", err)
		}
		must(t, b.Tick(t.Context()))
		if b.CheckLease(t.Context(), old) == nil || b.CheckLease(t.Context(), b.Holder()) != nil {
			t.Error("the new lease must hold, and not revive the old")
		}
		must(t, b.Close())
		wantEnded(2)
	})
}

func TestAVerdictIsNeverUndone(t *testing.T) {
	withReplicas(t, func(t *testing.T, _ *flakyDB, a, _ *ledger.Ledger) {
		for _, step := range [][2]ledger.State{
			{ledger.Open, ledger.Open},
			{ledger.Sending, ledger.Open},
			{ledger.Abandoned, ledger.Abandoned},
			{ledger.Open, ledger.Abandoned},
			{ledger.Applied, ledger.Applied},
			{ledger.Abandoned, ledger.Applied},
			{ledger.Refused, ledger.Applied},
		} {
			e := entry("e", step[0])
			e.Evidence = "a server's \x00 words \xff"
			a.Save(t.Context(), e)
			wantDoubts(t, a, "e="+string(step[1]))
		}
	})
}

func TestWhatCouldNotBeWrittenIsWrittenLater(t *testing.T) {
	withReplicas(t, func(t *testing.T, db *flakyDB, a, b *ledger.Ledger) {
		intent := entry("clean", ledger.Applied)
		intent.Holder = a.Holder()
		must(t, a.Intend(t.Context(), intent))
		held := claim(t, a)
		wantDoubts(t, b, "")

		db.down = true
		a.Forget(t.Context(), intent)
		a.Save(t.Context(), entry("doubt", ledger.Open))
		a.Release(t.Context(), held)
		db.down = false
		must(t, a.Tick(t.Context()))
		if left, err := b.Unsettled(t.Context(), "lake"); db.failed != 3 || len(left) != 1 || left[0].ID != "doubt" {
			t.Errorf("after %d failed writes, the unsettled are %+v, %v", db.failed, left, err)
		}
		claim(t, b)
	})
}

func TestAClaimThatWasTakenOverCanSendAndAnswerNothing(t *testing.T) {
	withReplicas(t, func(t *testing.T, _ *flakyDB, a, b *ledger.Ledger) {
		stale := claim(t, a)
		tickFor(t, 7*time.Second, b)
		claim(t, b)

		a.Release(t.Context(), stale)
		for _, err := range []error{a.Intend(stale.Context(t.Context()), entry("e", "")), a.Answer(t.Context(), stale, ledger.Answer{})} {
			if !errors.Is(err, ledger.ErrClaimLost) {
				t.Errorf("got %v, want the claim lost", err)
			}
		}
		if standing, err := a.Claim(t.Context(), "key", "digest"); standing != (ledger.Running{}) {
			t.Errorf("the key stands at %#v, %v", standing, err)
		}
	})
}

func TestExpiry(t *testing.T) {
	withReplicas(t, func(t *testing.T, _ *flakyDB, a, _ *ledger.Ledger) {
		for _, s := range []ledger.State{ledger.Abandoned, ledger.Applied, ledger.Open} {
			a.Save(t.Context(), entry(string(s), s))
		}
		must(t, a.Answer(t.Context(), claim(t, a), ledger.Answer{}))
		after := func(d time.Duration) {
			time.Sleep(d)
			must(t, a.Expire(t.Context()))
		}

		after(59 * time.Minute)
		if _, err := a.Claim(t.Context(), "key", "another"); !errs.Is(err, errs.Contradictory) {
			t.Errorf("a key within its lifetime gave %v", err)
		}
		must(t, testutil.CollectAndCompare(a, strings.NewReader(`
# HELP lakegate_oldest_open_commit_age_seconds The age of the oldest doubt that is still being settled, or 0.
# TYPE lakegate_oldest_open_commit_age_seconds gauge
lakegate_oldest_open_commit_age_seconds 3540
`), "lakegate_oldest_open_commit_age_seconds"))
		after(2 * time.Minute)
		claim(t, a)

		after(6 * 24 * time.Hour)
		wantDoubts(t, a, "abandoned=abandoned applied=applied open=abandoned")
		after(24 * time.Hour)
		wantDoubts(t, a, "abandoned=abandoned open=abandoned")
	})
}
