package objstore_test

import (
	"slices"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func TestNothingIsReachableWithoutMounts(t *testing.T) {
	client := newClient(t, objstore.Options{})
	wantKind(t, errorOf(client.Get(t.Context(), t.TempDir()+"/x", 1)), errs.Forbidden)
	wantKind(t, errorOf(client.Confine("s3://b/t")), errs.Invalid, "s3://b/t")
}

func TestLongestMountWins(t *testing.T) {
	outer, inner := newFake(), newFake()
	client := newClient(t, objstore.Options{Mounts: []objstore.Mount{{Prefix: "s3://b", Driver: outer}, {Prefix: "s3a://b/hot", Driver: inner}}})
	for _, key := range []string{"hot/a", "hot", "hotel/a"} {
		must(t, client.Put(t.Context(), "s3n://b/"+key, nil))
	}
	if !slices.Equal(inner.keys(), []string{"hot/a"}) || !slices.Equal(outer.keys(), []string{"hot", "hotel/a"}) {
		t.Errorf("the inner mount has %q and the outer %q", inner.keys(), outer.keys())
	}
	must(t, client.Delete(t.Context(), "s3://b/hot", "s3://b/hot/a", "s3://b/hotel/a"))
	if left := slices.Concat(inner.keys(), outer.keys()); len(left) > 0 {
		t.Errorf("a delete over both mounts left %q", left)
	}
}

func TestPrefixMountedTwice(t *testing.T) {
	_, err := objstore.New(objstore.Options{Mounts: []objstore.Mount{{Prefix: "s3://b/t", Driver: newFake()}, {Prefix: "s3a://b/t/", Driver: newFake()}}})
	wantKind(t, err, errs.Invalid, "twice")
}

func TestConfine(t *testing.T) {
	ctx, store := t.Context(), newFake("lake/a", "lake", "other/a")
	client, err := store.client(t, nil).Confine("s3://b/lake", "s3://b/extra/")
	must(t, err)
	for _, inside := range []string{"s3://b/lake", "s3://b/lake/", "s3a://b/lake/t/x", "s3://b/extra"} {
		must(t, client.Check(inside))
	}
	for _, outside := range []string{"s3://b/other/a", "s3://b/lakes", "s3://b", "s3://b/lake/../other/a", "hdfs://nn/lake", "/lake/a"} {
		for _, err := range []error{
			client.Check(outside),
			client.As(objstore.Recycler).Check(outside),
			client.Create(ctx, outside, nil),
			client.MakeFolder(ctx, outside),
			client.Delete(ctx, "s3://b/lake/a", outside),
			errorOf(client.Get(ctx, outside, 1)),
			errorOf(client.Exists(ctx, outside)),
			errorOf(client.ListPage(ctx, objstore.ListQuery{Prefix: outside})),
			errorOf(client.DeleteAll(ctx, outside, objstore.DeleteAllOptions{})),
		} {
			wantKind(t, err, errs.Forbidden, outside, "allowed_locations")
		}
		wantKind(t, errorOf(client.Confine(outside)), errs.Invalid, outside)
	}
	wantKind(t, client.Check("lake/a"), errs.Invalid)
	wantKind(t, client.Delete(ctx, "s3://b/lake"), errs.Invalid, "folder") // the object of that name lies outside
	must(t, client.MakeFolder(ctx, "s3://b/lake/t"))
	if len(store.requests) > 0 {
		t.Errorf("the store saw %v, want no request", store.requests)
	}
}
