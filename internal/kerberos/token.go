package kerberos

import (
	"bytes"
	"crypto/rand"
	"encoding/asn1"
	"encoding/binary"
	"slices"

	"github.com/jcmturner/gokrb5/v8/types"
)

// The kinds of token that establish a context.
const (
	requestToken = 1
	replyToken   = 2
)

// mechanism is Kerberos's object identifier, 1.2.840.113554.1.2.2, as DER.
var mechanism = []byte{0x06, 0x09, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x12, 0x01, 0x02, 0x02}

// frame makes a GSSAPI token of a Kerberos message.
func frame(kind byte, message []byte) ([]byte, error) {
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: slices.Concat(mechanism, []byte{kind, 0}, message)})
}

// unframe passes the Kerberos message in a token to parse.
func unframe(kind byte, token []byte, parse func([]byte) error) error {
	var outer asn1.RawValue
	rest, err := asn1.Unmarshal(token, &outer)
	message, ok := bytes.CutPrefix(outer.Bytes, slices.Concat(mechanism, []byte{kind, 0}))
	if err != nil || len(rest) > 0 || outer.Class != asn1.ClassApplication || outer.Tag != 0 || !ok {
		return errMalformed
	}
	return decode(func() error { return parse(message) })
}

// newSubkey returns a key for one connection, of the same cipher as like.
func newSubkey(like types.EncryptionKey) types.EncryptionKey {
	key := types.EncryptionKey{KeyType: like.KeyType, KeyValue: make([]byte, len(like.KeyValue))}
	rand.Read(key.KeyValue)
	return key
}

// firstSequence is not zero, which is left out of a message, and is small enough for peers that read it as signed.
func firstSequence() int64 {
	var b [4]byte
	rand.Read(b[:])
	return int64(binary.BigEndian.Uint32(b[:])>>2 | 1)
}
