//go:build interop

package bench

import (
	"cmp"
	"fmt"
	"html"
	"iter"
	"math"
	"slices"
	"strings"
)

// A bar is one server's median. Each work has a linear scale of its own.
type bar struct {
	server, label string
	length        float64 // from 0 to 1
}

// bars yields the heading of each work that was measured, and its bars, longest first.
func (r report) bars() iter.Seq2[string, []bar] {
	return func(yield func(string, []bar) bool) {
		for _, w := range r.works {
			figures := slices.SortedFunc(slices.Values(r.figures[w.name]), func(a, b figure) int { return cmp.Compare(b.median(), a.median()) })
			var bars []bar
			for _, f := range figures {
				bars = append(bars, bar{server: f.server, label: w.unit.format(f.median()), length: f.median() / figures[0].median()})
			}
			heading := w.title
			if w.unit != perSecond {
				heading += " (less is better)"
			}
			if len(bars) > 0 && !yield(heading, bars) {
				return
			}
		}
	}
}

func (r report) textChart() string {
	const width = 50
	var out strings.Builder
	for heading, bars := range r.bars() {
		fmt.Fprintln(&out, heading)
		for _, b := range bars {
			drawn := cmp.Or(strings.Repeat("█", int(math.Round(width*b.length))), "▏")
			fmt.Fprintf(&out, "  %-25s %s %s\n", b.server, drawn, b.label)
		}
	}
	return out.String()
}

// svgChart has a background of its own, so that it reads on a light page and on a dark one.
func (r report) svgChart() string {
	const left, width, lineHeight = 190, 460, 20
	var out strings.Builder
	y := 0
	for heading, bars := range r.bars() {
		y += lineHeight * 3 / 2
		fmt.Fprintf(&out, `<text x="16" y="%d" font-weight="bold">%s</text>`+"\n", y, html.EscapeString(heading))
		for _, b := range bars {
			y += lineHeight
			length, colour := max(1, int(math.Round(width*b.length))), "#9aa4b1"
			if isOurs(b.server) {
				colour = "#0b6bcb"
			}
			fmt.Fprintf(&out, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y, html.EscapeString(b.server))
			fmt.Fprintf(&out, `<rect x="%d" y="%d" width="%d" height="14" fill="%s"/>`, left, y-12, length, colour)
			fmt.Fprintf(&out, `<text x="%d" y="%d">%s</text>`+"\n", left+length+6, y, b.label)
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>lakegate and its peers</title>
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, left+width+90, y+lineHeight, out.String())
}
