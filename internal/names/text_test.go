package names

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lakegate/lakegate/internal/errs"
)

func TestParse(t *testing.T) {
	for text, want := range map[string][]string{
		`lake.Sales.my orders`: {"lake", "Sales", "my orders"},
		`"a.b"."say ""hi"""`:   {"a.b", `say "hi"`},
		"`a.``b`.`\"`":         {"a.`b", `"`},
	} {
		if got, err := Parse(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s is %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		``:        "part 1 must not be empty",
		`a.`:      "part 2 must not be empty",
		`a.""`:    "part 2 must not be empty",
		`a."b`:    "part 2 has no closing quote",
		`"a""`:    "part 1 has no closing quote",
		`"a"b`:    "part 1 goes on after",
		`a"b`:     "must be in quotes",
		`a. b`:    "must be in quotes",
		"a\x1fb":  "control character",
		"a.\xffb": "not valid UTF-8",
	} {
		if _, err := Parse(text); !errs.Is(err, errs.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestParseUndoesFormat(t *testing.T) {
	if got, want := Format("lake", "é_1-b", "a.b"), `lake.é_1-b."a.b"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	name := rapid.StringOfN(rapid.RuneFrom([]rune("aÉ_.\"` */")), 1, 6, -1).Filter(func(s string) bool { return faultOf(s) == "" })
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(name, 1, 4).Draw(t, "parts")
		if got, err := Parse(Format(parts...)); err != nil || !slices.Equal(got, parts) {
			t.Fatalf("%s is %q, %v", Format(parts...), got, err)
		}
	})
}

func TestObjectIDsAreFixedAndDistinct(t *testing.T) {
	if got, want := ObjectID("hive", "sales", "orders"), "2155890e2098af1e79bb0fcc028785e0"; got != want {
		t.Errorf("got %s, and earlier releases gave %s", got, want)
	}
	ids := []string{ObjectID("a"), ObjectID("a", "b"), ObjectID("ab"), ObjectID("b", "b"), ObjectID("a", "b", "c"), ObjectID("a", "b.c"), ObjectID("a", "bc")}
	if distinct := slices.Compact(slices.Sorted(slices.Values(ids))); len(distinct) != len(ids) {
		t.Errorf("some of %q are the same", ids)
	}
}
