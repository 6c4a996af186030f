package catalogtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/names"
)

// fixture is one test, with a gateway and a new namespace.
type fixture struct {
	*testing.T
	ctx     context.Context
	harness Harness
	cat     catalog.Catalog
	ns      names.Namespace
}

var kinds = []catalog.Kind{catalog.Table, catalog.View}

func newFixture(t *testing.T, h Harness) *fixture {
	f := &fixture{T: t, ctx: t.Context(), harness: h, cat: h.Open(t)}
	f.ns = f.newNamespace()
	return f
}

func unusedNamespace() names.Namespace {
	return names.Namespace{"ns_" + strings.ToLower(rand.Text()[:12])}
}

func (f *fixture) newNamespace() names.Namespace {
	f.Helper()
	ns := unusedNamespace()
	f.ok(errOf(f.cat.CreateNamespace(f.ctx, ns, nil)))
	return ns
}

func (f *fixture) id(name string) names.ID { return names.ID{Namespace: f.ns, Name: name} }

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
		f.Errorf("got %v (%s), want a failure of kind %s", err, errs.KindOf(err), want)
	}
}

// missing checks that err says that there is no such object.
func (f *fixture) missing(kind catalog.Kind, err error) {
	f.Helper()
	f.fails(errs.KindOf(kind.ErrMissing(names.ID{})), err)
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

func (f *fixture) listed(listing catalog.Listing, err error) []string {
	f.Helper()
	f.ok(err)
	return listing.Names
}

func (f *fixture) list(kind catalog.Kind, ns names.Namespace) []string {
	f.Helper()
	return f.listed(f.cat.List(f.ctx, kind, ns, catalog.Page{}))
}

func decode[T any](text string) (v T) {
	if err := jsondec.Decode([]byte(text), &v); err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return v
}

const schema = `{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}`

func viewVersion(id int, sql string) string {
	return fmt.Sprintf(`{"version-id": %d, "timestamp-ms": %d, "schema-id": 0, "summary": {}, "default-namespace": ["ns"],
		"representations": [{"type": "sql", "sql": %q, "dialect": "spark"}]}`, id, time.Now().UnixMilli(), sql)
}

func (f *fixture) create(kind catalog.Kind, id names.ID) (catalog.Loaded, error) {
	if kind == catalog.Table {
		return f.cat.CreateTable(f.ctx, id, icebergtest.Definition(3))
	}
	def := fmt.Sprintf(`{"schema": %s, "view-version": %s, "properties": {}}`, schema, viewVersion(1, "select 1"))
	return f.cat.CreateView(f.ctx, id, decode[iceberg.ViewDefinition](def))
}

func (f *fixture) load(kind catalog.Kind, id names.ID) (catalog.Loaded, error) {
	if kind == catalog.Table {
		return f.cat.LoadTable(f.ctx, id, catalog.AllSnapshots)
	}
	return f.cat.LoadView(f.ctx, id)
}

// holds checks that a load of id gives the same version as want.
func (f *fixture) holds(kind catalog.Kind, id names.ID, want catalog.Loaded) {
	f.Helper()
	got := f.must(f.load(kind, id))
	f.equal("metadata location", got.MetadataLocation, want.MetadataLocation)
	f.equal("metadata", string(got.Metadata), string(want.Metadata))
	f.equal("ETag", got.ETag, want.ETag)
}

func tableCommit(id names.ID, body string) catalog.TableCommit {
	return catalog.TableCommit{ID: id, Change: decode[iceberg.TableChange](body)}
}

func (f *fixture) commit(id names.ID, body string) (catalog.Loaded, error) {
	loaded, err := f.cat.CommitTables(f.ctx, []catalog.TableCommit{tableCommit(id, body)})
	if err != nil {
		return catalog.Loaded{}, err
	}
	return loaded[0], nil
}

// throughAnotherGateway returns f as seen through a gateway of its own.
func (f *fixture) throughAnotherGateway() *fixture {
	other := *f
	other.cat = f.harness.Open(f.T)
	return &other
}

func setProperty(key, value string) string {
	return fmt.Sprintf(`{"requirements": [], "updates": [{"action": "set-properties", "updates": {%q: %q}}]}`, key, value)
}

// metadata is what the suite reads of a table's or a view's, with no help from the model under test.
type metadata struct {
	TableUUID  string            `json:"table-uuid"`
	Location   string            `json:"location"`
	Properties map[string]string `json:"properties"`
	Current    int64             `json:"current-snapshot-id"`
	Sequence   int64             `json:"last-sequence-number"`
	Version    int               `json:"current-version-id"`
	Snapshots  []struct {
		ID     int64 `json:"snapshot-id"`
		Parent int64 `json:"parent-snapshot-id"`
	} `json:"snapshots"`
}

func read(loaded catalog.Loaded) metadata { return decode[metadata](string(loaded.Metadata)) }
