package rest

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// A goal is what a name shows once a write has been applied. Each of its
// fields that is set must hold. Its JSON is stored in the ledger.
type goal struct {
	Kind catalog.Kind `json:"kind"` // zero for a namespace
	ID   names.ID     `json:"name"`

	UUID string `json:"uuid,omitzero"`
	// Gone asks that the name be free, or hold another UUID than the one given.
	Gone bool `json:"gone,omitzero"`

	File        string                   `json:"file,omitzero"`
	Table       *iceberg.TableDefinition `json:"table,omitzero"`
	View        *iceberg.ViewDefinition  `json:"view,omitzero"`
	TableChange *iceberg.TableChange     `json:"table-change,omitzero"`
	ViewChange  *iceberg.ViewChange      `json:"view-change,omitzero"`
	Set         catalog.Properties       `json:"set,omitzero"`
	Remove      []string                 `json:"remove,omitzero"`
}

// snapshots returns those that the write adds.
func (g goal) snapshots() []iceberg.SnapshotMark {
	if g.TableChange == nil {
		return nil
	}
	return g.TableChange.Snapshots()
}

// signed reports whether only this very request can meet g, by a snapshot or
// a UUID that its client made up. Any other goal a like request could meet too.
func (g goal) signed() bool {
	return g.snapshots() != nil || g.TableChange != nil && g.TableChange.Creates() && g.TableChange.AssignedUUID() != ""
}

func (g goal) metBy(s sighting) bool {
	stranger := g.UUID != "" && s.metadata != nil && !strings.EqualFold(s.uuid(), g.UUID)
	if g.Gone || !s.exists || stranger {
		return g.Gone && (!s.exists || stranger)
	}
	switch m := s.metadata.(type) {
	case *iceberg.Table:
		return g.metByTable(m, s.loaded.MetadataLocation)
	case *iceberg.View:
		return (g.File == "" || g.File == s.loaded.MetadataLocation) &&
			(g.View == nil || g.View.Describes(m)) && (g.ViewChange == nil || g.ViewChange.ShownBy(m))
	default:
		return g.Kind == 0 && g.metByNamespace(s.properties)
	}
}

func (g goal) metByTable(t *iceberg.Table, file string) bool {
	switch {
	case g.snapshots() != nil:
		return t.Holds(g.snapshots())
	case g.signed():
		return strings.EqualFold(t.UUID(), g.TableChange.AssignedUUID())
	default:
		return (g.File == "" || g.File == file) &&
			(g.Table == nil || g.Table.Describes(t)) && (g.TableChange == nil || g.TableChange.ShownBy(t))
	}
}

func (g goal) metByNamespace(props catalog.Properties) bool {
	for key, want := range g.Set {
		got, ok := props[key]
		if key == catalog.LocationProperty { // a server may add a slash
			got, want = strings.TrimRight(got, "/"), strings.TrimRight(want, "/")
		}
		if !ok || got != want {
			return false
		}
	}
	return len(present(props, g.Remove)) == 0
}

func present(props catalog.Properties, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { _, ok := props[key]; return !ok })
}

// A proof is the goals that together show a write to be applied. An empty one shows nothing.
type proof []goal

// proofOf returns goals, unless they would not tell the write from what was there before it.
func proofOf(goals []goal, before ...sighting) proof {
	p := proof(goals)
	for i, s := range before {
		// Nor does settling read for a caller what the caller may not.
		if errs.Is(s.hidden, errs.Forbidden) || s.hidden != nil && !p.signed() && !p[i].Gone {
			return nil
		}
	}
	if !p.signed() && p.metBy(before) {
		return nil
	}
	return p
}

func (p proof) signed() bool { return len(p) == 1 && p[0].signed() }

func (p proof) metBy(seen []sighting) bool {
	for i, g := range p {
		if !g.metBy(seen[i]) {
			return false
		}
	}
	return len(p) > 0
}

// ruledOutBy reports whether the write has not been applied, and never can be.
func (p proof) ruledOutBy(seen []sighting) bool {
	if !p.signed() {
		return false
	}
	table, ok := seen[0].metadata.(*iceberg.Table)
	return ok && p[0].TableChange.Outrun(table)
}

// A sighting is what the upstream showed under a name.
type sighting struct {
	exists     bool
	hidden     error // why the upstream showed nothing, though it was asked
	loaded     catalog.Loaded
	metadata   iceberg.Metadata   // of a table or view
	properties catalog.Properties // of a namespace
}

func (s sighting) uuid() string {
	if s.metadata == nil {
		return ""
	}
	return s.metadata.UUID()
}

// look reads the upstream, past the cache. A zero kind is a namespace's.
func (c *Catalog) look(ctx context.Context, kind catalog.Kind, id names.ID) (s sighting, err error) {
	if kind == 0 {
		s.properties, err = c.LoadNamespace(ctx, id.Namespace)
	} else {
		s.loaded, s.metadata, err = c.inspect(ctx, selection{kind: kind, id: id})
	}
	if s.exists = err == nil; catalog.Absent(err) {
		err = nil
	}
	return s, err
}

func (c *Catalog) inspect(ctx context.Context, s selection) (catalog.Loaded, iceberg.Metadata, error) {
	body, _, err := c.fetch(ctx, s, nil)
	if err != nil {
		return catalog.Loaded{}, nil, err
	}
	m, err := body.parse(s.kind, s.id)
	return body.loaded(), m, err
}

// lookBefore is look ahead of a write. It fails if the upstream is out of reach, which spares a doubt.
// It does not if only the object is: a broken table can be dropped, and a caller may write what it may not read.
func (c *Catalog) lookBefore(ctx context.Context, kind catalog.Kind, id names.ID) (sighting, error) {
	s, err := c.look(ctx, kind, id)
	if err != nil && (errs.KindOf(err).Final() || errs.Is(err, errs.Corrupt) || complaintIn(err).status == http.StatusInternalServerError) {
		return sighting{exists: true, hidden: err}, nil
	}
	if err == nil && !s.exists && forUser(ctx) {
		// An upstream may hide an object from a caller. Settling would see it, and take it for the write's.
		if ours, _ := c.look(catalog.WithoutUserToken(ctx), kind, id); ours.exists {
			s.hidden = errs.NotFound.Errorf("%s is hidden from the caller", nameOf(id))
		}
	}
	return s, err
}

// lookFor looks at the name of each goal.
func (c *Catalog) lookFor(ctx context.Context, p proof) (seen []sighting, err error) {
	seen = make([]sighting, len(p))
	for i, g := range p {
		if seen[i], err = c.look(ctx, g.Kind, g.ID); err != nil {
			return nil, err
		}
	}
	return seen, nil
}
