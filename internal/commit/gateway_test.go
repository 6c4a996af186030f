package commit_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
)

// faultyStore is a real store whose swaps a test can take over.
type faultyStore struct {
	commit.Store
	intercept   func(ctx context.Context, send func() commit.Outcome) commit.Outcome
	intercepted int
}

func (s *faultyStore) Swap(ctx context.Context, swaps []commit.Swap) commit.Outcome {
	send := func() commit.Outcome { return s.Store.Swap(ctx, swaps) }
	if s.intercept == nil {
		return send()
	}
	s.intercepted++
	return s.intercept(ctx, send)
}

// gateway is a catalog on SQLite and local files that holds the table ns.t.
type gateway struct {
	*commit.Catalog
	t      *testing.T
	dir    string
	store  *faultyStore
	faults *drivertest.Faults
}

func newGateway(t *testing.T) *gateway { return newGatewayWithCache(t, 1<<20) }

func newGatewayWithCache(t *testing.T, cacheSize int64) *gateway {
	db, err := state.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	g := open(t, native.New(db, "lake"), t.TempDir(), cacheSize)
	_, err = g.CreateNamespace(t.Context(), id("t").Namespace, nil)
	must(t, err)
	g.create("t")
	return g
}

func open(t *testing.T, store commit.Store, dir string, cacheSize int64) *gateway {
	g := &gateway{t: t, dir: dir, store: &faultyStore{Store: store}, faults: new(drivertest.Faults)}
	files, err := drivertest.LocalClient(t, g.faults).Confine("file://" + dir)
	must(t, err)
	g.Catalog = commit.New(commit.Options{
		Name: "lake", Location: "file://" + dir, Store: g.store, Files: files,
		Cache: commit.NewCache(cacheSize), MaxMetadataSize: 1 << 20, Log: slog.New(slog.DiscardHandler),
	})
	return g
}

// rival returns another gateway on the same store and files.
func (g *gateway) rival() *gateway { return open(g.t, g.store.Store, g.dir, 0) }

func (g *gateway) create(name string) {
	_, err := g.CreateTable(g.t.Context(), id(name), icebergtest.Definition(2))
	must(g.t, err)
}

func (g *gateway) commit(body string) error {
	_, err := g.CommitTables(g.t.Context(), []catalog.TableCommit{change(g.t, "t", body)})
	return err
}

func (g *gateway) load() string {
	g.t.Helper()
	loaded, err := g.LoadTable(g.t.Context(), id("t"), catalog.AllSnapshots)
	must(g.t, err)
	return string(loaded.Metadata)
}

func (g *gateway) metadataFiles() []string {
	files, err := filepath.Glob(filepath.Join(g.dir, "*", "*", "metadata", "*"))
	must(g.t, err)
	return files
}

func id(name string) names.ID { return names.ID{Namespace: names.Namespace{"ns"}, Name: name} }

func change(t *testing.T, table, body string) catalog.TableCommit {
	c := catalog.TableCommit{ID: id(table)}
	must(t, jsondec.Decode([]byte(body), &c.Change))
	return c
}

func setProperties(members string) string {
	return `{"requirements": [], "updates": [{"action": "set-properties", "updates": {` + members + `}}]}`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, err error, want errs.Kind) {
	t.Helper()
	if !errs.Is(err, want) {
		t.Errorf("got %v (%s), want a failure of kind %s", err, errs.KindOf(err), want)
	}
}
