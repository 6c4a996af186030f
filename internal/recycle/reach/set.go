package reach

import (
	"hash/maphash"
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

// A digest stands for a location in 128 bits. The seeds are secret, so nobody
// can name a file to collide with another.
type digest [4]uint32

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf[T comparable](value T) digest {
	a, b := maphash.Comparable(seeds[0], value), maphash.Comparable(seeds[1], value)
	return digest{uint32(a), uint32(a >> 32), uint32(b), uint32(b >> 32)}
}

// Set is a set of files, in about 40 bytes each. The zero Set is empty. It is
// not safe for concurrent use, which a [Walker] does not need.
type Set struct {
	files  map[digest]struct{}
	stores map[objstore.Location]struct{} // with no key
}

// Mark adds f. It never fails, and has the shape of a [Walker]'s visit.
func (s *Set) Mark(f File) error {
	s.add(f.Place)
	return nil
}

func (s *Set) add(place objstore.Location) {
	if s.files == nil {
		s.files, s.stores = map[digest]struct{}{}, map[objstore.Location]struct{}{}
	}
	s.files[digestOf(place)] = struct{}{}
	place.Key = ""
	s.stores[place] = struct{}{}
}

// Has reports whether s holds the file at place.
func (s *Set) Has(place objstore.Location) bool {
	_, ok := s.files[digestOf(place)]
	return ok
}

// MayHave is Has, but also true if s holds the path on what may be the same HDFS under another name.
func (s *Set) MayHave(place objstore.Location) bool {
	if place.Scheme != objstore.SchemeHDFS {
		return s.Has(place)
	}
	for other := range s.stores {
		// A path with no scheme has been taken for a local one.
		if other.Key = place.Key; s.Has(other) && objstore.MayBeWithin(strings.TrimPrefix(other.String(), "file://"), place.String()) {
			return true
		}
	}
	return false
}

// twin returns a member that has the key of place, in any store.
func (s *Set) twin(place objstore.Location) (objstore.Location, bool) {
	for other := range s.stores {
		if other.Key = place.Key; s.Has(other) {
			return other, true
		}
	}
	return objstore.Location{}, false
}
