package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Case says how the names of a source that keeps case are shown and matched.
type Case uint8

// The choices.
const (
	PreserveCase    Case = iota // shown and matched exactly
	LowerCase                   // shown and created in lower case, matched in any
	InsensitiveCase             // shown and created as written, matched in any case
)

var caseNames = []string{PreserveCase: "preserve", LowerCase: "lower", InsensitiveCase: "insensitive"}

// String returns the choice as the configuration spells it.
func (c Case) String() string { return caseNames[c] }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Case) UnmarshalText(text []byte) error {
	i := slices.Index(caseNames, string(text))
	if i < 0 {
		return fmt.Errorf("want %s, got %q", strings.Join(caseNames, " or "), text)
	}
	*c = Case(i)
	return nil
}

// A matching says which spellings are the same name.
type matching uint8

const (
	exactly matching = iota
	anyCase
	// A metastore also trims a name, so " secret" must not get past a filter.
	anyCaseTrimmed
)

func (m matching) trim(name string) string {
	if m != anyCaseTrimmed {
		return name
	}
	return strings.TrimFunc(name, func(r rune) bool { return r <= ' ' })
}

func (m matching) fold(r rune) rune {
	if m == exactly {
		return r
	}
	return unicode.ToLower(r)
}

// key returns the spelling that stands for all of a name's.
func (m matching) key(name string) string {
	if m == exactly {
		return name
	}
	return strings.ToLower(m.trim(name))
}

// lookup is byKey[m.key(name)], without the allocation.
func lookup[V any](byKey map[string]V, m matching, name string) (V, bool) {
	if m == exactly || len(byKey) == 0 {
		v, ok := byKey[name]
		return v, ok
	}
	key := make([]byte, 0, MaxBytes)
	for _, r := range m.trim(name) {
		key = utf8.AppendRune(key, m.fold(r))
	}
	v, ok := byKey[string(key)]
	return v, ok
}
