package iceberg

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

// Type is a column's type: a Primitive, *Struct, *List or *Map.
//
//sumtype:decl
type Type interface {
	wire() any
}

// Struct is a tuple of named fields.
type Struct struct {
	Fields  []Field
	unknown jsontext.Value
}

// List is a sequence of elements.
type List struct {
	ElementID       int32
	Element         Type
	ElementRequired bool
	unknown         jsontext.Value
}

// Map is a set of keys, each with a value.
type Map struct {
	KeyID, ValueID int32
	Key, Value     Type
	ValueRequired  bool
	unknown        jsontext.Value
}

// Field is a column, or a member of a struct.
type Field struct {
	ID       int32
	Name     string
	Required bool
	Type     Type
	Doc      string

	hasDoc                       bool // an empty doc differs from none
	initialDefault, writeDefault jsontext.Value
	unknown                      jsontext.Value
}

type fieldJSON struct {
	ID             int32          `json:"id" jsondec:"required"`
	Name           string         `json:"name" jsondec:"required"`
	Required       bool           `json:"required" jsondec:"required"`
	Type           typeJSON       `json:"type" jsondec:"required"`
	Doc            *string        `json:"doc,omitzero"`
	InitialDefault jsontext.Value `json:"initial-default,omitzero"`
	WriteDefault   jsontext.Value `json:"write-default,omitzero"`
	Unknown        jsontext.Value `json:",embed"`
}

func (f *fieldJSON) Finish() (err error) {
	if f.InitialDefault, err = normalDefault(f.Type.Type, f.InitialDefault); err != nil {
		return jsondec.At("initial-default", err)
	}
	if f.WriteDefault, err = normalDefault(f.Type.Type, f.WriteDefault); err != nil {
		return jsondec.At("write-default", err)
	}
	return nil
}

func fieldsFromWire(wire []fieldJSON) []Field {
	fields := make([]Field, len(wire))
	for i, f := range wire {
		fields[i] = Field{
			ID: f.ID, Name: f.Name, Required: f.Required, Type: f.Type.Type,
			initialDefault: f.InitialDefault, writeDefault: f.WriteDefault, unknown: f.Unknown,
		}
		if f.Doc != nil {
			fields[i].Doc, fields[i].hasDoc = *f.Doc, true
		}
	}
	return fields
}

func fieldsToWire(fields []Field) []fieldJSON {
	wire := make([]fieldJSON, len(fields))
	for i, f := range fields {
		wire[i] = fieldJSON{
			ID: f.ID, Name: f.Name, Required: f.Required, Type: typeJSON{f.Type},
			InitialDefault: f.initialDefault, WriteDefault: f.writeDefault, Unknown: f.unknown,
		}
		if f.hasDoc || f.Doc != "" {
			wire[i].Doc = &fields[i].Doc
		}
	}
	return wire
}

// typeJSON is a type's name, or a nestedJSON.
type typeJSON struct{ Type Type }

func (t typeJSON) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, t.Type.wire())
}

func (t *typeJSON) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	if dec.PeekKind() == '{' {
		var nested nestedJSON
		if err = json.UnmarshalDecode(dec, &nested); err == nil {
			t.Type, err = nested.toType()
		}
		return err
	}
	var name string
	if err = json.UnmarshalDecode(dec, &name); err == nil {
		t.Type, err = parsePrimitive(name)
	}
	return err
}

// nestedJSON has the members of all three nested types.
type nestedJSON struct {
	Kind            string         `json:"type" jsondec:"required"`
	Fields          []fieldJSON    `json:"fields,omitzero"`
	ElementID       *int32         `json:"element-id,omitzero"`
	Element         *typeJSON      `json:"element,omitzero"`
	ElementRequired *bool          `json:"element-required,omitzero"`
	KeyID           *int32         `json:"key-id,omitzero"`
	Key             *typeJSON      `json:"key,omitzero"`
	ValueID         *int32         `json:"value-id,omitzero"`
	Value           *typeJSON      `json:"value,omitzero"`
	ValueRequired   *bool          `json:"value-required,omitzero"`
	Unknown         jsontext.Value `json:",embed"`
}

func (n *nestedJSON) toType() (Type, error) {
	switch n.Kind {
	case "struct":
		return &Struct{fieldsFromWire(n.Fields), n.Unknown}, need("fields", n.Fields != nil)
	case "list":
		if err := cmp.Or(
			need("element-id", n.ElementID != nil), need("element", n.Element != nil),
			need("element-required", n.ElementRequired != nil),
		); err != nil {
			return nil, err
		}
		return &List{*n.ElementID, n.Element.Type, *n.ElementRequired, n.Unknown}, nil
	case "map":
		if err := cmp.Or(
			need("key-id", n.KeyID != nil), need("key", n.Key != nil),
			need("value-id", n.ValueID != nil), need("value", n.Value != nil),
			need("value-required", n.ValueRequired != nil),
		); err != nil {
			return nil, err
		}
		return &Map{*n.KeyID, *n.ValueID, n.Key.Type, n.Value.Type, *n.ValueRequired, n.Unknown}, nil
	}
	return nil, jsondec.At("type", invalid("want struct, list or map, got %.64q", n.Kind))
}

// need is for a member that is required only in some cases.
func need(name string, present bool) error {
	if present {
		return nil
	}
	return jsondec.Missing(name)
}

func (p Primitive) wire() any { return string(p) }

func (s *Struct) wire() any {
	return &nestedJSON{Kind: "struct", Fields: fieldsToWire(s.Fields), Unknown: s.unknown}
}

func (l *List) wire() any {
	return &nestedJSON{
		Kind: "list", ElementID: &l.ElementID, Element: &typeJSON{l.Element},
		ElementRequired: &l.ElementRequired, Unknown: l.unknown,
	}
}

func (m *Map) wire() any {
	return &nestedJSON{
		Kind: "map", KeyID: &m.KeyID, Key: &typeJSON{m.Key}, ValueID: &m.ValueID, Value: &typeJSON{m.Value},
		ValueRequired: &m.ValueRequired, Unknown: m.unknown,
	}
}

// children presents what t holds as fields, whichever nested type it is.
func children(t Type) []Field {
	switch t := t.(type) {
	case *Struct:
		return t.Fields
	case *List:
		return []Field{{ID: t.ElementID, Name: "element", Required: t.ElementRequired, Type: t.Element}}
	case *Map:
		return []Field{
			{ID: t.KeyID, Name: "key", Required: true, Type: t.Key},
			{ID: t.ValueID, Name: "value", Required: t.ValueRequired, Type: t.Value},
		}
	case Primitive:
	}
	return nil
}

// freshIDs maps old field ids to new ones, which count from 1.
type freshIDs map[int32]int32

// fields numbers siblings before anything that they hold, as Java does.
func (ids freshIDs) fields(old []Field) []Field {
	fields := slices.Clone(old)
	for i, f := range old {
		fields[i].ID = int32(len(ids) + 1)
		ids[f.ID] = fields[i].ID
	}
	for i, f := range old {
		fields[i].Type = ids.within(f.Type)
	}
	return fields
}

func (ids freshIDs) within(t Type) Type {
	held := ids.fields(children(t))
	switch t := t.(type) {
	case *Struct:
		return &Struct{held, t.unknown}
	case *List:
		return &List{held[0].ID, held[0].Type, t.ElementRequired, t.unknown}
	case *Map:
		return &Map{held[0].ID, held[1].ID, held[0].Type, held[1].Type, t.ValueRequired, t.unknown}
	case Primitive:
	}
	return t
}
