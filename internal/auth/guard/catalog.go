package guard

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/names"
)

// decorator does not embed the catalog, so no method can skip the guard by oversight.
type decorator struct {
	inner catalog.Catalog
	guard *Guard
}

// Wrap returns c, which has local names, as each caller may use it. g is that catalog's guard.
func Wrap(c catalog.Catalog, g *Guard) catalog.Catalog {
	if g == nil {
		return c
	}
	return &decorator{inner: c, guard: g}
}

// on names an operation on a table or a view.
func on(verb string, kind catalog.Kind) string {
	if kind == catalog.View {
		return verb + "-view"
	}
	return verb + "-table"
}

func (c *decorator) Features(ctx context.Context) (catalog.Features, error) {
	if err := c.guard.RequireSome(ctx, "config", auth.Read); err != nil {
		return catalog.Features{}, err
	}
	return c.inner.Features(ctx)
}

func (c *decorator) ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return c.list(ctx, "list-namespaces", parent, page,
		func(page catalog.Page) (catalog.Listing, error) { return c.inner.ListNamespaces(ctx, parent, page) },
		func(path []string) bool { return c.guard.Sees(ctx, path...) })
}

func (c *decorator) List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return c.list(ctx, on("list", kind)+"s", ns, page,
		func(page catalog.Page) (catalog.Listing, error) { return c.inner.List(ctx, kind, ns, page) },
		func(path []string) bool { return c.guard.Allows(ctx, auth.Read, path...) })
}

// list filters before it cuts a page, since a page's token is one of its names.
func (c *decorator) list(ctx context.Context, operation string, ns names.Namespace, page catalog.Page,
	fetch func(catalog.Page) (catalog.Listing, error), shows func(path []string) bool,
) (catalog.Listing, error) {
	if c.guard.Allows(ctx, auth.Read, ns...) {
		return fetch(page)
	}
	if err := c.guard.RequireSome(ctx, operation, auth.Read, ns...); err != nil {
		return catalog.Listing{}, err
	}
	all, err := fetch(catalog.Page{})
	if err != nil {
		return catalog.Listing{}, err
	}
	// The names may be a cache's own.
	return page.Cut(slices.DeleteFunc(slices.Clone(all.Names), func(name string) bool { return !shows(ns.Child(name)) })), nil
}

// LoadNamespace serves whoever has a grant inside it too: engines load a namespace before they use a table.
func (c *decorator) LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error) {
	if err := c.guard.RequireSome(ctx, "load-namespace", auth.Read, ns...); err != nil {
		return nil, err
	}
	return c.inner.LoadNamespace(ctx, ns)
}

func (c *decorator) Exists(ctx context.Context, kind catalog.Kind, id names.ID) error {
	if err := c.guard.Require(ctx, on("find", kind), auth.Read, Path(id)...); err != nil {
		return err
	}
	return c.inner.Exists(ctx, kind, id)
}

// LoadVersion needs the whole catalog, since the file could be any table's.
func (c *decorator) LoadVersion(ctx context.Context, kind catalog.Kind, metadataLocation string) (catalog.Loaded, error) {
	if err := c.guard.Require(ctx, "load-version", auth.Read); err != nil {
		return catalog.Loaded{}, err
	}
	return c.inner.LoadVersion(ctx, kind, metadataLocation)
}

func (c *decorator) LoadTable(ctx context.Context, id names.ID, snapshots catalog.Snapshots) (catalog.Loaded, error) {
	path := Path(id)
	if err := c.guard.Require(ctx, "load-table", auth.Read, path...); err != nil {
		return catalog.Loaded{}, err
	}
	if catalog.DelegationOf(ctx) == catalog.WriteFiles && !c.guard.Allows(ctx, auth.Write, path...) {
		ctx = catalog.WithDelegation(ctx, catalog.ReadFiles)
	}
	return c.inner.LoadTable(ctx, id, snapshots)
}

func (c *decorator) LoadView(ctx context.Context, id names.ID) (catalog.Loaded, error) {
	if err := c.guard.Require(ctx, "load-view", auth.Read, Path(id)...); err != nil {
		return catalog.Loaded{}, err
	}
	return c.inner.LoadView(ctx, id)
}
