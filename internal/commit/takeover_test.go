package commit_test

import (
	"context"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
)

func TestAWriteThatOutlivesItsLeaseIsLeftToTheSettler(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		other := g.rival()
		g.store.intercept = func(_ context.Context, send func() commit.Outcome) commit.Outcome {
			other.takeOver()
			return send()
		}
		wantKind(t, g.appendOne(), errs.OutcomeUnknown)
		other.settle()
		other.wantLedger(ledger.Applied)
	}, conditional, unconditional)
}

func TestADeadProcessKeepsItsLocksUntilItsUnconditionalWritesAreJudged(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		g.die(false, func() { _ = writes["drop"](t.Context(), g) })
		successor := g.rival()
		sweeper := commit.NewSweeper(successor.Catalog)
		for range 7 {
			must(t, successor.ledger.Tick(t.Context()))
			must(t, sweeper.Tick(t.Context()))
			time.Sleep(successor.ledger.Interval())
		}
		early := len(successor.store.released)

		successor.settle()
		successor.wantLedger(ledger.Abandoned)
		must(t, sweeper.Tick(t.Context()))
		if all := len(successor.store.released); early != 0 || all != 1 {
			t.Errorf("%d sweeps before the write was judged and %d in all, want 0 and 1", early, all)
		}
	}, conditional)
}

func TestAnAbandonedRenameIsNotCreditedWithAnother(t *testing.T) {
	eachStore(t, func(t *testing.T, g *gateway) {
		rename := func() error { return writes["rename"](t.Context(), g) }
		g.strand(rename)
		must(t, rename())
		g.settle()
		g.wantLedger(ledger.Abandoned)
	}, unconditional)
}
