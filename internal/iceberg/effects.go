package iceberg

import (
	"bytes"
	"maps"
	"slices"
	"time"
)

// What can be told of a request that another server applies: where it puts files, and whether metadata shows it.

// Locations is [NamedLocations] for the places that def chooses.
func (def TableDefinition) Locations() map[string]string {
	return chosenLocations(def.Location, def.Properties)
}

// Locations is [NamedLocations] for the places that def chooses.
func (def ViewDefinition) Locations() map[string]string {
	return chosenLocations(def.Location, def.Properties)
}

// Locations is [NamedLocations] for the places that c sets.
func (c TableChange) Locations() map[string]string {
	named := map[string]string{}
	for _, u := range c.Updates {
		addLocations(named, u.tableUpdater)
	}
	return named
}

// Locations is [NamedLocations] for the places that c sets.
func (c ViewChange) Locations() map[string]string {
	named := map[string]string{}
	for _, u := range c.Updates {
		addLocations(named, u.viewUpdater)
	}
	return named
}

func addLocations(named map[string]string, update any) {
	switch u := update.(type) {
	case *setLocation:
		named["location"] = u.Location
	case *setProperties:
		maps.Copy(named, chosenLocations("", u.Updates))
	}
}

func chosenLocations(location string, p properties) map[string]string {
	named := map[string]string{}
	if location != "" {
		named["location"] = location
	}
	for _, key := range locationProperties {
		if location, ok := p[key]; ok {
			named[key] = location
		}
	}
	return named
}

// AssignedUUID returns the UUID that c gives its table, if any.
func (c TableChange) AssignedUUID() (uuid string) {
	for _, u := range c.Updates {
		if assign, ok := u.tableUpdater.(*assignUUID); ok {
			uuid = assign.UUID
		}
	}
	return uuid
}

// ShownBy reports whether c's updates would leave t as it is.
func (c TableChange) ShownBy(t *Table) bool {
	again, err := TableChange{Updates: c.Updates}.Apply(t, "", time.UnixMilli(t.lastUpdatedMS))
	return err == nil && bytes.Equal(again.json, t.json)
}

// ShownBy reports whether c's updates would leave v as it is.
func (c ViewChange) ShownBy(v *View) bool {
	again, err := ViewChange{Updates: c.Updates}.Apply(v, time.Time{})
	return err == nil && bytes.Equal(again.json, v.json)
}

// Outrun reports whether t proves that c has not been applied and never can be: c's
// requirements fail, and another snapshot has both the parent and the sequence number
// of one that c adds. A table never accepts two such snapshots, in either order.
func (c TableChange) Outrun(t *Table) bool {
	if _, err := c.start(t); err == nil {
		return false
	}
	return slices.ContainsFunc(c.Updates, func(u tableUpdate) bool {
		add, ok := u.tableUpdater.(*addSnapshot)
		return ok && slices.ContainsFunc(t.snapshots, func(e snapshotEntry) bool {
			return add.Snapshot.rivals(unmarshal[snapshot](e.json))
		})
	})
}

func (s *snapshot) rivals(other *snapshot) bool {
	return s.ID != other.ID && s.SequenceNumber != 0 && s.SequenceNumber == other.SequenceNumber &&
		s.ParentID != nil && other.ParentID != nil && *s.ParentID == *other.ParentID
}

// Describes reports whether t has all that def asks for. A server may add properties.
func (def TableDefinition) Describes(t *Table) bool {
	if _, err := def.check(); err != nil {
		return false
	}
	asked := maps.Clone(def.Properties)
	maps.DeleteFunc(asked, func(key, _ string) bool { return slices.Contains(reservedProperties, key) })
	schema, spec, order := def.withFreshIDs()
	return hasSettings(t, def.Location, asked) && schema.sameAs(t.CurrentSchema()) &&
		bytes.Equal(marshal(spec.Fields), marshal(t.spec.Fields)) && bytes.Equal(marshal(order.Fields), marshal(t.order.Fields))
}

// Describes reports whether v has all that def asks for. A server may add properties.
func (def ViewDefinition) Describes(v *View) bool {
	return def.Schema != nil && def.Version != nil && hasSettings(v, def.Location, def.Properties) &&
		def.Schema.sameAs(v.CurrentSchema()) &&
		bytes.Equal(marshal(def.Version.Representations), marshal(v.file.current().Representations))
}

func hasSettings(m Metadata, location string, p properties) bool {
	for key, want := range p {
		if got, ok := m.Properties()[key]; !ok || got != want {
			return false
		}
	}
	return location == "" || trimSlashes(location) == trimSlashes(m.Location())
}
