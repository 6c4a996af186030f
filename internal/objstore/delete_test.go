package objstore_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func wantKeys(t *testing.T, store *fake, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, store.keys()); diff != "" {
		t.Errorf("keys (-want +got):\n%s", diff)
	}
}

func TestDeleteNamesEveryKeyThatRemains(t *testing.T) {
	store := newFake("a", "b", "c", "locked1", "locked2")
	store.batchSize = 2
	err := store.client(t, nil).Delete(t.Context(), "s3://b/locked1", "s3://b/a", "s3://b/b", "s3://b/c", "s3://b/locked2")
	wantKind(t, err, errs.Unavailable, "2 objects", "HTTP 403", "id-1")
	var failed []string
	if e, ok := errors.AsType[*objstore.DeleteError](err); ok {
		for _, failure := range e.Failures {
			failed = append(failed, failure.Location)
		}
	}
	if slices.Sort(failed); !slices.Equal(failed, []string{"s3://b/locked1", "s3://b/locked2"}) {
		t.Errorf("the failures are %q", failed)
	}
	wantKeys(t, store, "locked1", "locked2")
}

func TestBatchThatIsNotFoundDeletedNothing(t *testing.T) {
	store := failing(&objstore.Error{Kind: errs.NotFound})
	wantKind(t, store.client(t, nil).Delete(t.Context(), "s3://b/k", "s3://b/l"), errs.Unavailable)
}

// hierarchy returns a store whose folders are real, and have no final slash.
func hierarchy(files ...string) *fake {
	store := newFake(files...)
	for _, key := range []string{"t", "t/a", "t/a/b", "t/a/b/c", "t/d", "t/empty"} {
		store.add(objstore.Object{Key: key, Folder: true, Modified: time.Now()})
	}
	return store
}

func TestDeleteAllTakesFoldersLastFromTheDeepest(t *testing.T) {
	store := hierarchy("t/a/b/c/1", "t/a/2", "t/d/3", "t2")
	totals, err := store.client(t, nil).DeleteAll(t.Context(), "s3://b/t/", objstore.DeleteAllOptions{})
	if err != nil || totals != (objstore.Totals{Deleted: 3}) {
		t.Errorf("got %+v, %v; want 3 deleted", totals, err)
	}
	wantKeys(t, store, "t2")
}

func TestDeleteAllKeepsTheFolderThatItIsConfinedTo(t *testing.T) {
	store := hierarchy()
	client, err := store.client(t, nil).Confine("s3://b/t")
	must(t, err)
	must(t, errorOf(client.DeleteAll(t.Context(), "s3://b/t", objstore.DeleteAllOptions{})))
	wantKeys(t, store, "t")
}

func TestDeleteAllReportsEachKeyAndKeepsTheFoldersOfWhatStays(t *testing.T) {
	store := hierarchy("t/a/b/c/old", "t/a/b/locked", "t/../up")
	cutoff := time.Now().Add(time.Minute)
	store.add(objstore.Object{Key: "t/d/at the cutoff", Size: 5, Modified: cutoff})
	store.add(objstore.Object{Key: "t/d/new", Modified: cutoff.Add(time.Nanosecond)})
	store.add(objstore.Object{Key: "t/d/undated"})
	failed := map[string]bool{}
	var last objstore.Totals
	totals, err := store.client(t, nil).DeleteAll(t.Context(), "s3://b/t", objstore.DeleteAllOptions{
		SpareAfter: cutoff,
		Report: func(entry objstore.Entry, err error, soFar objstore.Totals) {
			failed[entry.Location], last = err != nil, soFar
		},
	})
	wantKind(t, err, errs.Forbidden, "2 objects were not deleted")
	if want := (objstore.Totals{Deleted: 2, Bytes: 5, Spared: 2, Failed: 2}); totals != want || last != want {
		t.Errorf("the totals are %+v, last reported as %+v; want %+v", totals, last, want)
	}
	if diff := cmp.Diff(map[string]bool{
		"s3://b/t/../up": true, "s3://b/t/a/b/locked": true,
		"s3://b/t/a/b/c/old": false, "s3://b/t/d/at the cutoff": false, "s3://b/t/a/b/c": false, "s3://b/t/empty": false,
	}, failed); diff != "" {
		t.Errorf("reports (-want +got):\n%s", diff)
	}
	wantKeys(t, store, "t", "t/../up", "t/a", "t/a/b", "t/a/b/locked", "t/d", "t/d/new", "t/d/undated")
}

func TestDeleteAllIsParallelAndListsNoFurtherThanItMust(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, release := newFake(numbered("t/%03d", 500)...), make(chan struct{})
		store.batchSize = 10
		store.before = func(op objstore.Op, _ string) error {
			if op == objstore.OpDeleteBatch {
				<-release
			}
			return nil
		}
		go func() {
			synctest.Wait()
			if batches, pages := len(store.times(objstore.OpDeleteBatch)), len(store.times(objstore.OpList)); batches != 8 || pages != 9 {
				t.Errorf("%d batches are in flight after %d pages, want 8 after 9", batches, pages)
			}
			close(release)
		}()
		must(t, errorOf(store.client(t, nil).DeleteAll(t.Context(), "s3://b/t", objstore.DeleteAllOptions{})))
		wantKeys(t, store)
	})
}

func TestCanceledDeleteAllCountsWhatItDid(t *testing.T) {
	store := newFake(numbered("t/%03d", 500)...)
	store.batchSize = 10
	ctx, cancel := context.WithCancel(t.Context())
	totals, err := store.client(t, nil).DeleteAll(ctx, "s3://b/t", objstore.DeleteAllOptions{
		Report: func(objstore.Entry, error, objstore.Totals) { cancel() },
	})
	if left := int64(len(store.keys())); !errors.Is(err, context.Canceled) || left == 0 || totals.Deleted+left != 500 {
		t.Errorf("got %+v, %v, with %d keys left", totals, err, left)
	}
}
