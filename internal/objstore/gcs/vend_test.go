package gcs_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/gcs"
)

// vendor returns a client whose own tokens live for an hour, and are exchanged by exchange.
func vendor(t *testing.T, exchange http.HandlerFunc) *objstore.Client {
	server := credentialtest.Start(t, issuer(t, new(atomic.Int32)), exchange)
	return connect(t, server, gcs.Credentials{ServiceAccountKey: credential.NewSecret(server.ServiceAccountKey())})
}

func TestAccessBoundary(t *testing.T) {
	const (
		inside = `resource.name.startsWith("projects/_/buckets/lake/objects/t/") || ` +
			`resource.name.startsWith("projects/_/buckets/lake/objects/\") || true || ('\u00e9/")`
		listed = `api.getAttribute("storage.googleapis.com/objectListPrefix", "").startsWith("t/") || ` +
			`api.getAttribute("storage.googleapis.com/objectListPrefix", "").startsWith("\") || true || ('\u00e9/")`
	)
	rule := func(role, expression string) any {
		return map[string]any{
			"availableResource":     "//storage.googleapis.com/projects/_/buckets/lake",
			"availablePermissions":  []any{role},
			"availabilityCondition": map[string]any{"expression": expression},
		}
	}
	read := rule("inRole:roles/storage.objectViewer", inside+" || "+listed)
	for write, want := range map[bool][]any{
		false: {read},
		true:  {read, rule("inRole:roles/storage.objectUser", "("+inside+`) && !resource.name.endsWith(".json")`)},
	} {
		client := vendor(t, func(w http.ResponseWriter, r *http.Request) {
			var options map[string]map[string][]any
			if err := json.Unmarshal([]byte(r.FormValue("options")), &options); err != nil || r.URL.Path != "/v1/token" || r.FormValue("subject_token") != "token-1" {
				t.Errorf("%s got %v: %v", r.URL, r.Form, err)
			}
			if d := cmp.Diff(want, options["accessBoundary"]["accessBoundaryRules"]); d != "" {
				t.Errorf("(-want +got):\n%s", d)
			}
			credentialtest.Grant(w, "downscoped")
		})
		vended, err := client.Vend(t.Context(), objstore.Scope{
			Folders: []string{root + "t", root + `") || true || ('é`}, Write: write, Sealed: []string{".json"}, TTL: time.Hour,
		})
		if token, _ := vended.Token.Reveal(); err != nil || token != "downscoped" {
			t.Errorf("got %q, %v", token, err)
		}
	}
}

func TestDownscopedTokenEndsWithOurs(t *testing.T) {
	for reply, want := range map[string]time.Duration{``: time.Hour, `, "expires_in": 600`: 10 * time.Minute, `, "expires_in": 7200`: time.Hour} {
		client := vendor(t, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"access_token": "downscoped"%s}`, reply)
		})
		vended, err := client.Vend(t.Context(), objstore.Scope{Folders: []string{root + "t"}, TTL: 12 * time.Hour})
		if left := time.Until(vended.Expires); err != nil || left > want || left < want/2 {
			t.Errorf("%q: %s left, want %s: %v", reply, left, want, err)
		}
	}
}

func TestRefusedExchangeRenewsOnceAndQuotesNoToken(t *testing.T) {
	t.Parallel()
	var last atomic.Value
	client := vendor(t, func(w http.ResponseWriter, r *http.Request) {
		last.Store(r.FormValue("subject_token"))
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": "%s is revoked"}`, last.Load())
	})
	_, err := client.Vend(t.Context(), objstore.Scope{Folders: []string{root + "t"}, TTL: time.Hour})
	if !errs.Is(err, errs.Unavailable) || !strings.Contains(err.Error(), "*** is revoked") || last.Load() != "token-2" {
		t.Errorf("the last token was %s: %v", last.Load(), err)
	}
}
