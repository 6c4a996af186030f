package iceberg

import (
	"bytes"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

// Schema is the columns of a table or view.
type Schema struct {
	ID                 int32
	IdentifierFieldIDs []int32
	Fields             []Field
	unknown            jsontext.Value
}

type schemaJSON struct {
	Kind               string         `json:"type" jsondec:"required"`
	ID                 int32          `json:"schema-id"`
	IdentifierFieldIDs []int32        `json:"identifier-field-ids,omitempty"`
	Fields             []fieldJSON    `json:"fields" jsondec:"required"`
	Unknown            jsontext.Value `json:",embed"`
}

// JSON encodes s as Java does: compactly, and with its members in that order.
func (s *Schema) JSON() []byte { return marshal(s) }

// MarshalJSONTo implements [json.MarshalerTo].
func (s *Schema) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, &schemaJSON{"struct", s.ID, s.IdentifierFieldIDs, fieldsToWire(s.Fields), s.unknown})
}

// UnmarshalJSONFrom decodes and validates a schema. Use it through jsondec.
func (s *Schema) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var wire schemaJSON
	if err := json.UnmarshalDecode(dec, &wire); err != nil {
		return err
	}
	if wire.Kind != "struct" {
		return jsondec.At("type", invalid("want struct, got %.64q", wire.Kind))
	}
	*s = Schema{wire.ID, wire.IdentifierFieldIDs, fieldsFromWire(wire.Fields), wire.Unknown}
	_, err := s.columns()
	return err
}

func (s *Schema) withID(id int32) *Schema {
	renumbered := *s
	renumbered.ID = id
	return &renumbered
}

// findIn returns the id of the schema that differs from s only by its id, or
// else the id for s to take: the lowest that is above all others and not below
// floor. It decodes only the schemas that start with the same fields.
func (s *Schema) findIn(schemas iter.Seq2[int32, []byte], floor int32) (id int32, found bool) {
	fields := append([]byte(`"fields":`), marshal(fieldsToWire(s.Fields))...)
	fields, _, _ = bytes.Cut(fields, []byte(`-default":`)) // a value has many spellings
	for id, text := range schemas {
		if bytes.Contains(text, fields) && s.sameAs(unmarshal[Schema](text)) {
			return id, true
		}
		floor = max(floor, id+1)
	}
	return floor, false
}

func (s *Schema) sameAs(other *Schema) bool {
	set := func(ids []int32) []int32 { return slices.Compact(slices.Sorted(slices.Values(ids))) }
	return slices.Equal(set(s.IdentifierFieldIDs), set(other.IdentifierFieldIDs)) &&
		bytes.Equal(marshal(fieldsToWire(respelled(s.Fields))), marshal(fieldsToWire(respelled(other.Fields))))
}

func fieldsFootprint(fields []Field) int {
	const perField = 176
	size := 0
	for _, f := range fields {
		size += perField + len(f.Name) + len(f.Doc) + len(f.initialDefault) + len(f.writeDefault) + len(f.unknown)
		size += fieldsFootprint(children(f.Type))
	}
	return size
}
