package territory

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// id reads "ns.table", or "ns." for a namespace.
func id(name string) names.ID {
	parts := strings.Split(name, ".")
	return names.ID{Namespace: parts[:len(parts)-1], Name: parts[len(parts)-1]}
}

// world has the catalogs lake and twin, which share a bucket, and far, which must never be asked.
type world struct {
	t      *testing.T
	place  catalog.Placer // lake's
	logged strings.Builder
	survey func(context.Context) error // runs in each survey of lake
}

func newWorld(t *testing.T) *world {
	var grants []auth.Grant
	for _, g := range []string{
		"etl write lake.sales", "etl write lake.dw", "etl write lake.planned", "etl read lake.open",
		"hr write lake.hr", "owner write lake", "root write lake", "root write twin",
	} {
		words := strings.Fields(g)
		grant := auth.Grant{To: words[0], On: strings.Split(words[2], ".")}
		if err := grant.Allow.UnmarshalText([]byte(words[1])); err != nil {
			t.Fatal(err)
		}
		grants = append(grants, grant)
	}
	server := guard.New(auth.NewGrants(grants, func(_, part string) string { return part }), nil)
	rule, err := names.NewRule(names.RuleOptions{IncludeTables: []string{"sales.t*"}, Rename: map[string]string{"legacy": "dw"}})
	if err != nil {
		t.Fatal(err)
	}

	w := &world{t: t, survey: func(context.Context) error { return nil }}
	m := New(new(Placements), slog.New(slog.NewTextHandler(&w.logged, nil)))
	add := func(name, root string, survey func(context.Context) error, locations map[string]string) catalog.Placer {
		return m.Add(Catalog{
			Name: name, Guard: server.In(name), Rule: rule, Roots: []string{root}, PlainFolders: true,
			Holdings: func(ctx context.Context) (all []catalog.Holding, _ error) {
				for holder, location := range locations {
					all = append(all, catalog.Holding{ID: id(holder), Locations: []string{"nonsense", location}})
				}
				return all, survey(ctx)
			},
		})
	}
	w.place = add("lake", "s3://b/lake", func(ctx context.Context) error { return w.survey(ctx) }, map[string]string{
		"sales.": "s3://b/lake/own", "sales.t": "s3://b/lake/own/t", "sales.hidden": "s3://b/lake/own/hidden-1",
		"hr.": "s3://b/lake/x/people", "hr.pay": "s3a://b/lake/y/pay/", "hr.old": "hdfs://nn:8020/warehouse/pay",
		"hr.azure": "abfss://c@a.dfs.core.windows.net/pay", "hr.local": "file:/srv/pay", "open.prices": "s3://b/lake/prices",
		"legacy.t": "s3://b/lake/renamed", "dw.t": "s3://b/lake/shadowed",
	})
	add("twin", "s3://b/lake/z/twin", func(context.Context) error { return nil }, map[string]string{"sales.t": "s3://b/lake/z/twin/t"})
	add("far", "s3://far/", func(context.Context) error { return errors.New("down") }, nil)
	return w
}

func (w *world) try(ctx context.Context, caller, name, location string) (done func(), _ error) {
	ctx = auth.WithRequest(ctx, &auth.Request{Caller: auth.Caller{Name: caller}})
	return w.place(ctx, catalog.Placement{ID: id(name), Locations: map[string]string{"location": location}})
}

func TestWhereACallerMayPlace(t *testing.T) {
	const unnamed, ofNamespace, byDefault = "files of a table that", "above the folder of a namespace", "default folder"
	w := newWorld(t)
	for _, test := range []struct{ caller, name, location, refusal string }{
		{"etl", "sales.t2", "s3://b/lake/free", ""},
		{"etl", "sales.t2", "s3://b/lake/y/pay2", ""},
		{"etl", "sales.t2", "s3://b/lake/y/pa", ""},
		{"etl", "sales.t2", "s3://b2/lake/y/pay", ""},
		{"etl", "sales.t2", "s3://b/lake/own/t/data", ""},
		{"etl", "sales.t2", "s3://b/lake/renamed", ""},
		{"etl", "sales.t2", "s3://b/lake/own/t/host=a.db", ""},

		{"etl", "sales.t2", "s3://b/lake/y/pay", unnamed},
		{"etl", "sales.t2", "s3://b/lake/y/pay/data", unnamed},
		{"etl", "sales.t2", "s3://b/lake/y", unnamed},
		{"etl", "sales.t2", "s3://b/lake/own/hidden-1", unnamed},
		{"etl", "sales.t2", "s3://b/lake/shadowed", unnamed},
		{"etl", "sales.t2", "s3://b/lake/z/twin/t", unnamed},
		{"etl", "sales.t2", "s3://b/lake/prices", "lake.open.prices"},

		{"etl", "sales.t2", "S3N://B:443//lake/./y//pay/", unnamed},
		{"etl", "sales.t2", "wasbs://c@a.blob.core.windows.net/pay", unnamed},
		{"etl", "sales.t2", "file://localhost/srv/pay", unnamed},
		{"etl", "sales.t2", "hdfs://cluster/warehouse/pay", unnamed},
		{"etl", "sales.t2", "viewfs:///warehouse/pay", unnamed},
		{"etl", "sales.t2", "/warehouse/pay", unnamed},
		{"etl", "sales.t2", "hdfs://nn/warehouse/free", ""},
		{"etl", "sales.t2", "file:///warehouse/pay", ""},

		{"etl", "sales.t2", "s3://b/lake", "folder of a catalog"},
		{"etl", "sales.t2", "s3://b", "folder of a catalog"},
		{"etl", "sales.t2", "s3://b/lake/z", "folder of a catalog"},
		{"etl", "sales.t2", "s3://b/lake/x", ofNamespace},
		{"hr", "hr.t", "s3://b/lake/x/people", ofNamespace},
		{"etl", "sales.t2", "s3://b/lake/later.db", byDefault},
		{"etl", "sales.t2", "s3://b/lake/planned.db/sub.db", byDefault},
		{"etl", "sales.t2", "s3://b/lake/x/people/later", byDefault},
		{"etl", "sales.t2", "s3://b/lake/x/people/later-1", ""},
		{"etl", "sales.t2", "s3://b/lake/own/t2", ""},

		{"etl", "sales.", "s3://b/lake/y/pay/in", unnamed},
		{"etl", "sales.", "s3://b/lake/x/people", ofNamespace},
		{"etl", "sales.", "s3://b/lake/later.db", byDefault},
		{"etl", "planned.", "s3://b/lake/planned.db", ""},
		{"hr", "hr.", "s3://b/lake/x", ""},

		{"owner", "sales.t2", "s3://b/lake/own", ""},
		{"owner", "sales.t2", "s3://b/lake/z/twin/t", unnamed},
		{"root", "sales.t2", "s3://b/lake", ""},
	} {
		done, err := w.try(t.Context(), test.caller, test.name, test.location)
		if err == nil {
			done()
		}
		if (err == nil) != (test.refusal == "") || err != nil && (!errs.Is(err, errs.Forbidden) || !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestAMalformedLocationIsInvalid(t *testing.T) {
	w := newWorld(t)
	for _, location := range []string{"", "pay", "s3://b/lake/own/../y/pay", "/a/..", "//nn/warehouse/pay", "s3://key:secret@b/x", "file://host/x", "hdfs://key:secret@nn/x", "hdfs:x"} {
		if _, err := w.try(t.Context(), "etl", "sales.t2", location); !errs.Is(err, errs.Invalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", location, err)
		}
	}
}

func TestAFailedSurveyRefusesThoseWhoNeedOne(t *testing.T) {
	w := newWorld(t)
	w.survey = func(ctx context.Context) error {
		if _, forCaller := catalog.UserTokenOf(ctx); forCaller {
			t.Error("the survey has the caller's token, and would see only what the caller does")
		}
		return errs.NoSuchTable.Errorf("hr.pay is unreadable")
	}
	ctx := catalog.WithUserToken(t.Context(), credential.NewSecret("token"))
	_, err := w.try(ctx, "etl", "sales.t2", "s3://b/lake/free")
	if !errs.Is(err, errs.Unavailable) || strings.Contains(err.Error(), "hr.pay") || !strings.Contains(w.logged.String(), "hr.pay") {
		t.Errorf("got %v, and logged %s", err, &w.logged)
	}
	if _, err := w.try(ctx, "owner", "sales.t2", "s3://b/lake/free"); err != nil {
		t.Errorf("a writer of the whole catalog got %v", err)
	}
	if _, err := w.place(ctx, catalog.Placement{ID: id("sales.t2"), Locations: map[string]string{"location": "s3://b/lake/own/t2-1"}, Unique: true}); err != nil {
		t.Errorf("a fresh folder got %v", err)
	}
}

func TestAPlacementHoldsItsFolderUntilItIsDone(t *testing.T) {
	w := newWorld(t)
	done, err := w.try(t.Context(), "root", "hr.new", "s3://b/lake/free")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.try(t.Context(), "etl", "sales.t2", "s3://b/lake/free/in"); !errs.Is(err, errs.Forbidden) {
		t.Errorf("during the other write: %v", err)
	}
	done()
	for _, table := range []string{"sales.t2", "sales.t3"} { // as in one transaction
		if _, err := w.try(t.Context(), "etl", table, "s3://b/lake/free/in"); err != nil {
			t.Errorf("after a write that left nothing there: %v", err)
		}
	}
}

func TestOfTwoRacingPlacementsTheSecondYieldsOnlyIfTheFirstIsAllowed(t *testing.T) {
	for first, firstWins := range map[string]bool{"s3://b/lake/y/free": true, "s3://b/lake/y": false} {
		synctest.Test(t, func(t *testing.T) {
			w, release := newWorld(t), make(chan struct{})
			w.survey = func(context.Context) error {
				<-release
				return nil
			}
			var firstErr, secondErr error
			go func() { _, firstErr = w.try(t.Context(), "etl", "sales.t2", first) }()
			synctest.Wait()
			go func() { _, secondErr = w.try(t.Context(), "hr", "hr.new", "s3://b/lake/y/free") }()
			synctest.Wait()
			close(release)
			synctest.Wait()
			if (firstErr == nil) != firstWins || (secondErr == nil) == firstWins {
				t.Errorf("the first, at %s, got %v, and the second, %v", first, firstErr, secondErr)
			}
		})
	}
}
