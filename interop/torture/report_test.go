//go:build interop

package torture

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

// sheet prints tables.
type sheet struct{ *tabwriter.Writer }

func newSheet(w io.Writer) sheet { return sheet{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (s sheet) row(cells ...any) {
	for _, cell := range cells {
		fmt.Fprint(s, cell, "\t")
	}
	fmt.Fprintln(s)
}

func (s sheet) head(cells ...any) {
	fmt.Fprintln(s)
	s.row(cells...)
}

func (s sheet) counts(counts map[string]int) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		s.row(key, counts[key])
	}
}

func printReport(w io.Writer, s *site, op *operator, samples usage) {
	out := newSheet(w)
	defer out.Flush()
	out.head("FAULT", "FIRED")
	out.counts(s.faults.all())

	out.head("SOURCE", "ROUTE", "ACKNOWLEDGED", "REFUSED", "UNAVAILABLE", "UNKNOWN", "OF WHICH APPLIED")
	applied := s.unknownButApplied()
	for _, src := range s.sources {
		for _, rt := range src.routes {
			n := func(o outcome) int { return s.commits.of(result{rt, o}) }
			out.row(src.catalog, rt.name, n(acknowledged), n(refused), n(unavailable), n(unknown), applied[rt])
		}
	}

	out.head("LEDGER", "ENTRIES")
	states := map[string]int{}
	for _, e := range op.entries {
		states[e.Catalog+": "+e.State]++
	}
	out.counts(states)

	out.head("RECYCLER", "RUNS", "STOPPED OR FAILED", "FILES DELETED")
	for _, operation := range recycling {
		out.row(operation, op.tables.of(operation), op.troubled.of(operation), op.deleted.of(operation))
	}

	samples.print(out)

	out.head("PROMISE", "CHECKS", "VIOLATIONS")
	for _, p := range promises {
		out.row(p, s.checks.of(p), s.violations.of(p))
	}
	fmt.Fprintf(out, "\nseed %d: %d commits acknowledged, %d faults, %d violations\n",
		rig.Seed(), s.acknowledged(), s.faults.total(), s.violations.total())
}

// unknownButApplied counts the commits that landed though their writers never heard so.
func (rec *record) unknownButApplied() map[*route]int {
	counts := map[*route]int{}
	for _, value := range rec.snapshots.Range {
		if s := value.(*snapshot); s.outcome == unknown && s.verdict == landed && s.twin == nil {
			counts[s.route]++
		}
	}
	return counts
}

// print gives the medians of each eighth of the run.
func (u usage) print(out sheet) {
	head := []any{"STEADY REPLICA UNTIL", "commits"}
	for _, g := range gauges {
		head = append(head, g.name)
	}
	out.head(head...)
	parts := min(8, len(u))
	for i := range parts {
		part := u.part(i, parts)
		last := part[len(part)-1]
		row := []any{last.age.Round(time.Second), last.commits}
		for _, g := range gauges {
			row = append(row, int(part.median(g)))
		}
		out.row(row...)
	}
}
