package reach_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/reach"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

func markedListing(t *testing.T, listed []string, needed ...string) *reach.Listing {
	t.Helper()
	var l reach.Listing
	for _, location := range listed {
		if err := l.Add(objstore.Entry{Location: location}); err != nil {
			t.Fatal(err)
		}
	}
	for _, location := range needed {
		place, err := objstore.ParseLocation(location)
		if err != nil {
			t.Fatal(err)
		}
		if err := l.Mark(reach.File{Location: location, Place: place}); err != nil {
			t.Fatal(err)
		}
	}
	return &l
}

func TestListingResolvesAliasesAndTakesKeysLiterally(t *testing.T) {
	for _, c := range []struct{ listed, needed, orphan string }{
		{"s3://b/t/f", "s3a://b/t/f", "s3://b/t/g"},
		{"abfss://c@a.dfs.core.windows.net/t/f", "wasbs://c@a.blob.core.windows.net/t/f", "abfss://c@a.dfs.core.windows.net/t/g"},
		{"s3://b/t/p=a%2Fb/f", "s3://b/t/p=a%2Fb/f", "s3://b/t/p=a/b/f"},
		{"s3://b/t//data/f", "s3://b/t//data/f", "s3://b/t/data/f"},
	} {
		l := markedListing(t, []string{c.listed, c.orphan, c.needed}, c.needed, "s3://other/unrelated")
		unmarked, err := l.Unmarked()
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Collect(unmarked); len(got) != 1 || got[0].Location != c.orphan {
			t.Errorf("%+v: %v are unmarked", c, got)
		}
		if !l.Marked(c.listed) || l.Marked(c.orphan) || !l.Marked("s3://b/never listed") {
			t.Errorf("%+v: Marked disagrees with Unmarked", c)
		}
	}
}

func TestListingStopsAtWhatMayBeAnAlias(t *testing.T) {
	const listed = "s3://b/t/data/f"
	for _, needed := range []string{"oss://b/t/data/f", "s3://access-point/t/data/f", "/mnt/b/t/data/f", "s3://b/t//data/f", "s3://b/t/x/../data/f"} {
		l := markedListing(t, []string{listed}, needed)
		_, err := l.Unmarked()
		wantError(t, err, errs.Corrupt, needed+", which may be another name for "+listed)
		if !l.Marked(listed) {
			t.Errorf("%s does not protect it", needed)
		}
	}
}

func TestListingGivesEntriesBack(t *testing.T) {
	var l reach.Listing
	var want []objstore.Entry
	for i := range 2000 { // several chunks
		entry := objstore.Entry{Location: fmt.Sprintf("s3://b/%d/%s", i, strings.Repeat("é", i%300))}
		entry.Size, entry.Link = int64(i-1), i%7 == 0
		if i > 0 { // the first is of unknown age
			entry.Modified = time.Unix(1_800_000_000, int64(i))
		}
		if err := l.Add(entry); err != nil {
			t.Fatal(err)
		}
		want = append(want, entry)
	}
	unmarked, err := l.Unmarked()
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(want, slices.Collect(unmarked)); d != "" {
		t.Error(d)
	}
}

// BenchmarkOrphans finds the one file in a hundred that is an orphan. The
// manifests are real, and the listing is made up, so the store's speed is left out.
func BenchmarkOrphans(b *testing.B) {
	for _, files := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			f := newFixture(b, nil)
			listed := f.fill(files)
			var listing *reach.Listing
			for b.Loop() {
				listing = new(reach.Listing)
				for _, location := range listed {
					f.must(listing.Add(objstore.Entry{Location: location}))
				}
				f.must(reach.NewWalker(f.objects, listing.Mark).Table(b.Context(), f.table, f.pointer))
				unmarked, err := listing.Unmarked()
				f.must(err)
				if got := len(slices.Collect(unmarked)); got != files/100 {
					b.Fatalf("%d orphans", got)
				}
			}
			with := liveHeap()
			runtime.KeepAlive(listing)
			b.ReportMetric((with-liveHeap())/float64(files), "held-B/file")
			runtime.KeepAlive(listed)
		})
	}
}

// fill names all but one in a hundred of some files in ten snapshots, and returns them all in order.
func (f *fixture) fill(files int) (locations []string) {
	for range 10 {
		s := reachtest.Snapshot{PerManifest: 5000}
		for i := range files / 10 {
			location := f.data(fmt.Sprintf("day=%d/00000-%d-%s-0-00001.parquet", i%100, i, uuid.New()))
			if locations = append(locations, location); i%100 != 0 {
				s.Add = append(s.Add, reachtest.File{Location: location, Absent: true})
			}
		}
		f.commit(f.stage(s))
	}
	slices.Sort(locations)
	return locations
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only ages what pools hold
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
