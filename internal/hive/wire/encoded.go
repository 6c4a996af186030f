package wire

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
)

// Encoded is the body of a message, ready to be sent any number of times.
type Encoded struct {
	bytes   []byte
	spool   Spooled
	spoolAt int // where in bytes its items belong
}

// Encode encodes s, which may hold one [Spooled].
func Encode(s Struct) Encoded {
	var e Encoded
	e.add(s)
	return e
}

func (e *Encoded) add(s Struct) {
	for _, f := range s {
		e.bytes = I16(f.ID).appendTo(append(e.bytes, byte(f.Value.Type())))
		switch v := f.Value.(type) {
		case Struct:
			e.add(v)
		case Spooled:
			e.bytes = I32(v.len).appendTo(append(e.bytes, byte(TypeStruct)))
			e.spool, e.spoolAt = v, len(e.bytes)
		default:
			e.bytes = v.appendTo(e.bytes)
		}
	}
	e.bytes = append(e.bytes, byte(typeStop))
}

// FirstID returns the id of the first field, or 0 if there is none. In a reply, any other is an exception's.
func (e Encoded) FirstID() int16 {
	const header = 3 // a type and an id
	if len(e.bytes) < header {
		return 0
	}
	return int16(binary.BigEndian.Uint16(e.bytes[1:]))
}

// Size returns the length in bytes.
func (e Encoded) Size() int64 { return int64(len(e.bytes)) + e.spool.size }

// Compact returns e wholly in memory, and in no more of it than it needs.
func (e Encoded) Compact() (Encoded, error) {
	all := make([]byte, e.Size())
	_, err := io.ReadFull(e.reader(), all)
	return Encoded{bytes: all}, err
}

func (e Encoded) reader() io.Reader {
	if e.spool.file == nil {
		return bytes.NewReader(e.bytes)
	}
	return io.MultiReader(bytes.NewReader(e.bytes[:e.spoolAt]), e.spool.reader(), bytes.NewReader(e.bytes[e.spoolAt:]))
}

// Writer writes messages whose bodies are already encoded.
type Writer struct {
	dst       io.Writer
	transport Transport
	buf       []byte
}

// NewWriter returns a Writer that keeps at most a small buffer between messages.
func NewWriter(dst io.Writer, transport Transport) *Writer {
	return &Writer{dst: dst, transport: transport}
}

// Write writes the header of m, and then body in place of its own.
func (w *Writer) Write(m Message, body Encoded) (err error) {
	w.buf = w.buf[:0]
	if w.transport == Framed {
		w.buf = binary.BigEndian.AppendUint32(w.buf, uint32(int64(m.headerSize())+body.Size()))
	}
	w.buf = m.appendHeader(w.buf)
	switch {
	case body.spool.file != nil:
		_, err = io.Copy(w.dst, io.MultiReader(bytes.NewReader(w.buf), body.reader()))
	case len(body.bytes) > chunkSize:
		_, err = (&net.Buffers{w.buf, body.bytes}).WriteTo(w.dst)
	default:
		w.buf = append(w.buf, body.bytes...)
		_, err = w.dst.Write(w.buf)
	}
	return err
}
