package cache

import (
	"math/bits"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// maxDepth is how far a scope may lie below its root.
const maxDepth = 4

// Scope is a node of the tree that entries hang in, such as a database or a
// table. It costs no memory of its own: its generation is a counter that its
// path hashes to. Two scopes that share a counter only cost each other a miss.
type Scope struct {
	root  *root
	hash  uint64
	depth int
	slots [maxDepth]uint32 // of the scopes on the path, one in each level of the generations
}

type root struct {
	cache      *Cache
	generation *atomic.Uint64
}

// generations holds the counters of each depth apart, so that a change to a leaf never flushes a branch.
type generations [maxDepth][]atomic.Uint32

func newGenerations(maxBytes int64) (g generations) {
	const bytesPerSlot, fewest, most = 1 << 10, 1 << 10, 1 << 17
	slots := 1 << (bits.Len64(uint64(min(max(maxBytes/bytesPerSlot, fewest), most))) - 1)
	for level := range g {
		g[level] = make([]atomic.Uint32, slots)
	}
	return g
}

// NewRoot returns the top of a new tree, whose keys are its own.
func (c *Cache) NewRoot() Scope {
	return Scope{root: &root{cache: c, generation: new(atomic.Uint64)}, hash: c.roots.Add(1)}
}

// Twin returns s in a tree whose keys are its own, but whose invalidations are shared with that of s.
func (s Scope) Twin() Scope {
	s.root = new(*s.root)
	return s
}

// ClearTree frees every entry in the tree of s, which is no longer used. It looks through the whole cache.
func (s Scope) ClearTree() {
	if entries := s.root.cache.entries; entries != nil {
		for k := range entries.Keys() {
			if k.root == s.root {
				entries.Invalidate(k)
			}
		}
	}
}

// Child returns the scope called name inside s.
func (s Scope) Child(name string) Scope {
	s.hash = bits.RotateLeft64(s.hash*0x9e3779b97f4a7c15, 29) ^ xxhash.Sum64String(name)
	s.slots[s.depth] = uint32(s.hash) & uint32(len(s.root.cache.generations[s.depth])-1)
	s.depth++
	return s
}

// Invalidate voids every entry in s and below it, and every load that is under way there.
func (s Scope) Invalidate() {
	if s.depth == 0 {
		s.root.generation.Add(1)
		return
	}
	s.root.cache.generations[s.depth-1][s.slots[s.depth-1]].Add(1)
}

// Stamp changes whenever s, or a scope above it, is invalidated.
func (s Scope) Stamp() uint64 {
	stamp := s.root.generation.Load() // counters only grow, so their sum moves if any does
	for level, slot := range s.slots[:s.depth] {
		stamp += uint64(s.root.cache.generations[level][slot].Load())
	}
	return stamp
}

// MaxItemSize is the size of the largest item that is kept in s.
func (s Scope) MaxItemSize() int64 { return s.root.cache.maxBytes / largestShare }
