package named

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/names"
)

// inNamespace calls do with the source's name for a namespace.
func inNamespace[T any](ctx context.Context, c *decorator, local names.Namespace, do func(names.Namespace) (T, error)) (result T, err error) {
	ns, err := c.namespace(ctx, local)
	if err != nil {
		return result, err
	}
	result, err = do(ns)
	return result, reword(err, alias{names.ID{Namespace: ns}, names.ID{Namespace: local}})
}

// localPage cuts a page of local names from all of the source's, whose order and tokens are no use.
func localPage(scope names.Scope, source []string, page catalog.Page) (catalog.Listing, error) {
	local, err := scope.Listing(source)
	if err != nil {
		return catalog.Listing{}, err
	}
	return page.Cut(local), nil
}

func (c *decorator) ListNamespaces(ctx context.Context, local names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return inNamespace(ctx, c, local, func(parent names.Namespace) (catalog.Listing, error) {
		scope := c.rule.Namespaces(parent)
		if scope.Transparent() {
			return c.source.ListNamespaces(ctx, parent, page)
		}
		children, err := all(c.source.ListNamespaces(ctx, parent, catalog.Page{}))
		if err != nil {
			return catalog.Listing{}, err
		}
		return localPage(scope, children, page)
	})
}

func (c *decorator) CreateNamespace(ctx context.Context, local names.Namespace, props catalog.Properties) (catalog.Properties, error) {
	// The whole database, since a source may create missing parents.
	release, err := c.reserve(ctx, names.ID{Namespace: local[:1]})
	if err != nil {
		return nil, err
	}
	defer release()

	ns, err := c.levels(ctx, local)
	if err != nil {
		return nil, ifHidden(err, errCannotName(local))
	}
	props, err = c.source.CreateNamespace(ctx, ns, props)
	return props, reword(err, alias{names.ID{Namespace: ns}, names.ID{Namespace: local}})
}

func (c *decorator) LoadNamespace(ctx context.Context, local names.Namespace) (catalog.Properties, error) {
	return inNamespace(ctx, c, local, func(ns names.Namespace) (catalog.Properties, error) { return c.source.LoadNamespace(ctx, ns) })
}

func (c *decorator) UpdateNamespace(ctx context.Context, local names.Namespace, set catalog.Properties, remove []string) ([]string, error) {
	return inNamespace(ctx, c, local, func(ns names.Namespace) ([]string, error) { return c.source.UpdateNamespace(ctx, ns, set, remove) })
}

func (c *decorator) DropNamespace(ctx context.Context, local names.Namespace) error {
	_, err := inNamespace(ctx, c, local, func(ns names.Namespace) (struct{}, error) { return struct{}{}, c.source.DropNamespace(ctx, ns) })
	return err
}
