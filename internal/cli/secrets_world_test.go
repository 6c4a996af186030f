package cli

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/credential/credentialtest"
)

// Every secret holds the marker, and characters that a URL encodes. It is valid base64, as an Azure key must be.
const (
	marker  = "MARKERxx"
	planted = marker + "+/x="
)

// A world is every server that lakegate gives a secret to: stores, token services, an upstream, an identity
// provider and a collector of traces. All that it issues is planted too. While it fails, it quotes each request.
type world struct {
	credentialtest.Server
	failing atomic.Bool
	objects sync.Map
	traces  credentialtest.Transcript
	echoed  credentialtest.Transcript
}

func newWorld(t *testing.T) *world {
	w := &world{}
	w.Server = credentialtest.Start(t, w.serve, w.serve)
	return w
}

func (w *world) serve(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	path := r.URL.Path
	if path == "/v1/traces" {
		_, _ = w.traces.Write(body)
		body = nil
	}
	switch {
	case w.failing.Load():
		w.echo(out, r, string(body))
	case strings.HasSuffix(path, "/token"):
		credentialtest.Grant(out, "token"+planted)
	case strings.HasPrefix(path, "/sts"):
		form, _ := url.ParseQuery(string(body))
		credentialtest.GrantKeys(out, form.Get("Action"), "issued"+marker, planted)
	case strings.HasPrefix(path, "/upstream/"):
		serveUpstream(out, r)
	case strings.HasPrefix(path, "/s3/"):
		w.serveS3(out, r, body)
	case path != "/v1/traces":
		http.NotFound(out, r)
	}
}

func serveUpstream(out http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/config"):
		fmt.Fprintf(out, `{"defaults": {"token": %q}}`, planted)
	case strings.HasSuffix(path, "/namespaces") && r.Method == http.MethodGet && !r.URL.Query().Has("parent"):
		fmt.Fprint(out, `{"namespaces": [["sales"]]}`)
	case strings.HasSuffix(path, "/namespaces") && r.Method == http.MethodGet:
		fmt.Fprint(out, `{"namespaces": []}`)
	case strings.HasSuffix(path, "/sales/tables") && r.Method == http.MethodGet:
		fmt.Fprint(out, `{"identifiers": [{"namespace": ["sales"], "name": "orders"}]}`)
	case strings.HasSuffix(path, "/sales/tables/orders"):
		fmt.Fprintf(out, `{"metadata-location": "s3://far/orders/metadata/1.metadata.json", "metadata": {"format-version": 1, "location": "s3://far/orders",
			"last-updated-ms": 1, "last-column-id": 0, "schema": {"type": "struct", "fields": []}, "partition-spec": []},
			"config": {"s3.secret-access-key": %[1]q}, "storage-credentials": [{"prefix": "s3://far", "config": {"s3.session-token": %[1]q}}]}`, planted)
	case strings.HasSuffix(path, "/namespaces/sales"):
		fmt.Fprint(out, `{"namespace": ["sales"], "properties": {}}`)
	default:
		out.WriteHeader(http.StatusNotFound)
		fmt.Fprint(out, `{"error": {"type": "NoSuchNamespaceException", "message": "absent"}}`)
	}
}

func (w *world) serveS3(out http.ResponseWriter, r *http.Request, body []byte) {
	stored, exists := w.objects.Load(r.URL.Path)
	switch {
	case r.Method == http.MethodPut:
		w.objects.Store(r.URL.Path, body)
	case r.Method == http.MethodDelete:
		w.objects.Delete(r.URL.Path)
	case exists:
		_, _ = out.Write(stored.([]byte))
	default:
		out.WriteHeader(http.StatusNotFound)
		fmt.Fprint(out, "<Error><Code>NoSuchKey</Code></Error>")
	}
}

// echo refuses a request in its own dialect.
func (w *world) echo(out http.ResponseWriter, r *http.Request, body string) {
	if !strings.Contains(r.Header.Get("Content-Type"), "form") {
		body = ""
	}
	text := fmt.Sprint(r.Header.Get("X-Amz-Security-Token"), " ", r.Header.Get("Authorization"), " ", r.URL.RawQuery, " ", body)
	fmt.Fprintln(&w.echoed, r.URL.Path, text)
	out.Header().Set("X-Ms-Error-Code", "AuthenticationFailed")
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/token"):
		out.Header().Set("Content-Type", "application/json")
		out.WriteHeader(http.StatusBadRequest)
		_ = json.MarshalWrite(out, map[string]string{"error": "invalid_client", "error_description": text})
	case strings.HasPrefix(path, "/upstream/"), strings.Contains(path, "/storage/v1/"):
		out.WriteHeader(http.StatusUnauthorized)
		_ = json.MarshalWrite(out, map[string]any{"error": map[string]string{"type": "NotAuthorizedException", "message": text}})
	default:
		out.WriteHeader(http.StatusForbidden)
		fmt.Fprint(out, "<Error><Code>ExpiredToken</Code><Message>")
		_ = xml.EscapeText(out, []byte(text))
		fmt.Fprint(out, "</Message></Error>")
	}
}
