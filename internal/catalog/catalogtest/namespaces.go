package catalogtest

import (
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
	"github.com/lakegate/lakegate/internal/names"
)

func (f *fixture) children(parent names.Namespace) []string {
	f.Helper()
	return f.listed(f.cat.ListNamespaces(f.ctx, parent, catalog.Page{}))
}

func testNamespaceLifecycle(f *fixture) {
	f.equal("listed", slices.Contains(f.children(nil), f.ns[0]), true)
	f.equal("children", f.children(f.ns), []string{})
	f.fails(errs.AlreadyExists, errOf(f.cat.CreateNamespace(f.ctx, f.ns, nil)))

	for _, kind := range kinds {
		f.must(f.create(kind, f.id("a")))
		f.fails(errs.NotEmpty, f.cat.DropNamespace(f.ctx, f.ns))
		f.ok(f.cat.Drop(f.ctx, kind, f.id("a")))
	}
	f.ok(f.cat.DropNamespace(f.ctx, f.ns))
	f.equal("listed after the drop", slices.Contains(f.children(nil), f.ns[0]), false)
}

func testNamespaceProperties(f *fixture) {
	ns := unusedNamespace()
	created, err := f.cat.CreateNamespace(f.ctx, ns, catalog.Properties{"keep": `it's "é"; --`, "change": "1", "remove": "1"})
	f.ok(err)
	f.equal("has a location", created[catalog.LocationProperty] != "", true)

	removed, err := f.cat.UpdateNamespace(f.ctx, ns, catalog.Properties{"change": "2", "add": "3"}, []string{"absent", "remove"})
	f.ok(err)
	f.equal("removed", removed, []string{"remove"})

	props, err := f.cat.LoadNamespace(f.ctx, ns)
	f.ok(err)
	f.equal("still has a location", props[catalog.LocationProperty] != "", true)
	f.equal("properties",
		[]string{props["keep"], props["change"], props["add"], props["remove"]},
		[]string{`it's "é"; --`, "2", "3", ""})
}

func testMissingNamespace(f *fixture) {
	ns := unusedNamespace()
	id := names.ID{Namespace: ns, Name: "a"}
	f.fails(errs.NoSuchNamespace, errOf(f.cat.LoadNamespace(f.ctx, ns)))
	f.fails(errs.NoSuchNamespace, errOf(f.cat.ListNamespaces(f.ctx, ns, catalog.Page{})))
	f.fails(errs.NoSuchNamespace, errOf(f.cat.UpdateNamespace(f.ctx, ns, catalog.Properties{"k": "v"}, nil)))
	f.fails(errs.NoSuchNamespace, f.cat.DropNamespace(f.ctx, ns))
	f.fails(errs.NoSuchNamespace, errOf(f.cat.StageTable(f.ctx, id, icebergtest.Definition(1))))
	for i, kind := range kinds {
		source := f.id(fmt.Sprint("source", i))
		created := f.must(f.create(kind, source))
		f.fails(errs.NoSuchNamespace, errOf(f.cat.List(f.ctx, kind, ns, catalog.Page{})))
		f.fails(errs.NoSuchNamespace, errOf(f.create(kind, id)))
		f.fails(errs.NoSuchNamespace, errOf(f.cat.Register(f.ctx, kind, id, created.MetadataLocation, false)))
		f.fails(errs.NoSuchNamespace, f.cat.Rename(f.ctx, kind, source, id))
		f.missing(kind, errOf(f.load(kind, id)))
		f.holds(kind, source, created)
	}
}

func testNestedNamespaces(f *fixture) {
	deep, dotted := f.ns.Child("a").Child("b"), f.ns.Child("a.b")
	if !f.harness.has(NestedNamespaces) {
		f.fails(errs.Invalid, errOf(f.cat.CreateNamespace(f.ctx, deep, nil)))
		// Engines look for the metadata table ns.t.snapshots under this name first.
		f.must(f.create(catalog.Table, f.id("t")))
		f.missing(catalog.Table, errOf(f.load(catalog.Table, names.ID{Namespace: f.ns.Child("t"), Name: "snapshots"})))
		return
	}
	f.ok(errOf(f.cat.CreateNamespace(f.ctx, deep, nil)))
	f.ok(errOf(f.cat.CreateNamespace(f.ctx, dotted, nil)))
	f.equal("children", f.children(f.ns), []string{"a", "a.b"})
	f.equal("grandchildren", f.children(f.ns.Child("a")), []string{"b"})
	f.equal("a child is at the top", slices.Contains(f.children(nil), "a"), false)

	f.must(f.create(catalog.Table, names.ID{Namespace: dotted, Name: "t"}))
	f.equal("tables of a.b, two levels", f.list(catalog.Table, deep), []string{})
	f.equal("tables of a.b, one level", f.list(catalog.Table, dotted), []string{"t"})

	f.fails(errs.NotEmpty, f.cat.DropNamespace(f.ctx, deep.Parent()))
	f.ok(f.cat.DropNamespace(f.ctx, deep))
	f.ok(f.cat.DropNamespace(f.ctx, deep.Parent()))
}

func testOddNames(f *fixture) {
	plain := f.must(f.create(catalog.Table, f.id("ab")))
	want := []string{"ab"}
	for _, name := range []string{"a b", "a+b", "a.b", "a%", "a*", "ab|c", "../ab", "'; DROP TABLE objects; --", "表"} {
		f.missing(catalog.Table, errOf(f.load(catalog.Table, f.id(name))))
		f.missing(catalog.Table, f.cat.Drop(f.ctx, catalog.Table, f.id(name)))
		created, err := f.create(catalog.Table, f.id(name))
		if !f.harness.has(FreeFormNames) && errs.Is(err, errs.Invalid) {
			continue
		}
		f.holds(catalog.Table, f.id(name), f.must(created, err))
		want = append(want, name)
	}
	slices.Sort(want)
	f.equal("tables", f.list(catalog.Table, f.ns), want)
	f.holds(catalog.Table, f.id("ab"), plain)

	if f.harness.has(FreeFormNames) {
		f.missing(catalog.Table, errOf(f.load(catalog.Table, f.id("AB"))))
	} else {
		f.holds(catalog.Table, f.id("AB"), plain)
	}
}
