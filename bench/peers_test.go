//go:build interop

package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/interop/rig"
)

// The servers.
const (
	lakegate        = "lakegate"
	lakegateStrict  = "lakegate, strict"
	lakegateRelaxed = "lakegate, 2s"
	bareHandler     = "bare net/http"
	bareGathering   = "bare, in one write"
	bareFresh       = "bare, with the pointer"
	reference       = "reference"
	seaweed         = "SeaweedFS"
	nessie          = "Nessie"
	hiveReference   = "reference on HiveCatalog"
	bareMetastore   = "bare metastore"
)

// works are the rows, in the order of the report.
var works = []work{
	{"load", "load, 16 clients, native", perSecond, []target{
		{lakegate, reference, 15}, {lakegate, fastestPeer, 15}, {lakegate, bareHandler, 0.7}, {lakegate, bareGathering, 0},
	}},
	{"load-floor", "load, 16 clients", perSecond, []target{
		{bareGathering, reference, 0}, {bareFresh, reference, 0}, {lakegate, reference, 0}, {lakegate, bareFresh, 0},
	}},
	{"commit", "commit, 1 writer, native", perSecond, []target{{lakegate, reference, 5}}},
	{"commit8", "commit, 8 writers on 8 tables, native", perSecond, []target{{lakegate, reference, 5}}},
	{"hive-load", "load, 16 clients, on a metastore", perSecond, []target{{lakegateStrict, hiveReference, 15}}},
	{"hive-commit", "commit, 1 writer, on a metastore", perSecond, []target{{lakegateStrict, hiveReference, 1.5}, {lakegateStrict, bareMetastore, 0}}},
	{"get-table", "get_table, 16 clients", perSecond, []target{{lakegateStrict, bareMetastore, 8}, {lakegateRelaxed, bareMetastore, 20}}},
	{"get-partitions", "get_partitions of 10,000, 16 clients", perSecond, untargeted},
	{"busy-hive2", "get_table, 16 clients, on 2.3.10 with one write a second", perSecond, untargeted},
	{"start", "start, to the first answer", milliseconds, []target{{lakegate, reference, 15}}},
	{"memory", "peak memory over the native runs", megabytes, []target{{lakegate, reference, 4}}},
}

var untargeted = []target{{lakegateStrict, bareMetastore, 0}, {lakegateRelaxed, bareMetastore, 0}}

// A contest gathers the figures of the selected rows.
type contest struct {
	selection
	report
}

// TestPeers fails if lakegate gives an error, but not if it misses a target: that depends on the machine.
func TestPeers(t *testing.T) {
	// The test bed tunes a JVM to start fast, which would flatter lakegate. This option changes nothing, and takes that tuning's place.
	t.Setenv("JAVA_OPTS", cmp.Or(os.Getenv("JAVA_OPTS"), "-XX:+TieredCompilation"))
	c := &contest{
		selection: selectRows(t, []string{"load", "commit", "commit8", "memory", "start", "get-table", "hive-load", "hive-commit"}, "load-floor", "get-partitions", "busy-hive2"),
		report:    report{works: works, figures: map[string][]figure{}},
	}
	if c.hasAny("load", "load-floor", "commit", "commit8", "memory", "start") {
		t.Run("native", c.native)
	}
	if c.hasAny("get-table", "get-partitions", "hive-load", "hive-commit") {
		t.Run("metastore", c.metastore)
	}
	c.row(t, "busy-hive2", func(t *testing.T) []figure {
		m := newMetastore(t, rig.Hive2)
		calls := m.getTables(t)
		m.keepWriting(t)
		return compare(t, m.sides(t, calls)...)
	})
	fmt.Printf("\n%s\n```\n%s```\n\n", c.table(), c.textChart())
	if *svgFile != "" {
		must(t, os.WriteFile(*svgFile, []byte(c.svgChart()), 0o666))
	}
}

// row measures one work, if it is selected.
func (c *contest) row(t *testing.T, name string, measure func(*testing.T) []figure) {
	if !c.hasAny(name) {
		return
	}
	t.Run(name, func(t *testing.T) {
		c.figures[name] = measure(t)
		for _, f := range c.figures[name] {
			if isOurs(f.server) && f.errors > 0 {
				t.Errorf("%s gave %d errors", f.server, f.errors)
			}
		}
	})
}

func (c *contest) native(t *testing.T) {
	pair := []*restCatalog{newNative(t)}
	if !leftOut(reference) {
		pair = append(pair, newCatalog(t, reference, rig.Reference(t), "/v1", "bench", true))
	}
	// The other servers live only as long as a row.
	withSeaweed := func(t *testing.T) []*restCatalog {
		if leftOut(seaweed) {
			return pair
		}
		return append(slices.Clone(pair), newCatalog(t, seaweed, rig.SeaweedCatalog(t), "/v1", "bench", false))
	}
	c.row(t, "load", func(t *testing.T) []figure {
		catalogs := withSeaweed(t)
		if !leftOut(nessie) {
			catalogs = append(slices.Clone(catalogs), newNessie(t))
		}
		sides, tables := c.loads(t, catalogs)
		body := catalogs[0].get(t, tables[0].path)
		return compare(t, slices.Insert(sides, 1, bareLoads(t, bareHandler, body, readers), bareLoads(t, bareGathering, body, readers))...)
	})
	c.row(t, "load-floor", func(t *testing.T) []figure {
		sides, tables := c.loads(t, pair)
		body := pair[0].get(t, tables[0].path)
		return compare(t, append(sides, bareLoads(t, bareGathering, body, readers), bareLoads(t, bareFresh, body, readers))...)
	})
	// Nessie refuses to remove a snapshot.
	c.row(t, "commit", func(t *testing.T) []figure { return c.commits(t, withSeaweed(t), 1) })
	c.row(t, "commit8", func(t *testing.T) []figure { return c.commits(t, withSeaweed(t), 8) })
	c.row(t, "memory", func(*testing.T) (figures []figure) {
		for _, catalog := range pair {
			figures = append(figures, figure{server: catalog.name, runs: []float64{float64(catalog.PeakMemory()) / 1e6}})
		}
		return figures
	})
	c.row(t, "start", func(t *testing.T) (figures []figure) {
		for _, catalog := range pair {
			starts := repeat(func() float64 { return 1e3 * catalog.restart(t).Seconds() })
			figures = append(figures, figure{server: catalog.name, runs: starts})
		}
		return figures
	})
}

func newNative(t *testing.T, flags ...string) *restCatalog {
	return newCatalog(t, lakegate, rig.Lakegate(t, "", flags...), "/v1/lake", "bench", false)
}

func newNessie(t *testing.T) *restCatalog {
	server := rig.Nessie(t, rig.S3(t, "lake"),
		"-Dnessie.version.store.type=ROCKSDB", "-Dnessie.version.store.persist.rocks.database-path="+t.TempDir())
	return newCatalog(t, nessie, server, "/iceberg/v1/main", "bench", true)
}

// bareLoads has clients load from a process that does nothing but send body.
func bareLoads(t *testing.T, name string, body []byte, clients int) side {
	program, file := filepath.Join(t.TempDir(), "bare"), filepath.Join(t.TempDir(), "body.json")
	if out, err := exec.Command("go", "build", "-o", program, "./bare").CombinedOutput(); err != nil {
		t.Fatalf("build the bare handler: %v\n%s", err, out)
	}
	must(t, os.WriteFile(file, body, 0o600))
	flags := map[string][]string{bareGathering: {"-gather"}, bareFresh: {"-gather", "-state", t.TempDir()}}[name]
	bare := &restCatalog{Server: rig.Executable(t, program, append(flags, file)...), name: name}
	return bare.loads(t, &table{path: "/"}, clients)
}

func (c *contest) metastore(t *testing.T) {
	m := newMetastore(t, rig.Hive3)
	c.row(t, "get-table", func(t *testing.T) []figure { return compare(t, m.sides(t, m.getTables(t))...) })
	c.row(t, "get-partitions", func(t *testing.T) []figure { return compare(t, m.sides(t, m.getPartitions(t))...) })
	if !c.hasAny("hive-load", "hive-commit") {
		return
	}
	// The reference is warmed first, and so warms the metastore for both.
	var pair []*restCatalog
	if !leftOut(hiveReference) {
		pair = append(pair, newCatalog(t, hiveReference, rig.HiveReference(t, m.URI), "/v1", "theirs", true))
	}
	const database = "ours"
	ours := newCatalog(t, lakegateStrict, rig.Door(t, rig.DoorConfig{URI: m.URI}).Server, "/v1/hive", database, true)
	pair = append(pair, ours)
	c.row(t, "hive-load", func(t *testing.T) []figure {
		sides, _ := c.loads(t, pair)
		return compare(t, sides...)
	})
	c.row(t, "hive-commit", func(t *testing.T) []figure {
		return c.commits(t, pair, 1, m.swaps(t, hive.TableName{Database: database, Table: ours.newTable(t).name}))
	})
}

func (c *contest) loads(t *testing.T, catalogs []*restCatalog) (sides []side, tables []*table) {
	for _, catalog := range catalogs {
		tbl := catalog.newTable(t)
		c.check(t, catalog, tbl)
		sides, tables = append(sides, catalog.loads(t, tbl, readers)), append(tables, tbl)
	}
	return sides, tables
}

func (c *contest) commits(t *testing.T, catalogs []*restCatalog, writers int, others ...side) []figure {
	sides, tables := make([]side, len(catalogs)), make([][]*table, len(catalogs))
	for i, catalog := range catalogs {
		for range writers {
			tables[i] = append(tables[i], catalog.newTable(t))
		}
		sides[i] = catalog.commits(t, tables[i]...)
	}
	figures := compare(t, slices.Concat(sides, others)...)
	for i, catalog := range catalogs {
		c.check(t, catalog, tables[i]...)
	}
	return figures
}

// check notes a peer whose tables are not what was committed.
func (c *contest) check(t *testing.T, catalog *restCatalog, tables ...*table) {
	switch {
	case !slices.ContainsFunc(tables, func(tbl *table) bool { return !catalog.holds(t, tbl) }):
	case isOurs(catalog.name):
		t.Errorf("%s does not hold what was committed", catalog.name)
	default:
		c.notes = append(c.notes, fmt.Sprintf("In `%s`, %s does not return the %d snapshots that were committed.", filepath.Base(t.Name()), catalog.name, snapshots))
	}
}
