package iceberg

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

const firstPartitionID = 1000

type partitionSpec struct {
	ID      int32            `json:"spec-id"`
	Fields  []partitionField `json:"fields" jsondec:"required"`
	Unknown jsontext.Value   `json:",embed"`
}

type partitionField struct {
	Name      string         `json:"name" jsondec:"required"`
	Transform transform      `json:"transform" jsondec:"required"`
	SourceID  int32          `json:"source-id" jsondec:"required"`
	ID        *int32         `json:"field-id"` // never nil once the spec is finished
	Unknown   jsontext.Value `json:",embed"`
}

// Finish numbers the fields if none has an id, as format 1 allowed.
func (s *partitionSpec) Finish() error {
	numbered := slices.ContainsFunc(s.Fields, func(f partitionField) bool { return f.ID != nil })
	names := map[string]bool{}
	for i, f := range s.Fields {
		switch {
		case f.ID == nil && numbered:
			return jsondec.At("fields", invalid("Cannot parse spec with missing field IDs: %s has none", f.Name))
		case f.Name == "":
			return jsondec.At("fields", invalid("Cannot use empty partition name"))
		case names[f.Name]:
			return jsondec.At("fields", invalid("Cannot use partition name more than once: %s", f.Name))
		case f.ID == nil:
			s.Fields[i].ID = new(int32(firstPartitionID + i))
		}
		names[f.Name] = true
	}
	return nil
}

func (s *partitionSpec) lastFieldID() int32 {
	last := int32(firstPartitionID - 1)
	for _, f := range s.Fields {
		last = max(last, *f.ID)
	}
	return last
}

// sameAs ignores ids, both the spec's and its fields'.
func (s *partitionSpec) sameAs(other *partitionSpec) bool {
	return slices.EqualFunc(s.Fields, other.Fields, func(a, b partitionField) bool {
		return a.SourceID == b.SourceID && a.Transform == b.Transform && a.Name == b.Name
	})
}

func (s *partitionSpec) checkFieldIDs(format int32) error {
	seen := map[int32]bool{}
	for i, f := range s.Fields {
		if format == 1 && int(*f.ID) != firstPartitionID+i {
			return invalid("Spec does not use sequential IDs that are required in v1: %s has field-id %d", f.Name, *f.ID)
		}
		if seen[*f.ID] {
			return invalid("Cannot use partition field-id more than once: %d", *f.ID)
		}
		seen[*f.ID] = true
	}
	return nil
}

// checkReadable holds for every spec of a table, however old: Java binds them
// all to the current schema, and forgives only a column that is gone.
func (s *partitionSpec) checkReadable(c *columns) error {
	for _, f := range s.Fields {
		source, ok := c.find(f.SourceID)
		if !ok {
			continue
		}
		if id, taken := c.byPath[f.Name]; taken && id != f.SourceID {
			return invalid("Cannot create identity partition sourced from different field in schema: %s", f.Name)
		}
		if err := f.Transform.checkSource(source); err != nil {
			return err
		}
	}
	return nil
}

// checkWritable holds for a spec that new files may use.
func (s *partitionSpec) checkWritable(c *columns) error {
	for _, f := range s.Fields {
		switch source, ok := c.find(f.SourceID); {
		case f.Transform == "void":
		case !ok:
			return invalid("Cannot find source column for partition field: %d: %s: %s(%d)", *f.ID, f.Name, f.Transform, f.SourceID)
		case !isScalar(source.Type):
			return invalid("Cannot partition by non-primitive source field: %s", source.path)
		case source.repeated:
			return invalid("Invalid partition field parent: %s is in a list or map", source.path)
		}
	}
	return s.checkReadable(c)
}
