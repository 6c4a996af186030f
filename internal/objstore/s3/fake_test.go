package s3_test

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/s3"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// fake is as much of the bucket "b" as it takes to show what other stores do
// wrong. It keeps bodies exactly as they arrive.
type fake struct {
	*httptest.Server

	mu sync.Mutex // held during each request
	// intercept, if set, sees each request first, and reports whether it answered.
	intercept func(w http.ResponseWriter, r *http.Request, op string) bool
	objects   map[string]string
	ops       []string
}

func newFake(t *testing.T, keys ...string) *fake {
	f := &fake{objects: map[string]string{}}
	for _, key := range keys {
		f.objects[key] = ""
	}
	f.Server = httptest.NewServer(f)
	t.Cleanup(f.Close)
	return f
}

func (f *fake) options() s3.Options {
	return s3.Options{
		Bucket: "b", Endpoint: f.URL, PathStyle: true,
		AccessKeyID: credential.NewSecret("key-id"), SecretAccessKey: credential.NewSecret("key-secret"),
		Transport: transport.Options{Dial: drivertest.DialLoopback},
		Logger:    slog.New(slog.DiscardHandler),
	}
}

func (f *fake) client(t *testing.T) *objstore.Client { return open(t, f.options()) }

func open(t testing.TB, opts s3.Options) *objstore.Client {
	t.Helper()
	driver, err := s3.New(opts)
	must(t, err)
	return drivertest.Client(t, "s3://b", driver)
}

func (f *fake) on(intercept func(w http.ResponseWriter, r *http.Request, op string) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.intercept = intercept
}

// A reply is a status and a body.
type reply struct {
	status int
	body   string
}

func refusal(status int, code string) reply {
	return reply{status, "<Error><Code>" + code + "</Code><Message>refused</Message></Error>"}
}

func (r reply) send(w http.ResponseWriter) bool {
	w.WriteHeader(r.status)
	fmt.Fprint(w, r.body)
	return true
}

// script answers the next requests of op with these replies, and checks that all were used.
func (f *fake) script(t *testing.T, op string, replies ...reply) {
	f.on(func(w http.ResponseWriter, _ *http.Request, got string) bool {
		if got != op || len(replies) == 0 {
			return false
		}
		next := replies[0]
		replies = replies[1:]
		return next.send(w)
	})
	t.Cleanup(func() {
		f.on(nil)
		if len(replies) > 0 {
			t.Errorf("%d replies to %s were never asked for", len(replies), op)
		}
	})
}

// always answers every request with r.
func (f *fake) always(r reply) {
	f.on(func(w http.ResponseWriter, _ *http.Request, _ string) bool { return r.send(w) })
}

func (f *fake) count(op string) (n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, seen := range f.ops {
		if seen == op {
			n++
		}
	}
	return n
}

func (f *fake) wantKeys(t *testing.T, want ...string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if got := slices.Sorted(maps.Keys(f.objects)); !slices.Equal(got, want) {
		t.Errorf("the bucket holds %q, want %q", got, want)
	}
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	op, key := r.Method, strings.TrimPrefix(r.URL.Path, "/b/")
	switch query := r.URL.Query(); {
	case query.Has("list-type"):
		op = "list"
	case query.Has("delete"):
		op = "batch"
	case r.URL.Path == "/":
		op = "sts"
	}
	f.ops = append(f.ops, op)
	w.Header().Set("X-Amz-Request-Id", "request-42")
	if f.intercept != nil && f.intercept(w, r, op) {
		return
	}
	body, err := io.ReadAll(r.Body)
	digest := md5.Sum(body)
	content, exists := f.objects[key]
	switch {
	case err != nil, len(body) > 0 && r.Header.Get("Content-MD5") != base64.StdEncoding.EncodeToString(digest[:]):
		refusal(400, "MissingContentMD5").send(w)
	case op == "list":
		f.list(w, r.URL.Query())
	case op == "batch":
		f.deleteBatch(w, body)
	case op == http.MethodPut:
		f.objects[key] = string(body)
	case op == http.MethodDelete:
		delete(f.objects, key)
	case exists:
		fmt.Fprint(w, content)
	default:
		refusal(404, "NoSuchKey").send(w)
	}
}

func (f *fake) list(w http.ResponseWriter, query url.Values) {
	fmt.Fprint(w, "<ListBucketResult><IsTruncated>false</IsTruncated><EncodingType>url</EncodingType>")
	for _, key := range slices.Sorted(maps.Keys(f.objects)) {
		if strings.HasPrefix(key, query.Get("prefix")) {
			fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size></Contents>", url.QueryEscape(key), len(f.objects[key]))
		}
	}
	fmt.Fprint(w, "</ListBucketResult>")
}

func (f *fake) deleteBatch(w http.ResponseWriter, body []byte) {
	var request struct {
		Keys []string `xml:"Object>Key"`
	}
	if xml.Unmarshal(body, &request) != nil || len(request.Keys) > 1000 {
		refusal(400, "MalformedXML").send(w)
		return
	}
	fmt.Fprint(w, "<DeleteResult>")
	for _, key := range request.Keys {
		delete(f.objects, key)
		fmt.Fprintf(w, "<Deleted><Key>%s</Key></Deleted>", key)
	}
	fmt.Fprint(w, "</DeleteResult>")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, err error, want errs.Kind, words ...string) {
	t.Helper()
	if !errs.Is(err, want) {
		t.Fatalf("got %v (%s), want kind %s", err, errs.KindOf(err), want)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func numbered(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf("t/%04d", i)
	}
	return keys
}

// purge deletes the folder "t".
func purge(t *testing.T, client *objstore.Client) error {
	return errorOf(client.DeleteAll(t.Context(), "s3://b/t", objstore.DeleteAllOptions{}))
}
