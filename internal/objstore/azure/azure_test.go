package azure_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func isBatch(r *http.Request) bool { return r.URL.Query().Get("comp") == "batch" }

func wantAllDeleted(t *testing.T, client *objstore.Client, a *account, objects int64) {
	t.Helper()
	totals, err := client.DeleteAll(t.Context(), root+"t", objstore.DeleteAllOptions{})
	if err != nil || totals.Deleted != objects || len(a.folders) > 0 {
		t.Errorf("DeleteAll = %+v, %v, and left %v; want %d deleted", totals, err, a.folders, objects)
	}
}

func TestBatchesHoldAtMost256(t *testing.T) {
	for objects, want := range map[int64][]int{256: {256}, 257: {256}, 258: {2, 256}} {
		a := newAccount()
		for i := range objects {
			a.folders[fmt.Sprint("t/", i)] = false
		}
		wantAllDeleted(t, anonymous(t, a.ServeHTTP), a, objects)
		if slices.Sort(a.batches); !slices.Equal(a.batches, want) {
			t.Errorf("%d objects went in batches of %v, want %v", objects, a.batches, want)
		}
	}
}

func TestDirectoriesGoLastFromTheDeepest(t *testing.T) {
	a := newAccount("t/data/", "t/data/day=1/", "t/data/day=1/a", "t/data/b", "t/z")
	client := anonymous(t, a.ServeHTTP)
	if err := client.Delete(t.Context(), root+"t/data"); !errs.Is(err, errs.NotEmpty) {
		t.Errorf("deleting a full directory: %v", err)
	}
	wantAllDeleted(t, client, a, 3)
	if want := []string{"t/data/b", "t/data/day=1/a", "t/z", "t/data/day=1", "t/data"}; !slices.Equal(a.deleted, want) {
		t.Errorf("deleted %q, want %q", a.deleted, want)
	}
}

func TestRefusedBatchFallsBackToSingleDeletes(t *testing.T) {
	for code, status := range map[string]int{
		"FeatureNotYetSupportedForHierarchicalNamespaceAccounts": http.StatusConflict,
		"AuthorizationResourceTypeMismatch":                      http.StatusForbidden,
	} {
		a, refused := newAccount("t/a", "t/b"), 0
		a.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if isBatch(r) {
				refused++
			}
			return isBatch(r) && refuse(w, status, code)
		}
		if wantAllDeleted(t, anonymous(t, a.ServeHTTP), a, 2); refused != 1 {
			t.Errorf("%s: %d batches were refused, want 1", code, refused)
		}
	}
}

func TestBatchIsRepeatedForWhatIsLeft(t *testing.T) {
	a := newAccount("t/a", "t/b", "t/c")
	faults := []func(http.ResponseWriter, *http.Request) bool{
		func(w http.ResponseWriter, r *http.Request) bool {
			return isBatch(r) && refuse(w, http.StatusServiceUnavailable, "ServerBusy")
		},
		func(w http.ResponseWriter, r *http.Request) bool {
			return r.URL.Path == "/lake/t/b" && refuse(w, http.StatusInternalServerError, "InternalError")
		},
		batchReply(""),
		batchReply("--b\r\n\r\nHTTP/1.1 202 Accepted\r\n\r\n\r\n"),
		batchReply("--b\r\nContent-ID: 7\r\n\r\nHTTP/1.1 202 Accepted\r\n\r\n\r\n"),
	}
	a.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		fired := len(faults) > 0 && faults[0](w, r)
		if fired {
			faults = faults[1:]
		}
		return fired
	}
	if wantAllDeleted(t, anonymous(t, a.ServeHTTP), a, 3); len(faults) > 0 || !slices.Equal(a.batches, []int{3, 1}) {
		t.Errorf("%d faults did not fire; the batches held %v", len(faults), a.batches)
	}
}

// batchReply accepts a batch, deletes nothing, and answers with the given parts.
func batchReply(parts string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if isBatch(r) {
			w.Header().Set("Content-Type", "multipart/mixed; boundary=b")
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprint(w, parts, "--b--\r\n")
		}
		return isBatch(r)
	}
}

func TestRefusalOfAWholeBatchUnder202IsClassified(t *testing.T) {
	a := newAccount("t/a", "t/b")
	a.intercept = batchReply("--b\r\n\r\nHTTP/1.1 400 Bad Request\r\nx-ms-error-code: InvalidInput\r\nx-ms-request-id: request-42\r\n\r\n" +
		"<Error><Message>It cannot be.</Message></Error>\r\n")
	err := anonymous(t, a.ServeHTTP).Delete(t.Context(), root+"t/a", root+"t/b")
	if want := ": It cannot be. (HTTP 400, InvalidInput, request id request-42)"; !strings.HasSuffix(fmt.Sprint(err), want) {
		t.Errorf("got %v\nwant it to end in %s", err, want)
	}
}

func TestReplyToABatchHoldsNoConnection(t *testing.T) {
	a, released := newAccount("t/a", "t/b"), make(chan struct{})
	client := anonymous(t, func(w http.ResponseWriter, r *http.Request) {
		a.ServeHTTP(w, r)
		_, _ = io.Copy(io.Discard, r.Body)
		_ = http.NewResponseController(w).Flush() // all but the last chunk
		<-r.Context().Done()
		close(released)
	})
	if err := client.Delete(t.Context(), root+"t/a", root+"t/b"); err != nil {
		t.Fatal(err)
	}
	select {
	case <-released:
	case <-time.After(time.Minute):
		t.Error("the reply is still open")
	}
}

func TestKeyThatFailsInABatchIsReported(t *testing.T) {
	a := newAccount("t/a", "t/held")
	a.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/lake/t/held" && refuse(w, http.StatusPreconditionFailed, "LeaseIdMissing")
	}
	totals, err := anonymous(t, a.ServeHTTP).DeleteAll(t.Context(), root+"t", objstore.DeleteAllOptions{})
	want := `delete_batch "` + root + `t/held": It cannot be. (HTTP 412, LeaseIdMissing, request id request-42)`
	if totals != (objstore.Totals{Deleted: 1, Failed: 1}) || fmt.Sprint(err) != want {
		t.Errorf("got %+v, %v\nwant %s", totals, err, want)
	}
}

func TestEmptyPageWithAMarkerIsFollowed(t *testing.T) {
	a := newAccount("t/a")
	a.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		first := r.Method == http.MethodGet && r.URL.Query().Get("marker") != "more"
		if first {
			fmt.Fprint(w, "<EnumerationResults><Blobs/><NextMarker>more</NextMarker></EnumerationResults>")
		}
		return first
	}
	wantAllDeleted(t, anonymous(t, a.ServeHTTP), a, 1)
}

func TestBrokenListingIsNotAShortOne(t *testing.T) {
	for _, body := range []string{"", "<html>Sign in</html>", "<EnumerationResults><Blobs><Blob><Name>t/a</Name></Blob></Blobs>"} {
		client := anonymous(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		for _, shallow := range []bool{false, true} {
			if page, err := client.ListPage(t.Context(), objstore.ListQuery{Prefix: root, Shallow: shallow}); !errs.Is(err, errs.Unavailable) {
				t.Errorf("%q was listed as %+v, %v", body, page, err)
			}
		}
	}
}

func TestFolderWithAMarkerIsListedOnce(t *testing.T) {
	client := anonymous(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<EnumerationResults><Blobs><Blob><Name>d</Name><Metadata><hdi_isfolder>true</hdi_isfolder></Metadata></Blob>
			<BlobPrefix><Name>d/</Name></BlobPrefix></Blobs></EnumerationResults>`)
	})
	page, err := client.ListPage(t.Context(), objstore.ListQuery{Prefix: root, Shallow: true})
	if err != nil || len(page.Objects) != 1 || page.Objects[0].Key != "d/" || !page.Objects[0].Folder {
		t.Errorf("got %+v, %v", page, err)
	}
}

func TestIgnoredRangeIsAnError(t *testing.T) {
	client := anonymous(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "0123456789") })
	if _, err := client.Open(t.Context(), root+"a", objstore.Span{Offset: 5}); !strings.Contains(fmt.Sprint(err), "ignored the range") {
		t.Errorf("got %v", err)
	}
}

func TestBackslashesCannotClimb(t *testing.T) {
	a := newAccount("t/a")
	client := anonymous(t, a.ServeHTTP)
	const climber = root + `t/x\..\..\u`
	for _, err := range []error{client.Put(t.Context(), climber, nil), client.Delete(t.Context(), climber, root+"t/a")} {
		if !errs.Is(err, errs.Invalid) {
			t.Errorf("got %v, want it invalid", err)
		}
	}
	if !slices.Equal(a.batches, []int{1}) {
		t.Errorf("the batches held %v, want only the other key", a.batches)
	}
}
