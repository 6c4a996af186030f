package sasl

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// scripted is a peer that says what it is given, and takes only so many bytes.
type scripted struct {
	net.Conn
	says   io.Reader
	heard  bytes.Buffer
	room   int
	closed bool
}

func saying(parts ...string) *scripted {
	return &scripted{says: strings.NewReader(strings.Join(parts, "")), room: 1 << 20}
}

func (s *scripted) Read(p []byte) (int, error) { return s.says.Read(p) }
func (s *scripted) Close() error               { s.closed = true; return nil }

func (s *scripted) Write(p []byte) (int, error) {
	n, _ := s.heard.Write(p[:min(len(p), s.room-s.heard.Len())])
	if n < len(p) {
		return n, io.ErrClosedPipe
	}
	return n, nil
}

func message(s status, payload string) string {
	var b strings.Builder
	_ = send(&b, s, []byte(payload))
	return b.String()
}

func framed(body string) string { return message(0, body)[1:] }

// password is done once its peer says "open". Its layer puts a mark before each four bytes.
type password struct{ bare bool }

func (password) Name() string                         { return "TEST" }
func (password) Step(in []byte) ([]byte, bool, error) { return nil, string(in) == "open", nil }
func (password) MaxPlain() int                        { return 4 }
func (password) Wrap(plain []byte) ([]byte, error)    { return append([]byte("!"), plain...), nil }

func (password) Unwrap(frame []byte) ([]byte, error) {
	if plain, ok := bytes.CutPrefix(frame, []byte("!")); ok {
		return plain, nil
	}
	return frame, errors.New("no mark")
}

func (p password) Layer() Layer {
	if p.bare {
		return nil
	}
	return p
}

var opened = message(start, "TEST") + message(complete, "open")

func serve(t *testing.T, peer net.Conn, m Mechanism) (*Conn, error) {
	return Server(t.Context(), peer, []Mechanism{m, NewDigestServer(AnyProtection, func(string) (string, error) { return "secret", nil })}, 8)
}

func TestAServerTellsAClientWhyItIsRefused(t *testing.T) {
	for words, sent := range map[string]string{
		"does not speak SASL":           "\x80\x01\x00\x01",
		"out of order":                  message(proceed, "open"),
		"is not offered: use TEST or ":  message(start, "PLAIN"),
		"has 4294967295 bytes, and the": message(start, "TEST") + "\x02\xff\xff\xff\xff",
		"too many steps":                message(start, "TEST") + strings.Repeat(message(complete, "shut"), maxSteps+1),
	} {
		peer := saying(sent, "\x00")
		_, err := serve(t, peer, password{})
		if !errs.Is(err, errs.Unauthenticated) || !peer.closed || !strings.HasSuffix(peer.heard.String(), message(bad, err.Error())) ||
			!strings.Contains(err.Error(), words) {
			t.Errorf("got %v, and the client heard %q; want %q", err, &peer.heard, words)
		}
	}
}

func TestAClientIsNotDoneUntilBothSidesAre(t *testing.T) {
	for words, sent := range map[string]string{
		"without proving who it is":  message(complete, ""),
		"goes on after the last":     message(proceed, "open") + message(proceed, ""),
		"refused the login: go away": message(proceed, "open") + message(bad, "go\naway"),
		"the connection ended":       message(proceed, "open"),
	} {
		if _, err := Client(t.Context(), saying(sent), password{}, 8); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestAStalledNegotiationTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, side := range []func(context.Context, net.Conn) (*Conn, error){
			func(ctx context.Context, c net.Conn) (*Conn, error) { return Client(ctx, c, password{}, 8) },
			func(ctx context.Context, c net.Conn) (*Conn, error) { return Server(ctx, c, nil, 8) },
		} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			near, _ := net.Pipe()
			if _, err := side(ctx, near); !errors.Is(err, context.DeadlineExceeded) || !errs.Is(err, errs.Unavailable) {
				t.Errorf("got %v", err)
			}
			cancel()
		}
	})
}

func TestFramesAreOneStream(t *testing.T) {
	for _, c := range []struct {
		bare          bool
		frames, plain string
		failure       string
	}{
		{true, framed("longer than the limit") + framed("") + framed("."), "longer than the limit.", ""},
		{true, framed("cut")[:6], "cu", "unexpected EOF"},
		{false, framed("!a") + framed("!") + framed("!b"), "ab", ""},
		{false, framed("!a") + framed("!cut")[:6], "a", "unexpected EOF"},
		{false, framed("forged"), "", "no mark"},
		{false, framed("!too large"), "", "the limit is 8"},
	} {
		conn, err := serve(t, saying(opened, c.frames), password{c.bare})
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(conn)
		if string(got) != c.plain || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%q: got %q, %v", c.frames, got, err)
		}
	}
}

func TestAWriteCountsOnlyWholeFrames(t *testing.T) {
	want := framed("!abcd") + framed("!ef")
	for room, count := range map[int]int{8: 0, 9: 4, len(want) - 1: 4, len(want): 6} {
		peer := &scripted{room: room}
		n, err := (&Conn{Conn: peer, layer: password{}}).Write([]byte("abcdef"))
		if n != count || (err == nil) != (n == 6) || peer.heard.String() != want[:room] {
			t.Errorf("with room for %d: wrote %d as %q, %v", room, n, &peer.heard, err)
		}
	}
}

func FuzzNegotiation(f *testing.F) {
	f.Add(opened+framed("!call"), false)
	f.Add(opened+framed("call"), true)
	f.Add(message(proceed, "open")+message(complete, "")+framed("!reply"), false)
	f.Add(message(start, "DIGEST-MD5")+message(proceed, "")+message(proceed, `username="a",qop=auth`), false)
	f.Fuzz(func(t *testing.T, sent string, bare bool) {
		server, _ := serve(t, saying(sent), password{bare})
		client, _ := Client(t.Context(), saying(sent), password{bare}, 8)
		for _, conn := range []*Conn{server, client} {
			if conn == nil {
				continue
			}
			if got, _ := io.ReadAll(conn); !strings.Contains(sent, "open") || len(got) > len(sent) {
				t.Errorf("the peer was let in, and said %q", got)
			}
		}
	})
}
