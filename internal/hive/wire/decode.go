package wire

import (
	"encoding/binary"
	"math"
)

// decoder builds the tree of a message that a [Reader] has checked, so it
// trusts every tag and length. The tree shares no memory with the input.
type decoder struct {
	rest       []byte
	spool      Spooled // the items that were taken out of the input, if any
	afterSpool int     // how much of the input follows their place
}

func (d *decoder) value(t Type) Value {
	switch t {
	case TypeBool:
		return Bool(d.byte() == 1)
	case TypeI8:
		return I8(d.byte())
	case TypeI16:
		return I16(d.uint16())
	case TypeI32:
		return I32(d.uint32())
	case TypeI64:
		return I64(d.uint64())
	case TypeDouble:
		return Double(math.Float64frombits(d.uint64()))
	case TypeUUID:
		return UUID(d.next(16))
	case TypeString:
		return String(d.string())
	case TypeStruct:
		return d.fields()
	case TypeList:
		if d.spool.file != nil && len(d.rest) == listHeaderSize+d.afterSpool {
			d.next(listHeaderSize)
			return d.spool
		}
		return d.list()
	case TypeSet:
		return Set(d.list())
	default:
		return d.entries()
	}
}

func (d *decoder) fields() Struct {
	var s Struct
	for t := Type(d.byte()); t != typeStop; t = Type(d.byte()) {
		s = append(s, Field{int16(d.uint16()), d.value(t)})
	}
	return s
}

func (d *decoder) list() List {
	l := List{Elem: Type(d.byte()), Items: make([]Value, d.uint32())}
	for i := range l.Items {
		l.Items[i] = d.value(l.Elem)
	}
	return l
}

func (d *decoder) entries() Map {
	m := Map{Key: Type(d.byte()), Elem: Type(d.byte()), Entries: make([]Entry, d.uint32())}
	for i := range m.Entries {
		m.Entries[i] = Entry{d.value(m.Key), d.value(m.Elem)}
	}
	return m
}

func (d *decoder) next(n uint32) []byte {
	b := d.rest[:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) byte() byte     { return d.next(1)[0] }
func (d *decoder) uint16() uint16 { return binary.BigEndian.Uint16(d.next(2)) }
func (d *decoder) uint32() uint32 { return binary.BigEndian.Uint32(d.next(4)) }
func (d *decoder) uint64() uint64 { return binary.BigEndian.Uint64(d.next(8)) }
func (d *decoder) string() string { return string(d.next(d.uint32())) }
