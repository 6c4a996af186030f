// Package credential keeps secrets out of all output, and keeps expiring
// credentials alive.
package credential

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

// Mask stands in for a secret in all output.
const Mask = "***"

// Secret is a confidential string that prints and marshals as [Mask]. The zero
// Secret is unset, and prints as an empty string.
type Secret struct {
	// fmt calls no method of a value in an unexported field, and prints its
	// fields instead. It then shows mask, and follows no pointer to a string.
	mask     string
	template *string
}

// NewSecret returns a Secret that holds exactly value. It is unset if value is empty.
func NewSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return Secret{Mask, new(strings.ReplaceAll(value, "${", "$${"))}
}

// ParseSecret returns the Secret that template expands to, as by [Expand], and
// checks that it can be revealed now. It is unset if template is empty.
func ParseSecret(template string) (Secret, error) {
	if template == "" {
		return Secret{}, nil
	}
	s := Secret{Mask, &template}
	if _, err := s.Reveal(); err != nil {
		return Secret{}, err
	}
	return s, nil
}

// IsZero reports whether s is unset.
func (s Secret) IsZero() bool { return s.template == nil }

// Reveal returns the value, reading any file again. It is empty only if s is
// unset: an empty file is an error, as it may be halfway through a rotation.
func (s Secret) Reveal() (string, error) {
	if s.IsZero() {
		return "", nil
	}
	value, err := Expand(*s.template)
	if err == nil && value == "" {
		// Nothing but references can expand to nothing, so the template is no secret.
		return "", errs.Invalid.Errorf("%s is empty", *s.template)
	}
	return value, err
}

func (s Secret) mayRotate() bool { return !s.IsZero() && strings.Contains(*s.template, "${file:") }

// String returns the mask.
func (s Secret) String() string { return s.mask }

// Format prints the mask under every verb.
func (s Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, s.mask) }

// LogValue returns the mask.
func (s Secret) LogValue() slog.Value { return slog.StringValue(s.mask) }

// MarshalText returns the mask, for JSON and YAML too.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.mask), nil }

// maxQuote bounds what is quoted of a reply, which may be a proxy's whole page.
const maxQuote = 1000

// Quote is [Redact] for a message: the result is one line, of bounded length.
func Quote(text string, values ...string) string {
	words := strings.Fields(Redact(text, values...))
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) > 1 && strings.Trim(word, "-") == "" }) // ruled lines
	if text = strings.Join(words, " "); len(text) > maxQuote {
		return strings.ToValidUTF8(text[:maxQuote], "") + "..."
	}
	return text
}

// Redact masks each of values in text, whether it is there plain, URL-encoded
// or quoted. It is for words that are not ours: a server may echo a request.
func Redact(text string, values ...string) string {
	var forms []string
	for _, v := range values {
		if v != "" {
			quoted := strconv.Quote(v)
			forms = append(forms, v, url.QueryEscape(v), url.PathEscape(v), quoted[1:len(quoted)-1])
		}
	}
	// Longest first, so that a value inside another does not leave the rest of it.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, form := range forms {
		text = strings.ReplaceAll(text, form, Mask)
	}
	return text
}
