package iceberg

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	defaultTableFormat = 2
	newestTableFormat  = 3
)

// Table is one version of a table's metadata.
//
// Its lists are kept encoded, each entry a slice of the table's own JSON. A
// commit copies the entries that it keeps into the next table's JSON and points
// them there, so history is never encoded twice and no table keeps another's
// buffer alive.
type Table struct {
	tableState
	json []byte

	referencedOnce sync.Once
	referenced     []byte
}

var _ Metadata = (*Table)(nil)

type tableState struct {
	format             int32
	uuid, location     string
	lastSequenceNumber int64
	lastUpdatedMS      int64
	lastColumnID       int32
	lastPartitionID    int32
	nextRowID          int64
	currentSnapshotID  int64 // that of the main branch, or noSnapshot

	schemaID int32
	spec     *partitionSpec
	order    *sortOrder

	properties     properties
	propertiesJSON []byte
	unknown        jsontext.Value // a compact object, or nil

	schemas             []schemaEntry
	specs               []specEntry
	orders              []orderEntry
	keys                []keyEntry
	refs                []refEntry
	snapshots           []snapshotEntry
	statistics          []snapshotEntry
	partitionStatistics []snapshotEntry
	snapshotLog         []snapshotLogStamp
	metadataLog         []metadataLogStamp
}

// JSON implements [Metadata].
func (t *Table) JSON() []byte { return t.json }

// UUID implements [Metadata].
func (t *Table) UUID() string { return t.uuid }

// Location implements [Metadata].
func (t *Table) Location() string { return t.location }

// Properties implements [Metadata].
func (t *Table) Properties() map[string]string { return t.properties }

// CurrentSchema implements [Metadata]. It decodes the schema at each call: few commits need it, and
// kept decoded it would be most of what the collector has to trace in a cache of tables.
func (t *Table) CurrentSchema() *Schema {
	e, _ := find(t.schemas, t.schemaID)
	return unmarshal[Schema](e.json)
}

// Footprint implements [Metadata]. It allows for ReferencedJSON, called or not.
func (t *Table) Footprint() int {
	const fixed, perEntry, perDecodedEntry = 1024, 40, 256
	size := fixed + cap(t.json) + len(t.propertiesJSON) + len(t.unknown) + t.properties.footprint() +
		perEntry*(len(t.schemas)+len(t.snapshots)+len(t.statistics)+len(t.partitionStatistics)+len(t.snapshotLog)) +
		perDecodedEntry*(len(t.specs)+len(t.orders)+len(t.keys)+len(t.refs)+len(t.metadataLog))
	if unreferenced := len(t.snapshots) - len(t.refs); unreferenced > 0 {
		size += len(t.json) - encodedSize(t.snapshots)/len(t.snapshots)*unreferenced
	}
	return size
}

// ReferencedJSON is JSON with only the snapshots that a branch or tag names,
// and their statistics.
func (t *Table) ReferencedJSON() []byte {
	t.referencedOnce.Do(func() {
		referenced := make(map[int64]bool, len(t.refs))
		for _, ref := range t.refs {
			referenced[ref.value.SnapshotID] = true
		}
		if len(referenced) == len(t.snapshots) {
			t.referenced = t.json
			return
		}
		b := newTableBuilder(&t.tableState)
		for _, s := range t.snapshots {
			if !referenced[s.key] {
				b.removeSnapshot(s.key)
			}
		}
		t.referenced = b.seal().json
	})
	return t.referenced
}

// PreviousFiles returns the files in the metadata log, oldest first.
func (t *Table) PreviousFiles() []string {
	files := make([]string, len(t.metadataLog))
	for i, e := range t.metadataLog {
		files[i] = e.key
	}
	return files
}

// ObsoleteFiles returns the files that fell off the metadata log between base
// and t, if t asks for those to be deleted.
func (t *Table) ObsoleteFiles(base *Table) []string {
	if base == nil || !t.properties.enabled(propDeleteAfterCommit) {
		return nil
	}
	var files []string
	kept := listEdit[string, int64]{entries: t.metadataLog}
	for _, e := range base.metadataLog {
		if !kept.has(e.key) {
			files = append(files, e.key)
		}
	}
	return files
}

// SnapshotCount returns how many snapshots t holds.
func (t *Table) SnapshotCount() int { return len(t.snapshots) }

// CurrentSnapshot returns the head of the main branch, if there is one.
func (t *Table) CurrentSnapshot() (Snapshot, bool) {
	if t.currentSnapshotID == noSnapshot {
		return Snapshot{}, false
	}
	e, _ := find(t.snapshots, t.currentSnapshotID)
	return decodeSnapshot(e), true
}

// DefaultSpecJSON returns the default partition spec, or nil if it partitions
// by nothing.
func (t *Table) DefaultSpecJSON() []byte {
	for _, f := range t.spec.Fields {
		if f.Transform != "void" {
			return marshal(t.spec)
		}
	}
	return nil
}

// DefaultSortOrderJSON returns the default sort order, or nil if it sorts by
// nothing.
func (t *Table) DefaultSortOrderJSON() []byte {
	if len(t.order.Fields) == 0 {
		return nil
	}
	return marshal(t.order)
}
