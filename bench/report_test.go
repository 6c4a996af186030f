//go:build interop

package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A work is one row of the benchmark.
type work struct {
	name, title string
	unit        unit
	targets     []target
}

// A target is how many times better than another server one of ours must be. Zero is none.
type target struct {
	ours, against string
	ratio         float64
}

// fastestPeer stands for whichever catalog other than ours did best.
const fastestPeer = "the fastest peer"

type unit string

// More is better only of the first.
const (
	perSecond    unit = "/s"
	milliseconds unit = " ms"
	megabytes    unit = " MB"
)

func (u unit) format(value float64) string { return number(value) + string(u) }

// number writes three significant digits, with commas between the thousands.
func number(value float64) string {
	if value <= 0 {
		return "0"
	}
	digits := int(math.Floor(math.Log10(value))) + 1
	step := math.Pow10(digits - 3)
	text := strconv.FormatFloat(math.Round(value/step)*step, 'f', max(0, 3-digits), 64)
	for i := len(text) - 3; i > 0 && digits > 3; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func isOurs(server string) bool { return strings.HasPrefix(server, lakegate) }

type report struct {
	works   []work
	figures map[string][]figure // by the name of the work
	notes   []string
}

// find returns the figure of a server, if it was measured.
func (r report) find(w work, server string) (figure, bool) {
	matches := slices.DeleteFunc(slices.Clone(r.figures[w.name]), func(f figure) bool {
		if server == fastestPeer {
			return isOurs(f.server) || f.server == bareHandler || f.server == bareGathering
		}
		return f.server != server
	})
	if len(matches) == 0 {
		return figure{}, false
	}
	return slices.MaxFunc(matches, func(a, b figure) int { return cmp.Compare(a.median(), b.median()) }), true
}

// table sets each ratio against its target, in Markdown.
func (r report) table() string {
	var out strings.Builder
	out.WriteString("| Work | lakegate | Against | Its figure | Ratio | Target | Holds | Errors |\n|---|--:|---|--:|--:|--:|---|--:|\n")
	notes := slices.Clone(r.notes)
	for _, w := range r.works {
		for _, goal := range w.targets {
			ours, measured := r.find(w, goal.ours)
			if theirs, found := r.find(w, goal.against); measured && found {
				out.WriteString(w.line(goal, ours, theirs))
			}
		}
		for _, f := range r.figures[w.name] {
			if f.unsteady {
				notes = append(notes, fmt.Sprintf("In `%s`, %s was still gaining speed after %v.", w.name, f.server, *warmLimit))
			}
			if f.errors > 0 {
				notes = append(notes, fmt.Sprintf("In `%s`, %s gave %d errors.", w.name, f.server, f.errors))
			}
		}
	}
	if len(notes) > 0 {
		out.WriteString("\n- " + strings.Join(notes, "\n- ") + "\n")
	}
	return out.String()
}

func (w work) line(goal target, ours, theirs figure) string {
	ratio := ours.median() / theirs.median()
	if w.unit != perSecond {
		ratio = 1 / ratio
	}
	against, wanted, verdict := theirs.server, "", ""
	if goal.against == fastestPeer {
		against = fastestPeer + ": " + against
	}
	if goal.ratio > 0 {
		wanted, verdict = fmt.Sprintf("%g×", goal.ratio), "yes"
	}
	if ratio < goal.ratio {
		verdict = "**no**"
	}
	return fmt.Sprintf("| %s%s | %s | %s | %s | %s× | %s | %s | %d |\n", w.title, subject(ours.server),
		w.withSpread(ours), against, w.withSpread(theirs), number(ratio), wanted, verdict, ours.errors+theirs.errors)
}

// subject says whose figure a line gives, where that is not plain lakegate's.
func subject(server string) string {
	if variant, ours := strings.CutPrefix(server, lakegate); ours {
		return variant
	}
	return ": " + server
}

// withSpread gives a median, and half the range of the runs.
func (w work) withSpread(f figure) string {
	if len(f.runs) == 1 {
		return w.unit.format(f.median())
	}
	return fmt.Sprintf("%s ±%.0f%%", w.unit.format(f.median()), 50*(slices.Max(f.runs)-slices.Min(f.runs))/f.median())
}
