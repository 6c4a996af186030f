package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/config"
)

const oneClient = "auth: {clients: {etl: {secret: x}}}\n"

func parseWithData(t *testing.T, text string) *config.Config {
	t.Helper()
	cfg, err := config.Parse("gate.yaml", []byte(text), config.Flags{Data: t.TempDir(), Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// statusAsHost serves one request for /healthz that calls the server host.
func statusAsHost(t *testing.T, cfg *config.Config, insecure bool, host string) int {
	t.Helper()
	a, err := New(t.Context(), cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := Listen(cfg, insecure)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- a.Serve(ctx, listener, insecure, nil) }()
	defer func() {
		stop()
		if err := errors.Join(<-stopped, a.Close()); err != nil {
			t.Error(err)
		}
	}()

	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+listener.Addr().String()+"/healthz", nil)
	req.Host = host
	req.Header.Set("Origin", "http://"+host)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode
}

func TestAStrangeHostIsRefusedOnlyWhereLoopbackIsTheProtection(t *testing.T) {
	for _, tc := range []struct {
		text     string
		insecure bool
		want     int
	}{
		{"", false, http.StatusForbidden},
		{"", true, http.StatusOK},
		{"public_url: https://gate.test", false, http.StatusOK},
		{oneClient, false, http.StatusOK},
	} {
		if got := statusAsHost(t, parseWithData(t, tc.text), tc.insecure, "gate.test"); got != tc.want {
			t.Errorf("%+v: got %d", tc, got)
		}
	}
}

func TestOnlyAuthLetsHTTPLeaveLoopback(t *testing.T) {
	for text, want := range map[string]string{"": "add an auth section", oneClient: "bind"} {
		cfg := parseWithData(t, text)
		cfg.Listen = "192.0.2.1:0" // which no machine has, so that nothing is opened
		if _, err := Listen(cfg, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTokensInClearTextOffLoopbackGetAWarning(t *testing.T) {
	for _, tc := range []struct {
		text string
		ip   net.IP
		want bool
	}{
		{oneClient, net.IPv4zero, true},
		{oneClient + "public_url: http://gate.test", net.IPv4zero, true},
		{oneClient + "public_url: https://gate.test", net.IPv4zero, false},
		{oneClient + "tls: {cert_file: a, key_file: b}", net.IPv4zero, false},
		{oneClient, net.IPv6loopback, false},
	} {
		var log strings.Builder
		a := App{cfg: parseWithData(t, tc.text), log: slog.New(slog.NewTextHandler(&log, nil))}
		if a.warnOfClearText(&net.TCPAddr{IP: tc.ip}); strings.Contains(log.String(), "clear text") != tc.want {
			t.Errorf("%+v: logged %q", tc, &log)
		}
	}
}
