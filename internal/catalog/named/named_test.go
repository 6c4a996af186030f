package named_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/catalogtest"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/catalog/named"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/native"
)

// The suite expects a name to be listed as it was created, which rules out names.LowerCase.
func TestConformance(t *testing.T) {
	for name, tc := range map[string]struct {
		options names.RuleOptions
		lacks   []catalogtest.Feature
	}{
		"filtered":    {names.RuleOptions{IncludeDatabases: []string{"ns_*"}, Rename: map[string]string{"ns_old": "new"}}, nil},
		"insensitive": {names.RuleOptions{Case: names.InsensitiveCase}, []catalogtest.Feature{catalogtest.FreeFormNames}},
	} {
		t.Run(name, func(t *testing.T) {
			db, location := committest.State(t), "file://"+t.TempDir()
			catalogtest.Run(t, catalogtest.Harness{Lacks: tc.lacks, Open: func(t *testing.T) catalog.Catalog {
				opts := committest.Options(t, db, native.New(db, "lake"), location)
				return idempotent.Wrap(named.Wrap(commit.New(opts), mustRule(t, tc.options)), opts.Ledger, time.Minute)
			}})
		})
	}
}

func TestATransparentRuleAddsNothing(t *testing.T) {
	if f := newFixture(t, names.RuleOptions{}); f.local != f.source {
		t.Errorf("got a %T", f.local)
	}
}

// answers returns the error of every request about a table that does not create that table,
// and, if asked, of every one about its namespace.
func (f *fixture) answers(table string, ofNamespace bool) []error {
	c, ctx, id := f.local, f.ctx, id(table)
	answers := []error{
		errOf(c.LoadTable(ctx, id, catalog.AllSnapshots)),
		errOf(c.LoadView(ctx, id)),
		errOf(c.UnregisterTable(ctx, id)),
		errOf(c.CommitView(ctx, id, iceberg.ViewChange{})),
		c.Drop(ctx, catalog.Table, id),
		c.Drop(ctx, catalog.View, id),
		f.exists(table),
		f.commit(setProperty(table)),
		f.commit(setProperty("sales.orders"), setProperty(table)),
		f.rename(table, "open.t"),
		f.rename(table, "sales.also_hidden"),
	}
	if !ofNamespace {
		return answers
	}
	return append(answers,
		errOf(c.LoadNamespace(ctx, id.Namespace)),
		errOf(c.ListNamespaces(ctx, id.Namespace, catalog.Page{})),
		errOf(c.List(ctx, catalog.Table, id.Namespace, catalog.Page{})),
		errOf(c.UpdateNamespace(ctx, id.Namespace, catalog.Properties{"k": "v"}, nil)),
		c.DropNamespace(ctx, id.Namespace),
		f.create(c, table),
		errOf(c.StageTable(ctx, id, icebergtest.Definition(1))),
		errOf(c.CreateView(ctx, id, view)),
		errOf(c.Register(ctx, catalog.Table, id, "file:///absent", true)),
		f.commit(commitCreate(table)),
		f.rename("sales.orders", table),
	)
}

func TestHiddenObjectsAnswerAsMissingOnes(t *testing.T) {
	for _, nameCase := range []names.Case{names.PreserveCase, names.LowerCase, names.InsensitiveCase} {
		const contents = "hr.pay old.t open. sales.leads sales.orders sales.eu.orders"
		hidden := newFixture(t, names.RuleOptions{
			Case: nameCase, ExcludeDatabases: []string{"hr"}, IncludeTables: []string{"sales.orders"}, Rename: map[string]string{"old": "new"},
		}, strings.Fields(contents)...)
		missing := newFixture(t, names.RuleOptions{}, "open.", "sales.orders")

		for table, ofNamespace := range map[string]bool{"hr.pay": true, "old.t": true, "sales.eu.orders": true, "sales.leads": false} {
			got := hidden.answers(table, ofNamespace)
			for i, want := range missing.answers(table, ofNamespace) {
				if want == nil || !errs.Is(got[i], errs.KindOf(want)) || got[i].Error() != want.Error() {
					t.Errorf("%s, %s, request %d: got %v, want %v", nameCase, table, i, got[i], want)
				}
			}
		}
		hidden.holds(hidden.local, "new.t open. sales.orders")
		hidden.holds(hidden.source, contents)
	}
}

func TestNothingCanBeGivenAHiddenName(t *testing.T) {
	f := newFixture(t, names.RuleOptions{
		ExcludeDatabases: []string{"hr*"}, IncludeTables: []string{"sales.orders"}, Rename: map[string]string{"old": "new"},
	}, "hr.", "sales.leads", "sales.orders")
	for _, name := range []string{"hr", "hr2", "hr2.eu", "old", "sales.eu"} {
		f.fails(errOf(f.local.CreateNamespace(f.ctx, ns(name), nil)), errs.Forbidden, "nothing can be called "+name+" ")
	}
	for _, name := range []string{"sales.leads", "sales.unused"} {
		for _, err := range []error{
			f.create(f.local, name),
			errOf(f.local.StageTable(f.ctx, id(name), icebergtest.Definition(1))),
			errOf(f.local.CreateView(f.ctx, id(name), view)),
			errOf(f.local.Register(f.ctx, catalog.Table, id(name), "file:///absent", true)),
			f.commit(commitCreate(name)),
			f.rename("sales.orders", name),
		} {
			f.fails(err, errs.Forbidden, "nothing can be called "+name+" ")
		}
	}
	f.ok(f.local.Drop(f.ctx, catalog.Table, id("sales.orders")))
	f.fails(f.local.DropNamespace(f.ctx, ns("sales")), errs.NotEmpty, "sales")
	f.holds(f.source, "hr. sales.leads")
}

func TestRenamedObjectsAreReadAndWrittenUnderLocalNames(t *testing.T) {
	f := newFixture(t, names.RuleOptions{Rename: map[string]string{"Legacy": "dw", "Legacy.A": "dw.B", "Legacy.B": "A"}})
	f.fails(f.create(f.local, "dw.B"), errs.NoSuchNamespace, "Namespace does not exist: dw")
	f.ok(errOf(f.local.CreateNamespace(f.ctx, ns("dw.Eu"), nil)))
	f.ok(f.create(f.local, "dw.B"))
	f.holds(f.source, "Legacy.A Legacy.Eu.")
	f.ok(f.create(f.local, "dw.A"))

	f.fails(errOf(f.local.CreateNamespace(f.ctx, ns("dw"), nil)), errs.AlreadyExists, "Namespace already exists: dw")
	f.fails(f.local.DropNamespace(f.ctx, ns("dw")), errs.NotEmpty, "Namespace dw is not empty")
	f.fails(f.create(f.local, "dw.A"), errs.AlreadyExists, "Table already exists: dw.A")
	f.fails(f.rename("dw.A", "dw.B"), errs.AlreadyExists, "Cannot rename dw.A to dw.B. Table already exists")
	f.fails(f.commit(setProperty("dw.A"), setProperty("dw.a")), errs.NoSuchTable, "Table does not exist: dw.a (in the change to dw.a)")

	f.ok(f.commit(setProperty("dw.A"), setProperty("dw.B")))
	f.ok(f.rename("dw.A", "dw.Eu.A"))
	f.holds(f.source, "Legacy.A Legacy.Eu.A")
	f.holds(f.local, "dw.B dw.Eu.A")

	created, err := f.local.CreateView(f.ctx, id("dw.A"), view)
	f.ok(err)
	stored, err := f.source.LoadView(f.ctx, id("Legacy.B"))
	f.ok(err)
	if created.ETag != stored.ETag || !strings.Contains(string(stored.Metadata), `["dw"]`) {
		t.Errorf("the view is stored as %s", stored.Metadata)
	}
}

func TestPagesAreCutFromLocalNames(t *testing.T) {
	f := newFixture(t, names.RuleOptions{
		ExcludeDatabases: []string{"c*"}, IncludeTables: []string{"a.?"}, Rename: map[string]string{"a": "z", "e": "a", "a.a": "z", "a.e": "a"},
	}, strings.Fields("a.a a.b a.c1 a.c2 a.d a.e b. c1. c2. d. e.")...)
	for what, list := range map[string]func(catalog.Page) (catalog.Listing, error){
		"databases": func(p catalog.Page) (catalog.Listing, error) { return f.local.ListNamespaces(f.ctx, nil, p) },
		"tables":    func(p catalog.Page) (catalog.Listing, error) { return f.local.List(f.ctx, catalog.Table, ns("z"), p) },
	} {
		first, err := list(catalog.Page{Size: 2})
		f.ok(err)
		second, err := list(catalog.Page{After: first.Next, Size: 2})
		f.ok(err)
		if got := fmt.Sprint(first, second); got != "{[a b] b} {[d z] }" {
			t.Errorf("the pages of %s are %s", what, got)
		}
	}
}

func TestARenameCollidesWithTheHolderOfItsTarget(t *testing.T) {
	f := newFixture(t, names.RuleOptions{Rename: map[string]string{"old": "new", "db.t": "u"}}, "old.t", "db.t", "db.other")
	f.holds(f.local, "db.other db.u new.t")
	f.ok(errOf(f.source.CreateNamespace(f.ctx, ns("new"), nil)))
	f.ok(errOf(f.source.CreateView(f.ctx, id("db.u"), view)))

	for _, err := range []error{errOf(f.local.ListNamespaces(f.ctx, nil, catalog.Page{})), f.exists("new.t"), f.local.DropNamespace(f.ctx, ns("new"))} {
		f.fails(err, errs.Corrupt, `"new" and "old"`)
	}
	for _, err := range []error{errOf(f.local.List(f.ctx, catalog.Table, ns("db"), catalog.Page{})), f.exists("db.u"), f.rename("db.other", "db.u")} {
		f.fails(err, errs.Corrupt, `"db.t" and "db.u"`)
	}
	f.ok(f.exists("db.other"))
}

func TestResolve(t *testing.T) {
	f := newFixture(t, names.RuleOptions{
		Case: names.LowerCase, ExcludeDatabases: []string{"hr"}, Rename: map[string]string{"Legacy": "dw"},
	}, "Legacy.Orders", "hr.pay")
	for local, want := range map[string]string{"dw.orders": "Legacy.Orders", "DW.Absent": "Legacy.absent", "dw.": "Legacy.", "no.such.t": "no.such.t", ".": "."} {
		if got, err := named.Resolve(f.ctx, f.source, f.rule, id(local)); err != nil || got.String() != want {
			t.Errorf("%s is %s, %v; want %s", local, got, err, want)
		}
	}
	f.fails(errOf(named.Resolve(f.ctx, f.source, f.rule, id("hr.pay"))), errs.NoSuchTable, "Table does not exist: hr.pay")
	f.fails(errOf(named.Resolve(f.ctx, f.source, f.rule, id("hr."))), errs.NoSuchNamespace, "Namespace does not exist: hr")
}

// failing answers the calls that resolve a table's name with err, and counts them.
type failing struct {
	catalog.Catalog
	err   error
	calls int
}

func (c *failing) List(context.Context, catalog.Kind, names.Namespace, catalog.Page) (catalog.Listing, error) {
	c.calls++
	return catalog.Listing{}, c.err
}

func (c *failing) Exists(context.Context, catalog.Kind, names.ID) error {
	c.calls++
	return c.err
}

func TestAFailureToResolveIsNoAbsence(t *testing.T) {
	for _, options := range []names.RuleOptions{{Case: names.InsensitiveCase}, {Rename: map[string]string{"db.t": "T"}}} {
		f := newFixture(t, options, "db.t")
		down := &failing{Catalog: f.source, err: errs.Unavailable.Errorf("down")}
		c := named.Wrap(down, f.rule)
		f.fails(errOf(c.LoadTable(f.ctx, id("db.T"), catalog.AllSnapshots)), errs.Unavailable, "down")
		f.fails(f.create(c, "db.T"), errs.Unavailable, "down")
		if down.calls != 2 {
			t.Errorf("the fault fired %d times", down.calls)
		}
	}
}

func TestRewordingKeepsTheCauseAndSparesOtherText(t *testing.T) {
	f := newFixture(t, names.RuleOptions{Rename: map[string]string{"does": "dw"}})
	for _, tc := range [][2]string{
		{"Namespace does not exist: does", "Namespace does not exist: dw"},
		{"read does.T: /w/does.T/x does not exist (does.T2, does.T.x).", "read dw.T: /w/does.T/x does not exist (does.T2, does.T.x)."},
		{"waiting for the lock on does.t.", "waiting for the lock on dw.T."},
	} {
		source := &failing{Catalog: f.source, err: errs.OutcomeUnknown.Errorf("%s", tc[0])}
		err := named.Wrap(source, f.rule).Exists(f.ctx, catalog.Table, id("dw.T"))
		if !errs.Is(err, errs.OutcomeUnknown) || !errors.Is(err, source.err) || err.Error() != tc[1] {
			t.Errorf("got %v (%s), want %s", err, errs.KindOf(err), tc[1])
		}
	}
}

func TestCommitsAreNotModified(t *testing.T) {
	f := newFixture(t, names.RuleOptions{Rename: map[string]string{"old": "new"}}, "old.t")
	commits := []catalog.TableCommit{setProperty("new.t")}
	f.ok(f.commit(commits...))
	if !slices.Equal(commits[0].ID.Namespace, ns("new")) {
		t.Errorf("the caller's commit is now for %s", commits[0].ID)
	}
}
