// Package wire reads and writes Thrift's binary protocol without an IDL. A
// message is held as a tree of values that encodes to the very bytes it came
// from, so fields that only another Hive version knows pass through unharmed.
//
// It does not use apache/thrift's protocol, whose size limit applies to each
// string and container but not to a whole unframed message, and which cannot
// check a message without building it.
package wire

import "slices"

// Type is the tag of a value on the wire.
type Type uint8

// The types.
const (
	typeStop   Type = 0
	TypeBool   Type = 2
	TypeI8     Type = 3
	TypeDouble Type = 4
	TypeI16    Type = 6
	TypeI32    Type = 8
	TypeI64    Type = 10
	TypeString Type = 11
	TypeStruct Type = 12
	TypeMap    Type = 13
	TypeSet    Type = 14
	TypeList   Type = 15
	TypeUUID   Type = 16
)

// Value is a node of the tree. Trees are shared, so none is changed in place.
type Value interface {
	Type() Type
	appendTo(b []byte) []byte
}

type (
	// Bool is Thrift's bool.
	Bool bool
	// I8 is Thrift's byte.
	I8 int8
	// I16 is Thrift's i16.
	I16 int16
	// I32 is Thrift's i32, or an enum.
	I32 int32
	// I64 is Thrift's i64.
	I64 int64
	// Double is Thrift's double.
	Double float64
	// String is Thrift's string or binary, so it need not be UTF-8.
	String string
	// UUID is Thrift's uuid.
	UUID [16]byte
)

// Struct is a struct, union or exception, with its fields in wire order.
type Struct []Field

// Field is one member of a [Struct].
type Field struct {
	ID    int16
	Value Value
}

// List is a sequence whose items all have the type Elem.
type List struct {
	Elem  Type
	Items []Value
}

// Set differs from [List] only in its tag.
type Set List

// Map holds its entries in wire order. Their types are Key and Elem.
type Map struct {
	Key, Elem Type
	Entries   []Entry
}

// Entry is one member of a [Map].
type Entry struct{ Key, Value Value }

// Type implements [Value].
func (Bool) Type() Type { return TypeBool }

// Type implements [Value].
func (I8) Type() Type { return TypeI8 }

// Type implements [Value].
func (I16) Type() Type { return TypeI16 }

// Type implements [Value].
func (I32) Type() Type { return TypeI32 }

// Type implements [Value].
func (I64) Type() Type { return TypeI64 }

// Type implements [Value].
func (Double) Type() Type { return TypeDouble }

// Type implements [Value].
func (String) Type() Type { return TypeString }

// Type implements [Value].
func (UUID) Type() Type { return TypeUUID }

// Type implements [Value].
func (Struct) Type() Type { return TypeStruct }

// Type implements [Value].
func (List) Type() Type { return TypeList }

// Type implements [Value].
func (Set) Type() Type { return TypeSet }

// Type implements [Value].
func (Map) Type() Type { return TypeMap }

// Lookup returns field id of s, if it is there and is a V. Thrift's own
// readers also skip a field of another type, and keep the last of a repeated one.
func Lookup[V Value](s Struct, id int16) (v V, ok bool) {
	for _, f := range slices.Backward(s) {
		if f.ID != id {
			continue
		}
		if v, ok = f.Value.(V); ok {
			break
		}
	}
	return v, ok
}

// Get is [Lookup], with the zero V for a missing field.
func Get[V Value](s Struct, id int16) V {
	v, _ := Lookup[V](s, id)
	return v
}

// Text returns the string in field id, or "".
func (s Struct) Text(id int16) string { return string(Get[String](s, id)) }

// With returns a copy of s in which field id is v.
func (s Struct) With(id int16, v Value) Struct {
	rest := s.Without(id)
	at := slices.IndexFunc(rest, func(f Field) bool { return f.ID > id })
	if at < 0 {
		at = len(rest)
	}
	return slices.Insert(rest, at, Field{id, v})
}

// Without returns a copy of s that lacks field id.
func (s Struct) Without(id int16) Struct {
	rest := append(make(Struct, 0, len(s)+1), s...)
	return slices.DeleteFunc(rest, func(f Field) bool { return f.ID == id })
}
