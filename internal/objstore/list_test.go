package objstore_test

import (
	"slices"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

func TestListFetchesAPageOnlyWhenTheLastIsUsedUp(t *testing.T) {
	store := newFake(numbered("t/%02d", 50)...)
	listing := store.client(t, nil).List(t.Context(), "s3a://b/t")
	seen := 0
	for entry, err := range listing {
		must(t, err)
		if pages := len(store.requests); pages != seen/10+1 || entry.Location != "s3a://b/"+entry.Key {
			t.Fatalf("entry %d is %q, after %d pages of 10", seen, entry.Location, pages)
		}
		if seen++; seen == 20 {
			break
		}
	}
	if len(store.requests) != 2 {
		t.Errorf("20 entries took %d pages, want 2", len(store.requests))
	}
}

func TestBrokenListingIsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		pages map[string]objstore.Page // by token; any other is not found
		says  string
	}{
		"tokens in a circle": {map[string]objstore.Page{"": {Next: "a"}, "a": {Next: "b"}, "b": {Next: "a"}}, "repeated"},
		"a later page lost":  {map[string]objstore.Page{"": {Next: "a"}}, "broke off"},
		"a key from outside": {map[string]objstore.Page{"": {Objects: []objstore.Object{{Key: "live"}}}}, "outside the prefix"},
	} {
		t.Run(name, func(t *testing.T) {
			store := newFake("live")
			store.list = func(query objstore.ListQuery) (objstore.Page, error) {
				if page, ok := c.pages[query.Token]; ok {
					return page, nil
				}
				return objstore.Page{}, &objstore.Error{Kind: errs.NotFound}
			}
			client := store.client(t, nil)
			var last error
			for _, last = range client.List(t.Context(), "s3://b/t") { //nolint:revive // only the end matters
			}
			wantKind(t, last, errs.Unavailable, c.says)
			wantKind(t, errorOf(client.DeleteAll(t.Context(), "s3://b/t", objstore.DeleteAllOptions{})), errs.Unavailable, c.says)
			if !slices.Equal(store.keys(), []string{"live"}) {
				t.Error("a key was deleted")
			}
		})
	}
}
