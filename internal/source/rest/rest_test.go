package rest_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/catalogtest"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/rest"
)

func TestConformance(t *testing.T) {
	u, db := newUpstream(t, 0), committest.State(t)
	catalogtest.Run(t, catalogtest.Harness{Open: func(t *testing.T) catalog.Catalog {
		return open(t, u.options(t, committest.Ledger(t, db)))
	}})
}

var configRequests = starting("GET /v1/config")

func TestTheConfigurationIsReadWhenNeededAndKeptThroughAFailure(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(configRequests, 1, typed(http.StatusNotFound, "NoSuchNamespaceException", "no such warehouse"))
		f.fails(errs.Unavailable, errOf(f.load(f.ctx)))
		f.must(f.load(f.ctx))
		f.must(f.load(f.ctx))
		f.equal("requests", len(f.history(configRequests)), 2)

		time.Sleep(time.Minute)
		f.inject(configRequests, 1, answer(http.StatusBadGateway, ""))
		f.must(f.load(f.ctx))
	})
}

func TestAnUpstreamThatListsNoEndpointsHasTheOldOnes(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(configRequests, always, answer(http.StatusOK, `{"defaults": {"prefix": "lake"}, "overrides": {"uri": "http://elsewhere.invalid"}}`))
		features, err := f.gate.Features(f.ctx)
		f.ok(err)
		f.equal("transactions, vending, and a lack of views", []bool{
			features.MultiTableTransactions, features.Vending, slices.Contains(features.Lacks, "POST /v1/{prefix}/views/rename"),
		}, []bool{true, false, true})

		f.ok(f.gate.Exists(f.ctx, catalog.Table, table))
		f.fails(errs.NoSuchView, errOf(f.gate.LoadView(f.ctx, view)))
		f.fails(errs.Unsupported, errOf(f.gate.CreateView(f.ctx, id("w"), viewDefinition())))
		f.fails(errs.Unsupported, errOf(f.gate.UnregisterTable(f.ctx, table)))
		f.equal("calls that it does not serve", len(f.history(func(c call) bool {
			return writes(c) || starting("HEAD ")(c) || strings.Contains(c.line, "/views")
		})), 0)
	})
}

func TestPathsFollowTheUpstreamsPrefixAndSeparator(t *testing.T) {
	run(t, func(f *fixture) {
		f.inject(configRequests, always, answer(http.StatusOK, `{"overrides": {"prefix": "a|b/c%7Cd", "namespace-separator": "%2E"}}`))
		f.inject(starting("GET /v1/a%7Cb/c%7Cd/namespaces/x.y/tables/1%2B1%20%2F"), 1, typed(http.StatusNotFound, "NoSuchTableException", ""))
		f.fails(errs.NoSuchTable, errOf(f.gate.LoadTable(f.ctx, names.ID{Namespace: names.Namespace{"x", "y"}, Name: "1+1 /"}, catalog.AllSnapshots)))
		f.fails(errs.Invalid, errOf(f.gate.LoadNamespace(f.ctx, names.Namespace{"x.y"})))
		f.fails(errs.Invalid, errOf(f.gate.CreateNamespace(f.ctx, names.Namespace{"x.y"}, nil)))
	})
}

func TestRequestsArriveWhole(t *testing.T) {
	run(t, func(f *fixture) {
		f.ok(commitTo(f.ctx, f.gate, change(table, `{"x-commit": 1, "requirements": [{"type": "assert-current-schema-id", "current-schema-id": 0, "x-requirement": 1}],
			"updates": [{"action": "remove-properties", "removals": ["k"], "x-update": 9007199254740993}]}`)))
		f.must(f.gate.CreateTable(f.ctx, id("u"), decode[iceberg.TableDefinition](`{"x-create": 1, "schema": `+schema+`}`)))
		f.ok(f.gate.PurgeTable(f.ctx, table))
		f.ok(f.gate.Drop(f.ctx, catalog.Table, id("u")))

		sent := f.history(writes)
		for i, wanted := range [][]string{
			{`"x-commit":1`, `"x-requirement":1`, `"x-update":9007199254740993`}, {`"x-create":1`}, {"purgeRequested=true"}, {"purgeRequested=false"},
		} {
			for _, want := range wanted {
				if !strings.Contains(sent[i].line+sent[i].body, want) {
					f.Errorf("%s %s lacks %s", sent[i].line, sent[i].body, want)
				}
			}
		}
	})
}

func TestEveryNewLocationIsPlacedBeforeItIsSent(t *testing.T) {
	run(t, func(f *fixture) {
		var asked map[string]string
		f.reopen(func(o *rest.Options) {
			o.Place = func(_ context.Context, p catalog.Placement) (func(), error) {
				asked = p.Locations
				return nil, errs.Forbidden.Errorf("taken")
			}
		})
		refused := func(err error, field, location string) {
			f.Helper()
			f.fails(errs.Forbidden, err)
			f.equal(field, asked[field], location)
		}
		const there = "file:///there"
		def := icebergtest.Definition(1)
		refused(errOf(f.gate.CreateTable(f.ctx, id("u"), def)), "location", f.location+"/ns.db/u")
		def.Location = there
		refused(errOf(f.gate.CreateTable(f.ctx, id("u"), def)), "location", there)
		refused(errOf(f.gate.CreateView(f.ctx, id("u"), viewDefinition())), "location", f.location+"/ns.db/u")
		refused(commitTo(f.ctx, f.gate, change(id("u"), stagedCreate(there))), "location", there)
		refused(commitTo(f.ctx, f.gate, change(table, setProperty("write.data.path", there))), "write.data.path", there)
		move := updates(`{"action": "set-location", "location": "` + there + `"}`)
		refused(commitTo(f.ctx, f.gate, change(id("u"), icebergtest.AppendJSON(0, 1, 1)), change(table, move)), "location", there)
		refused(errOf(f.gate.CommitView(f.ctx, view, decode[iceberg.ViewChange](move))), "location", there)
		refused(errOf(f.gate.Register(f.ctx, catalog.Table, id("u"), there+"/metadata/1.metadata.json", false)), "metadata-location", there)
		refused(errOf(f.gate.CreateNamespace(f.ctx, ns.Child("new"), catalog.Properties{"location": there})), "location", there)
		refused(errOf(f.gate.UpdateNamespace(f.ctx, ns, catalog.Properties{"location": there}, nil)), "location", there)
		f.equal("writes", len(f.history(writes)), 0)

		def.Location = f.location + "/staged"
		refused(errOf(f.gate.StageTable(f.ctx, id("u"), def)), "location", def.Location)

		held, err := f.gate.Holding(f.ctx, table)
		f.ok(err)
		f.ok(commitTo(f.ctx, f.gate, change(table, updates(`{"action": "set-location", "location": "`+held.Locations[0]+`"}`))))
	})
}

func TestChosenLocationsStayWithinTheCatalogs(t *testing.T) {
	run(t, func(f *fixture) {
		f.reopen(func(o *rest.Options) {
			var err error
			o.Files, err = o.Files.Confine(f.location + "/ns.db")
			o.Confined = true
			f.ok(err)
		})
		outside := f.location + "/outside" // but inside the upstream's
		def := icebergtest.Definition(1)
		def.Properties = map[string]string{"write.data.path": outside}
		f.fails(errs.Forbidden, errOf(f.gate.CreateTable(f.ctx, id("u"), def)))
		f.fails(errs.Forbidden, errOf(f.gate.StageTable(f.ctx, id("u"), def)))
		f.fails(errs.Forbidden, commitTo(f.ctx, f.gate, change(id("u"), stagedCreate(outside))))
		file := f.must(f.direct.CreateTable(f.ctx, id("donor"), def)).MetadataLocation
		f.fails(errs.Forbidden, errOf(f.gate.Register(f.ctx, catalog.Table, id("u"), file, false)))
		f.equal("writes", len(f.history(writes)), 0)
		f.must(f.gate.Register(f.ctx, catalog.Table, id("u"), f.must(f.load(f.ctx)).MetadataLocation, false))
	})
}

func TestASurveyFindsATableThatIsRenamedBehindIt(t *testing.T) {
	for name, moment := range map[string]string{"listed": "GET /v1/lake/namespaces/ns/tables", "loaded": "GET /v1/lake/namespaces/ns/tables/t"} {
		t.Run("as it is about to be "+name, func(t *testing.T) {
			run(t, func(f *fixture) {
				moved := names.ID{Namespace: names.Namespace{"a"}, Name: "moved"}
				f.ok(errOf(f.direct.CreateNamespace(f.ctx, moved.Namespace, nil)))
				f.inject(starting(moment), 1, func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
					f.equal("rename", f.direct.Rename(f.ctx, catalog.Table, table, moved), nil)
					serve.ServeHTTP(w, r)
				})
				all, err := f.gate.Holdings(asUser(f.ctx, "ann"), catalog.ToTables)
				f.ok(err)
				var found []string
				for _, h := range all {
					if len(h.Locations) > 0 && (h.UUID != "") == (h.Kind != 0) {
						found = append(found, h.ID.String())
					}
				}
				slices.Sort(found)
				f.equal("holdings", found, []string{"a.", "a.moved", "ns.", "ns.v"})
				f.equal("calls with the user's token", len(f.history(bearing("ann"))), 0)
			})
		})
	}
}

func TestAHoldingSaysThatATableBorrows(t *testing.T) {
	run(t, func(f *fixture) {
		for enabled, want := range map[string]bool{"true": false, "false": true} {
			f.ok(commitTo(f.ctx, f.direct, change(table, setProperty("gc.enabled", enabled))))
			h, err := f.gate.Holding(f.ctx, table)
			f.ok(err)
			f.equal("with gc.enabled="+enabled, h.Borrower, want)
		}
	})
}

func TestASurveyOutlivesABrokenTableOnlyIfItsFolderIsKnown(t *testing.T) {
	const folder, file = "s3://b/t", "s3://b/t/metadata/1.metadata.json"
	run(t, func(f *fixture) {
		for name, c := range map[string]struct {
			load action
			want []string // nil for an error
		}{
			"unknown metadata":  {answer(http.StatusOK, `{"metadata-location": "`+file+`", "metadata": {"format-version": 99}}`), []string{folder}},
			"a missing file":    {typed(http.StatusNotFound, "NotFoundException", "Failed to open input stream for file: "+file), []string{folder}},
			"as Polaris has it": {typed(http.StatusBadRequest, "NotFoundException", "Location does not exist: "+file), []string{folder}},
			"as a 500":          {typed(http.StatusInternalServerError, "NotFoundException", "Location does not exist: "+file), []string{folder}},
			"a name cut short":  {typed(http.StatusNotFound, "NotFoundException", "Location does not exist: "+folder+strings.Repeat("/deep", 999)+".metadata.json"), nil},
			"any other failure": {typed(http.StatusInternalServerError, "RuntimeException", file), nil},
			"a denial":          {typed(http.StatusForbidden, "ForbiddenException", "no"), nil},
		} {
			f.reset()
			f.inject(starting("GET /v1/lake/namespaces/ns/tables/t"), always, c.load)
			all, err := f.gate.Holdings(f.ctx, catalog.ToTables)
			f.equal(name+" fails it", err != nil, c.want == nil)
			if i := slices.IndexFunc(all, func(h catalog.Holding) bool { return h.Kind == catalog.Table }); err == nil {
				f.equal(name, all[i].Locations, c.want)
			}
			f.equal(name+" fails a look at the table itself", errOf(f.gate.Holding(f.ctx, table)) != nil, true)
		}
	})
}
