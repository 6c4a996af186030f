//go:build interop

package metastore

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

const alterTable = "alter_table_with_environment_context"

// gateway is lakegate's catalog in this process, with the store under it.
type gateway struct {
	*commit.Catalog
	store *hms.Source
}

func newGateway(t *testing.T, location string, opts hms.Options) gateway {
	t.Helper()
	opts.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	store, err := hms.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return gateway{store: store, Catalog: commit.New(committest.Options(t, committest.State(t), store, location))}
}

// fixture is one test, with a database and a folder of its own.
type fixture struct {
	*testing.T
	ctx       context.Context
	server    *rig.HMS
	version   string
	transport wire.Transport
	location  string
	ns        names.Namespace
	gate      gateway
	hive      *hive.Client // stands for another tool, which goes around lakegate
}

func newFixture(t *testing.T, server *rig.HMS, version string, framed bool) *fixture {
	f := &fixture{T: t, ctx: t.Context(), server: server, version: version, location: "file://" + t.TempDir(), ns: unusedNamespace()}
	if framed {
		f.transport = wire.Framed
	}
	f.gate = f.open(hms.Options{})
	var err error
	f.hive, err = hive.New(hive.Options{URIs: []string{server.URI}, Transport: f.transport, User: "rival", LockTimeout: 300 * time.Millisecond})
	f.ok(err)
	t.Cleanup(f.hive.Close)
	f.ok(errOf(f.gate.CreateNamespace(f.ctx, f.ns, nil)))
	return f
}

func unusedNamespace() names.Namespace {
	return names.Namespace{"db_" + strings.ToLower(rand.Text()[:12])}
}

// open returns another gateway, by default straight to the server.
func (f *fixture) open(opts hms.Options) gateway {
	if opts.URIs == nil {
		opts.URIs = []string{f.server.URI}
	}
	opts.Framed = f.transport == wire.Framed
	return newGateway(f.T, f.location, opts)
}

func (f *fixture) proxy() *faultproxy.Proxy { return faultproxy.Start(f.T, f.server.Addr, f.transport) }

// proxied returns another gateway, and the proxy that it goes through.
func (f *fixture) proxied(opts hms.Options) (gateway, *faultproxy.Proxy) {
	proxy := f.proxy()
	opts.URIs = []string{proxy.URI}
	return f.open(opts), proxy
}

func (f *fixture) id(name string) names.ID { return names.ID{Namespace: f.ns, Name: name} }

func (f *fixture) name(table string) hive.TableName {
	return hive.TableName{Database: f.ns[0], Table: table}
}

func errOf[T any](_ T, err error) error { return err }

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatalf("failed as %s: %v", errs.KindOf(err), err)
	}
}

func (f *fixture) fails(want errs.Kind, err error, texts ...string) {
	f.Helper()
	if !errs.Is(err, want) {
		f.Errorf("got %v (%s), want a failure of kind %s", err, errs.KindOf(err), want)
		return
	}
	f.says(err.Error(), texts...)
}

func (f *fixture) says(message string, texts ...string) {
	f.Helper()
	for _, text := range texts {
		if !strings.Contains(message, text) {
			f.Errorf("%q does not say %q", message, text)
		}
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func decode[T any](text string) (v T) {
	if err := jsondec.Decode([]byte(text), &v); err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return v
}

const (
	idSchema    = `{"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}`
	viewVersion = `{"version-id": 1, "timestamp-ms": 1700000000000, "schema-id": 0, "summary": {}, "default-namespace": ["db"],
		"representations": [{"type": "sql", "sql": "select 1", "dialect": "spark"}]}`
)

func tableDefinition(properties string) iceberg.TableDefinition {
	return decode[iceberg.TableDefinition](`{"schema": ` + idSchema + `, "properties": {` + properties + `}}`)
}

func viewDefinition() iceberg.ViewDefinition {
	return decode[iceberg.ViewDefinition](`{"schema": ` + idSchema + `, "view-version": ` + viewVersion + `, "properties": {}}`)
}

// create makes a table with properties, given as the members of a JSON object.
func (f *fixture) create(name, properties string) catalog.Loaded {
	f.Helper()
	created, err := f.gate.CreateTable(f.ctx, f.id(name), tableDefinition(properties))
	f.ok(err)
	return created
}

func change(updates ...string) string {
	return `{"requirements": [], "updates": [` + strings.Join(updates, ",") + `]}`
}

func set(key, value string) string {
	return fmt.Sprintf(`{"action": "set-properties", "updates": {%q: %q}}`, key, value)
}

func (f *fixture) commit(g gateway, table string, updates ...string) error {
	return errOf(g.CommitTables(f.ctx, []catalog.TableCommit{{ID: f.id(table), Change: decode[iceberg.TableChange](change(updates...))}}))
}

func (f *fixture) list(kind catalog.Kind) []string {
	f.Helper()
	listing, err := f.gate.List(f.ctx, kind, f.ns, catalog.Page{})
	f.ok(err)
	return listing.Names
}

// stored returns the metastore's own object, or nil.
func (f *fixture) stored(table string) hive.Table {
	f.Helper()
	t, err := f.hive.Table(f.ctx, f.name(table))
	f.ok(err)
	return t
}

// parameter returns a parameter of the table called t.
func (f *fixture) parameter(key string) string {
	f.Helper()
	return f.stored("t").Parameters()[key]
}

// tamper changes a table's parameters around lakegate, without a lock.
func (f *fixture) tamper(table string, edit func(params map[string]string)) {
	f.Helper()
	t := f.stored(table)
	params := t.Parameters()
	edit(params)
	f.ok(f.hive.AlterTable(f.ctx, nil, t.Name(), t.WithParameters(params), map[string]string{"DO_NOT_UPDATE_STATS": "true"}))
}

// isLocked reports whether another writer would have to wait for the table.
func (f *fixture) isLocked(table string) bool {
	f.Helper()
	held, err := f.hive.Lock(f.ctx, "rival", f.name(table))
	if err != nil {
		f.fails(errs.Unavailable, err, "waited")
		return true
	}
	held.Release(f.ctx)
	return false
}

func (f *fixture) awaitUnlocked(table string) {
	f.Helper()
	for deadline := time.Now().Add(30 * time.Second); f.isLocked(table); {
		if time.Now().After(deadline) {
			f.Fatalf("%s stays locked", table)
		}
	}
}

// files returns the paths of all files in the test's folder.
func (f *fixture) files() (paths []string) {
	f.Helper()
	f.ok(filepath.WalkDir(strings.TrimPrefix(f.location, "file://"), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func methods(calls []wire.Message) []string {
	called := make([]string, len(calls))
	for i, call := range calls {
		called[i] = call.Name
	}
	return called
}

func count(proxy *faultproxy.Proxy, method string) (n int) {
	for _, call := range proxy.Calls() {
		if call.Name == method {
			n++
		}
	}
	return n
}
