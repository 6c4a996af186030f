package reach_test

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/iceberg/manifest"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle/reach"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
)

const fileSize = 3

// A fixture is a table on local files. Its snapshots count from 1.
type fixture struct {
	testing.TB
	faults  drivertest.Faults
	objects *objstore.Client
	folder  string
	table   *iceberg.Table
	pointer string
	lastID  int64
}

func newFixture(t testing.TB, properties map[string]string) *fixture {
	t.Helper()
	f := &fixture{TB: t, folder: t.TempDir()}
	f.objects = drivertest.LocalClient(t, &f.faults)
	def := icebergtest.Definition(10)
	def.Location, def.Properties = "file://"+f.folder, properties
	f.store(iceberg.NewTable(def, uuid.NewString(), time.Now()))
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) store(next *iceberg.Table, err error) {
	f.Helper()
	f.must(err)
	f.table, f.pointer = next, iceberg.NextFile(next, f.pointer, "x")
	f.must(f.objects.Put(f.Context(), f.pointer, next.JSON()))
}

func (f *fixture) commit(change iceberg.TableChange) {
	f.Helper()
	f.store(change.Apply(f.table, f.pointer, time.Now()))
}

func (f *fixture) update(format string, args ...any) {
	f.Helper()
	f.commit(reachtest.Change(`{"updates":[` + fmt.Sprintf(format, args...) + `]}`))
}

func (f *fixture) stage(s reachtest.Snapshot) iceberg.TableChange {
	f.Helper()
	f.lastID++
	s.ID = f.lastID
	change, err := reachtest.Write(f.Context(), f.objects, f.table, s)
	f.must(err)
	return change
}

// write commits a snapshot that adds each "name" and removes each "-name".
func (f *fixture) write(names ...string) {
	f.Helper()
	var s reachtest.Snapshot
	for _, name := range names {
		if name, removed := strings.CutPrefix(name, "-"); removed {
			s.Remove = append(s.Remove, f.data(name))
		} else {
			s.Add = append(s.Add, reachtest.File{Location: f.data(name), Size: fileSize})
		}
	}
	f.commit(f.stage(s))
}

func (f *fixture) addStatistics(snapshot int64, name string) {
	f.Helper()
	f.must(f.objects.Put(f.Context(), f.data(name), make([]byte, fileSize)))
	f.update(`{"action":"set-statistics","statistics":{"snapshot-id":%d,"statistics-path":%q,`+
		`"file-size-in-bytes":%d,"file-footer-size-in-bytes":1,"blob-metadata":[]}}`, snapshot, f.data(name), fileSize)
}

// data spells a location as Hadoop does, which is not how the table's own is spelled.
func (f *fixture) data(name string) string { return "file:" + f.folder + "/data/" + name }

func (f *fixture) walk() (files []reach.File, err error) {
	err = reach.NewWalker(f.objects, collect(&files)).Table(f.Context(), f.table, f.pointer)
	return files, err
}

// newestManifest returns the manifest of the files that the current snapshot added.
func (f *fixture) newestManifest() string {
	f.Helper()
	current, _ := f.table.CurrentSnapshot()
	list, err := f.objects.Get(f.Context(), current.ManifestList, 1<<20)
	f.must(err)
	manifests, err := manifest.ReadList(bytes.NewReader(list), nil)
	f.must(err)
	return manifests[0].Location
}

func (f *fixture) truncate(location string, size int64) {
	f.Helper()
	f.must(os.Truncate(strings.TrimPrefix(location, "file:"), size))
}

func (f *fixture) remove(location string) {
	f.Helper()
	f.must(f.objects.Delete(f.Context(), location))
}

// orphans lists the table's folder, and returns the names that mark leaves.
func (f *fixture) orphans(mark func(*reach.Walker)) (names []string) {
	f.Helper()
	var listing reach.Listing
	for entry, err := range f.objects.List(f.Context(), f.table.Location()) {
		f.must(err)
		f.must(listing.Add(entry))
	}
	w := reach.NewWalker(f.objects, listing.Mark)
	if mark != nil {
		mark(w)
	}
	f.must(w.Table(f.Context(), f.table, f.pointer))
	unmarked, err := listing.Unmarked()
	f.must(err)
	for entry := range unmarked {
		names = append(names, path.Base(entry.Location))
	}
	return names
}

func collect(files *[]reach.File) func(reach.File) error {
	return func(f reach.File) error {
		*files = append(*files, f)
		return nil
	}
}

// describe gives the name of each file in the data folder, and the kind of any other.
func describe(files []reach.File) (names []string) {
	for _, f := range files {
		if strings.Contains(f.Location, "/data/") {
			names = append(names, path.Base(f.Location)+": "+f.String())
		} else {
			names = append(names, string(f.Kind))
		}
	}
	return names
}

func wantSame(t testing.TB, got []string, want ...string) {
	t.Helper()
	if d := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); d != "" {
		t.Errorf("(-want +got)\n%s", d)
	}
}

func wantError(t testing.TB, err error, kind errs.Kind, text string) {
	t.Helper()
	if !errs.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %s error %v, want %s with %q", errs.KindOf(err), err, kind, text)
	}
}
