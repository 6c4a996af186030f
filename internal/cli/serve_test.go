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
	"testing"
)

// serve runs "lakegate serve" until stop is called, and returns its URL.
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
			return url, func() {
				cancel()
				if got := <-status; got != exitOK {
					t.Errorf("serve exited with %d", got)
				}
			}
		}
	}
	cancel()
	t.Fatalf("serve exited with %d", <-status)
	return "", nil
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

func TestWithNoConfigurationATableOutlivesARestart(t *testing.T) {
	t.Chdir(t.TempDir())
	url, stop := serve(t)
	wantReply(t, "GET", url+"/healthz", "", 200, "ok")
	wantReply(t, "GET", url+"/readyz", "", 200, "ok")
	wantReply(t, "GET", url+"/v1/config", "", 200, `"prefix":"lake"`)
	wantReply(t, "GET", url+"/config", "", 404, "/v1/config")
	wantReply(t, "POST", url+"/v1/lake/namespaces", `{"namespace": ["sales"]}`, 200, "")
	wantReply(t, "POST", url+"/v1/lake/namespaces/sales/tables", `{"name": "orders", "schema": {"type": "struct", "fields": []}}`, 200, "")
	wantReply(t, "DELETE", url+"/v1/lake/namespaces/sales/tables/x/../orders", "", 400, "segment")
	stop()

	url, stop = serve(t)
	defer stop()
	wantReply(t, "GET", url+"/v1/lake/namespaces/sales/tables/orders", "", 200, "/lakegate-data/warehouse/lake/sales.db/orders-")
}

func TestAMetastoreThatIsDownAffectsOnlyItsCatalog(t *testing.T) {
	// This metastore hangs up on everyone.
	down, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer down.Close()
	go func() {
		for conn, err := down.Accept(); err == nil; conn, err = down.Accept() {
			_ = conn.Close()
		}
	}()
	dir := t.TempDir()
	file := filepath.Join(dir, "gate.yaml")
	text := "catalogs:\n  lake: {type: native}\n  hive: {type: hms, location: " + dir + "/hive, uri: 'thrift://" + down.Addr().String() + "'}"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}

	url, stop := serve(t, "--config", file, "--data", dir)
	defer stop()
	wantReply(t, "GET", url+"/v1/config", "", 400, "one of hive, lake")
	wantReply(t, "GET", url+"/v1/config?warehouse=hive", "", 200, `"prefix":"hive"`)
	wantReply(t, "GET", url+"/v1/hive/namespaces/a/tables/b", "", 503, "ServiceUnavailableException")
	wantReply(t, "GET", url+"/v1/lake/namespaces", "", 200, `"namespaces":[]`)
	wantReply(t, "GET", url+"/readyz", "", 200, "ok")
}

func TestExitStatuses(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, tc := range []struct {
		args   string
		status int
		output string
	}{
		{"version", exitOK, "lakegate version"},
		{"", exitOK, "serve"},
		{"serv", exitUsage, "Did you mean"},
		{"serve --lisen x", exitUsage, "lakegate serve --help"},
		{"serve extra", exitUsage, "extra"},
		{"serve --hms thrift://127.0.0.1:1", exitUsage, "--location: is required"},
		{"serve --config absent.yaml", exitFailure, "absent.yaml"},
		{"serve --listen :0", exitFailure, "--insecure"},
		{"serve --listen 127.0.0.1:0 --location s3://bucket/x", exitFailure, "s3://bucket/x"},
	} {
		var output strings.Builder
		if status := Run(t.Context(), strings.Fields(tc.args), &output, &output); status != tc.status || !strings.Contains(output.String(), tc.output) {
			t.Errorf("lakegate %s: status %d and\n%s\nwant %d and %q", tc.args, status, &output, tc.status, tc.output)
		}
	}
}
