package iceberg

import (
	"iter"
	"slices"
)

// An entry is one element of a table's metadata, kept encoded, beside the
// little that commits need to know of it.
type entry[K comparable, V any] struct {
	key   K
	value V
	json  []byte
}

func (e entry[K, V]) id() K { return e.key }

type none = struct{}

// The entries of a table, with what their key and value are.
type (
	schemaEntry      = entry[int32, none]           // id
	specEntry        = entry[int32, *partitionSpec] // id
	orderEntry       = entry[int32, *sortOrder]     // id
	snapshotEntry    = entry[int64, none]           // id of the snapshot that it is, or describes
	refEntry         = entry[string, *snapshotRef]  // name
	keyEntry         = entry[string, none]          // id
	snapshotLogStamp = entry[int64, int64]          // snapshot id, time
	metadataLogStamp = entry[string, int64]         // file, time
)

func (s *Schema) entry() schemaEntry      { return schemaEntry{key: s.ID, json: marshal(s)} }
func (s *partitionSpec) entry() specEntry { return specEntry{s.ID, s, marshal(s)} }
func (o *sortOrder) entry() orderEntry    { return orderEntry{*o.ID, o, marshal(o)} }
func (s *snapshot) entry() snapshotEntry  { return snapshotEntry{key: s.ID, json: marshal(s)} }
func (k *encryptionKey) entry() keyEntry  { return keyEntry{key: k.ID, json: marshal(k)} }

func (f *statisticsFile) entry() snapshotEntry {
	return snapshotEntry{key: f.SnapshotID, json: marshal(f)}
}

func (f *partitionStatisticsFile) entry() snapshotEntry {
	return snapshotEntry{key: f.SnapshotID, json: marshal(f)}
}

func (r *snapshotRef) entry(name string) refEntry {
	return refEntry{name, r, slices.Concat(marshal(name), []byte(":"), marshal(r))}
}

func (e *snapshotLogEntry) entry() snapshotLogStamp {
	return snapshotLogStamp{e.SnapshotID, e.TimestampMS, marshal(e)}
}

func (e *metadataLogEntry) entry() metadataLogStamp {
	return metadataLogStamp{e.File, e.TimestampMS, marshal(e)}
}

func entriesOf[T any, E any](values []*T, toEntry func(*T) E) []E {
	entries := make([]E, len(values))
	for i, v := range values {
		entries[i] = toEntry(v)
	}
	return entries
}

// find searches from the end, where the entries in use tend to be.
func find[K comparable, V any](entries []entry[K, V], key K) (entry[K, V], bool) {
	for _, e := range slices.Backward(entries) {
		if e.key == key {
			return e, true
		}
	}
	return entry[K, V]{}, false
}

// A listEdit is a private copy of a list, on which each operation takes
// constant time: a removal is only noted, until done.
type listEdit[K comparable, V any] struct {
	entries []entry[K, V]
	index   map[K]int // the position of each live key; built on first use
	removed map[K]int // entries with the key are dead before this position
	changed bool
}

func edit[K comparable, V any](entries []entry[K, V]) listEdit[K, V] {
	return listEdit[K, V]{entries: cloneWithRoom(entries)}
}

// cloneWithRoom leaves room for the one entry that most commits add.
func cloneWithRoom[E any](entries []E) []E {
	if len(entries) == 0 {
		return nil
	}
	return append(make([]E, 0, len(entries)+1), entries...)
}

func (l *listEdit[K, V]) get(key K) (entry[K, V], bool) {
	if l.index == nil {
		l.index = make(map[K]int, len(l.entries)+1)
		for i := range l.entries {
			l.index[l.entries[i].key] = i
		}
	}
	if i, ok := l.index[key]; ok {
		return l.entries[i], true
	}
	return entry[K, V]{}, false
}

func (l *listEdit[K, V]) has(key K) bool {
	_, ok := l.get(key)
	return ok
}

// put adds e at the end, in place of any entry with its key.
func (l *listEdit[K, V]) put(e entry[K, V]) {
	l.remove(e.key)
	l.index[e.key] = len(l.entries)
	l.entries = append(l.entries, e)
	l.changed = true
}

func (l *listEdit[K, V]) remove(key K) (found bool) {
	if !l.has(key) {
		return false
	}
	if l.removed == nil {
		l.removed = map[K]int{}
	}
	delete(l.index, key)
	l.removed[key] = len(l.entries)
	l.changed = true
	return true
}

func (l *listEdit[K, V]) all() iter.Seq[entry[K, V]] {
	return func(yield func(entry[K, V]) bool) {
		for i, e := range l.entries {
			if i >= l.removed[e.key] && !yield(e) {
				return
			}
		}
	}
}

// done returns the live entries, and ends the edit.
func (l *listEdit[K, V]) done() []entry[K, V] {
	if l.removed == nil {
		return l.entries
	}
	live := slices.AppendSeq(l.entries[:0], l.all())
	clear(l.entries[len(live):]) // or they would keep an old buffer alive
	return live
}
