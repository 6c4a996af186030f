package sasl

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
)

func digestServer(offer Protection) *DigestServer {
	return NewDigestServer(offer, func(string) (string, error) { return "secret", nil })
}

// runDigest takes both sides through a login. edit may change each message on its way.
func runDigest(client, server Mechanism, edit *strings.Replacer) error {
	var message []byte
	for _, side := range []Mechanism{client, server, client, server, client} {
		out, _, err := side.Step(message)
		if err != nil {
			return err
		}
		message = []byte(edit.Replace(string(out)))
	}
	return nil
}

func digestLayers(t testing.TB, offer Protection) (client, server Layer) {
	t.Helper()
	c, s := DigestClient(`a "user"\`, "secret"), digestServer(offer)
	if err := runDigest(c, s, strings.NewReplacer()); err != nil {
		t.Fatal(err)
	}
	return c.Layer(), s.Layer()
}

const rfcResponse = `charset=utf-8,username="chris",realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",nc=00000001,` +
	`cnonce="OA6MHXh6VqTrRk",digest-uri="imap/elwood.innosoft.com",response=d388dad90d4bbd760a152321f2143af7,qop=auth`

func TestDigestAgreesWithTheRFCsExample(t *testing.T) {
	s := digestServer(Auth)
	s.nonce = "OA6MG9tEQGm2hh"
	out, done, err := s.Step([]byte(rfcResponse))
	if string(out) != "rspauth=ea40f60335c427b5527b84dbabcdfffd" || !done || err != nil || s.Layer() != nil {
		t.Errorf("got %s, %t, %v", out, done, err)
	}
}

func TestDigestRefusals(t *testing.T) {
	for _, tc := range []struct {
		password       string
		offer          Protection
		from, to, want string
	}{
		{"guess", Auth, "", "", "password is wrong"},
		{"secret", Auth, `,nonce="`, `,nonce="old`, "replay"},
		{"secret", Auth, "nc=00000001", "nc=00000002", "replay"},
		{"secret", AuthConf, `qop="auth-conf"`, `qop="auth"`, `"auth" is not offered`},
		{"secret", AnyProtection, "qop=auth-conf", "qop=auth-int", "password is wrong"},
		{"secret", AnyProtection, "qop=auth-conf", `qop="auth,auth-conf"`, "is not offered"},
		{"secret", AuthConf, "3des", "rc4-40", "no cipher in common"},
		{"secret", AuthInt, "md5-sess", "md5-sess,maxbuf=16", "maxbuf"},
		{"secret", Auth, "md5-sess", "md5", "lacks"},
		{"secret", Auth, "username=", `authzid="root",username=`, "another user"},
		{"secret", Auth, "username=", `username="root",USERNAME=`, "repeats"},
		{"secret", Auth, "username=", "username", "NAME=VALUE"},
		{"secret", Auth, "username=", strings.Repeat(" ", maxDirectives) + "username=", "too long"},
		{"secret", Auth, "rspauth=", "rspauth=0", "the server does not know"},
	} {
		err := runDigest(DigestClient("user", tc.password), digestServer(tc.offer), strings.NewReplacer(tc.from, tc.to))
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.30q for %q: got %v, want %q", tc.to, tc.from, err, tc.want)
		}
	}
}

func TestDigestProtectsFramesBothWays(t *testing.T) {
	for _, offer := range []Protection{Auth | AuthInt, AnyProtection} {
		client, server := digestLayers(t, offer)
		for _, size := range []int{13, 14, 15, client.MaxPlain()} {
			plain := bytes.Repeat([]byte("x"), size)
			for _, way := range [][2]Layer{{client, server}, {server, client}} {
				frame, _ := way[0].Wrap(plain)
				if hidden := !bytes.Contains(frame, plain); hidden != (offer == AnyProtection) || len(frame) > 65536 {
					t.Errorf("%s: a frame of %d bytes, hidden: %t", offer, len(frame), hidden)
				}
				if got, err := way[1].Unwrap(frame); err != nil || !bytes.Equal(got, plain) {
					t.Errorf("%s: %d bytes came back as %d, %v", offer, size, len(got), err)
				}
			}
		}
	}
}

func TestDigestRefusesChangedRepeatedAndReflectedFrames(t *testing.T) {
	for _, offer := range []Protection{AuthInt, AuthConf} {
		for i := 0; ; i++ {
			client, server := digestLayers(t, offer)
			frame, _ := client.Wrap([]byte("message"))
			if i < len(frame) {
				frame[i] ^= 1
				if _, err := server.Unwrap(frame); err == nil {
					t.Errorf("%s: a change in byte %d passed", offer, i)
				}
				continue
			}
			_, reflected := client.Unwrap(slices.Clone(frame))
			_, first := server.Unwrap(slices.Clone(frame))
			if _, again := server.Unwrap(frame); reflected == nil || first != nil || again == nil {
				t.Errorf("%s: reflected: %v; first: %v; again: %v", offer, reflected, first, again)
			}
			break
		}
	}
}

func FuzzDigestMessages(f *testing.F) {
	f.Add([]byte(rfcResponse))
	f.Add([]byte(`realm="a\"b", nonce = "n",,qop="auth, auth-conf",cipher="rc4,3des",maxbuf=25,algorithm=md5-sess`))
	f.Fuzz(func(t *testing.T, message []byte) {
		server := NewDigestServer(AnyProtection, func(string) (string, error) { return "unguessed", nil })
		server.nonce = "OA6MG9tEQGm2hh"
		if _, done, err := server.Step(message); done || err == nil {
			t.Error("the server let it in")
		}
		client := &digestClient{user: "user", password: "secret", cnonce: "c", started: true}
		if _, done, err := client.Step(message); done {
			t.Error("the client took it for proof")
		} else if err == nil && client.Layer() != nil && client.Layer().MaxPlain() <= 0 {
			t.Error("no message fits")
		}

		d, err := parseDirectives(message)
		maps.DeleteFunc(d, func(name, value string) bool { return value == "" || slices.Contains(bare, name) })
		if encoded := d.encode(); err == nil && len(encoded) <= maxDirectives {
			if again, err := parseDirectives(encoded); err != nil || !maps.Equal(again, d) {
				t.Errorf("%q came back as %q, %v", d, again, err)
			}
		}
	})
}

func FuzzDigestFrames(f *testing.F) {
	f.Add(make([]byte, 22))
	f.Fuzz(func(t *testing.T, frame []byte) {
		for _, offer := range []Protection{AuthInt, AuthConf} {
			_, server := digestLayers(t, offer)
			if _, err := server.Unwrap(slices.Clone(frame)); err == nil && len(frame) > 0 {
				t.Errorf("%s: a forged frame passed", offer)
			}
		}
	})
}
