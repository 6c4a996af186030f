//go:build interop

package rig

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
)

// Caller is an HTTP client of one server. A route is a method and what follows URL, as in "GET /v1/config".
type Caller struct {
	URL    string
	Client *http.Client // by default one that keeps no connection, and so outlives a restart of the server
	Header http.Header  // further ones
}

var unpooled = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Try sends a request, whose body is JSON or empty. It is safe in any goroutine.
func (c Caller) Try(ctx context.Context, route, body string) (status int, reply string, _ error) {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("Content-Type", "application/json")
	maps.Copy(req.Header, c.Header)
	resp, err := cmp.Or(c.Client, unpooled).Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text), err
}

// Want returns the reply to a request, and ends the test unless that has the status and holds each of the parts.
func (c Caller) Want(t testing.TB, route, body string, status int, parts ...string) string {
	t.Helper()
	got, reply, err := c.Try(t.Context(), route, body)
	if err != nil {
		t.Fatalf("%s: %v", route, err)
	}
	if got != status {
		t.Fatalf("%s: got %d, want %d: %s", route, got, status, reply)
	}
	for _, part := range parts {
		if !strings.Contains(reply, part) {
			t.Fatalf("%s: want %q in: %s", route, part, reply)
		}
	}
	return reply
}
