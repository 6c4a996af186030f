package commit

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// ListNamespaces implements [catalog.Namespaces].
func (c *Catalog) ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error) {
	return c.reader.ListNamespaces(ctx, parent, page)
}

// CreateNamespace implements [catalog.Namespaces].
func (c *Catalog) CreateNamespace(ctx context.Context, ns names.Namespace, props catalog.Properties) (catalog.Properties, error) {
	done, err := c.placeNamespace(ctx, ns, props)
	if err != nil {
		return nil, err
	}
	defer done()
	located := catalog.Properties{catalog.LocationProperty: c.namespaceLocation(ns)}
	maps.Copy(located, props)
	err = untilWon(func() error {
		// Only a namespace that was absent before can show that a create in doubt has landed.
		if _, err := c.store.LoadNamespace(ctx, ns); !errs.Is(err, errs.NoSuchNamespace) {
			return cmp.Or(err, catalog.ErrNamespaceTaken(ns))
		}
		if err := c.checkNoLateDrop(ctx, names.ID{Namespace: ns}); err != nil {
			return err
		}
		return errorOf(c.send(ctx, Write{Action: CreateNamespace, Namespace: ns, Set: located}, ledger.Receipt{Properties: located}))
	})
	if err != nil {
		return nil, err
	}
	return located, nil
}

// LoadNamespace implements [catalog.Namespaces].
func (c *Catalog) LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error) {
	props, err := c.reader.LoadNamespace(ctx, ns)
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
	done, err := c.placeNamespace(ctx, ns, set)
	if err != nil {
		return nil, err
	}
	defer done()
	leave, err := c.queue.Enter(ctx, c.key(names.ID{Namespace: ns}))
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
	w := Write{Action: UpdateNamespace, Namespace: ns, Set: set, Remove: remove}
	if shows(before, w) {
		return nil, nil // a write that changes nothing could never be seen to land
	}
	err = untilWon(func() error { return errorOf(c.send(ctx, w, ledger.Receipt{Removed: removed})) })
	if err != nil {
		return nil, err
	}
	return removed, nil
}

// DropNamespace implements [catalog.Namespaces].
func (c *Catalog) DropNamespace(ctx context.Context, ns names.Namespace) error {
	return untilWon(func() error {
		return errorOf(c.send(ctx, Write{Action: DropNamespace, Namespace: ns}, ledger.Receipt{}))
	})
}

// placeNamespace checks the location in props, if there is one, as a [catalog.Placer] does.
func (c *Catalog) placeNamespace(ctx context.Context, ns names.Namespace, props catalog.Properties) (done func(), _ error) {
	const field = "property " + catalog.LocationProperty
	location, ok := props[catalog.LocationProperty]
	if !ok {
		return func() {}, nil
	}
	if err := c.files.Check(location); err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	return c.placer(ctx, catalog.Placement{ID: names.ID{Namespace: ns}, Locations: map[string]string{field: location}})
}
