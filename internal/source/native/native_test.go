package native_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/catalogtest"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/native"
)

func TestConformance(t *testing.T) {
	for name, cacheSize := range map[string]int64{"cached": 64 << 20, "tiny cache": 4 << 10, "uncached": 0} {
		t.Run(name, func(t *testing.T) {
			db, location := committest.State(t), "file://"+t.TempDir()
			catalogtest.Run(t, catalogtest.Harness{Open: func(t *testing.T) catalog.Catalog {
				opts := committest.Options(t, db, native.New(db, "lake"), location)
				opts.Cache = cache.New(cacheSize).NewRoot()
				return idempotent.Wrap(commit.New(opts), opts.Ledger, time.Minute)
			}})
		})
	}
}

var (
	ns   = names.Namespace{"ns"}
	a, b = names.ID{Namespace: ns, Name: "a"}, names.ID{Namespace: ns, Name: "b"}
)

func mustApply(t *testing.T, outcome commit.Outcome) {
	t.Helper()
	if outcome != (commit.Applied{}) {
		t.Fatalf("got %+v, want it applied", outcome)
	}
}

func create(t *testing.T, s *native.Source, id names.ID) commit.Pointer {
	t.Helper()
	mustApply(t, committest.Send(t, s, commit.Write{Action: commit.SwapPointers, Swaps: []commit.Swap{{ID: id, Kind: catalog.Table, Next: "first"}}}))
	p, err := s.Load(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryWriteIsConditionalOnIdentityAndLocation(t *testing.T) {
	ctx, s := t.Context(), native.New(committest.State(t), "lake")
	mustApply(t, committest.Send(t, s, commit.Write{Action: commit.CreateNamespace, Namespace: ns}))
	predecessor := create(t, s, a)
	mustApply(t, committest.Send(t, s, commit.Write{Action: commit.Drop, Swaps: []commit.Swap{{ID: a, Prev: predecessor}}}))
	current, other := create(t, s, a), create(t, s, b)
	outdated := current
	outdated.Location = "older"

	for _, stale := range []commit.Pointer{predecessor, outdated, {}} {
		for write, outcome := range map[string]commit.Outcome{
			"drop":   committest.Send(t, s, commit.Write{Action: commit.Drop, Swaps: []commit.Swap{{ID: a, Prev: stale}}}),
			"rename": committest.Send(t, s, commit.Write{Action: commit.Rename, Swaps: []commit.Swap{{ID: a, Prev: stale}}, To: names.ID{Namespace: ns, Name: "c"}}),
			"swap of two": committest.Send(t, s, commit.Write{Action: commit.SwapPointers, Swaps: []commit.Swap{
				{ID: b, Kind: catalog.Table, Prev: other, Next: "second"},
				{ID: a, Kind: catalog.Table, Prev: stale, Next: "second"},
			}}),
			"rename onto a taken name": committest.Send(t, s, commit.Write{Action: commit.Rename, Swaps: []commit.Swap{{ID: a, Prev: current}}, To: b}),
		} {
			if outcome != (commit.Refused{Reason: commit.ErrMoved}) {
				t.Errorf("%s from %+v: got %+v, want a lost race", write, stale, outcome)
			}
		}
	}
	for id, want := range map[*names.ID]commit.Pointer{&a: current, &b: other} {
		if got, err := s.Load(ctx, *id); got != want || err != nil {
			t.Errorf("%s holds %+v, %v; want %+v", id, got, err, want)
		}
	}
}

func TestCatalogsInOneDatabaseAreApart(t *testing.T) {
	ctx, db := t.Context(), committest.State(t)
	one, two := native.New(db, "one"), native.New(db, "two")
	mustApply(t, committest.Send(t, one, commit.Write{Action: commit.CreateNamespace, Namespace: ns}))
	create(t, one, a)

	if listing, err := two.ListNamespaces(ctx, nil, catalog.Page{}); len(listing.Names) != 0 || err != nil {
		t.Errorf("the other catalog lists %v, %v", listing, err)
	}
	mustApply(t, committest.Send(t, two, commit.Write{Action: commit.CreateNamespace, Namespace: ns}))
	if p, err := two.Load(ctx, a); p.Exists() || err != nil {
		t.Errorf("the other catalog holds %+v, %v", p, err)
	}
}

func TestAClosedDatabaseIsNotAnEmptyOne(t *testing.T) {
	db := committest.State(t)
	s := native.New(db, "lake")
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	_, loadErr := s.Load(t.Context(), a)
	_, listErr := s.List(t.Context(), catalog.Table, ns, catalog.Page{})
	refusal, _ := committest.Send(t, s, commit.Write{Action: commit.CreateNamespace, Namespace: ns}).(commit.Refused)
	for _, err := range []error{loadErr, listErr, refusal.Reason} {
		if !errs.Is(err, errs.Unavailable) {
			t.Errorf("got %v, want unavailable", err)
		}
	}
}

func TestRecallKnowsAWriteOrRulesItOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := committest.State(t)
		s, l := native.New(db, "lake"), committest.Ledger(t, db)
		write := func(name string) commit.Write {
			time.Sleep(time.Second)
			// Not NewWriteID, which never goes back from the real clock to this one.
			ms := time.Now().UnixMilli()
			return commit.Write{ID: fmt.Sprintf("%08x-%04x-7", ms>>16, ms&0xffff), Action: commit.CreateNamespace, Namespace: names.Namespace{name}}
		}
		recall := func(w commit.Write, want string) {
			t.Helper()
			if got, err := s.Begin(commit.Lease{}).Recall(t.Context(), w); fmt.Sprintf("%T", got) != want || err != nil {
				t.Errorf("recalling %s gave %#v, %v; want %s", w.Namespace, got, err, want)
			}
		}
		old, doubted, late := write("old"), write("doubted"), write("late")
		mustApply(t, committest.Send(t, s, old))
		mustApply(t, committest.Send(t, s, doubted))
		recall(old, "commit.Applied")
		recall(late, "commit.Refused")
		if got := committest.Send(t, s, late); got != (commit.Refused{Reason: commit.ErrMoved}) {
			t.Errorf("a write that was ruled out got %+v", got)
		}

		l.Save(t.Context(), ledger.Entry{ID: doubted.ID, State: ledger.Open})
		time.Sleep(2 * time.Hour)
		if err := native.Expire(t.Context(), db); err != nil {
			t.Fatal(err)
		}
		recall(old, "commit.InDoubt") // forgotten is not refused
		recall(doubted, "commit.Applied")
	})
}
