package rest_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/source/rest"
)

// fixture is a gateway before an upstream that has the namespace ns, with the table t and the view v.
type fixture struct {
	*testing.T
	*upstream
	ctx    context.Context
	gate   *rest.Catalog
	ledger *ledger.Ledger
}

var (
	ns    = names.Namespace{"ns"}
	table = id("t")
	view  = id("v")
)

func id(name string) names.ID { return names.ID{Namespace: ns, Name: name} }

func (u *upstream) options(t *testing.T, l *ledger.Ledger) rest.Options {
	return rest.Options{
		Name: "polaris", URI: "http://127.0.0.1", Warehouse: "lake", Dial: u.dial,
		OAuth2:  &rest.OAuth2{TokenURL: "http://127.0.0.1/token", ClientID: "gate", ClientSecret: credential.NewSecret("hunter2")},
		Timeout: time.Minute, MaxConnections: 32, MaxMetadataSize: 1 << 20, SettleTimeout: 30 * time.Second,
		Files: drivertest.LocalClient(t), Cache: cache.New(64 << 20).NewRoot(), Ledger: l, Log: slog.New(slog.DiscardHandler),
	}
}

func open(t *testing.T, opts rest.Options) *rest.Catalog {
	t.Helper()
	gate, err := rest.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = gate.Close() })
	return gate
}

// run runs test on a clock of its own.
func run(t *testing.T, test func(*fixture)) { runKeyed(t, 0, test) }

// runKeyed is run with an upstream that honours an Idempotency-Key for so long.
func runKeyed(t *testing.T, keyLifetime time.Duration, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))) // past the snapshots of icebergtest
		f := &fixture{T: t, ctx: t.Context(), upstream: newUpstream(t, keyLifetime), ledger: committest.Ledger(t, committest.State(t))}
		f.ok(errOf(f.direct.CreateNamespace(f.ctx, ns, nil)))
		f.ok(errOf(f.direct.CreateTable(f.ctx, table, icebergtest.Definition(2))))
		f.ok(errOf(f.direct.CreateView(f.ctx, view, viewDefinition())))
		f.reopen(func(*rest.Options) {})
		test(f)
	})
}

// reopen replaces the gateway with one that has other options, and has made no call but for a token.
func (f *fixture) reopen(change func(*rest.Options)) {
	if f.gate != nil {
		f.ok(f.gate.Close())
	}
	f.issued.Store(0)
	opts := f.options(f.T, f.ledger)
	change(&opts)
	f.gate = open(f.T, opts)
	synctest.Wait()
	f.reset()
}

func (f *fixture) inject(picks func(call) bool, times int64, act action) {
	f.upstream.inject(f.T, picks, times, act)
}

func errOf[T any](_ T, err error) error { return err }

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatalf("failed as %s: %v", errs.KindOf(err), err)
	}
}

func (f *fixture) fails(want errs.Kind, err error) {
	f.Helper()
	if !errs.Is(err, want) {
		f.Fatalf("got %v (%s), want a failure of kind %s", err, errs.KindOf(err), want)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) must(loaded catalog.Loaded, err error) catalog.Loaded {
	f.Helper()
	f.ok(err)
	return loaded
}

func (f *fixture) load(ctx context.Context) (catalog.Loaded, error) {
	return f.gate.LoadTable(ctx, table, catalog.AllSnapshots)
}

// doubts returns the state of every write that is or was in doubt.
func (f *fixture) doubts() (states []ledger.State) {
	f.Helper()
	entries, err := f.ledger.Doubts(f.ctx)
	f.ok(err)
	for _, e := range entries {
		states = append(states, e.State)
	}
	return states
}

// settle has the background take a look, and returns the doubts afterwards.
func (f *fixture) settle() []ledger.State {
	f.Helper()
	f.ok(f.gate.Settler().Tick(f.ctx))
	return f.doubts()
}

func asUser(ctx context.Context, token string) context.Context {
	return catalog.WithUserToken(ctx, credential.NewSecret(token))
}

func decode[T any](text string) (v T) {
	if err := jsondec.Decode([]byte(text), &v); err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return v
}

func change(id names.ID, body string) catalog.TableCommit {
	return catalog.TableCommit{ID: id, Change: decode[iceberg.TableChange](body)}
}

func commitTo(ctx context.Context, c catalog.Catalog, commits ...catalog.TableCommit) error {
	return errOf(c.CommitTables(ctx, commits))
}

func updates(list string) string { return `{"requirements": [], "updates": [` + list + `]}` }

func setProperty(key, value string) string {
	return updates(fmt.Sprintf(`{"action": "set-properties", "updates": {%q: %q}}`, key, value))
}

const schema = `{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}`

func viewVersion(sql string) string {
	return fmt.Sprintf(`{"version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}, "default-namespace": ["ns"],
		"representations": [{"type": "sql", "sql": %q, "dialect": "spark"}]}`, sql)
}

func viewDefinition() iceberg.ViewDefinition {
	return decode[iceberg.ViewDefinition](fmt.Sprintf(`{"schema": %s, "view-version": %s}`, schema, viewVersion("select 1")))
}

func stagedCreate(location string) string {
	return fmt.Sprintf(`{"requirements": [{"type": "assert-create"}], "updates": [
		{"action": "assign-uuid", "uuid": "11111111-2222-4333-8444-555555555555"},
		{"action": "add-schema", "schema": %s}, {"action": "set-current-schema", "schema-id": -1},
		{"action": "add-spec", "spec": {"spec-id": 0, "fields": []}}, {"action": "set-default-spec", "spec-id": -1},
		{"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}}, {"action": "set-default-sort-order", "sort-order-id": -1},
		{"action": "set-location", "location": %q}]}`, schema, location)
}

// everyWrite has one of each sort. Each can follow those before it.
var everyWrite = []struct {
	name string
	run  func(*fixture) error
}{
	{"append", func(f *fixture) error { return commitTo(f.ctx, f.gate, change(table, icebergtest.AppendJSON(0, 1, 1))) }},
	{"property", func(f *fixture) error { return commitTo(f.ctx, f.gate, change(table, setProperty("k", "v"))) }},
	{"schema", func(f *fixture) error {
		return commitTo(f.ctx, f.gate, change(table, updates(`{"action": "add-schema", "schema": `+schema+`}, {"action": "set-current-schema", "schema-id": -1}`)))
	}},
	{"expiry", func(f *fixture) error {
		f.ok(commitTo(f.ctx, f.direct, change(table, updates(`{"action": "add-snapshot", "snapshot":
			{"snapshot-id": 7, "sequence-number": 7, "timestamp-ms": 1, "manifest-list": "file:///7.avro"}}`))))
		return commitTo(f.ctx, f.gate, change(table, updates(`{"action": "remove-snapshots", "snapshot-ids": [7]}`)))
	}},
	{"staged create", func(f *fixture) error {
		return commitTo(f.ctx, f.gate, change(id("staged"), stagedCreate(f.location+"/staged")))
	}},
	{"create", func(f *fixture) error {
		return errOf(f.gate.CreateTable(f.ctx, id("created"), icebergtest.Definition(3)))
	}},
	{"transaction", func(f *fixture) error {
		f.must(f.direct.CreateTable(f.ctx, id("second"), icebergtest.Definition(1)))
		return commitTo(f.ctx, f.gate, change(table, setProperty("a", "1")), change(id("second"), setProperty("b", "2")))
	}},
	{"transaction with a snapshot", func(f *fixture) error {
		f.must(f.direct.CreateTable(f.ctx, id("third"), icebergtest.Definition(1)))
		return commitTo(f.ctx, f.gate, change(table, setProperty("a", "2")), change(id("third"), icebergtest.AppendJSON(0, 1, 1)))
	}},
	{"register", func(f *fixture) error {
		file := f.must(f.direct.LoadTable(f.ctx, table, catalog.AllSnapshots)).MetadataLocation
		return errOf(f.gate.Register(f.ctx, catalog.Table, id("registered"), file, false))
	}},
	{"create view", func(f *fixture) error { return errOf(f.gate.CreateView(f.ctx, id("new view"), viewDefinition())) }},
	{"replace view", func(f *fixture) error {
		return errOf(f.gate.CommitView(f.ctx, view, decode[iceberg.ViewChange](updates(
			`{"action": "add-view-version", "view-version": `+viewVersion("select 2")+`}, {"action": "set-current-view-version", "view-version-id": -1}`))))
	}},
	{"rename", func(f *fixture) error { return f.gate.Rename(f.ctx, catalog.View, view, id("renamed")) }},
	{"drop", func(f *fixture) error { return f.gate.Drop(f.ctx, catalog.Table, table) }},
	{"create namespace", func(f *fixture) error {
		return errOf(f.gate.CreateNamespace(f.ctx, ns.Child("new"), catalog.Properties{"k": "v"}))
	}},
	{"update namespace", func(f *fixture) error {
		return errOf(f.gate.UpdateNamespace(f.ctx, ns, catalog.Properties{"k": "v"}, nil))
	}},
	{"drop namespace", func(f *fixture) error {
		f.ok(errOf(f.direct.CreateNamespace(f.ctx, ns.Child("old"), nil)))
		return f.gate.DropNamespace(f.ctx, ns.Child("old"))
	}},
}

// everyRead has one of each sort.
var everyRead = map[string]func(*fixture) error{
	"list namespaces": func(f *fixture) error { return errOf(f.gate.ListNamespaces(f.ctx, nil, catalog.Page{})) },
	"load namespace":  func(f *fixture) error { return errOf(f.gate.LoadNamespace(f.ctx, ns)) },
	"list tables":     func(f *fixture) error { return errOf(f.gate.List(f.ctx, catalog.Table, ns, catalog.Page{})) },
	"exists":          func(f *fixture) error { return f.gate.Exists(f.ctx, catalog.Table, table) },
	"load table":      func(f *fixture) error { return errOf(f.load(f.ctx)) },
	"load view":       func(f *fixture) error { return errOf(f.gate.LoadView(f.ctx, view)) },
	"stage":           func(f *fixture) error { return errOf(f.gate.StageTable(f.ctx, id("u"), icebergtest.Definition(1))) },
	"holding":         func(f *fixture) error { return errOf(f.gate.Holding(f.ctx, table)) },
	"holdings":        func(f *fixture) error { return errOf(f.gate.Holdings(f.ctx, catalog.ToTables)) },
}
