package reach

import (
	"hash/maphash"
	"iter"
	"strings"
	"unique"

	"github.com/lakegate/lakegate/internal/objstore"
)

// Listing holds what a store listed, in about 70 bytes a file, to be marked
// afterwards. The zero Listing is empty. It is not safe for concurrent use,
// which a [Walker] does not need.
type Listing struct {
	entries entryLog
	// index has the position in entries and marked. Two files that share a key only keep each other from being deleted.
	index  map[uint64]uint32
	marked []bool
	// elsewhere has the folder of each marked file that was not listed, by its name.
	elsewhere map[digest]unique.Handle[string]
}

func keyOf(place objstore.Location) uint64 { return maphash.Comparable(seeds[0], place) }

// Add adds an entry, unless it is there already. Entries that come in order take less room.
func (l *Listing) Add(entry objstore.Entry) error {
	place, err := objstore.ParseLocation(entry.Location)
	if err != nil {
		return err
	}
	if l.index == nil {
		l.index = map[uint64]uint32{}
	}
	key := keyOf(place)
	if _, ok := l.index[key]; !ok {
		l.index[key] = uint32(len(l.marked))
		l.marked = append(l.marked, false)
		l.entries.append(entry)
	}
	return nil
}

// Mark notes that f is needed. It never fails, and has the shape of a [Walker]'s visit.
func (l *Listing) Mark(f File) error {
	if i, ok := l.index[keyOf(f.Place)]; ok {
		l.marked[i] = true
	} else if f.Kind != VersionHint { // which most tables lack
		if l.elsewhere == nil {
			l.elsewhere = map[digest]unique.Handle[string]{}
		}
		name := baseName(f.Place.Key)
		l.elsewhere[digestOf(name)] = unique.Make(strings.TrimSuffix(f.Location, name))
	}
	return nil
}

// Marked reports whether the file at location has to stay: it was marked, was
// never listed, or may be a marked file under another name.
func (l *Listing) Marked(location string) bool {
	place, err := objstore.ParseLocation(location)
	i, listed := l.index[keyOf(place)]
	return err != nil || !listed || l.marked[i] || l.checkAlias(location) != nil
}

// Unmarked yields the entries that are not marked by the time that it gets to
// them, in the order in which they were added, without their Key and Version.
//
// It fails if one has the name of a marked file that was not listed. The two may
// be one file, under an unknown scheme or host, through a link, or by a path
// that the writer's file system cleaned.
func (l *Listing) Unmarked() (iter.Seq[objstore.Entry], error) {
	unmarked := l.entries.where(func(i int) bool { return !l.marked[i] })
	if len(l.elsewhere) > 0 {
		for entry := range unmarked {
			if err := l.checkAlias(entry.Location); err != nil {
				return nil, err
			}
		}
	}
	return unmarked, nil
}

func (l *Listing) checkAlias(location string) error {
	name := baseName(location)
	if folder, ok := l.elsewhere[digestOf(name)]; ok {
		return aliasError(folder.Value()+name, location)
	}
	return nil
}
