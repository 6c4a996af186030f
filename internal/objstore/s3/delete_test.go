package s3_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
)

func TestBatchDeleteCarriesContentMD5Alone(t *testing.T) {
	f := newFake(t, numbered(1002)...) // which refuses a body without it
	f.on(func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		for name := range r.Header {
			if strings.Contains(name, "Checksum") {
				t.Errorf("the request has %s, which some stores refuse", name)
			}
		}
		return false
	})
	must(t, purge(t, f.client(t)))
	f.wantKeys(t)
	if batches, singles := f.count("batch"), f.count("DELETE"); batches != 2 || singles != 0 {
		t.Errorf("%d batches and %d single deletes, want 2 and 0", batches, singles)
	}
}

func TestStoreWithoutBatchDeleteIsAskedOnce(t *testing.T) {
	for _, refused := range []reply{refusal(501, "NotImplemented"), refusal(400, "NotImplemented"), refusal(405, "MethodNotAllowed")} {
		f := newFake(t, "t/a", "t/b", "u/a", "u/b")
		f.script(t, "batch", refused)
		client := f.client(t)
		must(t, purge(t, client))
		must(t, client.Delete(t.Context(), "s3://b/u/a", "s3://b/u/b"))
		f.wantKeys(t)
		if batches, singles := f.count("batch"), f.count("DELETE"); batches != 1 || singles != 4 {
			t.Errorf("%d batches and %d single deletes, want 1 and 4", batches, singles)
		}
	}
}

func keyError(key, code string) string {
	return "<Error><Key>" + key + "</Key><Code>" + code + "</Code></Error>"
}

func TestBatchDeleteRetriesWhatIsLeft(t *testing.T) {
	f := newFake(t, "t/a", "t/b", "t/claimed")
	f.script(t, "batch",
		refusal(503, "SlowDown"),
		reply{200, "<DeleteResult><Deleted><Key>t/claimed</Key></Deleted>" + keyError("t/a", "InternalError") + "</DeleteResult>"},
		refusal(200, "InternalError"),
		reply{200, "<DeleteResult/>"},
	)
	must(t, purge(t, f.client(t)))
	f.wantKeys(t, "t/claimed") // which proves that it was not sent again
}

func TestBatchDeleteIsNotDoneWhileKeysRemain(t *testing.T) {
	f := newFake(t, "t/a", "t/b", "t/c")
	f.script(t, "batch", reply{200, "<DeleteResult>" + keyError("t/a", "AccessDenied") + keyError("t/b", "SlowDown") + "</DeleteResult>"})
	client := f.client(t)
	wantKind(t, purge(t, client), errs.Unavailable, "s3://b/t/a", "AccessDenied", "request-42")
	f.wantKeys(t, "t/a")

	f.always(reply{200, "<DeleteResult/>"})
	wantKind(t, client.Delete(t.Context(), "s3://b/t/a", "s3://b/t/b"), errs.Unavailable, "2 objects", "does not say")
}

func TestKeyThatXMLCannotHoldIsDeletedSingly(t *testing.T) {
	f := newFake(t, "t/\x01", "t/\uFFFD", "t/a")
	must(t, f.client(t).Delete(t.Context(), "s3://b/t/\x01", "s3://b/t/a"))
	f.wantKeys(t, "t/\uFFFD")
}

func TestFolderMarkersAreHiddenAndDeleted(t *testing.T) {
	f := newFake(t, "t/", "t/data/", "t/data//a", "t2/")
	client := f.client(t)
	var listed []string
	for entry, err := range client.List(t.Context(), "s3://b/t") {
		must(t, err)
		listed = append(listed, entry.Location)
	}
	if len(listed) != 1 || listed[0] != "s3://b/t/data//a" {
		t.Errorf("listed %q, want the one object", listed)
	}
	must(t, purge(t, client))
	f.wantKeys(t, "t2/")
}

// No location holds such a key, but a listing can.
func TestKeyThatIsNotUTF8IsDeletedSingly(t *testing.T) {
	f := newFake(t, "t/\xff", "t/a", "t/b")
	must(t, purge(t, f.client(t)))
	f.wantKeys(t)
	if batches, singles := f.count("batch"), f.count("DELETE"); batches != 1 || singles != 1 {
		t.Errorf("%d batches and %d single deletes, want 1 of each", batches, singles)
	}
}
