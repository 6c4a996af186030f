package named_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/named"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/commit/committest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/jsondec"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/source/native"
)

// fixture is a native catalog, bare and under a rule.
type fixture struct {
	*testing.T
	ctx           context.Context
	rule          *names.Rule
	source, local catalog.Catalog
}

// newFixture fills the source with tables, and with namespaces, which are written with a final dot.
func newFixture(t *testing.T, o names.RuleOptions, contents ...string) *fixture {
	db := committest.State(t)
	f := &fixture{T: t, ctx: t.Context(), rule: mustRule(t, o)}
	f.source = commit.New(committest.Options(t, db, native.New(db, "lake"), "file://"+t.TempDir()))
	f.local = named.Wrap(f.source, f.rule)
	for _, name := range contents {
		if _, err := f.source.CreateNamespace(f.ctx, id(name).Namespace, nil); !errs.Is(err, errs.AlreadyExists) {
			f.ok(err)
		}
		if id(name).Name != "" {
			f.ok(f.create(f.source, name))
		}
	}
	return f
}

func mustRule(t *testing.T, o names.RuleOptions) *names.Rule {
	t.Helper()
	rule, err := names.NewRule(o)
	if err != nil {
		t.Fatal(err)
	}
	return rule
}

func ns(dotted string) names.Namespace {
	return strings.FieldsFunc(dotted, func(r rune) bool { return r == '.' })
}

func id(dotted string) names.ID {
	last := strings.LastIndexByte(dotted, '.')
	return names.ID{Namespace: ns(dotted[:last]), Name: dotted[last+1:]}
}

func errOf[T any](_ T, err error) error { return err }

func decode[T any](text string) (v T) {
	if err := jsondec.Decode([]byte(text), &v); err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return v
}

var view = decode[iceberg.ViewDefinition](`{"properties": {},
	"schema": {"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]},
	"view-version": {"version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}, "default-namespace": ["dw"],
		"representations": [{"type": "sql", "sql": "select 1", "dialect": "spark"}]}}`)

func setProperty(table string) catalog.TableCommit {
	return catalog.TableCommit{ID: id(table), Change: decode[iceberg.TableChange](
		`{"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}`)}
}

func commitCreate(table string) catalog.TableCommit {
	return catalog.TableCommit{ID: id(table), Change: decode[iceberg.TableChange](`{"requirements": [{"type": "assert-create"}], "updates": []}`)}
}

func (f *fixture) create(c catalog.Catalog, table string) error {
	return errOf(c.CreateTable(f.ctx, id(table), icebergtest.Definition(1)))
}

func (f *fixture) commit(commits ...catalog.TableCommit) error {
	return errOf(f.local.CommitTables(f.ctx, commits))
}

func (f *fixture) rename(from, to string) error {
	return f.local.Rename(f.ctx, catalog.Table, id(from), id(to))
}

func (f *fixture) exists(table string) error { return f.local.Exists(f.ctx, catalog.Table, id(table)) }

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(err error, kind errs.Kind, text string) {
	f.Helper()
	if !errs.Is(err, kind) || !strings.Contains(err.Error(), text) {
		f.Errorf("got %v (%s), want %s (%s)", err, errs.KindOf(err), text, kind)
	}
}

// holds checks all that c lists, written as for [newFixture].
func (f *fixture) holds(c catalog.Catalog, want string) {
	f.Helper()
	if got := strings.Join(f.walk(c, nil), " "); got != want {
		f.Errorf("the catalog holds\n     %s\nwant %s", got, want)
	}
}

func (f *fixture) walk(c catalog.Catalog, parent names.Namespace) (contents []string) {
	f.Helper()
	children, err := c.ListNamespaces(f.ctx, parent, catalog.Page{})
	f.ok(err)
	for _, level := range children.Names {
		child := parent.Child(level)
		tables, err := c.List(f.ctx, catalog.Table, child, catalog.Page{})
		f.ok(err)
		if len(tables.Names) == 0 {
			contents = append(contents, child.String()+".")
		}
		for _, name := range tables.Names {
			contents = append(contents, child.String()+"."+name)
		}
		contents = append(contents, f.walk(c, child)...)
	}
	return contents
}
