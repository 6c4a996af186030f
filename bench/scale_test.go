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
	"github.com/lakegate/lakegate/interop/rig"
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
	if selected.hasAny("connections") {
		t.Run("connections", g.connections)
	}
	row("tables", g.tables, *mostTables/10, *mostTables)
	fmt.Printf("\n%s\n", g.table())
}

func (g *growth) add(work string, size int, server *rig.Server, seconds float64) {
	if g.points[work] == nil {
		g.works = append(g.works, work)
	}
	g.points[work] = append(g.points[work], point{size: size, time: 1e3 * seconds, memory: float64(server.PeakMemory()) / 1e6})
}

// secondsPerCall gives the inverse of each side's rate.
func secondsPerCall(t *testing.T, sides ...side) (seconds []float64) {
	for _, f := range compare(t, sides...) {
		if f.errors > 0 {
			t.Errorf("%s: %d errors", f.server, f.errors)
		}
		seconds = append(seconds, 1/f.median())
	}
	return seconds
}

func (g *growth) snapshots(t *testing.T, n int) {
	c := newNative(t)
	tbl := c.register(t, n)
	g.add("snapshots: a load, with 16 clients", n, c.Server, secondsPerCall(t, c.loads(t, tbl, readers))[0])
	g.add("snapshots: a commit", n, c.Server, secondsPerCall(t, c.commits(t, tbl))[0])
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

// connections has all its sizes take turns: the machine drifts by more than they differ.
func (g *growth) connections(t *testing.T) {
	var sides []side
	for _, n := range []int{100, 1_000} {
		c := newNative(t)
		tbl := c.newTable(t)
		sides = append(sides, c.loads(t, tbl, n), bareLoads(t, bareHandler, c.get(t, tbl.path), n))
	}
	for i, seconds := range secondsPerCall(t, sides...) {
		s, n := sides[i], len(sides[i].clients)
		g.add("connections: a load on each, "+s.name, n, s.server, float64(n)*seconds)
	}
}

func (g *growth) tables(t *testing.T, n int) {
	config, schema := filepath.Join(t.TempDir(), "lakegate.yaml"), schemaJSON(t)
	must(t, os.WriteFile(config, []byte("cache: {max_size: 2GiB}"), 0o666)) // room for every table, or the sizes would differ in their hits
	c := newNative(t, "--config", config)
	tables := c.namespace + "/tables"
	create := func(i int) []byte {
		return httpRequest(http.MethodPost, tables, createJSON(fmt.Sprint("t", i), schema))
	}
	load := func(i int) []byte { return httpRequest(http.MethodGet, fmt.Sprint(tables, "/t", i), "") }
	list := func(int) []byte { return httpRequest(http.MethodGet, tables, "") }

	g.add("tables: create all", n, c.Server, c.callEach(t, n, create))
	g.add("tables: start", n, c.Server, median(repeat(func() float64 { return c.restart(t).Seconds() })))
	g.add("tables: list all", n, c.Server, median(repeat(func() float64 { return c.callEach(t, 1, list) })))
	loadAll := func() float64 { return c.callEach(t, n, load) }
	g.add("tables: load all, after a start", n, c.Server, median(repeat(func() float64 {
		c.restart(t)
		return loadAll()
	})))
	g.add("tables: load all, again", n, c.Server, median(repeat(loadAll)))

	must(t, os.WriteFile(config, []byte("{}"), 0o666))
	c.restart(t)
	loadAll()
	g.add("tables: load all, again, with the default cache", n, c.Server, median(repeat(loadAll)))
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
