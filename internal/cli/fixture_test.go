package cli

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// serve runs "lakegate serve" until stop is called or the test ends, and returns its URL.
func serve(t *testing.T, args ...string) (url string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	logs, stderr := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- Run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), io.Discard, stderr)
		_ = stderr.Close()
	}()
	for lines := bufio.NewScanner(logs); lines.Scan(); {
		t.Log(lines.Text())
		if _, url, found := strings.Cut(lines.Text(), "url="); found {
			go func() { _, _ = io.Copy(io.Discard, logs) }()
			stop = sync.OnceFunc(func() {
				cancel()
				if got := <-status; got != exitOK {
					t.Errorf("serve exited with %d", got)
				}
			})
			t.Cleanup(stop) // or it could still be writing while its folder is removed
			return url, stop
		}
	}
	cancel()
	t.Fatalf("serve exited with %d", <-status)
	return "", nil
}

// serveConfig serves in the working folder until stop is called, and points the commands at the server.
func serveConfig(t *testing.T, config string) (url string, stop func()) {
	t.Helper()
	writeFile(t, "gate.yaml", config)
	url, stop = serve(t, "--config", "gate.yaml", "--data", "data")
	t.Setenv("LAKEGATE_SERVER", url)
	return url, stop
}

// serveCatalogs serves until the test ends, and points the commands at the server. DIR stands for its folder.
func serveCatalogs(t *testing.T, catalogs ...string) (url, dir string) {
	t.Helper()
	dir = t.TempDir()
	file := filepath.Join(dir, "gate.yaml")
	writeFile(t, file, strings.ReplaceAll("catalogs:\n  "+strings.Join(catalogs, "\n  "), "DIR", dir))
	url, _ = serve(t, "--config", file, "--data", dir)
	t.Setenv("LAKEGATE_SERVER", url)
	return url, dir
}

// serveBesideAnOutage serves a native catalog, and a metastore that is down.
func serveBesideAnOutage(t *testing.T) (url string) {
	t.Helper()
	url, _ = serveCatalogs(t, "lake: {type: native}",
		"hive: {type: hms, read_only: true, consistency: 2s, location: DIR/hive, uri: 'thrift://"+downServer(t)+"'}")
	return url
}

// downServer returns an address that hangs up on everyone.
func downServer(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantRun(t *testing.T, args string, status int, parts ...string) {
	t.Helper()
	var output strings.Builder
	if got := Run(t.Context(), strings.Fields(args), &output, &output); got != status {
		t.Errorf("lakegate %s: status %d, want %d: %s", args, got, status, &output)
	}
	wantText(t, output.String(), parts...)
}

func wantReply(t *testing.T, method, url, body string, status int, part string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if got, _ := io.ReadAll(resp.Body); resp.StatusCode != status || !strings.Contains(string(got), part) {
		t.Errorf("%s %s: got %d %s, want %d with %q", method, url, resp.StatusCode, got, status, part)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}
