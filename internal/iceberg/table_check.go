package iceberg

import "cmp"

// The rules here are those that Java applies as it loads a table. Both a
// parsed table and a changed one must meet them.

// setLayout chooses the current schema, spec and order, and checks that they
// fit together. decoded is that schema if the caller has it at hand, or else nil.
func (s *tableState) setLayout(schemaID, specID, orderID int32, decoded *Schema) error {
	schema, ok := find(s.schemas, schemaID)
	if !ok {
		return invalid("current-schema-id: the table has no schema %d", schemaID)
	}
	spec, ok := find(s.specs, specID)
	if !ok {
		return invalid("default-spec-id: the table has no partition spec %d", specID)
	}
	order, ok := find(s.orders, orderID)
	if !ok {
		return invalid("default-sort-order-id: the table has no sort order %d", orderID)
	}
	s.schemaID, s.spec, s.order = schemaID, spec.value, order.value

	if decoded == nil {
		decoded = unmarshal[Schema](schema.json)
	}
	c, err := decoded.columns()
	if err != nil {
		return err
	}
	for _, e := range s.specs {
		if err := e.value.checkReadable(c); err != nil {
			return invalid("%w, in partition spec %d", err, e.key)
		}
	}
	return cmp.Or(s.spec.checkWritable(c), s.order.checkWritable(c))
}

// clockSkewMS is how far time may run backwards in a table's history.
const clockSkewMS = 60_000

func tooEarly(ms, previousMS int64) bool { return ms-previousMS < -clockSkewMS }

func (s *tableState) checkLogs() error {
	return cmp.Or(
		checkLog("snapshot-log", s.snapshotLog, s.lastUpdatedMS),
		checkLog("metadata-log", s.metadataLog, s.lastUpdatedMS),
	)
}

func checkLog[K comparable](member string, log []entry[K, int64], lastUpdatedMS int64) error {
	for i := 1; i < len(log); i++ {
		if tooEarly(log[i].value, log[i-1].value) {
			return invalid("%s[%d]: timestamp-ms %d is over a minute before the entry above", member, i, log[i].value)
		}
	}
	if n := len(log); n > 0 && tooEarly(lastUpdatedMS, log[n-1].value) {
		return invalid("%s: the last timestamp-ms, %d, is over a minute after the table's update at %d; check the writer's clock",
			member, log[n-1].value, lastUpdatedMS)
	}
	return nil
}
