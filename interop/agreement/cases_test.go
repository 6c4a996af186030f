//go:build interop

package agreement

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
)

// A fixedCase registers Base, if any, and then sends Create or Commit, if any.
type fixedCase struct {
	Name         string
	Kind         kind
	Base, Commit json.RawMessage
	Create       object
	Expect       []string // the verdicts allowed, where they need not be Java's
	Why          string
}

func (p *pair) playCases(t *testing.T) {
	text, err := os.ReadFile("testdata/cases.json")
	check(t, err)
	for _, raw := range decode[[]json.RawMessage](t, text) {
		c := decode[fixedCase](t, raw)
		t.Run(c.Name, func(t *testing.T) {
			began := time.Now()
			raw := moveTimes(string(raw), began.Add(-time.Second))
			ours, java := p.playCase(t, p.ours, raw), p.playCase(t, p.java, raw)
			if c.Expect == nil {
				c.Expect = []string{java.verdict}
			}
			if !slices.Contains(c.Expect, ours.verdict) {
				t.Fatalf("lakegate: %s\nwant %s %s\nJava: %s", ours, c.Expect, c.Why, java)
			}
			if ours.verdict == accepted && java.verdict == accepted {
				if d := difference(t, ours.metadata, java.metadata, began); d != "" {
					t.Error(d)
				}
			}
		})
	}
}

// moveTimes brings to now the times within a day of when the cases are set.
func moveTimes(text string, now time.Time) string {
	const setAt, day = 1_800_000_000_000, 86_400_000
	return millis.ReplaceAllStringFunc(text, func(digits string) string {
		if ms, _ := strconv.ParseInt(digits, 10, 64); setAt-day < ms && ms < setAt+day {
			return strconv.FormatInt(ms-setAt+now.UnixMilli(), 10)
		}
		return digits
	})
}

func (p *pair) playCase(t *testing.T, s server, raw string) outcome {
	t.Helper()
	name := p.newName()
	c := decode[fixedCase](t, []byte(strings.NewReplacer("$LOCATION", p.location(name), "$UUID", uuid.NewString()).Replace(raw)))
	k, r := cmp.Or(c.Kind, tables), reply{status: http.StatusOK}
	if c.Base != nil {
		r = s.register(t, k, name, p.store(t, name, c.Base))
	}
	if c.Create != nil && r.status == http.StatusOK {
		c.Create["name"], c.Create["location"] = name, p.location(name)
		r = s.call(t, http.MethodPost, string(k), encode(c.Create))
	}
	if c.Commit != nil && r.status == http.StatusOK {
		r = s.commit(t, k, name, string(c.Commit))
	}
	return p.outcomeOf(t, s, k, r)
}
