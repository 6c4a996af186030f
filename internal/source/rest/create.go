package rest

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

type createTableBody struct {
	Name  string `json:"name"`
	Stage bool   `json:"stage-create"`
	iceberg.TableDefinition
}

// CreateTable implements [catalog.Tables].
func (c *Catalog) CreateTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	done, err := c.admitNew(ctx, id, def.Locations())
	if err != nil {
		return catalog.Loaded{}, err
	}
	defer done()
	return c.create(ctx, opCreate, tables.create, createTableBody{Name: id.Name, TableDefinition: def}, goal{Kind: catalog.Table, ID: id, Table: &def})
}

// StageTable implements [catalog.Tables]. Nothing is stored, so nothing can be in
// doubt, and the placer can wait to hear which location the upstream has chosen.
func (c *Catalog) StageTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	if err := c.checkLocations(def.Locations()); err != nil {
		return catalog.Loaded{}, err
	}
	var staged loadBody
	r := request{endpoint: tables.create, id: id, header: delegation(ctx, catalog.Table), body: createTableBody{id.Name, true, def}, into: &staged}
	if _, err := c.call(ctx, r); err != nil {
		return catalog.Loaded{}, err
	}
	table, err := staged.parse(catalog.Table, id)
	if err != nil {
		return catalog.Loaded{}, err
	}
	done, err := c.place(ctx, id, iceberg.NamedLocations(table))
	if err != nil {
		return catalog.Loaded{}, err
	}
	done()
	return staged.withAccess(r.header), nil
}

// CreateView implements [catalog.Views].
func (c *Catalog) CreateView(ctx context.Context, id names.ID, def iceberg.ViewDefinition) (catalog.Loaded, error) {
	done, err := c.admitNew(ctx, id, def.Locations())
	if err != nil {
		return catalog.Loaded{}, err
	}
	defer done()
	return c.create(ctx, opCreate, views.create, struct {
		Name string `json:"name"`
		iceberg.ViewDefinition
	}{id.Name, def}, goal{Kind: catalog.View, ID: id, View: &def})
}

// Register implements [catalog.Objects].
func (c *Catalog) Register(ctx context.Context, kind catalog.Kind, id names.ID, metadataLocation string, overwrite bool) (catalog.Loaded, error) {
	locations, err := c.locationsIn(ctx, kind, metadataLocation)
	if err != nil {
		return catalog.Loaded{}, err
	}
	done, err := c.admit(ctx, id, locations, sighting{})
	if err != nil {
		return catalog.Loaded{}, err
	}
	defer done()
	return c.create(ctx, opRegister, endpointsOf(kind).register, struct {
		Name             string `json:"name"`
		MetadataLocation string `json:"metadata-location"`
		Overwrite        bool   `json:"overwrite,omitzero"`
	}{id.Name, metadataLocation, overwrite}, goal{Kind: kind, ID: id, File: metadataLocation})
}

// create sends a write that puts an object under the name of g, which it is to meet.
func (c *Catalog) create(ctx context.Context, operation string, e endpoint, body any, g goal) (catalog.Loaded, error) {
	leave, err := c.take(ctx, g.ID)
	if err != nil {
		return catalog.Loaded{}, err
	}
	defer leave()
	if err := c.checkNoLateDrop(ctx, g.ID); err != nil {
		return catalog.Loaded{}, err
	}
	before, err := c.lookBefore(ctx, g.Kind, g.ID)
	if err != nil {
		return catalog.Loaded{}, err
	}

	var created loadBody
	header := delegation(ctx, g.Kind)
	seen, err := c.send(ctx, write{
		operation: operation, names: []names.ID{g.ID}, proof: proofOf([]goal{g}, before), receipt: ledger.Receipt{Versions: []string{g.File}},
		request: request{endpoint: e, id: g.ID, header: header, body: body, into: &created},
	})
	switch {
	case err != nil:
		return catalog.Loaded{}, err
	case seen == nil:
		return created.withAccess(header), nil
	case header != nil: // the credentials were lost with the reply
		if again, err := c.LoadTable(ctx, g.ID, catalog.AllSnapshots); err == nil {
			return again, nil
		}
	}
	return seen[0].loaded, nil
}
