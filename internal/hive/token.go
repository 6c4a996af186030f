package hive

import (
	"encoding/base64"
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// TokenKind is the kind by which Hive's clients select a token.
const TokenKind = "HIVE_DELEGATION_TOKEN"

// Token is one of Hadoop's delegation tokens.
type Token struct {
	Identifier    []byte            // an encoded [TokenID]
	Password      credential.Secret // raw bytes
	Kind, Service string
}

// ParseToken reads what get_delegation_token returns. No error quotes it.
func ParseToken(text string) (Token, error) {
	raw, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
	r := writableReader{rest: raw, failed: err != nil}
	t := Token{Identifier: []byte(r.text()), Password: credential.NewSecret(r.text()), Kind: r.text(), Service: r.text()}
	if !r.finished() {
		return Token{}, errs.Invalid.Errorf("malformed delegation token")
	}
	return t, nil
}

// Reveal returns t, password and all, as the methods for tokens take it.
func (t Token) Reveal() string {
	return base64.RawURLEncoding.EncodeToString(appendTexts(nil, string(t.Identifier), t.password(), t.Kind, t.Service))
}

// Login returns the user name and password that stand for t in DIGEST-MD5.
func (t Token) Login() (user, password string) {
	return base64.StdEncoding.EncodeToString(t.Identifier), base64.StdEncoding.EncodeToString([]byte(t.password()))
}

func (t Token) password() string {
	password, _ := t.Password.Reveal() // only a secret in a file can fail
	return password
}

// TokenID is all that a token says of itself.
type TokenID struct {
	Owner, Renewer string
	RealUser       string // who obtained it for the owner, if anyone did
	Issued         time.Time
	MaxExpiry      time.Time // past which no renewal reaches
	Sequence, Key  int32
}

const tokenVersion = 0

// ParseTokenID reads [Token.Identifier].
func ParseTokenID(identifier []byte) (TokenID, error) {
	r := writableReader{rest: identifier}
	version := r.number()
	id := TokenID{
		Owner: r.text(), Renewer: r.text(), RealUser: r.text(),
		Issued: time.UnixMilli(r.number()), MaxExpiry: time.UnixMilli(r.number()),
		Sequence: r.int32(), Key: r.int32(),
	}
	if version != tokenVersion || !r.finished() {
		return TokenID{}, errs.Invalid.Errorf("malformed delegation token")
	}
	return id, nil
}

// Encode returns id as [Token.Identifier].
func (id TokenID) Encode() []byte {
	b := appendTexts([]byte{tokenVersion}, id.Owner, id.Renewer, id.RealUser)
	for _, n := range []int64{id.Issued.UnixMilli(), id.MaxExpiry.UnixMilli(), int64(id.Sequence), int64(id.Key)} {
		b = appendNumber(b, n)
	}
	return b
}

// Hadoop writes a number from -112 to 127 as one byte. Any other gets a byte that
// counts down from one of these marks by its length, and then its bytes, inverted if it is negative.
const positiveMark, negativeMark = -112, -120

func appendNumber(b []byte, n int64) []byte {
	if n >= positiveMark && n <= math.MaxInt8 {
		return append(b, byte(n))
	}
	mark := positiveMark
	if n < 0 {
		mark, n = negativeMark, ^n
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	b = append(b, byte(mark-size))
	for i := size - 1; i >= 0; i-- {
		b = append(b, byte(n>>(8*i)))
	}
	return b
}

func appendTexts(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(appendNumber(b, int64(len(text))), text...)
	}
	return b
}

// writableReader reads Hadoop's encoding. What it returns after a failure means nothing.
type writableReader struct {
	rest   []byte
	failed bool
}

func (r *writableReader) finished() bool { return !r.failed && len(r.rest) == 0 }

func (r *writableReader) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(r.rest)) {
		r.failed = true
		return []byte{0}
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *writableReader) number() (n int64) {
	first := int64(int8(r.take(1)[0]))
	if first >= positiveMark {
		return first
	}
	size, inversion := positiveMark-first, int64(0)
	if first < negativeMark {
		size, inversion = negativeMark-first, -1
	}
	for _, b := range r.take(size) {
		n = n<<8 | int64(b)
	}
	return n ^ inversion
}

func (r *writableReader) int32() int32 {
	n := r.number()
	r.failed = r.failed || n != int64(int32(n))
	return int32(n)
}

func (r *writableReader) text() string { return string(r.take(r.number())) }
