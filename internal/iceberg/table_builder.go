package iceberg

import (
	"cmp"
	"slices"
	"time"
)

// A tableBuilder is a table in the middle of a commit. It shares nothing that
// it modifies with the table that it started from.
type tableBuilder struct {
	next    tableState // its lists and properties are stale until seal
	creates bool
	changed bool // by an update that touches none of the edits below

	schemaID, specID, orderID       int32
	lastSchema, lastSpec, lastOrder latest
	layoutChanged                   bool
	columns                         *columns // of the current schema, once needed

	properties          propertyEdit
	schemas             listEdit[int32, none]
	specs               listEdit[int32, *partitionSpec]
	orders              listEdit[int32, *sortOrder]
	keys                listEdit[string, none]
	refs                listEdit[string, *snapshotRef]
	snapshots           listEdit[int64, none]
	statistics          listEdit[int64, none]
	partitionStatistics listEdit[int64, none]

	addedAt map[int64]int64    // the time of each snapshot that this commit adds
	moves   []mainMove         // where this commit has pointed the main branch
	refsOf  map[int64][]string // the refs that have named each snapshot, once needed
}

func newTableBuilder(base *tableState) *tableBuilder {
	b := &tableBuilder{
		next:                *base,
		properties:          propertyEdit{properties: base.properties},
		schemas:             edit(base.schemas),
		specs:               edit(base.specs),
		orders:              edit(base.orders),
		keys:                edit(base.keys),
		refs:                edit(base.refs),
		snapshots:           edit(base.snapshots),
		statistics:          edit(base.statistics),
		partitionStatistics: edit(base.partitionStatistics),
		addedAt:             map[int64]int64{},
	}
	b.next.snapshotLog, b.next.metadataLog = cloneWithRoom(base.snapshotLog), cloneWithRoom(base.metadataLog)
	if base.spec != nil {
		b.schemaID, b.specID, b.orderID = base.schemaID, base.spec.ID, *base.order.ID
	}
	return b
}

func emptyTableBuilder(format int32, uuid string) *tableBuilder {
	b := newTableBuilder(&tableState{format: format, uuid: uuid, currentSnapshotID: noSnapshot, propertiesJSON: []byte("{}")})
	b.creates, b.layoutChanged = true, true
	return b
}

func (b *tableBuilder) hasChanges() bool {
	return b.changed || b.layoutChanged || b.properties.changed || b.keys.changed || b.refs.changed ||
		b.snapshots.changed || b.statistics.changed || b.partitionStatistics.changed
}

// build checks the result as a whole. baseLocation is the file that it
// replaces, if any.
func (b *tableBuilder) build(baseLocation string, now time.Time) (*Table, error) {
	s := &b.next
	if err := cmp.Or(
		need("location", s.location != ""),
		need("table-uuid", s.uuid != "" || s.format == 1),
		b.properties.checkFileSettings(),
		b.logFile(baseLocation),
	); err != nil {
		return nil, err
	}
	s.location = trimSlashes(s.location)
	b.advanceClock(now.UnixMilli())
	if err := b.logSnapshots(); err != nil {
		return nil, err
	}
	b.endEdits()
	if b.layoutChanged {
		if err := s.setLayout(b.schemaID, b.specID, b.orderID, nil); err != nil {
			return nil, err
		}
	}
	if err := s.checkLogs(); err != nil {
		return nil, err
	}
	return s.encode(), nil
}

// seal returns the table as it stands, unchecked and with its logs untouched.
func (b *tableBuilder) seal() *Table {
	b.endEdits()
	return b.next.encode()
}

func (b *tableBuilder) endEdits() {
	s := &b.next
	s.schemas, s.specs, s.orders = b.schemas.done(), b.specs.done(), b.orders.done()
	s.keys, s.refs, s.snapshots = b.keys.done(), b.refs.done(), b.snapshots.done()
	s.statistics, s.partitionStatistics = b.statistics.done(), b.partitionStatistics.done()
	slices.SortFunc(s.refs, func(a, b refEntry) int { return cmp.Compare(a.key, b.key) })
	if b.properties.changed {
		s.properties, s.propertiesJSON = b.properties.properties, marshal(b.properties.properties)
	}
}

// advanceClock uses our clock, unless an earlier writer's was so far ahead of
// it that the history would become unreadable.
func (b *tableBuilder) advanceClock(nowMS int64) {
	s := &b.next
	newest := s.lastUpdatedMS
	if n := len(s.snapshotLog); n > 0 {
		newest = max(newest, s.snapshotLog[n-1].value)
	}
	s.lastUpdatedMS = nowMS
	if tooEarly(nowMS, newest) {
		s.lastUpdatedMS = newest
	}
}

func (b *tableBuilder) logFile(baseLocation string) error {
	const defaultPreviousVersions = 100
	limit, err := b.properties.integer(propPreviousVersions, defaultPreviousVersions)
	if err != nil || b.creates || baseLocation == "" {
		return err
	}
	s := &b.next
	s.metadataLog = append(s.metadataLog, (&metadataLogEntry{TimestampMS: s.lastUpdatedMS, File: baseLocation}).entry())
	s.metadataLog = slices.Delete(s.metadataLog, 0, max(0, len(s.metadataLog)-max(1, limit)))
	return nil
}
