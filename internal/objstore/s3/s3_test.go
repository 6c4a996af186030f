package s3_test

import (
	"bytes"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// The SDK frames a body in chunks only over TLS.
func TestOverTLSBodiesArePlainAndAcceptEncodingIsUnsigned(t *testing.T) {
	const metadata = `{"format-version":2}`
	f := newFake(t)
	f.on(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		r.Header.Set("Accept-Encoding", "identity,gzip(gfe)")
		return !signedWith(r, "key-id", "key-secret", "") && refusal(403, "SignatureDoesNotMatch").send(w)
	})
	secure := httptest.NewTLSServer(f)
	defer secure.Close()
	opts := f.options()
	opts.Endpoint, opts.Transport.CAFile = secure.URL, filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(opts.Transport.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
	client := open(t, opts)

	must(t, client.Create(t.Context(), "s3://b/t//v%2F1.json", []byte(metadata)))
	if got, err := client.Get(t.Context(), "s3://b/t//v%2F1.json", 100); err != nil || string(got) != metadata {
		t.Errorf("stored %q, %v; want %q", got, err, metadata)
	}
	f.wantKeys(t, "t//v%2F1.json")
	must(t, purge(t, client))
}

func TestOnlyAMissingKeyIsAbsent(t *testing.T) {
	f := newFake(t)
	client := f.client(t)
	wantKind(t, errorOf(client.Get(t.Context(), "s3://b/k", 1)), errs.NotFound, "HTTP 404", "NoSuchKey", "request-42")
	for r, want := range map[reply]errs.Kind{
		refusal(403, "AccessDenied"):    errs.Unavailable,
		refusal(404, "NoSuchBucket"):    errs.Unavailable,
		{404, "<html>no route</html>"}:  errs.Unavailable,
		{502, "bad <gateway"}:           errs.Unavailable,
		refusal(503, "SlowDown"):        errs.Throttled,
		refusal(400, "KeyTooLongError"): errs.Invalid,
	} {
		f.always(r)
		wantKind(t, errorOf(client.Get(t.Context(), "s3://b/k", 1)), want, "request-42")
	}
	f.on(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		w.Header().Set("X-Minio-Error-Code", "NoSuchBucket")
		return reply{status: 404}.send(w)
	})
	wantKind(t, errorOf(client.Exists(t.Context(), "s3://b/k")), errs.Unavailable, "NoSuchBucket")
}

func TestExistsTellsAMissingKeyFromAMissingBucket(t *testing.T) {
	f := newFake(t)
	client := f.client(t)
	if found, err := client.Exists(t.Context(), "s3://b/k"); found || err != nil {
		t.Errorf("Exists = %t, %v; want no", found, err)
	}
	f.always(refusal(404, "NoSuchBucket"))
	wantKind(t, errorOf(client.Exists(t.Context(), "s3://b/k")), errs.Unavailable, `stat "s3://b/k"`, "NoSuchBucket")
	f.always(reply{404, "<html>no route</html>"})
	wantKind(t, errorOf(client.Exists(t.Context(), "s3://b/k")), errs.Unavailable, "HTTP 404")
}

func TestWrongRegionNamesTheRightOne(t *testing.T) {
	f := newFake(t)
	f.on(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
		return refusal(301, "PermanentRedirect").send(w)
	})
	wantKind(t, f.client(t).Put(t.Context(), "s3://b/k", nil), errs.Unavailable, "eu-west-3", "set region")
}

func TestSkewIsRetriedOnlyIfTheStoresClockExplainsIt(t *testing.T) {
	f := newFake(t)
	f.on(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		now := time.Now().Add(time.Hour).UTC()
		w.Header().Set("Date", now.Format(http.TimeFormat))
		signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
		return (now.Sub(signed).Abs() > 15*time.Minute || r.URL.Path == "/b/refused") && refusal(403, "RequestTimeTooSkewed").send(w)
	})
	client := f.client(t)
	must(t, client.Put(t.Context(), "s3://b/k", nil))
	wantKind(t, client.Put(t.Context(), "s3://b/refused", nil), errs.Unavailable, "RequestTimeTooSkewed")
	if got := f.count("PUT"); got != 3 {
		t.Errorf("%d requests, want two for the first key and one for the second", got)
	}
}

func TestRangeThatIsIgnoredIsAnError(t *testing.T) {
	client := newFake(t).client(t)
	must(t, client.Put(t.Context(), "s3://b/k", []byte("0123")))
	wantKind(t, errorOf(client.Open(t.Context(), "s3://b/k", objstore.Span{Offset: 2})), errs.Unavailable, "ignored the range")
}

func TestCreateThatRacesIsRetried(t *testing.T) {
	f := newFake(t)
	f.script(t, "PUT", refusal(409, "ConditionalRequestConflict"))
	must(t, f.client(t).Create(t.Context(), "s3://b/k", []byte("x")))
	f.wantKeys(t, "k")
}

func TestCreateThatMeetsItsOwnFirstCopy(t *testing.T) {
	for stored, same := range map[string]bool{"ours": true, "them": false, "longer than ours": false} {
		f := newFake(t)
		client := f.client(t)
		must(t, client.Put(t.Context(), "s3://b/k", []byte(stored)))
		f.script(t, "PUT", refusal(504, "GatewayTimeout"), refusal(412, "PreconditionFailed"))
		if err := client.Create(t.Context(), "s3://b/k", []byte("ours")); same {
			must(t, err)
		} else {
			wantKind(t, err, errs.AlreadyExists)
		}
	}
}

func TestUploadThatFailsUnder200IsAborted(t *testing.T) {
	f := newFake(t)
	f.script(t, "POST", reply{200, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>"},
		refusal(200, "InternalError"), refusal(404, "NoSuchUpload"))
	wantKind(t, f.client(t).Upload(t.Context(), "s3://b/k", bytes.NewReader(make([]byte, 8<<20+1))), errs.Unavailable, "complete_upload")
	if got := f.count("DELETE"); got != 1 {
		t.Errorf("%d aborts, want 1", got)
	}
}

func TestUploadIsCompleteOnlyWhenTheReplySaysSo(t *testing.T) {
	f := newFake(t)
	f.script(t, "POST", reply{200, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>"},
		reply{200, ""}, reply{200, `<?xml version="1.0" encoding="UTF-8"?>   `}, reply{200, "<html>Sign in</html>"},
		reply{200, "  <CompleteMultipartUploadResult><ETag>e</ETag></CompleteMultipartUploadResult>"})
	must(t, f.client(t).Upload(t.Context(), "s3://b/k", bytes.NewReader(make([]byte, 8<<20+1))))
	if got := f.count("POST"); got != 5 {
		t.Errorf("%d requests, want one to begin and four to complete", got)
	}
}

func TestStaleUploadsAreAbortedOverAllPages(t *testing.T) {
	upload := func(id, started string) string {
		return "<Upload><Key>t/" + id + "</Key><UploadId>" + id + "</UploadId>" + started + "</Upload>"
	}
	const old, recent = "<Initiated>2020-01-01T00:00:00Z</Initiated>", "<Initiated>2022-01-01T00:00:00Z</Initiated>"
	f := newFake(t)
	var aborts []string
	f.on(func(w http.ResponseWriter, r *http.Request, op string) bool {
		query, page := r.URL.Query(), "<NextKeyMarker>t/a&amp;b</NextKeyMarker><NextUploadIdMarker>i</NextUploadIdMarker>"
		switch {
		case op == "DELETE":
			aborts = append(aborts, query.Get("uploadId"))
			return query.Get("uploadId") == "gone" && refusal(404, "NoSuchUpload").send(w)
		case query.Get("key-marker") == "t/a&b" && query.Get("upload-id-marker") == "i":
			page += "<IsTruncated>false</IsTruncated>" + upload("gone", old) + upload("undated", "")
		default:
			page += "<IsTruncated>true</IsTruncated>" + upload("old", old) + upload("recent", recent)
		}
		return reply{200, "<ListMultipartUploadsResult>" + page + "</ListMultipartUploadsResult>"}.send(w)
	})
	aborted, err := f.client(t).AbortStaleUploads(t.Context(), "s3://b/t", time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC))
	f.on(nil)
	if err != nil || len(aborted) != 2 || strings.Join(aborts, " ") != "old gone" {
		t.Errorf("aborted %v, %v, by requests for %q; want old and gone", aborted, err, aborts)
	}
}

func TestBucketSettings(t *testing.T) {
	f := newFake(t)
	f.script(t, "GET", reply{200, `<LifecycleConfiguration>
		<Rule><ID>tmp</ID><Status>Enabled</Status><Filter><Prefix>tmp/</Prefix></Filter><Expiration><Days>7</Days></Expiration>
			<NoncurrentVersionExpiration><NoncurrentDays>3</NoncurrentDays></NoncurrentVersionExpiration></Rule>
		<Rule><Status>Disabled</Status><Prefix>old/</Prefix><Expiration><Date>2030-01-01T00:00:00Z</Date></Expiration></Rule>
		<Rule><Status>Enabled</Status><Filter><And><Prefix>big/</Prefix><ObjectSizeGreaterThan>9</ObjectSizeGreaterThan></And></Filter>
			<AbortIncompleteMultipartUpload><DaysAfterInitiation>1</DaysAfterInitiation></AbortIncompleteMultipartUpload></Rule>
		</LifecycleConfiguration>`},
		reply{200, "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"},
		reply{200, "<VersioningConfiguration><Status>Suspended</Status></VersioningConfiguration>"},
		refusal(501, "NotImplemented"),
	)
	client := f.client(t)
	rules, err := client.Lifecycle(t.Context(), "s3://b")
	must(t, err)
	if diff := cmp.Diff([]objstore.LifecycleRule{
		{ID: "tmp", Prefix: "tmp/", Enabled: true, ExpireDays: 7, ExpireOldVersionsDays: 3},
		{Prefix: "old/", ExpireOn: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)},
		{Prefix: "big/", Enabled: true, Conditional: true, AbortUploadsDays: 1},
	}, rules); diff != "" {
		t.Errorf("rules (-want +got):\n%s", diff)
	}
	for _, want := range []objstore.Versioning{objstore.VersioningOn, objstore.VersioningSuspended} {
		if got, err := client.Versioning(t.Context(), "s3://b"); got != want {
			t.Errorf("Versioning = %q, %v; want %q", got, err, want)
		}
	}
	wantKind(t, errorOf(client.Versioning(t.Context(), "s3://b")), errs.Unsupported)
}
