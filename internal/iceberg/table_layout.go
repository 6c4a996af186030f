package iceberg

import (
	"cmp"
	"slices"
)

// The updates to a table's schemas, partition specs and sort orders.
//
// Adding one that the table already has changes nothing, but lastAdded then
// stands for it. Java refuses lastAdded there, which the spec does not.

type addSchema struct {
	Schema *Schema `json:"schema" jsondec:"required"`
}

func (u *addSchema) applyToTable(b *tableBuilder) error {
	c, err := u.Schema.columns()
	if err != nil {
		return err
	}
	if err := c.checkFormat(b.next.format); err != nil {
		return err
	}
	id, found := u.Schema.findIn(b.encodedSchemas, b.schemaID)
	if !found {
		if err := checkNewID("schema", id, b.schemas.has(id)); err != nil {
			return err
		}
		b.schemas.put(u.Schema.withID(id).entry())
	}
	b.layoutChanged = b.layoutChanged || !found || c.highestID > b.next.lastColumnID
	b.next.lastColumnID = max(b.next.lastColumnID, c.highestID)
	b.lastSchema = latest{id, true}
	return nil
}

func (b *tableBuilder) encodedSchemas(yield func(int32, []byte) bool) {
	for e := range b.schemas.all() {
		if !yield(e.key, e.json) {
			return
		}
	}
}

// checkNewID catches the highest id there is, which has no successor.
func checkNewID(what string, id int32, taken bool) error {
	if taken {
		return invalid("there is no %s id left after %d", what, id)
	}
	return nil
}

type setCurrentSchema struct {
	ID int32 `json:"schema-id" jsondec:"required"`
}

func (u *setCurrentSchema) applyToTable(b *tableBuilder) error {
	id, err := b.lastSchema.resolve(u.ID, "schema")
	if err != nil || id == b.schemaID {
		return err
	}
	if !b.schemas.has(id) {
		return invalid("Cannot set current schema to unknown schema: %d", id)
	}
	b.schemaID, b.columns, b.layoutChanged = id, nil, true
	return nil
}

func (b *tableBuilder) currentColumns() (_ *columns, err error) {
	if b.columns != nil {
		return b.columns, nil
	}
	e, ok := b.schemas.get(b.schemaID)
	if !ok {
		return nil, invalid("the table has no schema yet")
	}
	b.columns, err = unmarshal[Schema](e.json).columns()
	return b.columns, err
}

type removeSchemas struct {
	IDs []int32 `json:"schema-ids" jsondec:"required"`
}

func (u *removeSchemas) applyToTable(b *tableBuilder) error {
	if slices.Contains(u.IDs, b.schemaID) {
		return invalid("Cannot remove the current schema")
	}
	for _, id := range u.IDs {
		b.schemas.remove(id)
		b.layoutChanged = true
	}
	return nil
}

type addSpec struct {
	Spec *partitionSpec `json:"spec" jsondec:"required"`
}

func (u *addSpec) applyToTable(b *tableBuilder) error {
	c, err := b.currentColumns()
	if err != nil {
		return err
	}
	if err := u.Spec.checkWritable(c); err != nil {
		return err
	}
	spec := partitionSpec{Fields: u.Spec.Fields, Unknown: u.Spec.Unknown}
	for e := range b.specs.all() {
		if spec.sameAs(e.value) {
			b.lastSpec = latest{e.key, true}
			return nil
		}
		spec.ID = max(spec.ID, e.key+1)
	}
	if err := cmp.Or(spec.checkFieldIDs(b.next.format), checkNewID("spec", spec.ID, b.specs.has(spec.ID))); err != nil {
		return err
	}
	b.specs.put(spec.entry())
	b.next.lastPartitionID = max(b.next.lastPartitionID, spec.lastFieldID())
	b.lastSpec, b.layoutChanged = latest{spec.ID, true}, true
	return nil
}

type setDefaultSpec struct {
	ID int32 `json:"spec-id" jsondec:"required"`
}

func (u *setDefaultSpec) applyToTable(b *tableBuilder) error {
	id, err := b.lastSpec.resolve(u.ID, "spec")
	if err == nil && id != b.specID {
		b.specID, b.layoutChanged = id, true
	}
	return err
}

type removeSpecs struct {
	IDs []int32 `json:"spec-ids" jsondec:"required"`
}

func (u *removeSpecs) applyToTable(b *tableBuilder) error {
	if slices.Contains(u.IDs, b.specID) {
		return invalid("Cannot remove the default partition spec")
	}
	for _, id := range u.IDs {
		b.specs.remove(id)
		b.layoutChanged = true
	}
	return nil
}

type addSortOrder struct {
	Order *sortOrder `json:"sort-order" jsondec:"required"`
}

func (u *addSortOrder) applyToTable(b *tableBuilder) error {
	c, err := b.currentColumns()
	if err != nil {
		return err
	}
	if err := u.Order.checkWritable(c); err != nil {
		return err
	}
	id := int32(unsortedID + 1)
	for e := range b.orders.all() {
		if u.Order.sameAs(e.value) {
			b.lastOrder = latest{e.key, true}
			return nil
		}
		id = max(id, e.key+1)
	}
	if len(u.Order.Fields) == 0 {
		id = unsortedID
	}
	if err := checkNewID("sort order", id, b.orders.has(id)); err != nil {
		return err
	}
	b.orders.put((&sortOrder{&id, u.Order.Fields, u.Order.Unknown}).entry())
	b.lastOrder, b.layoutChanged = latest{id, true}, true
	return nil
}

type setDefaultSortOrder struct {
	ID int32 `json:"sort-order-id" jsondec:"required"`
}

func (u *setDefaultSortOrder) applyToTable(b *tableBuilder) error {
	id, err := b.lastOrder.resolve(u.ID, "sort order")
	if err == nil && id != b.orderID {
		b.orderID, b.layoutChanged = id, true
	}
	return err
}
