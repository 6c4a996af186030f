package native_test

import (
	"log/slog"
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/catalogtest"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
)

func openState(t *testing.T) *state.DB {
	t.Helper()
	db, err := state.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestConformance(t *testing.T) {
	for name, cacheSize := range map[string]int64{"cached": 64 << 20, "tiny cache": 4 << 10, "uncached": 0} {
		t.Run(name, func(t *testing.T) {
			db, location := openState(t), "file://"+t.TempDir()
			catalogtest.Run(t, catalogtest.Harness{Open: func(t *testing.T) catalog.Catalog {
				return commit.New(commit.Options{
					Name:            "lake",
					Location:        location,
					Store:           native.New(db, "lake"),
					Files:           drivertest.LocalClient(t),
					Cache:           commit.NewCache(cacheSize),
					MaxMetadataSize: 1 << 20,
					Log:             slog.New(slog.DiscardHandler),
				})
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
	mustApply(t, s.Swap(t.Context(), []commit.Swap{{ID: id, Kind: catalog.Table, Next: "first"}}))
	p, err := s.Load(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryWriteIsConditionalOnIdentityAndLocation(t *testing.T) {
	ctx, s := t.Context(), native.New(openState(t), "lake")
	mustApply(t, s.CreateNamespace(ctx, ns, nil))
	predecessor := create(t, s, a)
	mustApply(t, s.Drop(ctx, a, predecessor))
	current, other := create(t, s, a), create(t, s, b)
	outdated := current
	outdated.Location = "older"

	for _, stale := range []commit.Pointer{predecessor, outdated, {}} {
		for write, outcome := range map[string]commit.Outcome{
			"drop":   s.Drop(ctx, a, stale),
			"rename": s.Rename(ctx, a, names.ID{Namespace: ns, Name: "c"}, stale),
			"swap of two": s.Swap(ctx, []commit.Swap{
				{ID: b, Kind: catalog.Table, Prev: other, Next: "second"},
				{ID: a, Kind: catalog.Table, Prev: stale, Next: "second"},
			}),
			"rename onto a taken name": s.Rename(ctx, a, b, current),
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
	ctx, db := t.Context(), openState(t)
	one, two := native.New(db, "one"), native.New(db, "two")
	mustApply(t, one.CreateNamespace(ctx, ns, nil))
	create(t, one, a)

	if listing, err := two.ListNamespaces(ctx, nil, catalog.Page{}); len(listing.Names) != 0 || err != nil {
		t.Errorf("the other catalog lists %v, %v", listing, err)
	}
	mustApply(t, two.CreateNamespace(ctx, ns, nil))
	if p, err := two.Load(ctx, a); p.Exists() || err != nil {
		t.Errorf("the other catalog holds %+v, %v", p, err)
	}
}

func TestAClosedDatabaseIsNotAnEmptyOne(t *testing.T) {
	db := openState(t)
	s := native.New(db, "lake")
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	_, loadErr := s.Load(t.Context(), a)
	_, listErr := s.List(t.Context(), catalog.Table, ns, catalog.Page{})
	refusal, _ := s.CreateNamespace(t.Context(), ns, nil).(commit.Refused)
	for _, err := range []error{loadErr, listErr, refusal.Reason} {
		if !errs.Is(err, errs.Unavailable) {
			t.Errorf("got %v, want unavailable", err)
		}
	}
}
