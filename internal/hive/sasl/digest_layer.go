package sasl

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/hmac"
	"crypto/md5"
	"encoding/binary"
	"hash"
	"slices"

	"github.com/lakegate/lakegate/internal/errs"
)

// digestCipher is the one that the RFC requires of everyone, and that Java prefers.
const digestCipher = "3des"

// A frame is the message, padding and a MAC, which may be encrypted together, and then a trailer.
const (
	macSize        = 10
	trailerSize    = 6
	digestOverhead = des.BlockSize + macSize + trailerSize
)

// A direction is named as the RFC's keys name it.
type direction string

const (
	toServer direction = "client-to-server"
	toClient direction = "server-to-client"
)

// A flow is the state of one direction.
type flow struct {
	mac      hash.Hash
	cipher   cipher.BlockMode // which runs on from frame to frame
	sequence uint32
}

type digestLayer struct {
	out, in  flow
	maxPlain int
}

func (e *exchange) layer(out, in direction) Layer {
	if e.protection == Auth {
		return nil
	}
	return &digestLayer{e.flow(out, cipher.NewCBCEncrypter), e.flow(in, cipher.NewCBCDecrypter), e.peerMaxBuf - digestOverhead}
}

func (e *exchange) flow(d direction, chain func(cipher.Block, []byte) cipher.BlockMode) flow {
	signing := md5.Sum([]byte(string(e.secret[:]) + "Digest session key to " + string(d) + " signing key magic constant"))
	f := flow{mac: hmac.New(md5.New, signing[:]), cipher: noCipher{}}
	if e.protection == AuthConf {
		sealing := md5.Sum([]byte(string(e.secret[:]) + "Digest H(A1) to " + string(d) + " sealing key magic constant"))
		first, second := desKey(sealing[:7]), desKey(sealing[7:14])
		block, _ := des.NewTripleDESCipher(slices.Concat(first, second, first)) // which checks only the size
		f.cipher = chain(block, sealing[8:])
	}
	return f
}

// desKey spreads 56 bits over 8 bytes, whose last bits DES ignores.
func desKey(seven []byte) []byte {
	bits, key := binary.BigEndian.Uint64(append([]byte{0}, seven...)), make([]byte, 8)
	for i := range key {
		key[i] = byte(bits>>(7*(7-i))) << 1
	}
	return key
}

// noCipher leaves a frame as it is, with no padding.
type noCipher struct{}

func (noCipher) BlockSize() int              { return 1 }
func (noCipher) CryptBlocks(dst, src []byte) { copy(dst, src) }

// sign returns the MAC and the trailer of the next message.
func (f *flow) sign(message []byte) (mac, trailer []byte) {
	trailer = binary.BigEndian.AppendUint32([]byte{0, 1}, f.sequence)
	f.sequence++
	f.mac.Reset()
	f.mac.Write(trailer[2:])
	f.mac.Write(message)
	return f.mac.Sum(nil)[:macSize], trailer
}

func (l *digestLayer) MaxPlain() int { return l.maxPlain }

func (l *digestLayer) Wrap(plain []byte) ([]byte, error) {
	var padding []byte
	if size := l.out.cipher.BlockSize(); size > 1 {
		n := size - (len(plain)+macSize)%size
		padding = bytes.Repeat([]byte{byte(n)}, n)
	}
	mac, trailer := l.out.sign(plain)
	frame := slices.Concat(plain, padding, mac, trailer)
	body := frame[:len(frame)-trailerSize]
	l.out.cipher.CryptBlocks(body, body)
	return frame, nil
}

var errForgedFrame = errs.Unauthenticated.Errorf("a SASL frame was changed, repeated or lost on its way")

func (l *digestLayer) Unwrap(frame []byte) ([]byte, error) {
	if len(frame) == 0 { // as Java wraps nothing
		return nil, nil
	}
	size, blockSize := len(frame)-trailerSize, l.in.cipher.BlockSize()
	if size < macSize || size%blockSize != 0 {
		return nil, errForgedFrame
	}
	l.in.cipher.CryptBlocks(frame[:size], frame[:size])
	plain := frame[:size-macSize]
	if blockSize > 1 { // a wrong length fails as a wrong MAC does
		plain = plain[:max(0, len(plain)-int(plain[len(plain)-1]))]
	}
	if !hmac.Equal(frame[size-macSize:], slices.Concat(l.in.sign(plain))) {
		return nil, errForgedFrame
	}
	return plain, nil
}
