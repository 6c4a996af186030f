package catalogtest

import (
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

func testPaging(f *fixture) {
	for _, name := range []string{"d", "a", "e", "c", "b"} {
		f.must(f.create(catalog.Table, f.id(name)))
	}
	f.must(f.create(catalog.View, f.id("bb")))
	page := func(after string, size int) catalog.Listing {
		listing, err := f.cat.List(f.ctx, catalog.Table, f.ns, catalog.Page{After: after, Size: size})
		f.ok(err)
		return listing
	}
	f.equal("a page that just fits", page("", 5), catalog.Listing{Names: []string{"a", "b", "c", "d", "e"}})
	first := page("", 2)
	f.equal("page 1", first.Names, []string{"a", "b"})
	// Dropping what has been listed must not make the next page skip anything.
	f.ok(f.cat.Drop(f.ctx, catalog.Table, f.id("b")))
	second := page(first.Next, 2)
	f.equal("page 2", second.Names, []string{"c", "d"})
	f.equal("page 3", page(second.Next, 2), catalog.Listing{Names: []string{"e"}})

	f.newNamespace()
	all := f.children(nil)
	f.equal("namespaces are sorted", slices.IsSorted(all), true)
	f.equal("a page of namespaces", f.listed(f.cat.ListNamespaces(f.ctx, nil, catalog.Page{After: all[0], Size: 1})), all[1:2])
}

func testKindsShareNames(f *fixture) {
	for i, kind := range kinds {
		other, id := kinds[1-i], f.id("a")
		spare := f.must(f.create(other, f.id("spare")))
		created := f.must(f.create(kind, id))

		f.ok(f.cat.Exists(f.ctx, kind, id))
		f.missing(other, f.cat.Exists(f.ctx, other, id))
		f.missing(other, errOf(f.load(other, id)))
		f.missing(other, f.cat.Drop(f.ctx, other, id))
		f.missing(other, f.cat.Rename(f.ctx, other, id, f.id("b")))
		f.fails(errs.AlreadyExists, errOf(f.create(kind, id)))
		f.fails(errs.AlreadyExists, errOf(f.create(other, id)))
		f.fails(errs.AlreadyExists, f.cat.Rename(f.ctx, other, f.id("spare"), id))
		f.fails(errs.AlreadyExists, errOf(f.cat.Register(f.ctx, other, id, spare.MetadataLocation, true)))
		f.fails(errs.Invalid, errOf(f.cat.Register(f.ctx, kind, f.id("b"), spare.MetadataLocation, false)))
		f.equal("listing", f.list(kind, f.ns), []string{"a"})
		f.holds(kind, id, created)

		f.ok(f.cat.Drop(f.ctx, kind, id))
		f.ok(f.cat.Drop(f.ctx, other, f.id("spare")))
	}
}

func testRename(f *fixture) {
	for _, kind := range kinds {
		from, to := f.id("from"), names.ID{Namespace: f.newNamespace(), Name: "to"}
		created := f.must(f.create(kind, from))
		f.holds(kind, from, created)
		f.missing(kind, errOf(f.load(kind, to)))

		f.ok(f.cat.Rename(f.ctx, kind, from, to))
		f.holds(kind, to, created)
		f.missing(kind, errOf(f.load(kind, from)))
		f.missing(kind, f.cat.Rename(f.ctx, kind, from, f.id("other")))
		f.equal("listing of the target", f.list(kind, to.Namespace), []string{"to"})

		if again := f.must(f.create(kind, from)); read(again).Location == read(created).Location {
			f.Errorf("a reused name shares the folder %s", read(again).Location)
		}
		f.fails(errs.AlreadyExists, f.cat.Rename(f.ctx, kind, from, to))
		f.holds(kind, to, created)
		f.ok(f.cat.Drop(f.ctx, kind, from))
	}
}

func testRegister(f *fixture) {
	for i, kind := range kinds {
		original, adopted := f.id(fmt.Sprint("original", i)), f.id(fmt.Sprint("adopted", i))
		created := f.must(f.create(kind, original))
		f.ok(f.cat.Drop(f.ctx, kind, original))

		f.fails(errs.Invalid, errOf(f.cat.Register(f.ctx, kind, adopted, created.MetadataLocation+".absent", false)))
		f.must(f.cat.Register(f.ctx, kind, adopted, created.MetadataLocation, false))
		f.fails(errs.AlreadyExists, errOf(f.cat.Register(f.ctx, kind, adopted, created.MetadataLocation, false)))
		f.holds(kind, adopted, created)
	}

	id := f.id("overwritten")
	f.holds(catalog.Table, id, f.must(f.create(catalog.Table, id)))
	donor := f.must(f.create(catalog.Table, f.id("donor")))
	f.must(f.cat.Register(f.ctx, catalog.Table, id, donor.MetadataLocation, true))
	f.holds(catalog.Table, id, donor)
	f.holds(catalog.Table, id, f.must(f.commit(id, setProperty("k", "v"))))
}

func testView(f *fixture) {
	id := f.id("v")
	created := f.must(f.create(catalog.View, id))
	replace := func(requirements string) (catalog.Loaded, error) {
		return f.cat.CommitView(f.ctx, id, decode[iceberg.ViewChange](fmt.Sprintf(`{"requirements": [%s], "updates": [
			{"action": "add-view-version", "view-version": %s},
			{"action": "set-current-view-version", "view-version-id": -1}]}`, requirements, viewVersion(2, "select 2"))))
	}
	f.fails(errs.Conflict, errOf(replace(`{"type": "assert-view-uuid", "uuid": "`+strangerUUID+`"}`)))
	f.holds(catalog.View, id, created)

	replaced := f.must(replace(""))
	f.equal("current version", read(replaced).Version, 2)
	f.holds(catalog.View, id, replaced)

	f.ok(f.cat.Drop(f.ctx, catalog.View, id))
	f.missing(catalog.View, errOf(replace("")))
}
