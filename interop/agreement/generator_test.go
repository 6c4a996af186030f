//go:build interop

package agreement

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

// state is what the generator needs to know of a table or view.
type state struct {
	Format          int      `json:"format-version"`
	TableUUID       string   `json:"table-uuid"`
	ViewUUID        string   `json:"view-uuid"`
	Sequence        int64    `json:"last-sequence-number"`
	NextRowID       int64    `json:"next-row-id"`
	LastColumnID    int64    `json:"last-column-id"`
	LastPartitionID int64    `json:"last-partition-id"`
	SchemaID        int64    `json:"current-schema-id"`
	SpecID          int64    `json:"default-spec-id"`
	OrderID         int64    `json:"default-sort-order-id"`
	Schemas         []object `json:"schemas"`
	Specs           []object `json:"partition-specs"`
	Orders          []object `json:"sort-orders"`
	Snapshots       []object `json:"snapshots"`
	Versions        []object `json:"versions"`
	Refs            map[string]struct {
		SnapshotID int64 `json:"snapshot-id"`
	} `json:"refs"`
}

func (s state) uuid() string { return s.TableUUID + s.ViewUUID }

// A generator makes requests that are mostly valid for its state.
type generator struct {
	*rand.Rand
	state
	format   int // of the table to create
	location string
	clock    int64 // stays before the history began, to tell its times from a server's
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

// mostly returns right, but now and then one of wrong.
func mostly[T any](g *generator, right T, wrong ...T) T {
	if g.chance(6) {
		return pick(g, wrong...)
	}
	return right
}

// idIn returns the id of one of items, or now and then one that none has.
func (g *generator) idIn(items []object, member string) any {
	if len(items) == 0 || g.chance(8) {
		return pick(g, 77, -1)
	}
	return pick(g, items...)[member]
}

func (g *generator) tick() int64 {
	g.clock++
	return g.clock
}

// action makes an update from its name and the names and values of its members.
func action(name string, members ...any) object {
	update := object{"action": name}
	for pair := range slices.Chunk(members, 2) {
		update[pair[0].(string)] = pair[1]
	}
	return update
}

var lateness = map[any]int{"remove-schemas": 1, "remove-partition-specs": 1}

func (g *generator) commit(k kind) object {
	requirement, moves := g.tableRequirement, tableMoves
	if k == views {
		requirement, moves = g.viewRequirement, viewMoves
	}
	requirements, updates := []object{}, []object{}
	for range g.IntN(3) {
		requirements = append(requirements, requirement())
	}
	for range 1 + g.IntN(3) {
		updates = append(updates, pick(g, moves...)(g)...)
	}
	// Java goes on finding a removed schema or spec until its commit ends, and
	// can write a table that lacks the current one. So removals come last.
	slices.SortStableFunc(updates, func(a, b object) int { return lateness[a["action"]] - lateness[b["action"]] })
	if g.chance(4) {
		broken := pick(g, updates...)
		delete(broken, pick(g, slices.Sorted(maps.Keys(broken))...))
	}
	return object{"requirements": requirements, "updates": updates}
}

func (g *generator) definition(k kind, name string) object {
	g.state = state{Format: g.format, LastColumnID: int64(g.IntN(20)), LastPartitionID: 999}
	schema := g.newSchema()
	def := object{"name": name, "location": g.location, "schema": schema, "properties": g.properties()}
	if k == views {
		def["view-version"] = g.viewVersion(0)
		return def
	}
	def["properties"].(object)["format-version"] = mostly(g, fmt.Sprint(g.format), "x", "9")
	if g.chance(70) {
		def["partition-spec"] = g.spec(schema)
	}
	if g.chance(50) {
		def["write-order"] = g.order(schema)
	}
	return def
}

func (g *generator) stagedCreate() object {
	g.state = state{Format: g.format, LastPartitionID: 999}
	schema := g.newSchema()
	updates := []object{
		action("assign-uuid", "uuid", fmt.Sprintf("%08x-0000-4000-8000-000000000000", g.Uint32())),
		action("upgrade-format-version", "format-version", g.format),
		action("add-schema", "schema", schema), action("set-current-schema", "schema-id", -1),
		action("add-spec", "spec", g.spec(schema)), action("set-default-spec", "spec-id", -1),
		action("add-sort-order", "sort-order", g.order(schema)), action("set-default-sort-order", "sort-order-id", -1),
		action("set-location", "location", g.location), action("set-properties", "updates", g.properties()),
	}
	if g.chance(50) {
		updates = append(updates, g.appendSnapshot()...)
	}
	if i := g.IntN(len(updates)); g.chance(20) {
		updates = slices.Delete(updates, i, i+1)
	}
	return object{"requirements": []object{{"type": "assert-create"}}, "updates": updates}
}

var propertyValues = map[string][]string{
	"owner":                                      {"", "é \"<&>\" \u2028 😀"},
	"commit.retry.num-retries":                   {"0", "3", "5", "-1"},
	"write.metadata.compression-codec":           {"gzip", "GZIP", "none", "None", "zstd"},
	"write.metadata.previous-versions-max":       {"0", "1", "3", "+5", "many"},
	"write.metadata.delete-after-commit.enabled": {"true", "false"},
	"version.history.num-entries":                {"1", "2", "3", "0"},
	"replace.drop-dialect.allowed":               {"true", "TRUE", "no"},
}

func (g *generator) propertyName() string {
	return pick(g, slices.Sorted(maps.Keys(propertyValues))...)
}

func (g *generator) properties() object {
	properties := object{}
	for range g.IntN(3) {
		name := g.propertyName()
		properties[name] = pick(g, propertyValues[name]...)
	}
	return properties
}

// A move is a few updates that belong together.
type move func(*generator) []object

func one(name, member string, value func(*generator) any) move {
	return func(g *generator) []object { return []object{action(name, member, value(g))} }
}

var commonMoves = []move{
	one("assign-uuid", "uuid", func(g *generator) any { return mostly(g, "$UUID", otherUUID) }),
	one("set-location", "location", func(g *generator) any { return g.location + pick(g, "", "/", "/moved") }),
	one("set-properties", "updates", func(g *generator) any { return g.properties() }),
	one("remove-properties", "removals", func(g *generator) any { return []string{g.propertyName()}[:g.IntN(2)] }),
	one("upgrade-format-version", "format-version", func(g *generator) any {
		if g.ViewUUID == "" && g.chance(30) {
			g.Format = min(g.Format+1, 3)
		}
		return mostly(g, g.Format, g.Format-1, 9)
	}),
}

const otherUUID = "00000000-0000-4000-8000-000000000001"

var viewMoves = append([]move{
	(*generator).replaceView, (*generator).replaceView, (*generator).replaceView,
	one("add-schema", "schema", func(g *generator) any { return g.newSchema() }),
	one("set-current-view-version", "view-version-id", func(g *generator) any { return g.idIn(g.Versions, "version-id") }),
}, commonMoves...)

func (g *generator) viewRequirement() object {
	return object{"type": mostly(g, "assert-view-uuid", "assert-table-uuid"), "uuid": mostly(g, "$UUID", otherUUID)}
}

func (g *generator) replaceView() []object {
	var updates []object
	schemaID := g.idIn(g.Schemas, "schema-id")
	if g.chance(40) {
		updates, schemaID = append(updates, action("add-schema", "schema", g.newSchema())), -1
	}
	version := g.viewVersion(schemaID)
	if g.chance(10) {
		version = pick(g, g.Versions...)
	}
	updates = append(updates, action("add-view-version", "view-version", version))
	if g.chance(80) {
		updates = append(updates, action("set-current-view-version", "view-version-id", -1))
	}
	return updates
}

func (g *generator) viewVersion(schemaID any) object {
	representations := []object{}
	for _, dialect := range mostly(g, pick(g, []string{"spark"}, []string{"Spark", "trino"}, []string{"trino", "spark"}),
		[]string{"spark", "SPARK"}, nil) {
		representations = append(representations, object{"type": "sql", "dialect": dialect, "sql": fmt.Sprint("select ", g.IntN(1000))})
	}
	return object{
		"version-id": 1 + g.IntN(6), "timestamp-ms": g.tick(), "schema-id": schemaID, "summary": g.properties(),
		"default-catalog": pick[any](g, nil, "lake"), "default-namespace": []string{"a", "b.c"}[:g.IntN(3)],
		"representations": representations,
	}
}
