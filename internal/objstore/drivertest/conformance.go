package drivertest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func testPutAndGet(t *testing.T, s *store) {
	ctx := t.Context()
	var versions []string
	for _, content := range [][]byte{[]byte(`{"a":1}`), {}, noise(100_000), []byte("\x1f\x8b\x08 not quite gzip")} {
		must(t, s.Put(ctx, s.at("a/b/object"), content))
		s.wantContent("a/b/object", content)
		object, err := s.Stat(ctx, s.at("a/b/object"))
		must(t, err)
		if object.Size != int64(len(content)) || object.Folder || !strings.HasSuffix(object.Key, "a/b/object") ||
			time.Since(object.Modified).Abs() > time.Minute || object.Version == "" || slices.Contains(versions, object.Version) {
			t.Errorf("Stat = %+v, want a new version of %d bytes, modified just now", object, len(content))
		}
		versions = append(versions, object.Version)
	}
	_, err := s.Get(ctx, s.at("a/b/object"), 5)
	wantKind(t, "Get past the limit", err, errs.TooLarge)
	s.wantOnly("a/b/object")
}

func testAbsence(t *testing.T, s *store) {
	ctx := t.Context()
	s.put("present")
	_, err := s.Get(ctx, s.at("no/such"), 1)
	wantKind(t, "Get", err, errs.NotFound)
	if err != nil && !strings.Contains(err.Error(), s.at("no/such")) {
		t.Errorf("%q does not name the location", err)
	}
	for name, want := range map[string]bool{"present": true, "presen": false, "present/below": false, "no/such": false} {
		if got, err := s.Exists(ctx, s.at(name)); got != want || err != nil {
			t.Errorf("Exists(%q) = %v, %v; want %v", name, got, err, want)
		}
	}
	must(t, s.Delete(ctx, s.at("no/such")))
	s.wantListing(s.List(ctx, s.at("no")))
	s.wantListing(s.ListFolder(ctx, s.at("no")))
	s.wantListing(s.List(ctx, s.at("present")))
}

func testSpans(t *testing.T, s *store) {
	s.put("0123456789")
	for span, want := range map[objstore.Span]string{
		{Length: 1}: "0", {Offset: 2, Length: 3}: "234", {Offset: 7}: "789", {Offset: 8, Length: 100}: "89",
	} {
		r, err := s.Open(t.Context(), s.at("0123456789"), span)
		must(t, err)
		if err := iotest.TestReader(r, []byte(want)); err != nil || r.Object.Size != 10 {
			t.Errorf("%+v of an object said to have %d of 10 bytes: %v", span, r.Object.Size, err)
		}
		must(t, r.Close())
	}
	_, err := s.Open(t.Context(), s.at("0123456789"), objstore.Span{Offset: 11})
	wantKind(t, "a span past the end", err, errs.Invalid)
}

func testCreateOnly(t *testing.T, s *store) {
	must(t, s.Create(t.Context(), s.at("new/object"), []byte("first")))
	for _, content := range []string{"second", "first"} {
		wantKind(t, "Create again", s.Create(t.Context(), s.at("new/object"), []byte(content)), errs.AlreadyExists)
	}
	s.wantContent("new/object", []byte("first"))
}

func testCreateRace(t *testing.T, s *store) {
	results := make([]error, 8)
	var group errgroup.Group
	for i := range results {
		group.Go(func() error {
			results[i] = s.Create(t.Context(), s.at("new/object"), []byte{byte(i)})
			return nil
		})
	}
	must(t, group.Wait())
	winner := slices.Index(results, nil)
	for i, err := range results {
		if i != winner {
			wantKind(t, "a Create that lost", err, errs.AlreadyExists)
		}
	}
	s.wantContent("new/object", []byte{byte(winner)})
}

func testOddKeys(t *testing.T, s *store) {
	names := []string{
		"day=2024%2F01/a", "day=2024/01/a", "100%", "a b", "a+b", "a%20b", "q?x=1&y#z", `<tag attr="'">`,
		"ünï/表", "a:b@c;d,e", "*[~$!]", "..dots../...",
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		forbidden := strings.ContainsAny(name, s.forbids)
		if forbidden {
			wantKind(t, "Put of "+name, s.Put(t.Context(), s.at(name), nil), errs.Invalid)
		}
		return forbidden
	})
	s.put(names...)
	s.wantOnly(names...)
	s.wantListing(s.List(t.Context(), s.at("day=2024%2F01")), "day=2024%2F01/a")
	var locations []string
	for _, name := range names {
		s.wantContent(name, []byte(name))
		locations = append(locations, s.at(name))
	}
	must(t, s.Delete(t.Context(), locations[0]))
	s.wantOnly(names[1:]...)
	must(t, s.Delete(t.Context(), locations...))
	s.wantOnly()
}

func testList(t *testing.T, s *store) {
	ctx := t.Context()
	s.put("t/a", "t/d/b", "t/d/e/c", "t/f g/h", "t2/a", "t.json")
	s.wantListing(s.List(ctx, s.at("t")), "t/a", "t/d/b", "t/d/e/c", "t/f g/h")
	s.wantListing(s.ListFolder(ctx, s.at("t/")), "t/a", "t/d/", "t/f g/")
	for entry, err := range s.ListFolder(ctx, s.at("t")) {
		must(t, err)
		isObject := strings.HasSuffix(entry.Key, "t/a")
		if entry.Folder == isObject || isObject && (entry.Size != 3 || time.Since(entry.Modified).Abs() > time.Minute) {
			t.Errorf("wrong entry %+v", entry)
		}
	}
}

func testListPages(t *testing.T, s *store) {
	names := slices.Concat(numbered("a/%d", 4), numbered("a-%d", 2), numbered("b/c/%d", 3), []string{"z"})
	s.put(names...)
	query := objstore.ListQuery{Prefix: s.prefix, Limit: 3}
	seen := map[string]int{}
	for range 2 * len(names) {
		page, err := s.ListPage(t.Context(), query)
		must(t, err)
		if len(page.Objects) > query.Limit {
			t.Errorf("a page has %d objects, want at most %d", len(page.Objects), query.Limit)
		}
		for _, object := range page.Objects {
			if !object.Folder && !strings.HasSuffix(object.Key, "/") {
				if seen[object.Key]++; seen[object.Key] > 1 {
					t.Errorf("%q is listed twice", object.Key)
				}
			}
		}
		if query.Token = page.Next; query.Token == "" {
			break
		}
	}
	if query.Token != "" || len(seen) != len(names) {
		t.Errorf("the pages held %v and ended with token %q, want %d keys and no token", seen, query.Token, len(names))
	}
}

func testDelete(t *testing.T, s *store) {
	s.put("a", "b", "c", "keep")
	must(t, s.Delete(t.Context()))
	must(t, s.Delete(t.Context(), s.at("a"), s.at("missing"), s.at("b")))
	s.wantOnly("c", "keep")
	must(t, s.Delete(t.Context(), s.at("c")))
	s.wantOnly("keep")
}

func testDeleteAll(t *testing.T, s *store) {
	inside, beside := []string{"t/a", "t/d/b", "t/d/e/c"}, []string{"t2/a", "t.json"}
	all := slices.Concat(inside, beside)
	s.put(all...)
	deleted := objstore.Totals{Deleted: 3, Bytes: 15}
	for _, step := range []struct {
		opts objstore.DeleteAllOptions
		want objstore.Totals
		left []string
	}{
		{objstore.DeleteAllOptions{DryRun: true}, deleted, all},
		{objstore.DeleteAllOptions{SpareAfter: time.Now().Add(-time.Hour)}, objstore.Totals{Spared: 3}, all},
		{objstore.DeleteAllOptions{SpareAfter: time.Now().Add(time.Hour)}, deleted, beside},
		{objstore.DeleteAllOptions{}, objstore.Totals{}, beside},
	} {
		got, err := s.DeleteAll(t.Context(), s.at("t"), step.opts)
		if err != nil || got != step.want {
			t.Errorf("DeleteAll(%+v) = %+v, %v; want %+v", step.opts, got, err, step.want)
		}
		s.wantOnly(step.left...)
	}
}

func testDeleteAllInBatches(t *testing.T, s *store) {
	n := s.traits.BatchSize + 2
	s.put(numbered("t/%04d", n)...)
	got, err := s.DeleteAll(t.Context(), s.at("t"), objstore.DeleteAllOptions{})
	if err != nil || got.Deleted != int64(n) {
		t.Errorf("DeleteAll = %+v, %v; want %d deleted", got, err, n)
	}
	if got := s.policy.Attempts(objstore.OpDeleteBatch); !s.lacks(objstore.OpDeleteBatch) && got != 2 {
		t.Errorf("%d keys took %d batches, want 2", n, got)
	}
	s.wantOnly()
}

func testUpload(t *testing.T, s *store) {
	for _, c := range []struct{ size, parts int }{{0, 0}, {partSize, 0}, {2*partSize + 1, 3}, {2 * partSize, 2}} {
		content, before := noise(c.size), s.policy.Attempts(objstore.OpUploadPart)
		must(t, s.Upload(t.Context(), s.at("big/object"), bytes.NewReader(content)))
		s.wantContent("big/object", content)
		if got := s.policy.Attempts(objstore.OpUploadPart) - before; got != c.parts {
			t.Errorf("%d bytes took %d parts, want %d", c.size, got, c.parts)
		}
	}
	s.wantOnly("big/object")
}

var errSource = errors.New("the source broke")

// breakUpload starts an upload whose source fails after the first part.
func (s *store) breakUpload(name string) {
	s.t.Helper()
	content := io.MultiReader(bytes.NewReader(noise(partSize+1)), iotest.ErrReader(errSource))
	if err := s.Upload(s.t.Context(), s.at(name), content); !errors.Is(err, errSource) {
		s.t.Fatalf("Upload = %v, want %v", err, errSource)
	}
}

func (s *store) wantUploads(prefix string, want int) {
	s.t.Helper()
	got, err := s.Uploads(s.t.Context(), prefix)
	if err != nil || len(got) != want {
		s.t.Errorf("unfinished uploads: %v, %v; want %d", got, err, want)
	}
}

func testFailedUpload(_ *testing.T, s *store) {
	s.put("object")
	s.breakUpload("object")
	s.wantContent("object", []byte("object"))
	s.wantOnly("object")
	if !s.lacks(objstore.OpListUploads) {
		s.wantUploads(s.prefix, 0)
	}
}

func testStaleUploads(t *testing.T, s *store) {
	if s.lacks(objstore.OpListUploads) {
		_, err := s.AbortStaleUploads(t.Context(), s.prefix, time.Now())
		wantKind(t, "AbortStaleUploads", err, errs.Unsupported)
		return
	}
	crash := s.policy.Inject(&Fault{Op: objstore.OpAbortUpload, Times: 2, Err: errors.New("crashed")})
	s.breakUpload("t/a b")
	s.breakUpload("t2/a")
	if crash.Fired() != 2 {
		t.Fatalf("%d aborts were held back, want 2", crash.Fired())
	}
	uploads, err := s.Uploads(t.Context(), s.at("t"))
	if err != nil || len(uploads) != 1 {
		t.Fatalf("Uploads = %v, %v; want one", uploads, err)
	}
	stale := 1
	if uploads[0].Started.IsZero() {
		t.Log("the store does not say when an upload began, so none is ever stale")
		stale = 0
	}
	for i, age := range []time.Duration{time.Hour, -time.Hour} {
		aborted, err := s.AbortStaleUploads(t.Context(), s.at("t"), time.Now().Add(-age))
		if want := i * stale; err != nil || len(aborted) != want {
			t.Errorf("aborted %v, %v of the uploads older than %s; want %d", aborted, err, age, want)
		}
	}
	s.wantUploads(s.at("t"), 1-stale)
	s.wantUploads(s.at("t2"), 1)
}

func testLifecycle(t *testing.T, s *store) {
	rules, err := s.Lifecycle(t.Context(), s.prefix)
	if s.lacks(objstore.OpLifecycle) {
		wantKind(t, "Lifecycle", err, errs.Unsupported)
	} else if err != nil || len(rules) != 0 {
		t.Errorf("Lifecycle = %v, %v; want no rules", rules, err)
	}
}

func testVersioning(t *testing.T, s *store) {
	state, err := s.Versioning(t.Context(), s.prefix)
	if s.lacks(objstore.OpVersioning) {
		wantKind(t, "Versioning", err, errs.Unsupported)
	} else if err != nil || state != objstore.VersioningOff {
		t.Errorf("Versioning = %q, %v; want off", state, err)
	}
}
