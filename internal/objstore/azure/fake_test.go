package azure_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/credential/credentialtest"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/azure"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

const root = "abfss://lake@account.dfs.core.windows.net/"

// account is a hierarchical account, which Azurite cannot be. It lists and deletes.
type account struct {
	// intercept sees each request, those in a batch too, and may answer it.
	intercept func(w http.ResponseWriter, r *http.Request) (answered bool)

	mu      sync.Mutex
	folders map[string]bool // every path, and whether it is a directory
	deleted []string
	batches []int // their sizes
}

// newAccount takes the paths that end in a slash for directories.
func newAccount(paths ...string) *account {
	a := &account{folders: map[string]bool{}}
	for _, path := range paths {
		name, isFolder := strings.CutSuffix(path, "/")
		a.folders[name] = isFolder
	}
	return a
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.serve(w, r)
}

func (a *account) serve(w http.ResponseWriter, r *http.Request) {
	switch comp := r.URL.Query().Get("comp"); {
	case a.intercept != nil && a.intercept(w, r):
	case comp == "list":
		a.list(w)
	case comp == "batch":
		a.batch(w, r)
	default:
		a.delete(w, strings.TrimPrefix(r.URL.Path, "/lake/"))
	}
}

func (a *account) list(w http.ResponseWriter) {
	fmt.Fprint(w, "<EnumerationResults><Blobs>")
	for _, name := range slices.Sorted(maps.Keys(a.folders)) {
		kind := map[bool]string{false: "file", true: "directory"}[a.folders[name]]
		fmt.Fprintf(w, "<Blob><Name>%s</Name><Properties><ResourceType>%s</ResourceType><Content-Length>0</Content-Length></Properties></Blob>", name, kind)
	}
	fmt.Fprint(w, "</Blobs><NextMarker/></EnumerationResults>")
}

func (a *account) delete(w http.ResponseWriter, name string) {
	if _, ok := a.folders[name]; !ok {
		refuse(w, http.StatusNotFound, "BlobNotFound")
		return
	}
	for other := range a.folders {
		if strings.HasPrefix(other, name+"/") {
			refuse(w, http.StatusConflict, "DirectoryIsNotEmpty")
			return
		}
	}
	delete(a.folders, name)
	a.deleted = append(a.deleted, name)
	w.WriteHeader(http.StatusAccepted)
}

func (a *account) batch(w http.ResponseWriter, r *http.Request) {
	_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	var body strings.Builder
	requests, replies := multipart.NewReader(r.Body, params["boundary"]), multipart.NewWriter(&body)
	size := 0
	for part, err := requests.NextPart(); err == nil; part, err = requests.NextPart() {
		request, err := http.ReadRequest(bufio.NewReader(part))
		if err != nil {
			panic(err)
		}
		reply := httptest.NewRecorder()
		a.serve(reply, request)
		out, _ := replies.CreatePart(textproto.MIMEHeader{"Content-Id": part.Header["Content-Id"]})
		_ = reply.Result().Write(out) // to memory
		size++
	}
	a.batches = append(a.batches, size)
	replies.Close()
	w.Header().Set("Content-Type", "multipart/mixed; boundary="+replies.Boundary())
	w.WriteHeader(http.StatusAccepted)
	_, _ = io.WriteString(w, body.String())
}

// refuse returns true, for an intercept to return.
func refuse(w http.ResponseWriter, status int, code string) bool {
	w.Header().Set("x-ms-error-code", code)
	w.Header().Set("x-ms-request-id", "request-42")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>It cannot be.\nRequestId:request-42</Message></Error>", code)
	return true
}

func connect(t *testing.T, server credentialtest.Server, credentials azure.Credentials, policy ...objstore.Policy) *objstore.Client {
	t.Helper()
	driver, err := azure.New(azure.Options{
		Store:    objstore.Location{Scheme: objstore.SchemeAzure, Bucket: "lake", Host: "account.blob.core.windows.net"},
		Endpoint: server.URL, Credentials: credentials, Logger: slog.New(slog.DiscardHandler),
		Transport: transport.Options{CAFile: server.CAFile, Dial: drivertest.DialLoopback},
	})
	if err != nil {
		t.Fatal(err)
	}
	return drivertest.Client(t, root, driver, policy...)
}

func anonymous(t *testing.T, store http.HandlerFunc) *objstore.Client {
	t.Helper()
	return connect(t, credentialtest.Start(t, nil, store), azure.Credentials{})
}
