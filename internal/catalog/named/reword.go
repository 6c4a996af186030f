package named

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/names"
)

// An alias is an object of a request, or a namespace if it has no Name, under both of its names.
type alias struct{ source, local names.ID }

func (a alias) differs() bool { return a.source.Key() != a.local.Key() }

// reworded is an error with another text, and the same kind and causes.
type reworded struct {
	text  string
	cause error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }

// reword puts local names in an error of the source's.
func reword(err error, aliases ...alias) error {
	if err == nil || !slices.ContainsFunc(aliases, alias.differs) {
		return err
	}
	// A namespace may be called "does" or "empty", so it is replaced only in known sentences.
	var phrases []phrase
	for _, a := range aliases {
		source, local := a.source.Namespace, a.local.Namespace
		for _, sentence := range []func(names.Namespace) error{catalog.ErrNoNamespace, catalog.ErrNamespaceTaken, catalog.ErrNamespaceNotEmpty} {
			phrases = append(phrases, phrase{sentence(source).Error(), sentence(local).Error()})
		}
		if a.source.Name != "" {
			phrases = append(phrases, phrase{a.source.String(), a.local.String()})
			continue
		}
		for _, lead := range []string{"namespace ", "drop of "} {
			phrases = append(phrases, phrase{lead + source.String(), lead + local.String()})
		}
	}
	// A metastore's own messages are in lower case.
	for _, a := range aliases {
		if a.source.Name != "" {
			phrases = append(phrases, phrase{strings.ToLower(a.source.String()), a.local.String()})
		}
	}
	return reworded{replace(err.Error(), phrases), err}
}

type phrase struct{ source, local string }

// replace swaps the phrases that stand on their own in text, and so leaves
// paths and longer names alone. Of several at one place, the longest wins.
func replace(text string, phrases []phrase) string {
	slices.SortStableFunc(phrases, func(a, b phrase) int { return len(b.source) - len(a.source) })
	var out strings.Builder
	for previous := ' '; text != ""; {
		i := -1
		if !continuesName(previous) {
			i = slices.IndexFunc(phrases, func(p phrase) bool { return startsWithWhole(text, p.source) })
		}
		if i >= 0 {
			out.WriteString(phrases[i].local)
			previous, text = '_', text[len(phrases[i].source):]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		out.WriteString(text[:size])
		previous, text = r, text[size:]
	}
	return out.String()
}

func startsWithWhole(text, phrase string) bool {
	rest, found := strings.CutPrefix(text, phrase)
	next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, ".")) // a full stop, unless more follows
	return found && !continuesName(next)
}

func continuesName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./", r)
}
