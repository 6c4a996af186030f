package recycle_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/reach"
	"github.com/lakegate/lakegate/internal/recycle/reach/reachtest"
	"github.com/lakegate/lakegate/internal/recycle/recycletest"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
)

const (
	minAge = time.Hour
	keep   = 3 * time.Hour
)

// db is shared, since migrating takes longer than any test. Each has a catalog of its own.
var db *state.DB

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "recycle"))
	defer os.RemoveAll(dir)
	db = must(state.Open(context.Background(), dir))
	defer db.Close()
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func id(name string) names.ID { return names.ID{Namespace: names.Namespace{"db"}, Name: name} }

type fixture struct {
	*testing.T
	*recycletest.Gateway
	ctx    context.Context
	opts   recycle.Options
	root   string
	bucket *recycletest.Bucket
	faults *drivertest.Faults
	source *source

	reported []recycle.File // by the last run
	onReport func([]recycle.File) error
}

// source is the native one, with what only a metastore has.
type source struct {
	*native.Source
	hive    []commit.Surveyed
	surveys int
	blind   bool                                            // it has no condition, and keeps no record
	send    func(send func() commit.Outcome) commit.Outcome // if set, stands in for the next Send
}

func (s *source) Survey(ctx context.Context, depth catalog.Depth) ([]commit.Surveyed, error) {
	s.surveys++
	all, err := s.Source.Survey(ctx, depth)
	return append(all, s.hive...), err
}

func (s *source) Conditional(commit.Write) bool { return !s.blind }

func (s *source) Begin(lease commit.Lease) commit.Session { return session{s.Source.Begin(lease), s} }

type session struct {
	commit.Session
	source *source
}

func (s session) Send(ctx context.Context, w commit.Write) commit.Outcome {
	send := func() commit.Outcome { return s.Session.Send(ctx, w) }
	if instead := s.source.send; instead != nil {
		s.source.send = nil
		return instead(send)
	}
	return send()
}

func (s session) Recall(ctx context.Context, w commit.Write) (commit.Outcome, error) {
	if s.source.blind {
		return commit.InDoubt{Cause: errDown}, nil
	}
	return s.Session.Recall(ctx, w)
}

var errDown = errs.Unavailable.Errorf("no answer")

// inMemory runs a test on an object store, in fake time.
func inMemory(t *testing.T, test func(*fixture)) { inMemoryAt(t, "s3://b/", test) }

func inMemoryAt(t *testing.T, store string, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		bucket, faults := &recycletest.Bucket{}, &drivertest.Faults{}
		f := newFixture(t, store+rand.Text(), drivertest.Client(t, store, bucket, faults), keep)
		f.bucket, f.faults = bucket, faults
		test(f)
	})
}

func newFixture(t *testing.T, root string, files *objstore.Client, keep time.Duration) *fixture {
	f := &fixture{T: t, ctx: t.Context(), root: root}
	f.opts = recycle.Options{Name: rand.Text(), Location: root, Files: must(files.Confine(root)), DB: db, KeepDropped: keep, MinAge: minAge}
	f.source = &source{Source: native.New(db, f.opts.Name)}
	f.restart()
	must(f.CreateNamespace(f.ctx, names.Namespace{"db"}, nil))
	return f
}

// restart ends the process's lease, and starts another.
func (f *fixture) restart() {
	if f.opts.Ledger != nil {
		f.ok(f.opts.Ledger.Close())
	}
	f.opts.Ledger = committest.Ledger(f, db)
	f.Gateway = recycletest.NewGateway(f.source, f.opts)
}

// neighbour returns another catalog on the same storage.
func (f *fixture) neighbour() *fixture {
	other := newFixture(f.T, f.root, f.opts.Files, keep)
	both := func([]string) []*recycle.Recycler { return []*recycle.Recycler{f.Recycler, other.Recycler} }
	f.Recycler.Neighbours, other.Recycler.Neighbours = both, both
	return other
}

func (f *fixture) ok(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(kind errs.Kind, err error) {
	if f.Helper(); !errs.Is(err, kind) {
		f.Fatalf("got %v (%s), want an error of kind %s", err, errs.KindOf(err), kind)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// at returns the location of a path under the catalog's, unless it is a location already.
func (f *fixture) at(path string) string {
	if strings.Contains(path, ":/") {
		return path
	}
	return f.root + "/" + path
}

func (f *fixture) tryCreate(name, path string, properties ...string) error {
	def := icebergtest.Definition(1)
	if def.Properties = map[string]string{}; path != "" {
		def.Location = f.at(path)
	}
	for pair := range slices.Chunk(properties, 2) {
		def.Properties[pair[0]] = pair[1]
	}
	return errOf(f.CreateTable(f.ctx, id(name), def))
}

func (f *fixture) create(name, path string, properties ...string) {
	f.Helper()
	f.ok(f.tryCreate(name, path, properties...))
}

func (f *fixture) load(name string) (*iceberg.Table, string) {
	loaded := must(f.LoadTable(f.ctx, id(name), catalog.AllSnapshots))
	return must(iceberg.ParseTable(loaded.Metadata)), loaded.MetadataLocation
}

func (f *fixture) pointer(name string) string {
	_, location := f.load(name)
	return location
}

func (f *fixture) commit(name string, change iceberg.TableChange) error {
	return errOf(f.CommitTables(f.ctx, []catalog.TableCommit{{ID: id(name), Change: change}}))
}

func (f *fixture) update(name, update string, args ...any) {
	f.Helper()
	f.ok(f.commit(name, reachtest.Change(`{"requirements": [], "updates": [`+fmt.Sprintf(update, args...)+`]}`)))
}

// prepare writes a snapshot that adds files, removes those marked with "-", and only names those marked with "=".
func (f *fixture) prepare(name string, s reachtest.Snapshot, paths ...string) iceberg.TableChange {
	for _, path := range paths {
		if removed, ok := strings.CutPrefix(path, "-"); ok {
			s.Remove = append(s.Remove, f.at(removed))
		} else {
			named, absent := strings.CutPrefix(path, "=")
			s.Add = append(s.Add, reachtest.File{Location: f.at(named), Size: 1, Absent: absent})
		}
	}
	t, _ := f.load(name)
	return must(reachtest.Write(f.ctx, f.opts.Files, t, s))
}

// write commits such a snapshot, and returns its ID.
func (f *fixture) write(name string, paths ...string) int64 {
	f.Helper()
	f.ok(f.commit(name, f.prepare(name, reachtest.Snapshot{}, paths...)))
	t, _ := f.load(name)
	head, _ := t.Head("main")
	time.Sleep(2 * time.Millisecond) // so that no two have one timestamp
	return head
}

func (f *fixture) put(paths ...string) {
	for _, path := range paths {
		f.ok(f.opts.Files.Put(f.ctx, f.at(path), []byte{0}))
	}
}

func (f *fixture) have(want bool, paths ...string) {
	f.Helper()
	for _, path := range paths {
		if got := must(f.opts.Files.Exists(f.ctx, f.at(path))); got != want {
			f.Fatalf("%s: exists is %t, want %t", path, got, want)
		}
	}
}

func (f *fixture) under(path string) (paths []string) {
	for entry, err := range f.opts.Files.List(f.ctx, f.at(path)) {
		f.ok(err)
		paths = append(paths, strings.TrimPrefix(entry.Location, f.root+"/"))
	}
	return paths
}

func (f *fixture) whole(name string) {
	f.Helper()
	f.equal("problems of "+name, must(f.Recycler.Check(f.ctx, id(name))).Problems, []reach.Problem(nil))
}

func (f *fixture) run() recycle.Run {
	f.reported = nil
	return recycle.Run{Apply: true, Report: func(files []recycle.File) error {
		if f.reported = append(f.reported, files...); f.onReport != nil {
			return f.onReport(files)
		}
		return nil
	}}
}

// with returns the paths that the last run reported with an outcome, in order.
func (f *fixture) with(outcome recycle.Outcome) (paths []string) {
	for _, file := range f.reported {
		if file.Outcome == outcome {
			paths = append(paths, strings.TrimPrefix(file.Location, f.root+"/"))
		}
	}
	slices.Sort(paths)
	return paths
}

// orphans runs once all files are old.
func (f *fixture) orphans(name string) recycle.Result {
	time.Sleep(minAge + time.Second)
	return must(f.Recycler.Orphans(f.ctx, id(name), 0, f.run()))
}

func (f *fixture) tryExpire(name string) (recycle.Result, error) {
	return f.Recycler.Expire(f.ctx, id(name), iceberg.Retention{OlderThan: time.Now()}, f.run())
}

func (f *fixture) expire(name string) recycle.Result { return must(f.tryExpire(name)) }

// purgeDue runs the one purge that is due once the drops have been kept.
func (f *fixture) purgeDue() recycle.Result {
	f.Helper()
	time.Sleep(f.opts.KeepDropped)
	due := must(f.Recycler.Due(f.ctx))
	f.equal("purges due", len(due), 1)
	return must(f.Recycler.Purge(f.ctx, due[0].ID, f.run()))
}

func (f *fixture) purge(name string) recycle.Result {
	f.Helper()
	f.ok(f.PurgeTable(f.ctx, id(name)))
	return f.purgeDue()
}

func (f *fixture) deleted(result recycle.Result, paths ...string) {
	f.Helper()
	f.equal("state, given the reason "+result.Reason, result.State, recycle.Done)
	f.equal("deleted", f.with(recycle.Deleted), paths)
	f.have(false, paths...)
}

func (f *fixture) halted(result recycle.Result, state recycle.State, reason string) {
	f.Helper()
	if result.State != state || !strings.Contains(result.Reason, reason) || len(f.with(recycle.Deleting)) > 0 {
		f.Fatalf("got %+v and deletes of %q, want it %s for %q with none", result, f.with(recycle.Deleting), state, reason)
	}
}
