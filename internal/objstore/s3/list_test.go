package s3_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strconv"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
)

func listing(content string) reply {
	return reply{200, "<ListBucketResult>" + content + "</ListBucketResult>"}
}

func TestEmptyPageWithATokenIsFollowed(t *testing.T) {
	f := newFake(t, "t/a")
	f.script(t, "list", listing("<IsTruncated>true</IsTruncated><NextContinuationToken>more</NextContinuationToken>"))
	must(t, purge(t, f.client(t)))
	f.wantKeys(t)
}

func TestKeysAreDecodedOnlyIfTheStoreEncodedThem(t *testing.T) {
	const page = "<IsTruncated>false</IsTruncated><Contents><Key>t/a+%2F</Key></Contents>"
	f := newFake(t)
	f.script(t, "list", listing(page), listing(page+"<EncodingType>url</EncodingType><Contents><Key>t/%01</Key></Contents>"))
	client := f.client(t)
	var keys []string
	for range 2 {
		for entry, err := range client.ListFolder(t.Context(), "s3://b/t") {
			must(t, err)
			keys = append(keys, entry.Key)
		}
	}
	if want := []string{"t/a+%2F", "t/a /", "t/\x01"}; !slices.Equal(keys, want) {
		t.Errorf("listed %q, want %q", keys, want)
	}
}

func TestOnlyNoSuchKeyIsAnEmptyListing(t *testing.T) {
	f := newFake(t, "t/a")
	client := f.client(t)
	f.always(refusal(404, "NoSuchKey"))
	must(t, purge(t, client))
	for name, r := range map[string]reply{
		"no bucket":               refusal(404, "NoSuchBucket"),
		"a proxy's 404":           {404, ""},
		"denied":                  refusal(403, "AccessDenied"),
		"truncated with no token": listing("<IsTruncated>true</IsTruncated><Contents><Key>t/a</Key></Contents>"),
		"an error under 200":      refusal(200, "InternalError"),
		"a web page":              {200, "<html><body>Sign in</body></html>"},
		"no body":                 {200, ""},
		"half a body":             {200, "<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>t/a</Key></Contents>"},
	} {
		t.Run(name, func(t *testing.T) {
			f.always(r)
			wantKind(t, purge(t, client), errs.Unavailable, `list "s3://b/t"`, "request-42")
		})
	}
	if deletes := f.count("batch") + f.count("DELETE"); deletes > 0 {
		t.Errorf("%d deletes were sent", deletes)
	}
}

// BenchmarkListMillionKeys fails if the memory that Go holds, the fake's included, passes 50 MB.
func BenchmarkListMillionKeys(b *testing.B) {
	const pages, pageSize, limit = 1000, 1000, 50e6
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("continuation-token"))
		out := bufio.NewWriterSize(w, 64<<10)
		defer out.Flush()
		fmt.Fprintf(out, "<ListBucketResult><IsTruncated>%t</IsTruncated>", page+1 < pages)
		if page+1 < pages {
			fmt.Fprintf(out, "<NextContinuationToken>%d</NextContinuationToken>", page+1)
		}
		for i := range pageSize {
			fmt.Fprintf(out, "<Contents><Key>t/data/%064d.parquet</Key><Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>", page*pageSize+i)
		}
		fmt.Fprint(out, "</ListBucketResult>")
	}))
	defer server.Close()
	client := open(b, (&fake{Server: server}).options())

	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	var peak uint64
	debug.FreeOSMemory()
	for b.Loop() {
		keys := 0
		for _, err := range client.List(b.Context(), "s3://b/t") {
			must(b, err)
			if keys++; keys%pageSize == 1 {
				metrics.Read(memory)
				peak = max(peak, memory[0].Value.Uint64()-memory[1].Value.Uint64())
			}
		}
		if keys != pages*pageSize {
			b.Fatalf("listed %d keys", keys)
		}
	}
	if b.ReportMetric(float64(peak)/1e6, "peak-MB"); peak > limit {
		b.Errorf("the peak was %d bytes, want at most %d", peak, int(limit))
	}
}
