package named_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/named"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

var caseIgnored = []names.Case{names.LowerCase, names.InsensitiveCase}

func TestMixedCaseCreatesAndRenames(t *testing.T) {
	for nameCase, want := range map[names.Case]struct{ source, local string }{
		names.PreserveCase:    {"Legacy.Moved Sales.Fresh Sales.Eu.", "DW.Moved Sales.Fresh Sales.Eu."},
		names.LowerCase:       {"Legacy.moved Sales.fresh Sales.eu.", "dw.moved sales.fresh sales.eu."},
		names.InsensitiveCase: {"Legacy.Moved Sales.Fresh Sales.Eu.", "DW.Moved Sales.Fresh Sales.Eu."},
	} {
		t.Run(nameCase.String(), func(t *testing.T) {
			f := newFixture(t, names.RuleOptions{Case: nameCase, Rename: map[string]string{"Legacy": "DW"}}, "Legacy.", "Sales.Orders")
			f.ok(errOf(f.local.CreateNamespace(f.ctx, ns("Sales.Eu"), nil)))
			f.ok(f.create(f.local, "Sales.Fresh"))
			f.ok(f.rename("Sales.Orders", "DW.Moved"))
			f.holds(f.source, want.source)
			f.holds(f.local, want.local)

			f.fails(f.exists("Sales.Orders"), errs.NoSuchTable, "Table does not exist: Sales.Orders")
			if nameCase == names.PreserveCase {
				f.fails(f.exists("dW.mOVED"), errs.NoSuchTable, "dW.mOVED")
				return
			}
			f.ok(f.commit(setProperty("dW.mOVED")))
			f.fails(f.create(f.local, "SALES.FRESH"), errs.AlreadyExists, "Table already exists: SALES.FRESH")
			f.fails(errOf(f.local.CreateView(f.ctx, id("SALES.FRESH"), view)), errs.AlreadyExists, "Table with same name")
			f.fails(errOf(f.local.CreateNamespace(f.ctx, ns("sALES.EU"), nil)), errs.AlreadyExists, "Namespace already exists: sALES.EU")
			f.fails(f.rename("dw.moved", "sales.FRESH"), errs.AlreadyExists, "Cannot rename dw.moved to sales.FRESH.")
			f.fails(f.commit(commitCreate("dw.t"), commitCreate("DW.T")), errs.Invalid, "DW.T appears twice")
		})
	}
}

func TestARenameMayChangeOnlyTheCaseThatIsShown(t *testing.T) {
	f := newFixture(t, names.RuleOptions{Case: names.InsensitiveCase}, "db.Orders")
	f.fails(f.rename("db.orders", "db.Orders"), errs.AlreadyExists, "already exists")
	f.ok(f.rename("db.orders", "DB.ORDERS"))
	f.holds(f.source, "db.ORDERS")

	f = newFixture(t, names.RuleOptions{Case: names.LowerCase}, "db.Orders")
	f.fails(f.rename("db.orders", "db.ORDERS"), errs.AlreadyExists, "already exists")
	f.holds(f.source, "db.Orders")
}

func TestNamesThatDifferInCaseCollideUntilOneIsHiddenOrRenamed(t *testing.T) {
	for _, nameCase := range caseIgnored {
		f := newFixture(t, names.RuleOptions{Case: nameCase}, "DB.t", "db.T", "db.t", "x.T", "x.other", "x.t")
		f.fails(errOf(f.local.ListNamespaces(f.ctx, nil, catalog.Page{})), errs.Corrupt, `"DB" and "db"`)
		f.fails(f.exists("db.t"), errs.Corrupt, `"DB" and "db"`)
		f.fails(errOf(f.local.List(f.ctx, catalog.Table, ns("X"), catalog.Page{})), errs.Corrupt, `"x.T" and "x.t"`)
		f.fails(f.local.Drop(f.ctx, catalog.Table, id("x.t")), errs.Corrupt, `"x.T" and "x.t"`)
		f.ok(f.exists("X.Other"))

		repaired := mustRule(t, names.RuleOptions{
			Case: nameCase, ExcludeDatabases: []string{"DB"}, IncludeTables: []string{"db.t"}, Rename: map[string]string{"x.T": "upper"},
		})
		f.holds(named.Wrap(f.source, repaired), "db.t x.other x.t x.upper")
	}
}

// gated holds each create until the gate opens.
type gated struct {
	catalog.Catalog
	gate    chan struct{}
	arrived chan string
}

func (c gated) CreateTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	c.arrived <- id.Name
	<-c.gate
	return c.Catalog.CreateTable(ctx, id, def)
}

func TestTwoSpellingsAreNotCreatedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, names.RuleOptions{Case: names.InsensitiveCase}, "db.")
		source := gated{f.source, make(chan struct{}), make(chan string, 3)}
		c := named.Wrap(source, f.rule)
		results := map[string]chan error{}
		for _, table := range []string{"db.Orders", "DB.ORDERS", "db.other"} {
			result := make(chan error, 1)
			results[table] = result
			go func() { result <- f.create(c, table) }()
			synctest.Wait()
		}
		if n := len(source.arrived); n != 2 {
			t.Errorf("%d creates have reached the source, want the first and the unrelated one", n)
		}
		impatient, cancel := context.WithCancel(f.ctx)
		cancel()
		f.fails(c.Rename(impatient, catalog.Table, id("db.t"), id("db.orders")), errs.Unavailable, "waiting for another request")

		close(source.gate)
		f.ok(<-results["db.Orders"])
		f.ok(<-results["db.other"])
		f.fails(<-results["DB.ORDERS"], errs.AlreadyExists, "DB.ORDERS")
		f.holds(f.source, "db.Orders db.other")
	})
}
