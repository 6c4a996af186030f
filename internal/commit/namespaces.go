package commit

import (
	"context"
	"fmt"
	"maps"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/names"
)

// ListNamespaces implements [catalog.Namespaces].
func (c *Catalog) ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return c.store.ListNamespaces(ctx, parent, page)
}

// CreateNamespace implements [catalog.Namespaces].
func (c *Catalog) CreateNamespace(ctx context.Context, ns names.Namespace, props catalog.Properties) (catalog.Properties, error) {
	if err := c.checkNamespaceLocation(props); err != nil {
		return nil, err
	}
	stored := catalog.Properties{catalog.LocationProperty: c.namespaceLocation(ns)}
	maps.Copy(stored, props)
	err := send(ctx, func(ctx context.Context) Outcome { return c.store.CreateNamespace(ctx, ns, stored) })
	if err != nil {
		return nil, err
	}
	return stored, nil
}

// LoadNamespace implements [catalog.Namespaces].
func (c *Catalog) LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error) {
	props, err := c.store.LoadNamespace(ctx, ns)
	if err != nil {
		return nil, err
	}
	if props[catalog.LocationProperty] == "" {
		props[catalog.LocationProperty] = c.namespaceLocation(ns) // Trino stages a create only if there is one
	}
	return props, nil
}

// UpdateNamespace implements [catalog.Namespaces].
func (c *Catalog) UpdateNamespace(ctx context.Context, ns names.Namespace, set catalog.Properties, remove []string) ([]string, error) {
	if err := c.checkNamespaceLocation(set); err != nil {
		return nil, err
	}
	leave, err := c.queue.enter(ctx, c.key(names.ID{Namespace: ns}))
	if err != nil {
		return nil, err
	}
	defer leave()

	before, err := c.store.LoadNamespace(ctx, ns)
	if err != nil {
		return nil, err
	}
	var removed []string
	for _, key := range remove {
		if _, ok := before[key]; ok {
			removed = append(removed, key)
		}
	}
	err = send(ctx, func(ctx context.Context) Outcome { return c.store.UpdateNamespace(ctx, ns, set, remove) })
	if err != nil {
		return nil, err
	}
	return removed, nil
}

// DropNamespace implements [catalog.Namespaces].
func (c *Catalog) DropNamespace(ctx context.Context, ns names.Namespace) error {
	return send(ctx, func(ctx context.Context) Outcome { return c.store.DropNamespace(ctx, ns) })
}

func (c *Catalog) checkNamespaceLocation(props catalog.Properties) error {
	location, ok := props[catalog.LocationProperty]
	if !ok {
		return nil
	}
	if err := c.files.Check(location); err != nil {
		return fmt.Errorf("property %s: %w", catalog.LocationProperty, err)
	}
	return nil
}
