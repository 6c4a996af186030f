package kerberos

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/types"
)

func contexts(t testing.TB, cipher int32) (initiator, acceptor *Context) {
	t.Helper()
	key := types.EncryptionKey{KeyType: cipher, KeyValue: bytes.Repeat([]byte{7}, 32)}
	if cipher == etypeID.AES128_CTS_HMAC_SHA1_96 || cipher == etypeID.AES128_CTS_HMAC_SHA256_128 {
		key.KeyValue = key.KeyValue[:16]
	}
	up, down := newDirection(0, 5), newDirection(sentByAcceptor, 5)
	initiator, err := newContext(key, up, down)
	if err != nil {
		t.Fatal(err)
	}
	acceptor, _ = newContext(key, down, up)
	return initiator, acceptor
}

func rotated(token []byte, count int) []byte {
	body := token[headerSize:]
	cut := len(body) - count%len(body)
	out := slices.Concat(token[:headerSize], body[cut:], body[:cut])
	binary.BigEndian.PutUint16(out[6:], uint16(count))
	return out
}

func TestTokensOfEveryCipherSurviveAnyRotation(t *testing.T) {
	for _, cipher := range ciphers {
		sender, receiver := contexts(t, cipher)
		for _, seal := range []bool{false, true} {
			for _, rotation := range []int{0, 12, 28, 1000} {
				message := bytes.Repeat([]byte("plain"), rotation%13)
				token, err := sender.Wrap(message, seal)
				if err != nil || len(token) > len(message)+MaxOverhead || seal && bytes.Contains(token, []byte("plain")) {
					t.Fatalf("cipher %d, seal %t: wrapped as %q, %v", cipher, seal, token, err)
				}
				got, sealed, err := receiver.Unwrap(rotated(token, rotation))
				if err != nil || sealed != seal || !bytes.Equal(got, message) {
					t.Fatalf("cipher %d, seal %t, rotation %d: got %q, %t, %v", cipher, seal, rotation, got, sealed, err)
				}
			}
		}
	}
}

func TestFillerIsTakenOff(t *testing.T) {
	sender, receiver := contexts(t, ciphers[0])
	header := sender.out.header(true, 3)
	_, body, _ := sender.cipher.EncryptMessage(sender.key, slices.Concat([]byte("messageXXX"), header), sender.out.usage)
	if got, _, err := receiver.Unwrap(append(header, body...)); string(got) != "message" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnknownFlagsAreIgnoredButCovered(t *testing.T) {
	for _, seal := range []bool{false, true} {
		sender, receiver := contexts(t, ciphers[0])
		sender.out.flags |= 0x80
		token, _ := sender.Wrap([]byte("message"), seal)
		changed := slices.Clone(token)
		changed[2] ^= 0x40
		if _, _, err := receiver.Unwrap(changed); err == nil {
			t.Errorf("seal %t: a token with a changed flag was taken", seal)
		}
		if got, _, err := receiver.Unwrap(token); string(got) != "message" {
			t.Errorf("seal %t: got %q, %v", seal, got, err)
		}
	}
}

func TestOnlyThePeersNextTokenIsTaken(t *testing.T) {
	for _, seal := range []bool{false, true} {
		sender, receiver := contexts(t, ciphers[0])
		first, _ := sender.Wrap([]byte("first"), seal)
		second, _ := sender.Wrap([]byte("second"), seal)
		reflected, _ := receiver.Wrap([]byte("first"), seal)
		bad := [][]byte{second, reflected, slices.Concat(first[:headerSize], second[headerSize:])}
		for i := range first {
			changed := slices.Clone(first)
			changed[i] ^= 2
			bad = append(bad, changed, first[:i])
		}
		for _, token := range bad {
			if got, _, err := receiver.Unwrap(token); err == nil {
				t.Errorf("seal %t: %x was taken, as %q", seal, token, got)
			}
		}
		if _, _, err := receiver.Unwrap(first); err != nil {
			t.Error(err)
		}
		if _, _, err := receiver.Unwrap(first); err == nil {
			t.Errorf("seal %t: a token was taken twice", seal)
		}
	}
}

func FuzzUnwrap(f *testing.F) {
	for _, seal := range []bool{false, true} {
		sender, _ := contexts(f, ciphers[0])
		token, _ := sender.Wrap([]byte("message"), seal)
		f.Add(token)
	}
	f.Fuzz(func(t *testing.T, token []byte) {
		_, receiver := contexts(t, ciphers[0])
		if got, _, err := receiver.Unwrap(token); err == nil && string(got) != "message" {
			t.Errorf("%q was never sent", got)
		}
	})
}
