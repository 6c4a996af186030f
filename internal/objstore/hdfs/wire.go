package hdfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxPacket is the longest reply that Hadoop's own client takes.
const maxPacket = 128 << 20

// The ids of packets that are no calls.
const (
	contextCall = -3
	saslCall    = -33
)

var errMalformed = errors.New("the reply is not a name node's")

// message is a protocol buffer. Its fields go by their numbers in Hadoop's .proto files.
type message []byte

func (m message) withBytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) withText(field protowire.Number, value string) message {
	return m.withBytes(field, []byte(value))
}

func (m message) withNumber(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) withFlag(field protowire.Number, value bool) message {
	return m.withNumber(field, protowire.EncodeBool(value))
}

// fields is a message, decoded one level deep.
type fields struct {
	numbers map[protowire.Number]uint64
	values  map[protowire.Number][]message
}

func (m message) decode() (fields, error) {
	f := fields{numbers: map[protowire.Number]uint64{}, values: map[protowire.Number][]message{}}
	for len(m) > 0 {
		field, kind, length := protowire.ConsumeField(m)
		if length < 0 {
			return fields{}, errMalformed
		}
		_, _, tag := protowire.ConsumeTag(m)
		switch kind {
		case protowire.VarintType:
			f.numbers[field], _ = protowire.ConsumeVarint(m[tag:])
		case protowire.BytesType:
			value, _ := protowire.ConsumeBytes(m[tag:])
			f.values[field] = append(f.values[field], value)
		}
		m = m[length:]
	}
	return f, nil
}

// value returns nil if the field is absent.
func (f fields) value(field protowire.Number) message {
	if values := f.values[field]; len(values) > 0 {
		return values[0]
	}
	return nil
}

// writePacket sends an RpcRequestHeaderProto and the parts that follow it.
func writePacket(w io.Writer, clientID []byte, call int32, parts ...message) error {
	const protocolBuffers, finalPacket = 2, 0
	header := message{}.withNumber(1, protocolBuffers).withNumber(2, finalPacket).
		withNumber(3, protowire.EncodeZigZag(int64(call))).withBytes(4, clientID)
	packet := protowire.AppendBytes(make([]byte, 4), header)
	for _, part := range parts {
		packet = protowire.AppendBytes(packet, part)
	}
	binary.BigEndian.PutUint32(packet, uint32(len(packet)-4))
	_, err := w.Write(packet)
	return err
}

// readPacket returns the reply to a call, or the [*exception] in its RpcResponseHeaderProto.
func readPacket(r io.Reader, call int32) (fields, error) {
	var length uint32
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return fields{}, fmt.Errorf("awaiting a reply: %w", err)
	} else if length > maxPacket {
		return fields{}, errMalformed
	}
	var packet bytes.Buffer // which grows only as bytes arrive
	if _, err := io.CopyN(&packet, r, int64(length)); err != nil {
		return fields{}, fmt.Errorf("reading a reply: %w", err)
	}
	encoded, n := protowire.ConsumeBytes(packet.Bytes())
	header, err := message(encoded).decode()
	switch {
	case n < 0 || err != nil:
		return fields{}, errMalformed
	case header.numbers[2] != 0:
		return fields{}, newException(string(header.value(4)), string(header.value(5)))
	case int32(header.numbers[1]) != call:
		return fields{}, errMalformed
	}
	body, n := protowire.ConsumeBytes(packet.Bytes()[n:])
	if n < 0 {
		return fields{}, errMalformed
	}
	return message(body).decode()
}
