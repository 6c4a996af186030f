package wire

import (
	"encoding/binary"
	"math"
)

// Kind is the role of a message.
type Kind uint8

// The kinds.
const (
	Call      Kind = 1
	Reply     Kind = 2 // field 0 is the result; any other is a declared exception
	Exception Kind = 3 // a TApplicationException
	Oneway    Kind = 4
)

// Transport is how messages are delimited.
type Transport uint8

// The transports.
const (
	Plain  Transport = iota // a message ends where its struct does
	Framed                  // each message follows its length
)

// version1 starts the header of a message, whose last byte is the Kind.
const version1 = 0x8001_0000

// Message is one call or reply.
type Message struct {
	Name string
	Kind Kind
	Seq  int32
	Body Struct
	// Unversioned selects the older header, which servers still accept.
	Unversioned bool
}

// Append appends the encoding of m to b.
func (m Message) Append(b []byte, transport Transport) []byte {
	if transport == Framed {
		start := len(b)
		b = m.Append(append(b, 0, 0, 0, 0), Plain)
		binary.BigEndian.PutUint32(b[start:], uint32(len(b)-start-4))
		return b
	}
	return m.Body.appendTo(m.appendHeader(b))
}

func (m Message) headerSize() int {
	if m.Unversioned {
		return 4 + len(m.Name) + 1 + 4
	}
	return 4 + 4 + len(m.Name) + 4
}

func (m Message) appendHeader(b []byte) []byte {
	if m.Unversioned {
		b = append(String(m.Name).appendTo(b), byte(m.Kind))
	} else {
		b = String(m.Name).appendTo(binary.BigEndian.AppendUint32(b, version1|uint32(m.Kind)))
	}
	return I32(m.Seq).appendTo(b)
}

func (v Bool) appendTo(b []byte) []byte {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}

func (v I8) appendTo(b []byte) []byte     { return append(b, byte(v)) }
func (v I16) appendTo(b []byte) []byte    { return binary.BigEndian.AppendUint16(b, uint16(v)) }
func (v I32) appendTo(b []byte) []byte    { return binary.BigEndian.AppendUint32(b, uint32(v)) }
func (v I64) appendTo(b []byte) []byte    { return binary.BigEndian.AppendUint64(b, uint64(v)) }
func (v Double) appendTo(b []byte) []byte { return I64(math.Float64bits(float64(v))).appendTo(b) }
func (v String) appendTo(b []byte) []byte { return append(I32(len(v)).appendTo(b), v...) }
func (v UUID) appendTo(b []byte) []byte   { return append(b, v[:]...) }
func (s Set) appendTo(b []byte) []byte    { return List(s).appendTo(b) }

// Append appends the encoding of s, which must hold no [Spooled], to b.
func (s Struct) Append(b []byte) []byte { return s.appendTo(b) }

func (s Struct) appendTo(b []byte) []byte {
	for _, f := range s {
		b = I16(f.ID).appendTo(append(b, byte(f.Value.Type())))
		b = f.Value.appendTo(b)
	}
	return append(b, byte(typeStop))
}

func (l List) appendTo(b []byte) []byte {
	b = I32(len(l.Items)).appendTo(append(b, byte(l.Elem)))
	for _, item := range l.Items {
		b = item.appendTo(b)
	}
	return b
}

func (m Map) appendTo(b []byte) []byte {
	b = I32(len(m.Entries)).appendTo(append(b, byte(m.Key), byte(m.Elem)))
	for _, e := range m.Entries {
		b = e.Value.appendTo(e.Key.appendTo(b))
	}
	return b
}
