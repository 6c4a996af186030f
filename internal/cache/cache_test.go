package cache

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
)

const roomy = 1 << 20

func has(s Scope, name string) bool {
	_, ok := Get[int](s, name)
	return ok
}

func TestAnInvalidationReachesDownButNotUpOrAcross(t *testing.T) {
	c := New(roomy)
	root := c.NewRoot()
	table := root.Child("db").Child("t")
	scopes := map[string]Scope{
		"root": root, "root/db": root.Child("db"), "root/db/t": table, "root/db/t/p": table.Child("p"), "root/db/t/p/f": table.Child("p").Child("f"),
		"root/db/u": root.Child("db").Child("u"), "root/other/t": root.Child("other").Child("t"), "second": c.NewRoot(),
	}
	for invalidated, scope := range scopes {
		for path, s := range scopes {
			Put(s, path, Item[int]{})
		}
		scope.Invalidate()
		for path, s := range scopes {
			if want := !strings.HasPrefix(path, invalidated); has(s, path) != want {
				t.Errorf("after invalidating %s: %s is cached: %t, want %t", invalidated, path, !want, want)
			}
		}
	}
}

func TestEachRootHasItsOwnKeys(t *testing.T) {
	c := New(roomy)
	Put(c.NewRoot(), "key", Item[int]{Value: 1})
	if has(c.NewRoot(), "key") {
		t.Error("one root's entry was found under another")
	}
}

func TestForgetFreesOneEntry(t *testing.T) {
	root := New(roomy).NewRoot()
	Put(root, "one", Item[int]{})
	Put(root, "two", Item[int]{})
	if root.Forget("one"); has(root, "one") || !has(root, "two") {
		t.Errorf("cached: one %t, two %t; want only two", has(root, "one"), has(root, "two"))
	}
}

func TestSizeStaysWithinTheBound(t *testing.T) {
	for name, item := range map[string]struct{ keySize, size int64 }{
		"empty values": {}, "large values": {size: 50_000}, "large keys": {keySize: 50_000},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, each := New(roomy), overhead+item.keySize+item.size
				root, count := c.NewRoot(), 5*roomy/each
				key := func(i int64) string { return fmt.Sprint(strings.Repeat("k", int(item.keySize)), i) }
				for i := range count {
					Put(root, key(i), Item[int]{Size: item.size})
				}
				synctest.Wait() // for the eviction, which runs behind
				c.entries.CleanUp()
				var kept int64
				for i := range count {
					if has(root, key(i)) {
						kept += each
					}
				}
				if kept < roomy/2 || kept > c.Size() || c.Size() > roomy {
					t.Errorf("%d bytes are kept, and Size is %d, in a cache of %d", kept, c.Size(), roomy)
				}
			})
		})
	}
}

func TestAnItemTooLargeIsNotKept(t *testing.T) {
	root := New(roomy).NewRoot()
	largest := root.MaxItemSize()
	longKey := strings.Repeat("k", int(largest)+1)
	Put(root, "fits", Item[int]{Size: largest - 4})
	Put(root, "large", Item[int]{Size: largest + 1})
	Put(root, longKey, Item[int]{})
	if !has(root, "fits") || has(root, "large") || has(root, longKey) {
		t.Errorf("cached: the one that fits %t, the large one %t, the one with a long key %t", has(root, "fits"), has(root, "large"), has(root, longKey))
	}
}

func TestASizeOfZeroKeepsNothing(t *testing.T) {
	c := New(0)
	root := c.NewRoot()
	root.Forget("key")
	if Put(root, "key", Item[int]{}); has(root, "key") || c.Size() != 0 {
		t.Errorf("an entry was kept, and Size is %d", c.Size())
	}
}
