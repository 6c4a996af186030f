package cache_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/cache"
)

func TestTwinsShareInvalidationsButNoEntries(t *testing.T) {
	old := cache.New(1 << 20).NewRoot()
	twin := old.Twin()
	has := func(root cache.Scope) bool {
		_, ok := cache.Get[int](root.Child("db"), "k")
		return ok
	}
	for name, void := range map[string]func(){"scope": old.Child("db").Invalidate, "root": old.Invalidate, "tree": twin.ClearTree} {
		cache.Put(twin.Child("db"), "k", cache.Item[int]{})
		if old.ClearTree(); has(old) || !has(twin) {
			t.Fatal("the entry is not the twin's alone")
		}
		if void(); has(twin) {
			t.Errorf("the entry outlived its %s", name)
		}
	}
}
