package hive_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/hive"
)

var (
	sampleTokenID = hive.TokenID{
		Owner: "alice", Renewer: "yarn", Issued: time.UnixMilli(0x0190_0000_0001), MaxExpiry: time.UnixMilli(128), Sequence: -112, Key: -113,
	}
	sampleToken = hive.Token{Identifier: sampleTokenID.Encode(), Password: credential.NewSecret("hunter2"), Kind: hive.TokenKind}
)

func TestATokensIdentifierIsInHadoopsEncoding(t *testing.T) {
	const want = "\x00\x05alice\x04yarn\x00" + "\x8a\x01\x90\x00\x00\x00\x01" + "\x8f\x80" + "\x90" + "\x87\x70"
	if got := sampleTokenID.Encode(); string(got) != want {
		t.Errorf("got %q", got)
	}
	if got, err := hive.ParseTokenID([]byte(want)); err != nil || got != sampleTokenID {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, malformed := range []string{"", want[:len(want)-1], want + "x", "\x01" + want[1:], "\x00\xffalice"} {
		if _, err := hive.ParseTokenID([]byte(malformed)); err == nil {
			t.Errorf("%q passed", malformed)
		}
	}
}

func TestATokenPrintsWithoutItsPassword(t *testing.T) {
	if printed := fmt.Sprintf("%+v", sampleToken); strings.Contains(printed, "hunter2") {
		t.Error(printed)
	}
}

func FuzzToken(f *testing.F) {
	f.Add(sampleToken.Reveal(), sampleToken.Identifier)
	f.Fuzz(func(t *testing.T, text string, identifier []byte) {
		if parsed, err := hive.ParseToken(text); err == nil {
			again, err := hive.ParseToken(parsed.Reveal())
			if err != nil || again.Reveal() != parsed.Reveal() || !bytes.Equal(again.Identifier, parsed.Identifier) {
				t.Errorf("%v came back as %v, %v", parsed, again, err)
			}
		}
		if id, err := hive.ParseTokenID(identifier); err == nil {
			if again, err := hive.ParseTokenID(id.Encode()); err != nil || again != id {
				t.Errorf("%v came back as %v, %v", id, again, err)
			}
		}
	})
}
