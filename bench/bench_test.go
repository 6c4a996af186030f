//go:build interop

// Package bench measures lakegate against its peers, and against itself at ten times the size.
// docs/performance.md tells the method. Both tests end by printing Markdown.
package bench

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	rows      = flag.String("rows", "", "measure only these `rows`, with commas between; a wrong one lists them")
	without   = flag.String("without", "", "leave out the `servers` whose names hold one of these words, with commas between")
	runs      = flag.Int("runs", 5, "how many runs a median is taken of")
	runTime   = flag.Duration("run-time", 1500*time.Millisecond, "how long a run lasts")
	warmLimit = flag.Duration("warm", 40*time.Second, "the longest that a server is warmed for one row")
	svgFile   = flag.String("svg", "", "write the chart to this `file` too")
)

// selection holds the names of the rows to measure.
type selection []string

// selectRows returns those that -rows names, or else the usual ones.
func selectRows(t *testing.T, usual []string, others ...string) selection {
	if *rows == "" {
		return usual
	}
	known, named := slices.Concat(usual, others), strings.Split(*rows, ",")
	for _, name := range named {
		if !slices.Contains(known, name) {
			t.Fatalf("-rows: %q is not one of %s", name, strings.Join(known, ","))
		}
	}
	return named
}

func (s selection) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s, name) })
}

func leftOut(server string) bool {
	return slices.ContainsFunc(strings.Split(*without, ","), func(word string) bool { return word != "" && strings.Contains(server, word) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
