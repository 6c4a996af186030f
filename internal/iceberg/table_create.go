package iceberg

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// TableDefinition describes a table to create, as the REST protocol sends it.
// Decode it with jsondec.
type TableDefinition struct {
	Location      string            `json:"location,omitzero"`
	Schema        *Schema           `json:"schema"`
	PartitionSpec *partitionSpec    `json:"partition-spec,omitzero"`
	WriteOrder    *sortOrder        `json:"write-order,omitzero"`
	Properties    map[string]string `json:"properties,omitzero"`
	Unknown       jsontext.Value    `json:",embed"`
}

// reservedProperties describe a table, and are not stored as its properties.
var reservedProperties = []string{
	propFormatVersion, "uuid", "snapshot-count", "current-snapshot-id", "current-snapshot-summary",
	"current-snapshot-timestamp-ms", "current-schema", "default-partition-spec", "default-sort-order",
}

// NewTable returns the first metadata of a table, with fresh ids for its
// columns and partition fields. A bad definition is errs.Invalid.
func NewTable(def TableDefinition, uuid string, now time.Time) (*Table, error) {
	format, err := def.check()
	if err != nil {
		return nil, err
	}
	stored := map[string]string{"write.parquet.compression-codec": "zstd"}
	maps.Copy(stored, def.Properties)
	for _, key := range reservedProperties {
		delete(stored, key)
	}
	schema, spec, order := def.withFreshIDs()

	b := emptyTableBuilder(format, uuid)
	for _, u := range []tableUpdater{
		&addSchema{schema}, &setCurrentSchema{lastAdded},
		&addSpec{spec}, &setDefaultSpec{lastAdded},
		&addSortOrder{order}, &setDefaultSortOrder{lastAdded},
		&setLocation{def.Location}, &setProperties{stored},
	} {
		if err := u.applyToTable(b); err != nil {
			return nil, err
		}
	}
	t, err := b.build("", now)
	if err != nil {
		return nil, err
	}
	if err := checkDepth(t); err != nil {
		return nil, err
	}
	return t, nil
}

// check validates def while it has the ids that its writer knows.
func (def TableDefinition) check() (format int32, err error) {
	if def.Schema == nil {
		return 0, need("schema", false)
	}
	c, err := def.Schema.columns()
	if err != nil {
		return 0, err
	}
	version, err := properties(def.Properties).integer(propFormatVersion, defaultTableFormat)
	if err != nil {
		return 0, err
	}
	format = int32(version)
	spec := cmp.Or(def.PartitionSpec, &partitionSpec{})
	for _, f := range spec.Fields {
		if _, ok := c.find(f.SourceID); !ok {
			return 0, invalid("Cannot find source column for partition field: %s: %s(%d)", f.Name, f.Transform, f.SourceID)
		}
	}
	return format, cmp.Or(
		checkTableFormat(format),
		spec.checkWritable(c),
		cmp.Or(def.WriteOrder, unsorted()).checkWritable(c),
		checkNewTableProperties(def.Properties, c, format),
	)
}

func checkNewTableProperties(p properties, c *columns, format int32) error {
	for key := range p {
		switch key {
		case "commit.retry.num-retries", "commit.retry.min-wait-ms", "commit.retry.max-wait-ms", "commit.retry.total-timeout-ms":
			if n, err := p.integer(key, 0); err != nil || n < 0 {
				return invalid("Table property %s must have non negative integer value", key)
			}
		case "encryption.key-id", "encryption.data-key-length":
			if format < 3 {
				return invalid("Invalid properties for v%d: %s needs v3", format, key)
			}
		}
		if path, ok := strings.CutPrefix(key, "write.metadata.metrics.column."); ok {
			if _, exists := c.byPath[path]; !exists {
				return invalid("Invalid metrics config, could not find column %s from table prop %s", path, key)
			}
		}
	}
	return nil
}

func (def TableDefinition) withFreshIDs() (*Schema, *partitionSpec, *sortOrder) {
	ids := freshIDs{}
	schema := &Schema{Fields: ids.fields(def.Schema.Fields)}
	for _, id := range def.Schema.IdentifierFieldIDs {
		schema.IdentifierFieldIDs = append(schema.IdentifierFieldIDs, ids[id])
	}
	spec, order := &partitionSpec{}, &sortOrder{}
	for i, f := range cmp.Or(def.PartitionSpec, &partitionSpec{}).Fields {
		spec.Fields = append(spec.Fields, partitionField{
			Name: f.Name, Transform: f.Transform, SourceID: ids[f.SourceID], ID: new(int32(firstPartitionID + i)),
		})
	}
	for _, f := range cmp.Or(def.WriteOrder, unsorted()).Fields {
		f.SourceID, f.Unknown = ids[f.SourceID], nil
		order.Fields = append(order.Fields, f)
	}
	return schema, spec, order
}
