package iceberg

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// ViewDefinition describes a view to create, as the REST protocol sends it.
// Decode it with jsondec.
type ViewDefinition struct {
	Location   string            `json:"location,omitzero"`
	Schema     *Schema           `json:"schema"`
	Version    *viewVersion      `json:"view-version"`
	Properties map[string]string `json:"properties,omitzero"`
	Unknown    jsontext.Value    `json:",embed"`
}

// NewView returns the first metadata of a view. A bad definition is
// errs.Invalid.
func NewView(def ViewDefinition, uuid string, now time.Time) (*View, error) {
	if err := cmp.Or(need("schema", def.Schema != nil), need("view-version", def.Version != nil)); err != nil {
		return nil, err
	}
	if len(def.Version.Representations) == 0 {
		return nil, invalid("view-version.representations: Cannot create view without specifying a query")
	}
	version := *def.Version
	version.ID, version.SchemaID, version.TimestampMS = 1, lastAdded, now.UnixMilli()

	b := newViewBuilder(viewJSON{UUID: uuid, Format: viewFormat, Location: def.Location}, now)
	for _, u := range []viewUpdater{
		&addSchema{def.Schema}, &addViewVersion{&version}, &setCurrentViewVersion{lastAdded}, &setProperties{def.Properties},
	} {
		if err := u.applyToView(b); err != nil {
			return nil, err
		}
	}
	v, err := b.build()
	if err != nil {
		return nil, err
	}
	if err := checkDepth(v); err != nil {
		return nil, err
	}
	return v, nil
}

// ViewChange is a commit to a view, as the REST protocol sends it. Decode it
// with jsondec.
type ViewChange struct {
	Requirements []viewRequirement `json:"requirements"`
	Updates      []viewUpdate      `json:"updates"`
	Unknown      jsontext.Value    `json:",embed"`
}

// Apply returns the view that c makes of base, or base itself if c changes
// nothing. It fails as [TableChange.Apply] does, and modifies neither c nor base.
func (c ViewChange) Apply(base *View, now time.Time) (*View, error) {
	for _, r := range c.Requirements {
		if err := r.checkView(base); err != nil {
			return nil, err
		}
	}
	b := newViewBuilder(base.file, now)
	var spent budget
	for i, u := range c.Updates {
		if err := spent.admit(u.viewUpdater); err != nil {
			return nil, err
		}
		if err := u.applyToView(b); err != nil {
			return nil, fmt.Errorf("updates[%d]: %w", i, err)
		}
	}
	if !b.changed && !b.properties.changed {
		return base, nil
	}
	return b.build()
}
