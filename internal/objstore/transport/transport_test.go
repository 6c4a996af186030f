package transport_test

import (
	"bufio"
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// get returns the body at url, after pausing before it reads any.
func get(t *testing.T, client *http.Client, url string, pause time.Duration) (string, error) {
	t.Helper()
	resp, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	time.Sleep(pause)
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func newClient(t *testing.T, opts transport.Options) *http.Client {
	t.Helper()
	if opts.Dial == nil {
		opts.Dial = drivertest.DialLoopback
	}
	client, err := transport.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func TestCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	_, err := get(t, newClient(t, transport.Options{}), server.URL+"/?sig=hunter2", 0)
	if err == nil {
		t.Fatal("an unknown authority was trusted")
	}
	failure := objstore.TransportError(err)
	if text := failure.Error(); failure.Temporary || strings.Contains(text, "hunter2") ||
		!strings.Contains(text, server.Certificate().Subject.String()) || !strings.Contains(text, "ca_file") {
		t.Errorf("got %q, temporary: %v; want a lasting failure that names the certificate and ca_file", text, failure.Temporary)
	}

	caFile := filepath.Join(t.TempDir(), "ca.pem")
	write := func(content []byte) {
		if err := os.WriteFile(caFile, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	whole := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	write(whole)
	if _, err := get(t, newClient(t, transport.Options{CAFile: caFile}), server.URL, 0); err != nil {
		t.Error(err)
	}
	write(append(whole, whole[:100]...))
	if _, err := get(t, newClient(t, transport.Options{CAFile: caFile}), server.URL, 0); err != nil {
		t.Errorf("a bundle whose last certificate is broken: %v", err)
	}
	write([]byte("no certificate"))
	for _, bad := range []string{caFile, caFile + ".missing"} {
		if _, err := transport.New(transport.Options{CAFile: bad}); !errs.Is(err, errs.Invalid) || !strings.Contains(err.Error(), bad) {
			t.Errorf("got %v, want Invalid, naming %s", err, bad)
		}
	}
}

func TestRequestOnAReusedConnectionIsNotResent(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if len(r.TransferEncoding) > 0 || r.Header.Get("Content-Length") != "" {
			t.Errorf("a GET came with a body: %v %v", r.TransferEncoding, r.Header)
		}
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	client := newClient(t, transport.Options{})
	_, first := get(t, client, server.URL, 0)
	_, second := get(t, client, server.URL, 0)
	if first != nil || second == nil || requests.Load() != 2 {
		t.Errorf("got %v and %v from %d requests, want the second of two to fail", first, second, requests.Load())
	}
}

func TestStalls(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n"
	for name, c := range map[string]struct {
		pieces []string // of the reply, 20s apart
		pause  time.Duration
		stalls bool
	}{
		"no reply":      {stalls: true},
		"half a body":   {pieces: []string{head, "a"}, stalls: true},
		"a slow server": {pieces: []string{head, "a", "b", "c"}},
		"a slow reader": {pieces: []string{head, "abc"}, pause: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := net.Pipe()
				defer far.Close()
				go func() {
					_, err := http.ReadRequest(bufio.NewReader(far))
					for _, piece := range c.pieces {
						time.Sleep(20 * time.Second)
						_, writeErr := io.WriteString(far, piece)
						err = errors.Join(err, writeErr)
					}
					if err != nil {
						t.Error(err)
					}
				}()
				client := newClient(t, transport.Options{Dial: func(context.Context, string, string) (net.Conn, error) { return near, nil }})
				body, err := get(t, client, "http://127.0.0.1/", c.pause)
				if c.stalls && (err == nil || !strings.Contains(err.Error(), "no progress for 30s")) || !c.stalls && body != "abc" {
					t.Errorf("got %q, %v", body, err)
				}
			})
		})
	}
}
