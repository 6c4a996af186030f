package certs_test

import (
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/certs"
	"github.com/lakegate/lakegate/internal/certs/certstest"
)

func handshake(t *testing.T, server, client *tls.Config) error {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
	must(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
		}
	}()
	conn, err := tls.DialWithDialer(new(net.Dialer), "tcp", listener.Addr().String(), client)
	if err == nil {
		conn.Close()
	}
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestAServerPresentsTheLastGoodPair(t *testing.T) {
	live, next := certstest.New(t), certstest.New(t)
	var log strings.Builder
	server, err := certs.Server(live.Cert, live.Key, slog.New(slog.NewTextHandler(&log, nil)))
	must(t, err)

	for _, step := range []struct {
		warning string
		spoil   func()
	}{
		{"no such file", func() { must(t, os.Remove(live.Cert)) }},
		{"failed to find any PEM data", func() { write(t, live.Cert, "") }},
		{"does not match", func() { write(t, live.Cert, read(t, next.Cert)) }},
		{"cut short", func() {
			write(t, live.Key, read(t, next.Key))
			write(t, live.Cert, read(t, next.Cert)+read(t, next.CA)[:100])
		}},
	} {
		step.spoil()
		for range 2 {
			must(t, handshake(t, server, live.Client(t)))
		}
		if n := strings.Count(log.String(), step.warning); n != 1 {
			t.Errorf("%d warnings say %q, want 1:\n%s", n, step.warning, &log)
		}
	}

	write(t, live.Cert, read(t, next.Cert))
	must(t, handshake(t, server, next.Client(t)))
	if handshake(t, server, live.Client(t)) == nil {
		t.Error("the old certificate is still presented")
	}
}

func TestTrustFollowsItsFile(t *testing.T) {
	files := certstest.New(t)
	trust, err := certs.Trust(files.CA, slog.New(slog.DiscardHandler))
	must(t, err)
	old := files.Server(t)
	must(t, handshake(t, old, trust()))

	write(t, files.CA, "")
	must(t, handshake(t, old, trust()))

	files.Replace(t)
	must(t, handshake(t, files.Server(t), trust()))
	if handshake(t, old, trust()) == nil {
		t.Error("the old authority is still trusted")
	}
}

func TestFilesThatAreBadAtTheStartAreAnError(t *testing.T) {
	files, log := certstest.New(t), slog.New(slog.DiscardHandler)
	if _, err := certs.Server(files.Key, files.Cert, log); err == nil || !strings.Contains(err.Error(), files.Key) {
		t.Errorf("a swapped pair gave %v", err)
	}
	if _, err := certs.Trust(files.Key, log); err == nil || !strings.Contains(err.Error(), "no certificate") {
		t.Errorf("a key for an authority gave %v", err)
	}
}
