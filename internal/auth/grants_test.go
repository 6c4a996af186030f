package auth

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// In the catalog "a", names match in any case.
func spelling(catalog, part string) string {
	if catalog == "a" {
		return strings.ToLower(part)
	}
	return part
}

// rightsByDefinition reads every grant, as the index must seem to.
func rightsByDefinition(grants []Grant, c Caller, name []string) (r Rights) {
	for _, g := range grants {
		group, isGroup := strings.CutPrefix(g.To, GroupPrefix)
		applies := isGroup && slices.Contains(c.Groups, group) || !isGroup && g.To == c.Name
		for i := range min(len(g.On), len(name)) {
			applies = applies && (g.On[i] == name[i] || i > 0 && name[0] == "a" && strings.EqualFold(g.On[i], name[i]))
		}
		if applies {
			r.Part = max(r.Part, g.Allow)
		}
		if applies && len(g.On) <= len(name) {
			r.Whole = max(r.Whole, g.Allow)
		}
	}
	return r
}

func TestTheIndexAgreesWithTheDefinition(t *testing.T) {
	subject := rapid.SampledFrom([]string{"x", "X", "y", "group:x", "group:y"})
	name := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", "ab", "a.b"}), 0, 3)
	grant := rapid.Custom(func(t *rapid.T) Grant {
		return Grant{To: subject.Draw(t, "to"), Allow: rapid.SampledFrom([]Level{Read, Write, Admin}).Draw(t, "allow"), On: name.Draw(t, "on")}
	})
	rapid.Check(t, func(t *rapid.T) {
		grants := rapid.SliceOfN(grant, 0, 12).Draw(t, "grants")
		index := NewGrants(grants, spelling)
		for range 20 {
			c := Caller{Name: subject.Draw(t, "caller"), Groups: rapid.SliceOfN(subject, 0, 2).Draw(t, "groups")}
			name := name.Draw(t, "name")
			if got, want := index.Of(c, name), rightsByDefinition(grants, c, name); got != want {
				t.Fatalf("%v has %v on %q, want %v", c, got, name, want)
			}
		}
	})
}
