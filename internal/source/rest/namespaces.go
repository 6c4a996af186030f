package rest

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

type namespaceBody struct {
	Namespace  names.Namespace    `json:"namespace"`
	Properties catalog.Properties `json:"properties"`
}

func (b *namespaceBody) complete() bool { return len(b.Namespace) > 0 }

// LoadNamespace implements [catalog.Namespaces], but has a "location" only if the upstream gives one.
func (c *Catalog) LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error) {
	var body namespaceBody
	_, err := c.call(ctx, request{endpoint: loadNamespace, id: names.ID{Namespace: ns}, into: &body})
	return body.Properties, err
}

// CreateNamespace implements [catalog.Namespaces].
func (c *Catalog) CreateNamespace(ctx context.Context, ns names.Namespace, props catalog.Properties) (catalog.Properties, error) {
	var body namespaceBody
	seen, err := c.changeNamespace(ctx, goal{ID: names.ID{Namespace: ns}, Set: props}, func(sighting) write {
		return write{
			operation: opCreateNamespace, receipt: ledger.Receipt{Properties: props},
			request: request{endpoint: createNamespace, body: namespaceBody{ns, props}, into: &body},
		}
	})
	if seen != nil {
		return seen[0].properties, nil
	}
	return body.Properties, err
}

type updatedBody struct {
	Updated []string `json:"updated"`
	Removed []string `json:"removed"`
}

func (b *updatedBody) complete() bool { return b.Updated != nil || b.Removed != nil }

// UpdateNamespace implements [catalog.Namespaces].
func (c *Catalog) UpdateNamespace(ctx context.Context, ns names.Namespace, set catalog.Properties, remove []string) ([]string, error) {
	var body updatedBody
	var expected ledger.Receipt
	seen, err := c.changeNamespace(ctx, goal{ID: names.ID{Namespace: ns}, Set: set, Remove: remove}, func(before sighting) write {
		expected.Removed = present(before.properties, remove)
		return write{operation: opUpdateNamespace, receipt: expected, request: request{endpoint: updateNamespace, into: &body, body: struct {
			Removals []string           `json:"removals"`
			Updates  catalog.Properties `json:"updates"`
		}{remove, set}}}
	})
	if seen != nil {
		return expected.Removed, nil
	}
	return body.Removed, err
}

// DropNamespace implements [catalog.Namespaces].
func (c *Catalog) DropNamespace(ctx context.Context, ns names.Namespace) error {
	_, err := c.changeNamespace(ctx, goal{ID: names.ID{Namespace: ns}, Gone: true}, func(sighting) write {
		return write{operation: opDropNamespace, request: request{endpoint: dropNamespace}}
	})
	return err
}

// changeNamespace sends the write that plan makes of the namespace as it is, which is to meet g.
func (c *Catalog) changeNamespace(ctx context.Context, g goal, plan func(before sighting) write) ([]sighting, error) {
	leave, err := c.take(ctx, g.ID)
	if err != nil {
		return nil, err
	}
	defer leave()
	before, err := c.lookBefore(ctx, 0, g.ID)
	if err != nil {
		return nil, err
	}
	w := plan(before)
	w.id, w.names, w.proof = g.ID, []names.ID{g.ID}, proofOf([]goal{g}, before)
	if w.operation == opCreateNamespace {
		if err := c.checkNoLateDrop(ctx, g.ID); err != nil {
			return nil, err
		}
	}

	chosen := map[string]string{}
	if location, ok := g.Set[catalog.LocationProperty]; ok {
		chosen[catalog.LocationProperty] = location
	}
	done, err := c.admit(ctx, g.ID, chosen, before)
	if err != nil {
		return nil, err
	}
	defer done()
	return c.send(ctx, w)
}
