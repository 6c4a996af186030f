package sasl

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// directives are a message of DIGEST-MD5, by their names in lower case.
type directives map[string]string

const (
	maxDirectives = 4096 // bytes
	separators    = ", \t\r\n"
)

var (
	directiveSyntax = regexp.MustCompile(`(?s)^([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^",\s]+))\s*(?:,|$)`)
	quotedPair      = regexp.MustCompile(`(?s)\\(.)`)
	quoter          = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

	// bare are the directives whose values the RFC does not quote.
	bare = []string{"algorithm", "charset", "nc", "response", "rspauth"}
)

func parseDirectives(message []byte) (directives, error) {
	if len(message) > maxDirectives {
		return nil, malformed("a message of DIGEST-MD5 is too long")
	}
	d := directives{}
	for rest := strings.TrimLeft(string(message), separators); rest != ""; {
		m := directiveSyntax.FindStringSubmatch(rest)
		if m == nil {
			return nil, malformed("a message of DIGEST-MD5 is not a list of NAME=VALUE")
		}
		name := strings.ToLower(m[1])
		if _, repeated := d[name]; repeated {
			return nil, malformed("a message of DIGEST-MD5 repeats a directive")
		}
		d[name] = quotedPair.ReplaceAllString(m[2], "$1") + m[3]
		rest = strings.TrimLeft(rest[len(m[0]):], separators)
	}
	return d, nil
}

// encode leaves out the directives that are empty.
func (d directives) encode(alsoBare ...string) []byte {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(d)) {
		switch value := d[name]; {
		case value == "":
		case slices.Contains(bare, name), slices.Contains(alsoBare, name):
			items = append(items, name+"="+value)
		default:
			items = append(items, name+`="`+quoter.Replace(value)+`"`)
		}
	}
	return []byte(strings.Join(items, ","))
}

func listOf(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(separators, r) })
}
