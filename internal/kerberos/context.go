package kerberos

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/lakegate/lakegate/internal/errs"
)

// The flags of a wrap token.
const (
	sentByAcceptor = 1 << iota
	sealed
	acceptorSubkey
	knownFlags = 1<<iota - 1 // a receiver must ignore the others
)

const headerSize = 16

// MaxOverhead is the most that [Context.Wrap] adds: the header, its encrypted copy, a confounder and a checksum.
const MaxOverhead = 2*headerSize + 16 + 24

// Context protects the messages of one connection with RFC 4121's wrap tokens.
// They must arrive in order. One goroutine may wrap while another unwraps.
type Context struct {
	cipher  etype.EType
	key     []byte
	out, in direction
}

// direction is the state of the tokens that one side sends.
type direction struct {
	flags    byte
	usage    uint32
	sequence uint64
}

func newDirection(flags byte, first int64) direction {
	d := direction{flags: flags, usage: keyusage.GSSAPI_INITIATOR_SEAL, sequence: uint64(uint32(first))}
	if flags&sentByAcceptor != 0 {
		d.usage = keyusage.GSSAPI_ACCEPTOR_SEAL
	}
	return d
}

// header returns that of the next token, with no rotation.
func (d *direction) header(seal bool, extra int) []byte {
	flags := d.flags
	if seal {
		flags |= sealed
	}
	return binary.BigEndian.AppendUint64([]byte{0x05, 0x04, flags, 0xff, byte(extra >> 8), byte(extra), 0, 0}, d.sequence)
}

func newContext(key types.EncryptionKey, out, in direction) (*Context, error) {
	cipher, err := crypto.GetEtype(key.KeyType)
	if err != nil || !slices.Contains(ciphers, key.KeyType) {
		return nil, errs.Unauthenticated.Errorf("the session key has the encryption type %d, and lakegate takes only AES", key.KeyType)
	}
	return &Context{cipher: cipher, key: key.KeyValue, out: out, in: in}, nil
}

func (c *Context) checksumSize() int { return c.cipher.GetHMACBitLength() / 8 }

// Wrap signs a message, and encrypts it too if seal is set.
func (c *Context) Wrap(plain []byte, seal bool) ([]byte, error) {
	defer func() { c.out.sequence++ }()
	header := c.out.header(seal, 0)
	covered := slices.Concat(plain, header)
	if seal {
		_, body, err := c.cipher.EncryptMessage(c.key, covered, c.out.usage)
		return append(header, body...), err
	}
	checksum, err := c.cipher.GetChecksumHash(c.key, covered, c.out.usage)
	return slices.Concat(c.out.header(false, len(checksum)), plain, checksum), err
}

// Unwrap verifies the peer's next token, and returns its message and whether that was encrypted.
func (c *Context) Unwrap(token []byte) (plain []byte, wasSealed bool, _ error) {
	if len(token) < headerSize+c.checksumSize() {
		return nil, false, badToken("is cut short")
	}
	wasSealed = token[2]&sealed != 0
	extra, rotation := int(binary.BigEndian.Uint16(token[4:])), int(binary.BigEndian.Uint16(token[6:]))
	header, body := c.in.header(wasSealed, extra), token[headerSize:]
	header[2] |= token[2] &^ knownFlags
	switch {
	case !bytes.Equal(token[:4], header[:4]):
		return nil, false, badToken("is not the peer's")
	case !bytes.Equal(token[8:headerSize], header[8:]):
		return nil, false, badToken("is replayed or out of order")
	}
	if rotation %= len(body); rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}

	var intact bool
	if wasSealed {
		plain, intact = c.decrypt(body, header, extra)
	} else {
		plain = body[:len(body)-c.checksumSize()]
		clear(header[4:6]) // as it was signed
		intact = extra == c.checksumSize() && c.cipher.VerifyChecksum(c.key, slices.Concat(plain, header), body[len(plain):], c.in.usage)
	}
	if !intact {
		return nil, false, badToken("was changed on its way")
	}
	c.in.sequence++
	return plain, wasSealed, nil
}

func (c *Context) decrypt(body, header []byte, filler int) (plain []byte, intact bool) {
	if len(body) < c.cipher.GetConfounderByteSize()+filler+headerSize+c.checksumSize() {
		return nil, false
	}
	plain, err := c.cipher.DecryptMessage(c.key, body, c.in.usage)
	if err != nil || !bytes.HasSuffix(plain, header) {
		return nil, false
	}
	return plain[:len(plain)-headerSize-filler], true
}

func badToken(why string) error { return errs.Unauthenticated.Errorf("a GSSAPI token %s", why) }
