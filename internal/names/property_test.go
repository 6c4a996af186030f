package names

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// There are few names, so that filters, renames and listings often meet.
var (
	someNames    = []string{"a", "A", "b", "B", "ab", "Ab", "c", "é", "É"}
	somePatterns = append([]string{"*", "a*", "?", "*b"}, someNames...)
)

// drawScope returns a random rule, as it applies to one random listing.
func drawScope(t *rapid.T) (_ Scope, folds bool) {
	name, pattern := rapid.SampledFrom(someNames), rapid.SampledFrom(somePatterns)
	inA := func(g *rapid.Generator[string]) *rapid.Generator[string] {
		return rapid.Map(g, func(table string) string { return "a." + table })
	}
	o := RuleOptions{
		IncludeDatabases: rapid.SliceOfN(pattern, 0, 2).Draw(t, "include"),
		ExcludeDatabases: rapid.SliceOfN(name, 0, 1).Draw(t, "exclude"),
		IncludeTables:    rapid.SliceOfN(inA(pattern), 0, 2).Draw(t, "tables"),
		Case:             Case(rapid.IntRange(0, 2).Draw(t, "case")),
		Rename:           rapid.MapOfN(rapid.OneOf(name, inA(name)), name, 0, 3).Draw(t, "rename"),
		SourceFolds:      rapid.Bool().Draw(t, "folds"),
	}
	r, err := NewRule(o)
	if err != nil {
		t.Skip(err)
	}
	scopes := []Scope{r.Namespaces(nil), r.Tables(Namespace{"a"}), r.Tables(Namespace{"a", "b"})}
	return scopes[rapid.IntRange(0, 2).Draw(t, "scope")], o.SourceFolds
}

// lookUp finds a local name among the source's, as a caller without a listing would.
func lookUp(s Scope, local string, source []string) (name string, collides bool) {
	if s.rule.NeedsListing() {
		name, _, err := s.Find(local, source)
		return name, err != nil
	}
	origin := s.Source(local)
	if origin.Rival != "" && slices.Contains(source, s.rule.source.key(origin.Rival)) {
		return "", true
	}
	if name = s.rule.source.key(origin.Name); !origin.Visible || !slices.Contains(source, name) {
		return "", false
	}
	return name, false
}

func TestAListingAgreesWithLookups(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, folds := drawScope(t)
		source := rapid.SliceOfN(rapid.SampledFrom(someNames), 0, 5).Draw(t, "source")
		if folds {
			source = strings.Fields(strings.ToLower(strings.Join(source, " ")))
		}
		source = slices.Compact(slices.Sorted(slices.Values(source)))

		listing, err := s.Listing(source)
		var found []string
		anyCollides := false
		for _, local := range someNames {
			name, collides := lookUp(s, local, source)
			anyCollides = anyCollides || collides
			if name == "" {
				continue
			}
			shown, visible := s.Local(name)
			if !visible || s.rule.Key(shown) != s.rule.Key(local) {
				t.Fatalf("%q leads to %q, which is shown as %q, visible: %t", local, name, shown, visible)
			}
			found = append(found, shown)
		}
		found = slices.Compact(slices.Sorted(slices.Values(found)))
		if anyCollides != (err != nil) || err == nil && !slices.Equal(listing, found) {
			t.Fatalf("the listing is %q, %v; lookups find %q, and collide: %t", listing, err, found, anyCollides)
		}
	})
}

func TestNamesMakeTheRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, _ := drawScope(t)
		for _, name := range someNames {
			if origin := s.Source(name); origin.Visible {
				if back, visible := s.Local(origin.Name); !visible || s.rule.Key(back) != s.rule.Key(name) {
					t.Fatalf("local %q leads to %+v, which is shown as %q, visible: %t", name, origin, back, visible)
				}
			}
			if local, visible := s.Local(name); visible {
				source := s.rule.source.key(name)
				if back, collides := lookUp(s, local, []string{source}); back != source && !collides {
					t.Fatalf("%q is shown as %q, which leads to %q", name, local, back)
				}
			}
		}
	})
}

func TestPatternsMatchAsRegularExpressionsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aÉ/*?")), 1, 5, -1).Draw(t, "pattern")
		name := rapid.StringOfN(rapid.RuneFrom([]rune("aéÉ/*")), 0, 5, -1).Draw(t, "name")
		for _, m := range []matching{exactly, anyCase} {
			for quoted, expr := range map[bool]string{true: regexp.QuoteMeta(text), false: strings.NewReplacer("*", ".*", "?", ".").Replace(text)} {
				if m == anyCase {
					expr = "(?i)" + expr
				}
				p := pattern{part{m.key(text), quoted}, m}
				if got, want := p.matches(name), regexp.MustCompile("^"+expr+"$").MatchString(name); got != want {
					t.Fatalf("%+v matches: %t", p, got)
				}
			}
		}
	})
}
