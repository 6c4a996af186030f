package iceberg

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A viewBuilder is a view in the middle of a commit.
type viewBuilder struct {
	next       viewJSON
	properties propertyEdit
	changed    bool
	now        time.Time

	previous                *viewVersion // current before the commit, if any
	added                   map[int32]bool
	lastSchema, lastVersion latest
	logEntry                *viewLogEntry // for the last change of current version
}

func newViewBuilder(base viewJSON, now time.Time) *viewBuilder {
	base.Schemas, base.Versions, base.Log = slices.Clone(base.Schemas), slices.Clone(base.Versions), slices.Clone(base.Log)
	return &viewBuilder{
		next: base, properties: propertyEdit{properties: base.Properties}, now: now,
		previous: base.current(), added: map[int32]bool{},
	}
}

func (u *assignUUID) applyToView(b *viewBuilder) error {
	if !strings.EqualFold(u.UUID, b.next.UUID) {
		return invalid("Cannot reassign uuid")
	}
	return nil
}

func (u *upgradeFormatVersion) applyToView(*viewBuilder) error {
	if u.Format != viewFormat {
		return invalid("Unsupported format version: %d", u.Format)
	}
	return nil
}

func (u *setLocation) applyToView(b *viewBuilder) error {
	if u.Location != b.next.Location {
		b.next.Location, b.changed = u.Location, true
	}
	return nil
}

func (u *setProperties) applyToView(b *viewBuilder) error {
	b.properties.set(u.Updates)
	return nil
}

func (u *removeProperties) applyToView(b *viewBuilder) error {
	b.properties.remove(u.Removals)
	return nil
}

func (u *addSchema) applyToView(b *viewBuilder) error {
	var id int32
	for _, s := range b.next.Schemas {
		if s.sameAs(u.Schema) {
			b.lastSchema = latest{s.ID, true}
			return nil
		}
		id = max(id, s.ID+1)
	}
	b.next.Schemas = append(b.next.Schemas, u.Schema.withID(id))
	b.lastSchema, b.changed = latest{id, true}, true
	return nil
}

type addViewVersion struct {
	Version *viewVersion `json:"view-version" jsondec:"required"`
}

func (u *addViewVersion) applyToView(b *viewBuilder) (err error) {
	version := *u.Version
	if version.SchemaID, err = b.lastSchema.resolve(version.SchemaID, "schema"); err != nil {
		return err
	}
	for _, v := range b.next.Versions {
		if version.sameAs(v) {
			b.lastVersion = latest{v.ID, true}
			return nil
		}
		version.ID = max(version.ID, v.ID+1)
	}
	if b.next.schema(version.SchemaID) == nil {
		return invalid("Cannot add version with unknown schema: %d", version.SchemaID)
	}
	if err := version.checkRepresentations(); err != nil {
		return err
	}
	b.next.Versions = append(b.next.Versions, &version)
	b.added[version.ID] = true
	b.lastVersion, b.changed = latest{version.ID, true}, true
	return nil
}

func (v *viewVersion) checkRepresentations() error {
	for _, r := range v.Representations {
		if r.Type != "sql" {
			return invalid("Found unsupported view representations: %.64s", r.Type)
		}
	}
	dialects := v.dialects()
	for i := 1; i < len(dialects); i++ {
		if dialects[i] == dialects[i-1] {
			return invalid("Invalid view version: Cannot add multiple queries for dialect %s", dialects[i])
		}
	}
	return nil
}

type setCurrentViewVersion struct {
	ID int32 `json:"view-version-id" jsondec:"required"`
}

func (u *setCurrentViewVersion) applyToView(b *viewBuilder) error {
	id, err := b.lastVersion.resolve(u.ID, "version")
	if err != nil || id == b.next.CurrentID {
		return err
	}
	version := b.next.version(id)
	if version == nil {
		return invalid("Cannot set current version to unknown version: %d", id)
	}
	b.logEntry = &viewLogEntry{TimestampMS: b.now.UnixMilli(), VersionID: id}
	if b.added[id] {
		b.logEntry.TimestampMS = version.TimestampMS
	}
	b.next.CurrentID, b.changed = id, true
	return nil
}

func (b *viewBuilder) build() (*View, error) {
	const defaultHistory = 10
	history, err := b.properties.integer(propViewHistory, defaultHistory)
	if err != nil {
		return nil, err
	}
	if history <= 0 {
		return nil, invalid("%s must be positive but was %d", propViewHistory, history)
	}
	if err := cmp.Or(b.next.Finish(), b.properties.checkFileSettings(), b.checkDialectsKept()); err != nil {
		return nil, err
	}
	b.next.Properties = b.properties.properties
	if b.logEntry != nil {
		b.next.Log = append(b.next.Log, *b.logEntry)
	}
	b.added[b.next.CurrentID] = true
	b.expireVersions(max(history, len(b.added)))
	return &View{b.next, marshal(&b.next)}, nil
}

func (b *viewBuilder) checkDialectsKept() error {
	if b.previous == nil || b.properties.enabled(propDropDialect) {
		return nil
	}
	before, after := b.previous.dialects(), b.next.current().dialects()
	for _, dialect := range before {
		if _, kept := slices.BinarySearch(after, dialect); !kept {
			return invalid("Cannot replace view due to loss of view dialects (%s=false):\nPrevious dialects: [%s]\nNew dialects: [%s]",
				propDropDialect, strings.Join(before, ", "), strings.Join(after, ", "))
		}
	}
	return nil
}

// expireVersions keeps the current version and then the newest, and drops the
// log up to the last version that is gone.
func (b *viewBuilder) expireVersions(keep int) {
	f := &b.next
	if len(f.Versions) <= keep {
		return
	}
	current := f.current()
	others := slices.DeleteFunc(f.Versions, func(v *viewVersion) bool { return v == current })
	slices.SortFunc(others, func(a, b *viewVersion) int { return cmp.Compare(b.ID, a.ID) })
	f.Versions = append([]*viewVersion{current}, others[:keep-1]...)
	for i, e := range slices.Backward(f.Log) {
		if f.version(e.VersionID) == nil {
			f.Log = f.Log[i+1:]
			return
		}
	}
}
