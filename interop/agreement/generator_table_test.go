//go:build interop

package agreement

import (
	"fmt"
	"slices"
)

var tableMoves = append([]move{
	(*generator).appendSnapshot, (*generator).appendSnapshot, (*generator).appendSnapshot, (*generator).appendSnapshot,
	(*generator).moveRef, (*generator).moveRef,
	(*generator).evolveSchema, (*generator).evolveSchema,
	func(g *generator) []object {
		return g.addAndSet(action("add-spec", "spec", g.spec(g.currentSchema())), "set-default-spec", "spec-id")
	},
	func(g *generator) []object {
		return g.addAndSet(action("add-sort-order", "sort-order", g.order(g.currentSchema())), "set-default-sort-order", "sort-order-id")
	},
	one("set-current-schema", "schema-id", func(g *generator) any { return g.idIn(g.Schemas, "schema-id") }),
	one("set-default-spec", "spec-id", func(g *generator) any { return g.idIn(g.Specs, "spec-id") }),
	one("set-default-sort-order", "sort-order-id", func(g *generator) any { return g.idIn(g.Orders, "order-id") }),
	one("remove-schemas", "schema-ids", func(g *generator) any { return []any{g.idIn(g.Schemas, "schema-id")} }),
	one("remove-partition-specs", "spec-ids", func(g *generator) any { return []any{g.idIn(g.Specs, "spec-id")} }),
	one("remove-snapshots", "snapshot-ids", func(g *generator) any { return []any{g.snapshotID(), g.snapshotID()}[g.IntN(2):] }),
	one("remove-snapshot-ref", "ref-name", func(g *generator) any { return g.refName() }),
	one("set-statistics", "statistics", (*generator).statistics),
	one("remove-statistics", "snapshot-id", (*generator).snapshotID),
	one("set-partition-statistics", "partition-statistics", func(g *generator) any {
		return object{"snapshot-id": g.snapshotID(), "statistics-path": "p.parquet", "file-size-in-bytes": g.Int64()}
	}),
	one("remove-partition-statistics", "snapshot-id", (*generator).snapshotID),
	one("add-encryption-key", "encryption-key", func(g *generator) any {
		return object{
			"key-id": pick(g, "k1", "k2"), "encrypted-key-metadata": mostly(g, pick(g, "AAEC", "AA==", "AAE"), "*", "A"),
			"encrypted-by-id": pick[any](g, nil, "k0"), "properties": g.properties(),
		}
	}),
	one("remove-encryption-key", "key-id", func(g *generator) any { return pick(g, "k1", "k2") }),
}, commonMoves...)

func (g *generator) tableRequirement() object {
	number := func(name, member string, n int64) object { return object{"type": name, member: mostly(g, n, n+1)} }
	ref := object{"type": "assert-ref-snapshot-id", "ref": g.refName()}
	if r, exists := g.Refs[ref["ref"].(string)]; exists != g.chance(6) {
		ref["snapshot-id"] = mostly(g, r.SnapshotID, 5)
	}
	return mostly(g, pick(g,
		ref, ref,
		object{"type": "assert-table-uuid", "uuid": mostly(g, "$UUID", otherUUID)},
		number("assert-last-assigned-field-id", "last-assigned-field-id", g.LastColumnID),
		number("assert-current-schema-id", "current-schema-id", g.SchemaID),
		number("assert-last-assigned-partition-id", "last-assigned-partition-id", g.LastPartitionID),
		number("assert-default-spec-id", "default-spec-id", g.SpecID),
		number("assert-default-sort-order-id", "default-sort-order-id", g.OrderID),
	), object{"type": "assert-create"}, object{"type": "assert-nothing"})
}

func (g *generator) addAndSet(add object, set, member string) []object {
	return []object{add, action(set, member, -1)}[:pick(g, 1, 2, 2)]
}

func (g *generator) snapshotID() any { return g.idIn(g.Snapshots, "snapshot-id") }

func (g *generator) refName() string { return pick(g, "main", "main", "main", "audit", "v\"1\"") }

func (g *generator) appendSnapshot() []object {
	id, name := mostly[any](g, int64(g.Uint64()), g.snapshotID()), g.refName()
	snapshot := object{
		"snapshot-id": id, "manifest-list": fmt.Sprintf("%s/snap-%d.avro", g.location, g.Uint32()),
		"timestamp-ms": mostly(g, g.tick(), g.clock-3_600_000, g.clock+3_600_000),
		"summary":      pick(g, object{"operation": "append", "added-records": "1"}, object{"operation": "delete"}, object{"k": "v"}, object{}),
		"schema-id":    pick[any](g, g.SchemaID, nil),
	}
	if parent, ok := g.Refs[name]; ok && g.chance(90) {
		snapshot["parent-snapshot-id"] = parent.SnapshotID
	}
	if g.Format > 1 != g.chance(3) {
		g.Sequence += mostly[int64](g, 1, 0, 0, -1, 10)
		snapshot["sequence-number"] = g.Sequence
	}
	if g.Format > 2 != g.chance(5) {
		rows := mostly(g, g.Int64N(100), -1)
		snapshot["first-row-id"], snapshot["added-rows"] = g.NextRowID+mostly[int64](g, 0, -1, 7), rows
		snapshot["key-id"] = pick[any](g, nil, "k1")
		g.NextRowID += rows
	}
	updates := []object{action("add-snapshot", "snapshot", snapshot)}
	g.Snapshots = append(g.Snapshots, snapshot)
	if g.chance(85) {
		updates = append(updates, action("set-snapshot-ref", "ref-name", name, "type", "branch", "snapshot-id", id))
	}
	return updates
}

func (g *generator) moveRef() []object {
	update := action("set-snapshot-ref", "ref-name", g.refName(), "type", pick(g, "branch", "BRANCH", "tag"), "snapshot-id", g.snapshotID())
	if g.chance(40) {
		update[pick(g, "min-snapshots-to-keep", "max-snapshot-age-ms", "max-ref-age-ms")] = mostly(g, 1+g.IntN(3), 0)
	}
	return []object{update}
}

func (g *generator) statistics() any {
	id := g.snapshotID()
	blob := object{"type": "apache-datasketches-theta-v1", "snapshot-id": id, "sequence-number": 1, "fields": []int{1, 2}}
	if g.chance(50) {
		blob["properties"] = g.properties()
	}
	return object{
		"snapshot-id": id, "statistics-path": "s.puffin", "file-size-in-bytes": g.Int64(), "file-footer-size-in-bytes": 9,
		"blob-metadata": []object{blob}[:g.IntN(2)],
	}
}

// defaults has each primitive type, with values of it; the last is not one.
var defaults = [][]any{
	{"boolean", true, "true"},
	{"int", -2147483648, 2147483648},
	{"long", int64(9007199254740993), "1"},
	{"LONG", 0, 0.5},
	{"float", 1.5, "NaN"},
	{"double", 1e-300, true},
	{"decimal(9,2)", "14.20", "-0.01", "1.5"},
	{"date", "2024-02-29", "2023-02-29"},
	{"time", "22:31:08.123456", "22:31", "25:00:00"},
	{"timestamp", "2017-11-16T22:31:08.123456", "2017-11-16"},
	{"timestamptz", "2017-11-16T22:31:08+00:00", "2017-11-16T22:31:08Z", "2017-11-16T22:31:08+01:00"},
	{"string", "", "é\n", 1},
	{"uuid", "F79C3E09-677C-4BBD-A479-3F349CB785E7", "f79c"},
	{"fixed[ 2 ]", "0aFF", "0a"},
	{"binary", "", "00ff", "0"},
	// These need format 3.
	{"timestamp_ns", "2017-11-16T22:31:08.123456789", "9999-01-01T00:00:00"},
	{"timestamptz_ns", "2017-11-16T22:31:08.123456789+00:00", "x"},
	{"unknown", 1},
	{"variant", 1},
	{"geometry", 1},
	{"geometry( srid:4326 )", 1},
	{"geography(srid:4269,KARNEY)", 1},
}

const typesBeforeFormat3 = 15

func (g *generator) columnID() int64 {
	g.LastColumnID++
	if g.chance(1) {
		return 1
	}
	return g.LastColumnID
}

func (g *generator) primitive() []any {
	if g.Format >= 3 || g.chance(3) {
		return pick(g, defaults...)
	}
	return pick(g, defaults[:typesBeforeFormat3]...)
}

func (g *generator) field(depth int) object {
	id := g.columnID()
	field := object{"id": id, "name": fmt.Sprint("c", id), "required": g.chance(40), "doc": pick[any](g, nil, nil, "", "<doc>")}
	if g.chance(3) {
		field["name"] = pick(g, "c1", "p1000", "p1001", "a.b")
	}
	if depth < 2 && g.chance(20) {
		field["type"] = g.nested(depth + 1)
		return field
	}
	primitive := g.primitive()
	field["type"] = primitive[0]
	if last := len(primitive) - 1; last > 1 && g.chance(25) {
		member := "write-default"
		if g.Format >= 3 || g.chance(10) {
			member = pick(g, member, "initial-default")
		}
		field[member] = mostly(g, pick(g, primitive[1:last]...), primitive[last])
	}
	return field
}

func (g *generator) nested(depth int) object {
	switch g.IntN(3) {
	case 0:
		return object{"type": "list", "element-id": g.columnID(), "element": g.field(depth)["type"], "element-required": g.chance(50)}
	case 1:
		return object{
			"type": "map", "key-id": g.columnID(), "key": g.field(depth)["type"],
			"value-id": g.columnID(), "value": g.field(depth)["type"], "value-required": g.chance(50),
		}
	}
	return object{"type": "struct", "fields": []any{g.field(depth), g.field(depth)}}
}

func (g *generator) newSchema() object {
	key := object{"id": g.columnID(), "name": "key", "required": true, "type": "long"}
	fields := []any{key}
	for range 1 + g.IntN(4) {
		fields = append(fields, g.field(0))
	}
	schema := object{"type": "struct", "schema-id": g.IntN(3), "fields": fields}
	if g.chance(30) {
		schema["identifier-field-ids"] = []any{pick(g, key["id"], key["id"], g.sourceID(schema))}
	}
	return schema
}

func (g *generator) currentSchema() object {
	return g.Schemas[slices.IndexFunc(g.Schemas, func(s object) bool { return fmt.Sprint(s["schema-id"]) == fmt.Sprint(g.SchemaID) })]
}

func (g *generator) evolveSchema() []object {
	schema := g.currentSchema()
	fields := slices.Clone(schema["fields"].([]any))
	switch i := g.IntN(len(fields)); {
	case g.chance(60):
		fields = append(fields, g.field(0))
	case g.chance(50) && len(fields) > 1:
		fields = slices.Delete(fields, i, i+1)
	case g.chance(70):
		changed := g.field(0)
		changed["id"] = fields[i].(object)["id"]
		fields[i] = changed
	}
	evolved := object{"type": "struct", "schema-id": g.IntN(3), "fields": fields, "identifier-field-ids": schema["identifier-field-ids"]}
	return g.addAndSet(action("add-schema", "schema", evolved), "set-current-schema", "schema-id")
}

// sourceID is mostly that of a top-level column, but may be any.
func (g *generator) sourceID(schema object) any {
	if g.chance(15) {
		return 1 + g.Int64N(g.LastColumnID+1)
	}
	return pick(g, schema["fields"].([]any)...).(object)["id"]
}

func (g *generator) transform() string {
	return mostly(g,
		pick(g, "identity", "identity", "Identity", "identity", "bucket[16]", "BUCKET[04]", "truncate[3]", "void", pick(g, "year", "month", "day", "hour")),
		"bucket[0]", "zorder")
}

func (g *generator) spec(schema object) object {
	fields, numbered := []object{}, g.chance(90)
	for i := range g.IntN(3) {
		id := int64(1000 + i)
		if g.Format > 1 || g.chance(10) {
			id += g.LastPartitionID - 999
		}
		field := object{"name": mostly(g, fmt.Sprint("p", id), "key", "p1000", ""), "transform": g.transform(), "source-id": g.sourceID(schema)}
		if numbered {
			field["field-id"] = id
		}
		fields = append(fields, field)
	}
	return object{"spec-id": g.IntN(3), "fields": fields}
}

func (g *generator) order(schema object) object {
	fields := []object{}
	for range g.IntN(3) {
		fields = append(fields, object{
			"transform": g.transform(), "source-id": g.sourceID(schema),
			"direction": mostly(g, pick(g, "asc", "DESC"), "up"), "null-order": pick(g, "nulls-first", "nulls-last"),
		})
	}
	return object{"order-id": mostly(g, len(fields), 0, 1), "fields": fields}
}
