package iceberg

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/lakegate/lakegate/internal/errs"
)

// The updates to a table's snapshots and refs, and the log that follows them.

type addSnapshot struct {
	Snapshot *snapshot `json:"snapshot" jsondec:"required"`
}

func (u *addSnapshot) applyToTable(b *tableBuilder) error {
	s := u.Snapshot
	if len(b.schemas.entries) == 0 || len(b.specs.entries) == 0 || len(b.orders.entries) == 0 {
		return invalid("Attempting to add a snapshot before a schema, a partition spec and a sort order are added")
	}
	if b.snapshots.has(s.ID) {
		return invalid("Snapshot already exists for id: %d", s.ID)
	}
	if err := b.checkSource(s); err != nil {
		return err
	}
	if err := b.takeSequenceNumber(s); err != nil {
		return err
	}
	if err := b.takeRowIDs(s); err != nil {
		return err
	}
	b.snapshots.put(s.entry())
	b.addedAt[s.ID] = s.TimestampMS
	return nil
}

// checkSource refuses a cherry-pick of a snapshot that has expired since the writer
// read it. Java takes that, though the files which it brings back may have been deleted.
func (b *tableBuilder) checkSource(s *snapshot) error {
	const key = "source-snapshot-id"
	if b.creates || !bytes.Contains(s.Summary, []byte(key)) {
		return nil
	}
	source, err := strconv.ParseInt((*unmarshal[map[string]string](s.Summary))[key], 10, 64)
	if err == nil && !b.snapshots.has(source) {
		return invalid("Cannot cherry-pick unknown snapshot %d: if it has expired, its files may be gone", source)
	}
	return nil
}

// stale is for a snapshot that lost a race which no requirement covered, such
// as one with a writer on another branch.
func stale(format string, args ...any) error {
	return errs.Conflict.Errorf("Validation failed, please retry: "+format, args...)
}

func (b *tableBuilder) takeSequenceNumber(s *snapshot) error {
	switch last := b.next.lastSequenceNumber; {
	case b.next.format == 1:
		if s.SequenceNumber != 0 {
			return invalid("Sequence number must be 0 in v1: %d", s.SequenceNumber)
		}
	// A snapshot with no parent may repeat the number. REPLACE TABLE relies
	// on that, as it cannot make its snapshot again after a conflict.
	case s.SequenceNumber < last, s.SequenceNumber == last && s.ParentID != nil:
		return stale("Cannot add snapshot with sequence number %d older than last sequence number %d", s.SequenceNumber, last)
	}
	b.next.lastSequenceNumber = s.SequenceNumber
	return nil
}

func (b *tableBuilder) takeRowIDs(s *snapshot) error {
	switch next := b.next.nextRowID; {
	case b.next.format < 3:
		return nil
	case s.FirstRowID == nil:
		return invalid("Cannot add a snapshot: first-row-id is null")
	case s.ManifestList == nil:
		return invalid("Cannot add a snapshot: manifest-list is required in v3")
	case *s.FirstRowID < next:
		return stale("Cannot add a snapshot, first-row-id is behind table next-row-id: %d < %d", *s.FirstRowID, next)
	case next > math.MaxInt64-*s.AddedRows:
		return invalid("Cannot add a snapshot: added-rows %d would overflow next-row-id", *s.AddedRows)
	}
	b.next.nextRowID += *s.AddedRows
	return nil
}

type removeSnapshots struct {
	IDs []int64 `json:"snapshot-ids" jsondec:"required"`
}

func (u *removeSnapshots) applyToTable(b *tableBuilder) error {
	for _, id := range u.IDs {
		b.removeSnapshot(id)
	}
	return nil
}

// removeSnapshot also removes what describes or names the snapshot.
func (b *tableBuilder) removeSnapshot(id int64) {
	if !b.snapshots.remove(id) {
		return
	}
	b.statistics.remove(id)
	b.partitionStatistics.remove(id)
	if b.refsOf == nil {
		b.refsOf = map[int64][]string{}
		for ref := range b.refs.all() {
			b.refsOf[ref.value.SnapshotID] = append(b.refsOf[ref.value.SnapshotID], ref.key)
		}
	}
	for _, name := range b.refsOf[id] {
		if ref, ok := b.refs.get(name); ok && ref.value.SnapshotID == id {
			b.removeRef(name)
		}
	}
	delete(b.refsOf, id)
}

type setSnapshotRef struct {
	Name string `json:"ref-name" jsondec:"required"`
	snapshotRef
}

func (u *setSnapshotRef) applyToTable(b *tableBuilder) error {
	ref := u.snapshotRef
	ref.Unknown = nil // it holds the update's own members
	e, id := ref.entry(u.Name), ref.SnapshotID
	if old, ok := b.refs.get(u.Name); ok && bytes.Equal(old.json, e.json) {
		return nil
	}
	if !b.snapshots.has(id) {
		return invalid("Cannot set %s to unknown snapshot: %d", u.Name, id)
	}
	if u.Name == mainBranch {
		if ref.Type != "branch" {
			return invalid("Cannot set main to a tag, it must be a branch")
		}
		timestampMS, added := b.addedAt[id]
		b.moves = append(b.moves, mainMove{id, added, timestampMS})
		b.next.currentSnapshotID = id
	}
	b.refs.put(e)
	if b.refsOf != nil {
		b.refsOf[id] = append(b.refsOf[id], u.Name)
	}
	return nil
}

type removeSnapshotRef struct {
	Name string `json:"ref-name" jsondec:"required"`
}

func (u *removeSnapshotRef) applyToTable(b *tableBuilder) error {
	b.removeRef(u.Name)
	return nil
}

func (b *tableBuilder) removeRef(name string) {
	if b.refs.remove(name) && name == mainBranch {
		b.next.currentSnapshotID = noSnapshot
	}
}

type mainMove struct {
	snapshotID  int64
	added       bool  // by this commit
	timestampMS int64 // the snapshot's, if added
}

// logSnapshots brings the snapshot log up to date.
func (b *tableBuilder) logSnapshots() error {
	s := &b.next
	rewritten := b.snapshots.removed != nil
	for _, move := range b.moves {
		// No reader ever saw a new snapshot that the same commit moved past.
		if move.added && move.snapshotID != s.currentSnapshotID && b.snapshots.has(move.snapshotID) {
			rewritten = true
			continue
		}
		e := snapshotLogEntry{TimestampMS: s.lastUpdatedMS, SnapshotID: move.snapshotID}
		if move.added {
			e.TimestampMS = move.timestampMS
		}
		// A slow writer's snapshot is valid, but the log must stay in order.
		if n := len(s.snapshotLog); n > 0 && tooEarly(e.TimestampMS, s.snapshotLog[n-1].value) {
			e.TimestampMS = s.snapshotLog[n-1].value
		}
		s.snapshotLog = append(s.snapshotLog, e.entry())
	}
	if b.snapshots.removed != nil {
		b.cutLogAtGap()
	}
	if n := len(s.snapshotLog); rewritten && n > 0 && s.currentSnapshotID != noSnapshot && s.snapshotLog[n-1].key != s.currentSnapshotID {
		return invalid("Cannot set invalid snapshot log: latest entry is not the current snapshot")
	}
	return nil
}

// cutLogAtGap drops the log up to its last missing snapshot. With a gap, time
// travel would find the wrong one.
func (b *tableBuilder) cutLogAtGap() {
	for i, e := range slices.Backward(b.next.snapshotLog) {
		if !b.snapshots.has(e.key) {
			b.next.snapshotLog = slices.Delete(b.next.snapshotLog, 0, i+1)
			return
		}
	}
}
