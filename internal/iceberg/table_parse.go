package iceberg

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

// ParseTable reads table metadata of format 1, 2 or 3, and keeps no reference
// to data. What Java could not load is errs.Invalid.
func ParseTable(data []byte) (*Table, error) {
	var file tableJSON
	if err := jsondec.Decode(data, &file); err != nil {
		return nil, err
	}
	s, err := file.state()
	if err != nil {
		return nil, err
	}
	t := s.encode()
	if t.format == 1 {
		if err := checkDepth(t); err != nil {
			return nil, err
		}
	}
	return t, nil
}

type tableJSON struct {
	Format              int32                      `json:"format-version" jsondec:"required"`
	UUID                string                     `json:"table-uuid"`
	Location            string                     `json:"location" jsondec:"required"`
	LastSequenceNumber  *int64                     `json:"last-sequence-number"`
	LastUpdatedMS       int64                      `json:"last-updated-ms" jsondec:"required"`
	LastColumnID        int32                      `json:"last-column-id" jsondec:"required"`
	Schema              *Schema                    `json:"schema"`
	CurrentSchemaID     *int32                     `json:"current-schema-id"`
	Schemas             []*Schema                  `json:"schemas"`
	SpecFields          []partitionField           `json:"partition-spec"`
	DefaultSpecID       *int32                     `json:"default-spec-id"`
	Specs               []*partitionSpec           `json:"partition-specs"`
	LastPartitionID     *int32                     `json:"last-partition-id"`
	DefaultOrderID      *int32                     `json:"default-sort-order-id"`
	Orders              []*sortOrder               `json:"sort-orders"`
	Properties          map[string]string          `json:"properties"`
	CurrentSnapshotID   *int64                     `json:"current-snapshot-id"`
	NextRowID           *int64                     `json:"next-row-id"`
	Keys                []*encryptionKey           `json:"encryption-keys"`
	Refs                map[string]*snapshotRef    `json:"refs"`
	Snapshots           []*snapshot                `json:"snapshots"`
	Statistics          []*statisticsFile          `json:"statistics"`
	PartitionStatistics []*partitionStatisticsFile `json:"partition-statistics"`
	SnapshotLog         []*snapshotLogEntry        `json:"snapshot-log"`
	MetadataLog         []*metadataLogEntry        `json:"metadata-log"`
	Unknown             jsontext.Value             `json:",embed"`
}

// Finish leaves every format with all the members of the newest.
func (f *tableJSON) Finish() error {
	if err := checkTableFormat(f.Format); err != nil {
		return jsondec.At("format-version", err)
	}
	if f.Format == 1 {
		if err := f.fillFormat1(); err != nil {
			return err
		}
	}
	if f.Format < 3 {
		f.NextRowID = new(int64)
	}
	return cmp.Or(
		need("table-uuid", f.UUID != "" || f.Format == 1),
		need("location", f.Location != ""),
		need("last-sequence-number", f.LastSequenceNumber != nil),
		need("schemas", f.Schemas != nil), need("current-schema-id", f.CurrentSchemaID != nil),
		need("partition-specs", f.Specs != nil), need("default-spec-id", f.DefaultSpecID != nil),
		need("last-partition-id", f.LastPartitionID != nil),
		need("sort-orders", f.Orders != nil), need("default-sort-order-id", f.DefaultOrderID != nil),
		need("next-row-id", f.NextRowID != nil),
	)
}

func checkTableFormat(format int32) error {
	if format < 1 || format > newestTableFormat {
		return invalid("Unsupported format version: v%d (supported: v1 to v%d)", format, newestTableFormat)
	}
	return nil
}

func (f *tableJSON) fillFormat1() error {
	f.LastSequenceNumber = new(int64)
	if f.Schemas == nil && f.Schema != nil {
		f.Schemas, f.CurrentSchemaID = []*Schema{f.Schema}, &f.Schema.ID
	}
	if f.Specs == nil && f.SpecFields != nil {
		spec := &partitionSpec{Fields: f.SpecFields}
		if err := spec.Finish(); err != nil {
			return jsondec.At("partition-spec", err)
		}
		f.Specs, f.DefaultSpecID = []*partitionSpec{spec}, &spec.ID
	}
	if f.LastPartitionID == nil {
		f.LastPartitionID = new(int32)
		for _, spec := range f.Specs {
			*f.LastPartitionID = max(*f.LastPartitionID, spec.lastFieldID())
		}
	}
	if f.Orders == nil {
		f.Orders, f.DefaultOrderID = []*sortOrder{unsorted()}, new(int32(unsortedID))
	}
	return nil
}

func (f *tableJSON) state() (*tableState, error) {
	s := &tableState{
		format: f.Format, uuid: f.UUID, location: trimSlashes(f.Location),
		lastSequenceNumber: *f.LastSequenceNumber, lastUpdatedMS: f.LastUpdatedMS,
		lastColumnID: f.LastColumnID, lastPartitionID: *f.LastPartitionID, nextRowID: *f.NextRowID,
		properties: f.Properties, propertiesJSON: marshal(f.Properties),

		schemas:             entriesOf(f.Schemas, (*Schema).entry),
		specs:               entriesOf(f.Specs, (*partitionSpec).entry),
		orders:              entriesOf(f.Orders, (*sortOrder).entry),
		keys:                entriesOf(f.Keys, (*encryptionKey).entry),
		snapshots:           entriesOf(f.Snapshots, (*snapshot).entry),
		statistics:          entriesOf(f.Statistics, (*statisticsFile).entry),
		partitionStatistics: entriesOf(f.PartitionStatistics, (*partitionStatisticsFile).entry),
		snapshotLog:         entriesOf(f.SnapshotLog, (*snapshotLogEntry).entry),
		metadataLog:         entriesOf(f.MetadataLog, (*metadataLogEntry).entry),
	}
	if f.Unknown != nil {
		s.unknown = marshal(f.Unknown)
	}
	current := first(f.Schemas, func(s *Schema) bool { return s.ID == *f.CurrentSchemaID })
	return s, cmp.Or(
		checkUnique("schemas", s.schemas, schemaEntry.id),
		checkUnique("partition-specs", s.specs, specEntry.id),
		checkUnique("sort-orders", s.orders, orderEntry.id),
		checkUnique("snapshots", s.snapshots, snapshotEntry.id),
		checkUnique("encryption-keys", s.keys, keyEntry.id),
		s.setLayout(*f.CurrentSchemaID, *f.DefaultSpecID, *f.DefaultOrderID, current),
		f.checkSequenceNumbers(), f.setRefs(s), s.checkLogs(),
	)
}

func checkUnique[T any, K comparable](member string, values []T, id func(T) K) error {
	seen := make(map[K]bool, len(values))
	for _, v := range values {
		if seen[id(v)] {
			return invalid("%s: id %v is used twice", member, id(v))
		}
		seen[id(v)] = true
	}
	return nil
}

func (f *tableJSON) checkSequenceNumbers() error {
	for i, s := range f.Snapshots {
		if s.SequenceNumber > *f.LastSequenceNumber {
			return invalid("snapshots[%d]: Invalid snapshot with sequence number %d greater than last sequence number %d",
				i, s.SequenceNumber, *f.LastSequenceNumber)
		}
	}
	return nil
}

// setRefs makes the main branch and current-snapshot-id agree.
func (f *tableJSON) setRefs(s *tableState) error {
	s.currentSnapshotID = *cmp.Or(f.CurrentSnapshotID, new(int64(noSnapshot)))
	refs := map[string]*snapshotRef{}
	if s.currentSnapshotID != noSnapshot {
		refs[mainBranch] = &snapshotRef{SnapshotID: s.currentSnapshotID, Type: "branch"}
	}
	maps.Copy(refs, f.Refs)
	snapshots := listEdit[int64, none]{entries: s.snapshots}
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		switch ref := refs[name]; {
		case ref == nil:
			return invalid("refs.%s: want an object, got null", name)
		case name == mainBranch && ref.SnapshotID != s.currentSnapshotID:
			return invalid("current-snapshot-id: %d does not match the main branch, %d", s.currentSnapshotID, ref.SnapshotID)
		case !snapshots.has(ref.SnapshotID):
			return invalid("refs.%s: snapshot %d does not exist", name, ref.SnapshotID)
		default:
			s.refs = append(s.refs, ref.entry(name))
		}
	}
	return nil
}
