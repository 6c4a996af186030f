//go:build interop

package recycle

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lakegate/lakegate/interop/rig"
)

var (
	fileCount = flag.Int("files", 1_000_000, "how many data files the benchmarks' table has")
	withSpark = flag.Bool("spark", true, "whether BenchmarkOrphans runs Spark too")
)

// BenchmarkOrphans times dry runs on a table, and on one a tenth its size. Run it with -benchtime 1x.
// The tables are kept between runs in the folder that LAKEGATE_BENCH_TABLES names, if it names one.
func BenchmarkOrphans(b *testing.B) {
	warehouse := warehouse(b)
	tables := []bigTable{openBigTable(b, warehouse, *fileCount/10), openBigTable(b, warehouse, *fileCount)}
	for b.Loop() {
		var ours []search
		for _, big := range tables {
			ours = append(ours, searchWithLakegate(b, big, warehouse))
		}
		small, large := ours[0], ours[1]
		growth := large.took.Seconds() / small.took.Seconds()
		b.Logf("ten times the files take %.1f times as long (target: 10), in %d MB (target: under 300)", growth, large.memory/1e6)
		b.ReportMetric(float64(large.took.Nanoseconds()), "ns/op")
		b.ReportMetric(growth, "x-growth")
		b.ReportMetric(float64(large.memory)/1e6, "peak-MB")
		if !*withSpark {
			continue
		}

		theirs := searchWithSpark(b, tables, warehouse)
		for i, big := range tables {
			same(b, "lakegate's orphans in "+big.name+", against Spark's", theirs[i].orphans, ours[i].orphans)
		}
		speedup := theirs[1].took.Seconds() / large.took.Seconds()
		b.Logf("lakegate is %.1f times as fast as Spark (target: 10)", speedup)
		b.ReportMetric(speedup, "x-spark")
	}
}

func warehouse(b *testing.B) string { return cmp.Or(os.Getenv("LAKEGATE_BENCH_TABLES"), b.TempDir()) }

// serve starts a lakegate that has the tables, with more configuration if that is not empty.
func serve(b *testing.B, warehouse, config string, tables ...bigTable) gateway {
	b.Helper()
	gate := gateway{rig.Lakegate(b, fmt.Sprintf(`
catalogs:
  disk: {type: native, location: "file://%s"}
recycler: {min_age: 0s}
%s`, warehouse, config))}
	gate.createNamespace(b, onDisk)
	for _, big := range tables {
		gate.register(b, onDisk, big.name, big.pointer())
	}
	return gate
}

// search is one dry run.
type search struct {
	orphans   []string
	took, cpu time.Duration
	memory    int64 // the process's peak since it started
}

type process interface {
	CPUTime() time.Duration
	PeakMemory() int64
}

func measure(b *testing.B, big bigTable, p process, find func() []string) search {
	b.Helper()
	began, cpu := time.Now(), p.CPUTime()
	s := search{orphans: find(), took: time.Since(began), cpu: p.CPUTime() - cpu, memory: p.PeakMemory()}
	if want := (big.files + filesToOrphan - 1) / filesToOrphan; len(s.orphans) != want {
		b.Fatalf("found %d orphans in %s, want %d", len(s.orphans), big.name, want)
	}
	for i, location := range s.orphans {
		s.orphans[i] = canonical(location)
	}
	slices.Sort(s.orphans)
	return s
}

func (s search) log(b *testing.B, who string, big bigTable) {
	b.Logf("%-8s %9d files: %6.2f s, %6.2f s of CPU, %4d MB", who, big.files, s.took.Seconds(), s.cpu.Seconds(), s.memory/1e6)
}

// searchWithLakegate returns the median of three runs of the command, with the peak memory of all three.
// They also fill the kernel's caches for Spark.
func searchWithLakegate(b *testing.B, big bigTable, warehouse string) search {
	gate := serve(b, warehouse, "", big)
	defer gate.Stop()
	runs := make([]search, 3)
	for i := range runs {
		runs[i] = measure(b, big, gate, func() (orphans []string) {
			for _, file := range gate.run(b, "orphans", big.String(), "--older-than", "0s").Files {
				orphans = append(orphans, file.Location)
			}
			return orphans
		})
	}
	slices.SortFunc(runs, func(x, y search) int { return cmp.Compare(x.took, y.took) })
	median := runs[1]
	median.memory = gate.PeakMemory()
	median.log(b, "lakegate", big)
	return median
}

// searchWithSpark runs the procedure on each table in turn, after a run on the first that warms the JVM.
func searchWithSpark(b *testing.B, tables []bigTable, warehouse string) (searches []search) {
	// The test bed's JVM is tuned to start fast and stay small, which would flatter lakegate.
	b.Setenv("JAVA_OPTS", cmp.Or(os.Getenv("JAVA_OPTS"), "-XX:+UseParallelGC"))
	b.Setenv("_JAVA_OPTIONS", cmp.Or(os.Getenv("_JAVA_OPTIONS"), "-Xms4g -Xmx4g"))
	cores := strconv.Itoa(runtime.GOMAXPROCS(0))
	spark := rig.SQL(b, "spark", rig.Link{
		Gate:    serve(b, warehouse, "", tables...).Server,
		Testbed: []string{"spark.testing=true", "spark.master=local[" + cores + "]", "spark.sql.shuffle.partitions=" + cores},
	})
	defer spark.Kill()

	find := func(big bigTable) []string {
		return slices.Concat(spark.Query(b, fmt.Sprintf(
			"CALL disk.system.remove_orphan_files(table => '%s', dry_run => true, older_than => %s)", big, newCutoff().timestamp()))...)
	}
	find(tables[0])
	for _, big := range tables {
		s := measure(b, big, spark, func() []string { return find(big) })
		s.log(b, "Spark", big)
		searches = append(searches, s)
	}
	return searches
}
