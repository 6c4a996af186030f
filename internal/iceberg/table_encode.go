package iceberg

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// encode writes s into one buffer, in Java's order. It takes over the lists of
// s, and points their entries into that buffer.
func (s *tableState) encode() *Table {
	t := &Table{tableState: *s}
	var schema, specFields []byte // format 1 repeats the current ones
	if t.format == 1 {
		current, _ := find(t.schemas, t.schemaID)
		schema, specFields = current.json, marshal(t.spec.Fields)
	}
	w := make(writer, 0, t.encodedSize()+len(schema)+len(specFields))

	w.number(`{"format-version":`, int64(t.format))
	if t.uuid != "" {
		w.quoted(`,"table-uuid":`, t.uuid)
	}
	w.quoted(`,"location":`, t.location)
	if t.format > 1 {
		w.number(`,"last-sequence-number":`, t.lastSequenceNumber)
	}
	w.number(`,"last-updated-ms":`, t.lastUpdatedMS)
	w.number(`,"last-column-id":`, int64(t.lastColumnID))
	if t.format == 1 {
		w.raw(`,"schema":`, schema)
	}
	w.number(`,"current-schema-id":`, int64(t.schemaID))
	writeList(&w, `,"schemas":[`, t.schemas, ']')
	if t.format == 1 {
		w.raw(`,"partition-spec":`, specFields)
	}
	w.number(`,"default-spec-id":`, int64(t.spec.ID))
	writeList(&w, `,"partition-specs":[`, t.specs, ']')
	w.number(`,"last-partition-id":`, int64(t.lastPartitionID))
	w.number(`,"default-sort-order-id":`, int64(*t.order.ID))
	writeList(&w, `,"sort-orders":[`, t.orders, ']')
	w.raw(`,"properties":`, t.propertiesJSON)
	if t.format >= 3 && t.currentSnapshotID == noSnapshot {
		w.raw(`,"current-snapshot-id":null`, nil)
	} else {
		w.number(`,"current-snapshot-id":`, t.currentSnapshotID)
	}
	if t.format >= 3 {
		w.number(`,"next-row-id":`, t.nextRowID)
	}
	if len(t.keys) > 0 {
		writeList(&w, `,"encryption-keys":[`, t.keys, ']')
	}
	writeList(&w, `,"refs":{`, t.refs, '}')
	writeList(&w, `,"snapshots":[`, t.snapshots, ']')
	writeList(&w, `,"statistics":[`, t.statistics, ']')
	writeList(&w, `,"partition-statistics":[`, t.partitionStatistics, ']')
	writeList(&w, `,"snapshot-log":[`, t.snapshotLog, ']')
	writeList(&w, `,"metadata-log":[`, t.metadataLog, ']')
	if t.unknown != nil {
		w.raw(",", t.unknown[1:len(t.unknown)-1])
	}
	w.raw("}", nil)
	t.json = slices.Clip(w)
	return t
}

// encodedSize is an upper bound, less what only format 1 has.
func (s *tableState) encodedSize() int {
	const namesAndNumbers, longestEscape = 768, len(`\u0000`)
	return namesAndNumbers + longestEscape*(len(s.uuid)+len(s.location)) + len(s.propertiesJSON) + len(s.unknown) +
		encodedSize(s.schemas) + encodedSize(s.specs) + encodedSize(s.orders) + encodedSize(s.keys) +
		encodedSize(s.refs) + encodedSize(s.snapshots) + encodedSize(s.statistics) +
		encodedSize(s.partitionStatistics) + encodedSize(s.snapshotLog) + encodedSize(s.metadataLog)
}

func encodedSize[K comparable, V any](entries []entry[K, V]) int {
	size := len(entries) // the commas
	for i := range entries {
		size += len(entries[i].json)
	}
	return size
}

type writer []byte

func (w *writer) raw(prefix string, value []byte) { *w = append(append(*w, prefix...), value...) }

func (w *writer) number(prefix string, n int64) {
	*w = strconv.AppendInt(append(*w, prefix...), n, 10)
}

// quoted replaces invalid UTF-8, which is all that AppendQuote objects to.
func (w *writer) quoted(prefix, s string) { *w, _ = jsontext.AppendQuote(append(*w, prefix...), s) }

func writeList[K comparable, V any](w *writer, prefix string, entries []entry[K, V], end byte) {
	w.raw(prefix, nil)
	buf := *w
	for i := range entries {
		if i > 0 {
			buf = append(buf, ',')
		}
		start := len(buf)
		buf = append(buf, entries[i].json...)
		entries[i].json = buf[start:]
	}
	buf = append(buf, end)
	*w = buf
}
