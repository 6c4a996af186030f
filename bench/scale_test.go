//go:build interop

package bench

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

var mostTables = flag.Int("tables", 100_000, "the larger number of tables")

// A point is what a work costs at one size.
type point struct {
	size   int
	time   float64 // in milliseconds
	memory float64 // the process's peak, in megabytes
}

// growth holds the points of each work, the smallest first.
type growth struct {
	works  []string
	points map[string][]point
}

// TestScale measures lakegate's native catalog at sizes that are ten times apart.
func TestScale(t *testing.T) {
	selected := selectRows(t, []string{"snapshots", "connections", "tables"})
	g := &growth{points: map[string][]point{}}
	row := func(name string, measure func(*testing.T, int), sizes ...int) {
		for _, size := range sizes {
			if selected.hasAny(name) {
				t.Run(fmt.Sprint(name, "=", size), func(t *testing.T) { measure(t, size) })
			}
		}
	}
	row("snapshots", g.snapshots, 100, 1_000, 10_000)
	row("connections", g.connections, 100, 1_000)
	row("tables", g.tables, *mostTables/10, *mostTables)
	fmt.Printf("\n%s\n", g.table())
}

func (g *growth) add(work string, size int, c *restCatalog, seconds float64) {
	if g.points[work] == nil {
		g.works = append(g.works, work)
	}
	g.points[work] = append(g.points[work], point{size: size, time: 1e3 * seconds, memory: float64(c.PeakMemory()) / 1e6})
}

// secondsPerCall is the inverse of a side's rate.
func secondsPerCall(t *testing.T, s side) float64 {
	f := compare(t, s)[0]
	if f.errors > 0 {
		t.Errorf("%d errors", f.errors)
	}
	return 1 / f.median()
}

func (g *growth) snapshots(t *testing.T, n int) {
	c := newNative(t)
	tbl := c.register(t, n)
	g.add("snapshots: a load, with 16 clients", n, c, secondsPerCall(t, c.loads(t, tbl, readers)))
	g.add("snapshots: a commit", n, c, secondsPerCall(t, c.commits(t, tbl)))
	if !c.holds(t, tbl) {
		t.Error("the table does not hold what was committed")
	}
}

// register gives lakegate a table of n snapshots, which it would take too long to commit.
func (c *restCatalog) register(t *testing.T, n int) *table {
	dir := filepath.Join(c.Dir, "warehouse", "lake", "history")
	file := filepath.Join(dir, "00000-first.metadata.json")
	must(t, os.MkdirAll(dir, 0o777))
	must(t, os.WriteFile(file, icebergtest.TableJSON("file://"+dir, columns, n), 0o666))
	c.post(t, c.namespace+"/register", fmt.Sprintf(`{"name":"history","metadata-location":%q}`, "file://"+file))
	return &table{path: c.namespace + "/tables/history", oldest: 1, head: int64(n)}
}

func (g *growth) connections(t *testing.T, n int) {
	c := newNative(t)
	g.add("connections: a load on each", n, c, float64(n)*secondsPerCall(t, c.loads(t, c.newTable(t), n)))
}

func (g *growth) tables(t *testing.T, n int) {
	c, schema := newNative(t), schemaJSON(t)
	tables := c.namespace + "/tables"
	create := func(i int) []byte {
		return httpRequest(http.MethodPost, tables, createJSON(fmt.Sprint("t", i), schema))
	}
	load := func(i int) []byte { return httpRequest(http.MethodGet, fmt.Sprint(tables, "/t", i), "") }
	list := func(int) []byte { return httpRequest(http.MethodGet, tables, "") }

	g.add("tables: create all", n, c, c.callEach(t, n, create))
	g.add("tables: start", n, c, median(repeat(func() float64 { return c.restart(t).Seconds() })))
	g.add("tables: list all", n, c, median(repeat(func() float64 { return c.callEach(t, 1, list) })))
	g.add("tables: load all, cold", n, c, c.callEach(t, n, load))
	g.add("tables: load all, again", n, c, c.callEach(t, n, load))
}

// callEach shares n requests among 16 clients, and returns the seconds that they take.
func (c *restCatalog) callEach(t *testing.T, n int, request func(i int) []byte) float64 {
	var begun, next atomic.Int64
	r := runWhile(t, func() bool { return begun.Add(1) <= int64(n) }, clientsOf(readers, func(int) client {
		s := newSocket(t, c.Addr)
		return func() error {
			_, err := s.call(request(int(next.Add(1))))
			return err
		}
	}))
	if r.errors > 0 {
		t.Errorf("%d errors", r.errors)
	}
	return r.took.Seconds()
}

// table gives each point, and how many times the one before it is, in Markdown.
func (g *growth) table() string {
	var out strings.Builder
	out.WriteString("| Work | Size | Time | Growth | Peak memory | Growth |\n|---|--:|--:|--:|--:|--:|\n")
	for _, work := range g.works {
		for i, p := range g.points[work] {
			title, slower, larger := work, "", ""
			if i > 0 {
				before := g.points[work][i-1]
				title, slower, larger = "", number(p.time/before.time)+"×", number(p.memory/before.memory)+"×"
			}
			fmt.Fprintf(&out, "| %s | %s | %s | %s | %s | %s |\n",
				title, number(float64(p.size)), milliseconds.format(p.time), slower, megabytes.format(p.memory), larger)
		}
	}
	return out.String()
}
