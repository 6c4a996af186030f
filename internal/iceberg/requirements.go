package iceberg

import (
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
)

func unmet(format string, args ...any) error {
	return errs.Conflict.Errorf("Requirement failed: "+format, args...)
}

func unchanged(what string, want, got int32) error {
	if want != got {
		return unmet("%s changed: expected id %d != %d", what, want, got)
	}
	return nil
}

type assertCreate struct{}

func (*assertCreate) checkTable(*Table) error { return unmet("table already exists") }

type assertUUID struct {
	UUID string `json:"uuid" jsondec:"required"`
}

func (r *assertUUID) checkTable(t *Table) error { return r.check("UUID", t) }
func (r *assertUUID) checkView(v *View) error   { return r.check("view UUID", v) }

func (r *assertUUID) check(what string, m Metadata) error {
	if !strings.EqualFold(r.UUID, m.UUID()) {
		return unmet("%s does not match: expected %s != %s", what, m.UUID(), r.UUID)
	}
	return nil
}

type assertRef struct {
	Name       string `json:"ref" jsondec:"required"`
	SnapshotID *int64 `json:"snapshot-id"` // nil if the ref must not exist
}

func (r *assertRef) checkTable(t *Table) error {
	switch ref, exists := find(t.refs, r.Name); {
	case exists && r.SnapshotID == nil:
		return unmet("%s %s was created concurrently", ref.value.Type, r.Name)
	case exists && *r.SnapshotID != ref.value.SnapshotID:
		return unmet("%s %s has changed: expected id %d != %d", ref.value.Type, r.Name, *r.SnapshotID, ref.value.SnapshotID)
	case !exists && r.SnapshotID != nil:
		return unmet("branch or tag %s is missing, expected %d", r.Name, *r.SnapshotID)
	}
	return nil
}

type assertLastFieldID struct {
	ID int32 `json:"last-assigned-field-id" jsondec:"required"`
}

func (r *assertLastFieldID) checkTable(t *Table) error {
	return unchanged("last assigned field id", r.ID, t.lastColumnID)
}

type assertSchemaID struct {
	ID int32 `json:"current-schema-id" jsondec:"required"`
}

func (r *assertSchemaID) checkTable(t *Table) error {
	return unchanged("current schema", r.ID, t.schemaID)
}

type assertLastPartitionID struct {
	ID int32 `json:"last-assigned-partition-id" jsondec:"required"`
}

func (r *assertLastPartitionID) checkTable(t *Table) error {
	return unchanged("last assigned partition id", r.ID, t.lastPartitionID)
}

type assertSpecID struct {
	ID int32 `json:"default-spec-id" jsondec:"required"`
}

func (r *assertSpecID) checkTable(t *Table) error {
	return unchanged("default partition spec", r.ID, t.spec.ID)
}

type assertSortOrderID struct {
	ID int32 `json:"default-sort-order-id" jsondec:"required"`
}

func (r *assertSortOrderID) checkTable(t *Table) error {
	return unchanged("default sort order", r.ID, *t.order.ID)
}
