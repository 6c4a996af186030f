package names

import (
	"slices"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
)

func mustRule(t *testing.T, o RuleOptions) *Rule {
	t.Helper()
	r, err := NewRule(o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var metastore = RuleOptions{
	SourceFolds:      true,
	IncludeDatabases: []string{"Sales", "ml_*", "legacy_dw", "dw"},
	ExcludeDatabases: []string{"ml_private"},
	IncludeTables:    []string{"sales.orders", "sales.fact_?"},
	Rename:           map[string]string{"Legacy_DW": "DW", "legacy_dw.t": "dw.u", "sales.orders": "purchases", "ml_private": "ml_open"},
}

func TestAMetastoresNamesMatchInAnyCase(t *testing.T) {
	r := mustRule(t, metastore)
	for source, want := range map[string]string{
		"sales": "sales", "SALES": "SALES", "ml_a": "ml_a", "LEGACY_dw": "dw",
		"hr": "", "ML_Private": "", "ml_private\t": "",
	} {
		if got, visible := r.LocalDatabase(source); visible != (want != "") || visible && got != want {
			t.Errorf("database %q is %q, visible: %t; want %q", source, got, visible, want)
		}
	}
	for source, want := range map[[2]string]string{
		{"Sales", "ORDERS"}: "purchases", {"sales", "Fact_1"}: "Fact_1", {"ml_a", "t"}: "t", {"legacy_dw", "t"}: "u",
		{"sales", "fact_10"}: "", {"hr", "t"}: "",
	} {
		if got, visible := r.LocalTable(source[0], source[1]); visible != (want != "") || visible && got != want {
			t.Errorf("table %q is %q, visible: %t; want %q", source, got, visible, want)
		}
	}
	for _, tc := range []struct{ got, want Origin }{
		{r.SourceDatabase("Sales"), Origin{Name: "Sales", Visible: true}},
		{r.SourceDatabase("dw"), Origin{Name: "legacy_dw", Visible: true, Rival: "dw"}},
		{r.SourceDatabase("legacy_dw"), Origin{Name: "legacy_dw"}},
		{r.SourceDatabase("ml_open"), Origin{Name: "ml_open", Visible: true}}, // what is hidden reserves nothing
		{r.SourceTable("SALES", "Purchases"), Origin{Name: "orders", Visible: true}},
		{r.SourceTable("sales", "orders"), Origin{Name: "orders"}},
		{r.SourceTable("legacy_dw", "u"), Origin{Name: "t", Visible: true, Rival: "u"}},
	} {
		if tc.got != tc.want {
			t.Errorf("got %+v, want %+v", tc.got, tc.want)
		}
	}
	if !r.HidesTablesIn("Sales") || !r.HidesTablesIn("hr") || r.HidesTablesIn("ml_a") {
		t.Error("tables are hidden in sales and hr, and not in ml_a")
	}
}

func TestOneNameCostsNoAllocation(t *testing.T) {
	r := mustRule(t, metastore)
	if n := testing.AllocsPerRun(10, func() {
		r.LocalDatabase("ML_models")
		r.LocalTable("Sales", "Fact_1")
		r.SourceDatabase("DW")
		r.SourceTable("Sales", "Fact_1")
		r.HidesTablesIn("Sales")
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestWhatARuleSaysOfItself(t *testing.T) {
	for _, tc := range []struct {
		options              RuleOptions
		transparent, renames bool
	}{
		{RuleOptions{}, true, false},
		{RuleOptions{Case: LowerCase, SourceFolds: true}, true, false},
		{RuleOptions{Rename: map[string]string{"a": "A"}, SourceFolds: true}, true, false},
		{RuleOptions{Case: LowerCase}, false, true},
		{RuleOptions{Case: InsensitiveCase}, false, true},
		{RuleOptions{Rename: map[string]string{"a.t": "u"}}, false, true},
		{RuleOptions{IncludeTables: []string{"a.t"}}, false, false},
	} {
		if r := mustRule(t, tc.options); r.Transparent() != tc.transparent || r.Renames() != tc.renames {
			t.Errorf("%+v is transparent: %t, and renames: %t", tc.options, r.Transparent(), r.Renames())
		}
	}
}

func TestListings(t *testing.T) {
	r := mustRule(t, metastore)
	if got, err := r.Namespaces(nil).Listing([]string{"hr", "legacy_dw", "ml_a", "ml_private"}); err != nil || !slices.Equal(got, []string{"dw", "ml_a"}) {
		t.Errorf("got %q, %v", got, err)
	}
	lower := mustRule(t, RuleOptions{Case: LowerCase})
	errOf := func(_ []string, err error) error { return err }
	for want, err := range map[string]error{
		`"dw" and "legacy_dw" in the source would both be called "dw"`:              errOf(r.Namespaces(nil).Listing([]string{"dw"})),
		`"legacy_dw.t" and "legacy_dw.u" in the source would both be called "dw.u"`: errOf(r.Tables(Namespace{"legacy_dw"}).Listing([]string{"t", "u"})),
		`"A.B.T" and "A.B.t" in the source would both be called "a.b.t"`:            errOf(lower.Tables(Namespace{"A", "B"}).Listing([]string{"T", "t"})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMistakesInARule(t *testing.T) {
	rename := func(entries map[string]string) RuleOptions { return RuleOptions{Rename: entries, SourceFolds: true} }
	for want, options := range map[string]RuleOptions{
		`include_databases[1]: "a|b" is not a pattern`:     {IncludeDatabases: []string{"a", "a|b"}},
		`exclude_databases[0]: want DATABASE, got "ml.*"`:  {ExcludeDatabases: []string{"ml.*"}},
		`include_tables[0]: want DATABASE.TABLE, got "t"`:  {IncludeTables: []string{"t"}},
		`include_tables[0]: "a." is not a name`:            {IncludeTables: []string{"a."}},
		`rename.a.t: a table stays in its database`:        rename(map[string]string{"a.t": "c.t", "b": "c"}),
		`rename.a: a database's new name has one part`:     rename(map[string]string{"a": "b.c"}),
		`rename.a.b.t: only a DATABASE or a DATABASE.TABL`: rename(map[string]string{"a.b.t": "u"}),
		`rename.b: C is also the new name of a`:            rename(map[string]string{"a": "c", "b": "C"}),
		`rename.a.u: a.v is also the new name of a.t`:      rename(map[string]string{"a.t": "v", "a.u": "a.v"}),
		`rename.a: renames the same object as A`:           rename(map[string]string{"A": "b", "a": "c"}),
		`rename.a*: "a*" has a wildcard`:                   rename(map[string]string{"a*": "b"}),
		`rename.a: "" is not a name`:                       rename(map[string]string{"a": ""}),
	} {
		if _, err := NewRule(options); !errs.Is(err, errs.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
