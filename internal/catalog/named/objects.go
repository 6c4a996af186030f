package named

import (
	"cmp"
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// existing calls do with the source's name for a table or view.
func (c *decorator) existing(ctx context.Context, kind catalog.Kind, local names.ID, do func(names.ID) (catalog.Loaded, error)) (catalog.Loaded, error) {
	id, err := c.object(ctx, kind, local)
	if err != nil {
		return catalog.Loaded{}, err
	}
	loaded, err := do(id)
	return loaded, reword(err, alias{id, local})
}

// creating calls do with the source's name for a new table or view.
func (c *decorator) creating(ctx context.Context, local names.ID, do func(names.ID) (catalog.Loaded, error)) (catalog.Loaded, error) {
	release, err := c.reserve(ctx, local)
	if err != nil {
		return catalog.Loaded{}, err
	}
	defer release()

	id, err := c.newObject(ctx, local)
	if err != nil {
		return catalog.Loaded{}, err
	}
	loaded, err := do(id)
	return loaded, reword(err, alias{id, local})
}

func (c *decorator) List(ctx context.Context, kind catalog.Kind, local names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return inNamespace(ctx, c, local, func(ns names.Namespace) (catalog.Listing, error) {
		scope := c.rule.Tables(ns)
		if scope.Transparent() {
			return c.source.List(ctx, kind, ns, page)
		}
		listed, err := c.listWithoutCollisions(ctx, scope, kind, ns)
		if err != nil {
			return catalog.Listing{}, err
		}
		return localPage(scope, listed, page)
	})
}

// listWithoutCollisions returns the source's names of one kind, unless any two of either collide.
func (c *decorator) listWithoutCollisions(ctx context.Context, scope names.Scope, kind catalog.Kind, ns names.Namespace) ([]string, error) {
	if !scope.Renames() {
		return all(c.source.List(ctx, kind, ns, catalog.Page{}))
	}
	byKind, err := c.objects(ctx, ns)
	if err != nil {
		return nil, err
	}
	_, err = scope.Listing(slices.Concat(byKind[catalog.Table], byKind[catalog.View]))
	return byKind[kind], err
}

func (c *decorator) Exists(ctx context.Context, kind catalog.Kind, local names.ID) error {
	_, err := c.existing(ctx, kind, local, func(id names.ID) (catalog.Loaded, error) { return catalog.Loaded{}, c.source.Exists(ctx, kind, id) })
	return err
}

func (c *decorator) Drop(ctx context.Context, kind catalog.Kind, local names.ID) error {
	_, err := c.existing(ctx, kind, local, func(id names.ID) (catalog.Loaded, error) { return catalog.Loaded{}, c.source.Drop(ctx, kind, id) })
	return err
}

func (c *decorator) Register(ctx context.Context, kind catalog.Kind, local names.ID, metadataLocation string, overwrite bool) (catalog.Loaded, error) {
	return c.creating(ctx, local, func(id names.ID) (catalog.Loaded, error) {
		return c.source.Register(ctx, kind, id, metadataLocation, overwrite)
	})
}

func (c *decorator) Rename(ctx context.Context, kind catalog.Kind, localFrom, localTo names.ID) error {
	release, err := c.reserve(ctx, localTo)
	if err != nil {
		return err
	}
	defer release()

	from, err := c.object(ctx, kind, localFrom)
	if err != nil {
		return err
	}
	to, err := c.newObject(ctx, localTo)
	if err != nil {
		// Absence comes first, as it does for a hidden object.
		return cmp.Or(reword(c.source.Exists(ctx, kind, from), alias{from, localFrom}), err)
	}
	if to.Key() == from.Key() {
		to.Name = respelled(c.rule.Tables(to.Namespace), to.Name, localTo.Name)
	}
	return reword(c.source.Rename(ctx, kind, from, to), alias{to, localTo}, alias{from, localFrom})
}

// respelled returns the name under which source would be shown as local, which
// differs at most in case. Where no rename could change how it is shown, that is source.
func respelled(scope names.Scope, source, local string) string {
	origin := scope.Source(local)
	before, _ := scope.Local(source)
	if after, _ := scope.Local(origin.Name); origin.Visible && after != before {
		return origin.Name
	}
	return source
}

func (c *decorator) CreateView(ctx context.Context, local names.ID, def iceberg.ViewDefinition) (catalog.Loaded, error) {
	return c.creating(ctx, local, func(id names.ID) (catalog.Loaded, error) { return c.source.CreateView(ctx, id, def) })
}

func (c *decorator) LoadView(ctx context.Context, local names.ID) (catalog.Loaded, error) {
	return c.existing(ctx, catalog.View, local, func(id names.ID) (catalog.Loaded, error) { return c.source.LoadView(ctx, id) })
}

func (c *decorator) CommitView(ctx context.Context, local names.ID, change iceberg.ViewChange) (catalog.Loaded, error) {
	return c.existing(ctx, catalog.View, local, func(id names.ID) (catalog.Loaded, error) { return c.source.CommitView(ctx, id, change) })
}
