package gcs_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/gcs"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

const root = "gs://lake/"

func connect(t *testing.T, server credentialtest.Server, credentials gcs.Credentials) *objstore.Client {
	t.Helper()
	driver, err := gcs.New(gcs.Options{
		Store:    objstore.Location{Scheme: objstore.SchemeGCS, Bucket: "lake"},
		Endpoint: server.URL, Credentials: credentials, Logger: slog.New(slog.DiscardHandler),
		Transport: transport.Options{CAFile: server.CAFile, Dial: drivertest.DialLoopback},
	})
	if err != nil {
		t.Fatal(err)
	}
	return drivertest.Client(t, root, driver)
}

func anonymous(t *testing.T, store http.HandlerFunc) *objstore.Client {
	t.Helper()
	return connect(t, credentialtest.Start(t, nil, store), gcs.Credentials{})
}

func replying(t *testing.T, status int, body string) *objstore.Client {
	t.Helper()
	return anonymous(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

// issuer grants token-1, token-2 and so on to the service account.
func issuer(t *testing.T, issued *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		claims, err := base64.RawURLEncoding.DecodeString(strings.Split(r.FormValue("assertion"), ".")[1])
		if !bytes.Contains(claims, []byte(`"iss":"gate@example.com"`)) || !r.Close {
			t.Errorf("the token endpoint got %s, %v; the connection closes: %t", claims, err, r.Close)
		}
		credentialtest.Grant(w, fmt.Sprint("token-", issued.Add(1)))
	}
}

func TestTokenExpiresDuringADelete(t *testing.T) {
	t.Parallel()
	var issued, deleted atomic.Int32
	server := credentialtest.Start(t, issuer(t, &issued), func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodGet:
			fmt.Fprint(w, `{"kind": "storage#objects", "items": [{"name": "t/0"}`)
			for i := 1; i < 40; i++ {
				fmt.Fprintf(w, `, {"name": "t/%d"}`, i)
			}
			fmt.Fprint(w, "]}")
		case deleted.Load() >= 10 && r.Header.Get("Authorization") != "Bearer token-2":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			deleted.Add(1)
		}
	})
	client := connect(t, server, gcs.Credentials{ServiceAccountKey: credential.NewSecret(server.ServiceAccountKey())})
	if _, err := client.DeleteAll(t.Context(), root+"t", objstore.DeleteAllOptions{}); err != nil || deleted.Load() != 40 || issued.Load() != 2 {
		t.Errorf("deleted %d of 40 with %d tokens, want 2: %v", deleted.Load(), issued.Load(), err)
	}
}

func TestChainIsUsedOnlyWhenAskedFor(t *testing.T) {
	var (
		issued atomic.Int32
		got    string
	)
	server := credentialtest.Start(t, issuer(t, &issued), func(_ http.ResponseWriter, r *http.Request) { got = r.Header.Get("Authorization") })
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", credentialtest.File(t, server.ServiceAccountKey())) // and so no metadata service
	for chain, want := range map[bool]string{false: "", true: "Bearer token-1"} {
		if err := connect(t, server, gcs.Credentials{Default: chain}).Delete(t.Context(), root+"a"); err != nil || got != want {
			t.Errorf("asked for the chain: %t; sent %q, want %q: %v", chain, got, want, err)
		}
	}
}

func TestOutputOfACredentialProgramIsNotQuoted(t *testing.T) {
	server := credentialtest.Start(t, nil, http.NotFound)
	t.Setenv("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES", "1")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", credentialtest.File(t, fmt.Sprintf(`{
		"type": "external_account", "audience": "a", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
		"token_url": %q, "credential_source": {"executable": {"command": "echo hunter2"}}}`, server.URL)))
	err := connect(t, server, gcs.Credentials{Default: true}).Delete(t.Context(), root+"a")
	if text := fmt.Sprint(err); !strings.Contains(text, "unable to parse") || strings.Contains(text, "hunter2") {
		t.Errorf("got %v, want the cause without the output", err)
	}
}

func TestOnlyAMissingObjectIsAbsent(t *testing.T) {
	document := func(message string) string {
		return fmt.Sprintf(`{"error": {"code": 404, "message": %q, "errors": [{"reason": "notFound"}]}}`, message)
	}
	for body, want := range map[string]errs.Kind{
		document("No such object: lake/a"):               errs.NotFound,
		"No such object: lake/a":                         errs.NotFound,
		document("The specified bucket does not exist."): errs.Unavailable,
		"The specified bucket does not exist.":           errs.Unavailable,
		"<html>a proxy's page</html>":                    errs.Unavailable,
		"":                                               errs.Unavailable,
	} {
		client := replying(t, http.StatusNotFound, body)
		_, statErr := client.Stat(t.Context(), root+"a")
		_, getErr := client.Get(t.Context(), root+"a", 1)
		if !errs.Is(statErr, want) || !errs.Is(getErr, want) {
			t.Errorf("%s: got %s and %s, want %s", body, errs.KindOf(statErr), errs.KindOf(getErr), want)
		}
	}
}

func TestRefusalByPolicyIsNotAnObjectInTheWay(t *testing.T) {
	for reason, want := range map[string]errs.Kind{"conditionNotMet": errs.AlreadyExists, "orgPolicyConstraintFailed": errs.Unavailable} {
		client := replying(t, http.StatusPreconditionFailed, fmt.Sprintf(`{"error": {"message": "refused", "errors": [{"reason": %q}]}}`, reason))
		if err := client.Create(t.Context(), root+"a", nil); !errs.Is(err, want) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v (%s), want %s", reason, err, errs.KindOf(err), want)
		}
	}
}

func TestBrokenListingIsNotAShortOne(t *testing.T) {
	for status, bodies := range map[int][]string{
		http.StatusOK:       {"", "null", "{}", "<html>", `{"kind": "storage#objects", "items": [{"name": "a"}`},
		http.StatusNotFound: {"Not Found"},
	} {
		for _, body := range bodies {
			if page, err := replying(t, status, body).ListPage(t.Context(), objstore.ListQuery{Prefix: root}); !errs.Is(err, errs.Unavailable) {
				t.Errorf("%d %q was listed as %+v, %v", status, body, page, err)
			}
		}
	}
}

func TestPartThatIsOnlyPartlyKeptIsSentAgain(t *testing.T) {
	var sent []string
	kept := []string{"bytes=0-262143", "bytes=0-8388607", "bytes=0-8388607"}
	client := anonymous(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Method == http.MethodPost {
			w.Header().Set("Location", "https://127.0.0.1:1/elsewhere?upload_id=7")
			return
		}
		if sent = append(sent, r.Header.Get("Content-Range")); len(sent) <= len(kept) {
			w.Header().Set("Range", kept[len(sent)-1])
			w.WriteHeader(http.StatusPermanentRedirect)
		}
	})
	err := client.Upload(t.Context(), root+"a", bytes.NewReader(make([]byte, 8<<20+1)))
	first, last := "bytes 0-8388607/*", "bytes 8388608-8388608/8388609"
	if want := []string{first, first, last, last}; err != nil || !slices.Equal(sent, want) {
		t.Errorf("sent %q, want %q: %v", sent, want, err)
	}
}

func TestUploadIDIsMasked(t *testing.T) {
	client := anonymous(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("X-GUploader-UploadID", "CAPABILITY")
		if w.Header().Set("Location", "/?upload_id=CAPABILITY"); r.Method != http.MethodPost {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	if err := client.Upload(t.Context(), root+"a", bytes.NewReader(make([]byte, 8<<20+1))); err == nil || strings.Contains(err.Error(), "CAPABILITY") {
		t.Errorf("got %v", err)
	}
}

func TestBucketSettings(t *testing.T) {
	client := replying(t, http.StatusOK, `{"name": "lake", "versioning": {"enabled": true}, "lifecycle": {"rule": [
		{"action": {"type": "Delete"}, "condition": {"age": 30, "matchesPrefix": ["a/", "b/"]}},
		{"action": {"type": "Delete"}, "condition": {"age": 0, "matchesSuffix": [".tmp"]}},
		{"action": {"type": "Delete"}, "condition": {"age": 3, "sizeAboveBytes": "9"}},
		{"action": {"type": "Delete"}, "condition": {"age": 4, "sizeBelowBytes": "9"}},
		{"action": {"type": "Delete"}, "condition": {"daysSinceNoncurrentTime": 7}},
		{"action": {"type": "AbortIncompleteMultipartUpload"}, "condition": {"age": 2}},
		{"action": {"type": "SetStorageClass"}, "condition": {"age": 1}}]}}`)
	if state, err := client.Versioning(t.Context(), root); state != objstore.VersioningOn {
		t.Errorf("Versioning = %q, %v", state, err)
	}
	rules, err := client.Lifecycle(t.Context(), root)
	if diff := cmp.Diff([]objstore.LifecycleRule{
		{Enabled: true, Prefix: "a/", ExpireDays: 30},
		{Enabled: true, Prefix: "b/", ExpireDays: 30},
		{Enabled: true, Conditional: true, ExpireDays: 1},
		{Enabled: true, Conditional: true, ExpireDays: 3},
		{Enabled: true, Conditional: true, ExpireDays: 4},
		{Enabled: true, ExpireOldVersionsDays: 7},
		{Enabled: true, AbortUploadsDays: 2},
	}, rules); diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
