package iceberg

import "iter"

// What a table says of the files that it needs.

// Snapshots returns all of t's snapshots, in the order in which they were added.
func (t *Table) Snapshots() []Snapshot {
	snapshots := make([]Snapshot, len(t.snapshots))
	for i, e := range t.snapshots {
		snapshots[i] = decodeSnapshot(e)
	}
	return snapshots
}

// Head returns the id of the snapshot that a branch or tag names, if it exists.
func (t *Table) Head(ref string) (int64, bool) {
	e, ok := find(t.refs, ref)
	if !ok {
		return 0, false
	}
	return e.value.SnapshotID, true
}

// CurrentAncestry yields the current snapshot and then its ancestors: those
// that the table can be rolled back to.
func (t *Table) CurrentAncestry() iter.Seq[Snapshot] {
	return newLineage(t.Snapshots()).ancestry(t.currentSnapshotID)
}

// A lineage is a table's snapshots by id.
type lineage map[int64]Snapshot

func newLineage(snapshots []Snapshot) lineage {
	l := make(lineage, len(snapshots))
	for _, s := range snapshots {
		l[s.ID] = s
	}
	return l
}

// ancestry yields a snapshot and its ancestors, up to the first that is gone.
func (l lineage) ancestry(id int64) iter.Seq[Snapshot] {
	return func(yield func(Snapshot) bool) {
		next := &id
		for range len(l) { // nothing stops a writer from making a circle
			s, ok := l[*next]
			if !ok || !yield(s) || s.ParentID == nil {
				return
			}
			next = s.ParentID
		}
	}
}

// Statistics is a file that describes one snapshot.
type Statistics struct {
	SnapshotID int64
	Location   string
	Size       int64
	Partition  bool // it describes partitions, not columns
}

// Statistics returns t's statistics files, of both sorts.
func (t *Table) Statistics() []Statistics {
	var files []Statistics
	for _, e := range t.statistics {
		f := unmarshal[statisticsFile](e.json)
		files = append(files, Statistics{SnapshotID: f.SnapshotID, Location: f.Path, Size: f.Size})
	}
	for _, e := range t.partitionStatistics {
		f := unmarshal[partitionStatisticsFile](e.json)
		files = append(files, Statistics{SnapshotID: f.SnapshotID, Location: f.Path, Size: f.Size, Partition: true})
	}
	return files
}

// GCEnabled reports whether t lets its files be deleted. As in Java, any value
// of gc.enabled but "true" forbids that.
func (t *Table) GCEnabled() bool {
	_, set := t.properties[propGC]
	return !set || t.properties.enabled(propGC)
}

// Encrypted reports whether t has a key with which writers encrypt its files.
func (t *Table) Encrypted() bool {
	return t.properties[propEncryptionKey] != "" || len(t.keys) > 0
}
