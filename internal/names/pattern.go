package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A pattern matches names. Unless it was quoted, * stands for any run of
// characters and ? for one. path.Match would not let either match a slash.
type pattern struct {
	part
	matching matching
}

// Other pattern languages give these a meaning. To take them literally would
// make a filter match nothing, silently.
const foreignSyntax = `[]{}()|,\^$%+`

// parsePatterns reads a name with as many parts as shape, each part a pattern.
func parsePatterns(text, shape string, m matching) ([]pattern, error) {
	parts, err := split(text)
	if err != nil {
		return nil, err
	}
	if len(parts) != strings.Count(shape, ".")+1 {
		return nil, fmt.Errorf("want %s, got %q; the only wildcards are * and ?, and a name with a dot needs quotes", shape, text)
	}
	patterns := make([]pattern, len(parts))
	for i, p := range parts {
		if at := strings.IndexAny(p.text, foreignSyntax); at >= 0 && !p.quoted {
			return nil, fmt.Errorf("%q is not a pattern: the only wildcards are * and ?, and a name with %c needs quotes", text, p.text[at])
		}
		patterns[i] = pattern{part{m.key(p.text), p.quoted}, m}
	}
	return patterns, nil
}

func (p pattern) matches(name string) bool {
	text, name := p.text, p.matching.trim(name)
	// After a mismatch, the last star takes one more character.
	var starred bool
	var afterStar, untaken string
	for name != "" {
		want, wantSize := utf8.DecodeRuneInString(text)
		got, gotSize := utf8.DecodeRuneInString(name)
		switch {
		case want == '*' && !p.quoted:
			text = text[1:]
			starred, afterStar, untaken = true, text, name
		case text != "" && (want == p.matching.fold(got) || want == '?' && !p.quoted):
			text, name = text[wantSize:], name[gotSize:]
		case starred:
			_, size := utf8.DecodeRuneInString(untaken)
			untaken = untaken[size:]
			text, name = afterStar, untaken
		default:
			return false
		}
	}
	return text == "" || !p.quoted && strings.Trim(text, "*") == ""
}

func anyMatches(patterns []pattern, name string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(name) })
}
