package commit_test

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
)

// faultyStore is a real store whose writes a test can take over, and that can pass for a metastore.
type faultyStore struct {
	commit.Store
	kind        storeKind
	intercept   func(ctx context.Context, send func() commit.Outcome) commit.Outcome
	intercepted int
	down        bool // for settling
	released    [][]string
}

type storeKind string

const (
	recording     storeKind = "a store that records its writes"
	conditional   storeKind = "a metastore with a conditional alter"
	unconditional storeKind = "a metastore without"
)

func (s *faultyStore) Conditional(w commit.Write) bool {
	alters := w.Action == commit.SwapPointers || w.Action == commit.Rename
	return s.kind == recording || w.Creates() || alters && s.kind == conditional
}

func (s *faultyStore) Begin(lease commit.Lease) commit.Session {
	unchecked := commit.Lease{BeforeSend: func(context.Context) error { return nil }}
	return faultySession{Session: s.Store.Begin(unchecked), store: s, lease: lease}
}

func (s *faultyStore) ReleaseLocks(_ context.Context, holders []string) error {
	s.released = append(s.released, holders)
	return nil
}

type faultySession struct {
	commit.Session
	store *faultyStore
	lease commit.Lease
}

func (s faultySession) Send(ctx context.Context, w commit.Write) commit.Outcome {
	if err := s.lease.BeforeSend(ctx); err != nil {
		return commit.Refused{Reason: err}
	}
	send := func() commit.Outcome { return s.Session.Send(ctx, w) }
	if s.store.intercept == nil {
		return send()
	}
	s.store.intercepted++
	return s.store.intercept(ctx, send)
}

func (s faultySession) Recall(ctx context.Context, w commit.Write) (commit.Outcome, error) {
	switch {
	case s.store.down:
		return nil, errs.Unavailable.Errorf("the store is down")
	case s.store.kind == recording:
		return s.Session.Recall(ctx, w)
	default:
		return commit.InDoubt{}, nil
	}
}

// countingDB counts the writes that wait for the disk, and those that do not.
type countingDB struct {
	*state.DB
	synced, lazy atomic.Int64
	dead         bool // the process is, so nothing that it defers may count
}

func (db *countingDB) Write(ctx context.Context, change func(*state.Queries) error) error {
	db.synced.Add(1)
	return db.DB.Write(ctx, change)
}

func (db *countingDB) WriteLazily(ctx context.Context, change func(*state.Queries) error) error {
	if db.dead {
		return nil
	}
	db.lazy.Add(1)
	return db.DB.WriteLazily(ctx, change)
}

// gateway is a catalog on SQLite and local files that holds the table ns.t.
type gateway struct {
	*commit.Catalog
	t      *testing.T
	dir    string
	db     *countingDB
	ledger *ledger.Ledger
	store  *faultyStore
	faults *drivertest.Faults
}

func newGateway(t *testing.T) *gateway { return newGatewayOf(t, recording, 1<<20) }

func newGatewayOf(t *testing.T, kind storeKind, cacheSize int64) *gateway {
	g := open(t, committest.State(t), kind, t.TempDir(), cacheSize)
	_, err := g.CreateNamespace(t.Context(), id("t").Namespace, nil)
	must(t, err)
	g.create("t")
	return g
}

func open(t *testing.T, db *state.DB, kind storeKind, dir string, cacheSize int64) *gateway {
	g := &gateway{
		t: t, dir: dir, db: &countingDB{DB: db}, faults: new(drivertest.Faults),
		store: &faultyStore{Store: native.New(db, "lake"), kind: kind},
	}
	opts := committest.Options(t, g.db, g.store, "file://"+dir)
	opts.Files, opts.Cache = drivertest.LocalClient(t, g.faults), cache.New(cacheSize).NewRoot()
	g.Catalog, g.ledger = commit.New(opts), opts.Ledger
	return g
}

// rival returns another gateway on the same store, ledger and files.
func (g *gateway) rival() *gateway { return open(g.t, g.db.DB, g.store.kind, g.dir, 0) }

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
