package names

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/lakegate/lakegate/internal/errs"
)

const quotes = "\"`"

// Parse splits a name as people write it, such as lake."odd.name".orders. As in
// SQL, a part may be in double quotes or backticks, inside which that mark is doubled.
func Parse(text string) ([]string, error) {
	parts, err := split(text)
	if err != nil {
		return nil, errs.Invalid.Errorf("%w", err)
	}
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.text
	}
	return texts, nil
}

// Format is the inverse of [Parse]. It quotes only the parts that need it.
func Format(parts ...string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	written := make([]string, len(parts))
	for i, text := range parts {
		if text == "" || strings.ContainsFunc(text, odd) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		written[i] = text
	}
	return strings.Join(written, ".")
}

// ObjectID returns an id that depends on these names alone, so that every replica
// and release gives the same. Where case is ignored, pass each name's [Rule.Key].
func ObjectID(catalog string, local ...string) string {
	sum := sha256.Sum256([]byte(catalog + Separator + Namespace(local).Key()))
	return hex.EncodeToString(sum[:16])
}

type part struct {
	text   string
	quoted bool
}

func split(text string) ([]part, error) {
	var parts []part
	for rest, more := text, true; more; {
		p, after, err := cutPart(rest)
		if err != nil {
			return nil, fmt.Errorf("%q is not a name: part %d %w", text, len(parts)+1, err)
		}
		if fault := faultOf(p.text); fault != "" {
			return nil, fmt.Errorf("%q is not a name: part %d %s", text, len(parts)+1, fault)
		}
		parts = append(parts, p)
		rest, more = strings.CutPrefix(after, ".")
	}
	return parts, nil
}

// cutPart reads the first part of text. The rest is empty or starts with a dot.
func cutPart(text string) (_ part, rest string, _ error) {
	if strings.IndexAny(text, quotes) != 0 {
		bare, _, _ := strings.Cut(text, ".")
		if strings.ContainsAny(bare, quotes) || bare != strings.TrimSpace(bare) {
			return part{}, "", errors.New("holds a quote, or has a space at one end, so it must be in quotes")
		}
		return part{text: bare}, text[len(bare):], nil
	}

	var pieces []string
	mark := text[:1]
	for rest = text; strings.HasPrefix(rest, mark); {
		piece, after, closed := strings.Cut(rest[1:], mark)
		if !closed {
			return part{}, "", errors.New("has no closing quote")
		}
		pieces, rest = append(pieces, piece), after
	}
	if rest != "" && rest[0] != '.' {
		return part{}, "", errors.New("goes on after its closing quote")
	}
	return part{text: strings.Join(pieces, mark), quoted: true}, rest, nil
}
