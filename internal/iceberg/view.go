package iceberg

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

const viewFormat = 1

// View is one version of a view's metadata. A view's history is short, so it
// is kept decoded and each commit encodes all of it.
type View struct {
	file viewJSON
	json []byte
}

var _ Metadata = (*View)(nil)

// ParseView reads view metadata, and keeps no reference to data. What Java
// could not load is errs.Invalid.
func ParseView(data []byte) (*View, error) {
	var file viewJSON
	if err := jsondec.Decode(data, &file); err != nil {
		return nil, err
	}
	return &View{file, marshal(&file)}, nil
}

// JSON implements [Metadata].
func (v *View) JSON() []byte { return v.json }

// UUID implements [Metadata].
func (v *View) UUID() string { return v.file.UUID }

// Location implements [Metadata].
func (v *View) Location() string { return v.file.Location }

// Properties implements [Metadata].
func (v *View) Properties() map[string]string { return v.file.Properties }

// CurrentSchema implements [Metadata].
func (v *View) CurrentSchema() *Schema { return v.file.schema(v.file.current().SchemaID) }

// SQL returns the current query in the given dialect, or else in the first that it has.
func (v *View) SQL(dialect string) (sql string, found bool) {
	for _, r := range v.file.current().Representations {
		if r.Type == "sql" && (!found || strings.EqualFold(*r.Dialect, dialect)) {
			sql, found = *r.SQL, true
		}
	}
	return sql, found
}

// Footprint implements [Metadata].
func (v *View) Footprint() int {
	const fixed, perVersion = 512, 512
	size := fixed + 2*len(v.json) + perVersion*len(v.file.Versions)
	for _, s := range v.file.Schemas {
		size += fieldsFootprint(s.Fields)
	}
	return size
}

type viewJSON struct {
	UUID       string            `json:"view-uuid" jsondec:"required"`
	Format     int32             `json:"format-version" jsondec:"required"`
	Location   string            `json:"location" jsondec:"required"`
	Properties map[string]string `json:"properties"`
	Schemas    []*Schema         `json:"schemas" jsondec:"required"`
	CurrentID  int32             `json:"current-version-id" jsondec:"required"`
	Versions   []*viewVersion    `json:"versions" jsondec:"required"`
	Log        []viewLogEntry    `json:"version-log" jsondec:"required"`
	Unknown    jsontext.Value    `json:",embed"`
}

func (f *viewJSON) Finish() error {
	switch current := f.current(); {
	case f.Format != viewFormat:
		return jsondec.At("format-version", invalid("Unsupported format version: %d", f.Format))
	case current == nil:
		return jsondec.At("current-version-id", invalid("the view has no version %d", f.CurrentID))
	case f.schema(current.SchemaID) == nil:
		return jsondec.At("schemas", invalid("the current version's schema, %d, is missing", current.SchemaID))
	}
	return cmp.Or(
		need("location", f.Location != ""),
		checkUnique("schemas", f.Schemas, func(s *Schema) int32 { return s.ID }),
		checkUnique("versions", f.Versions, func(v *viewVersion) int32 { return v.ID }),
	)
}

func (f *viewJSON) current() *viewVersion { return f.version(f.CurrentID) }

func (f *viewJSON) version(id int32) *viewVersion {
	return first(f.Versions, func(v *viewVersion) bool { return v.ID == id })
}

func (f *viewJSON) schema(id int32) *Schema {
	return first(f.Schemas, func(s *Schema) bool { return s.ID == id })
}

func first[T any](values []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(values, match); i >= 0 {
		return values[i]
	}
	return nil
}

type viewLogEntry struct {
	TimestampMS int64          `json:"timestamp-ms" jsondec:"required"`
	VersionID   int32          `json:"version-id" jsondec:"required"`
	Unknown     jsontext.Value `json:",embed"`
}

type viewVersion struct {
	ID               int32             `json:"version-id" jsondec:"required"`
	TimestampMS      int64             `json:"timestamp-ms" jsondec:"required"`
	SchemaID         int32             `json:"schema-id" jsondec:"required"`
	Summary          map[string]string `json:"summary" jsondec:"required"`
	DefaultCatalog   *string           `json:"default-catalog,omitzero"`
	DefaultNamespace []string          `json:"default-namespace" jsondec:"required"`
	Representations  []representation  `json:"representations" jsondec:"required"`
	Unknown          jsontext.Value    `json:",embed"`
}

func (v *viewVersion) Finish() error {
	if slices.ContainsFunc(v.DefaultNamespace, func(level string) bool { return strings.Contains(level, "\x00") }) {
		return jsondec.At("default-namespace", invalid("cannot hold the null character"))
	}
	return nil
}

// sameAs ignores the version's id and time.
func (v *viewVersion) sameAs(other *viewVersion) bool {
	return v.SchemaID == other.SchemaID && maps.Equal(v.Summary, other.Summary) &&
		sameText(v.DefaultCatalog, other.DefaultCatalog) && slices.Equal(v.DefaultNamespace, other.DefaultNamespace) &&
		slices.EqualFunc(v.Representations, other.Representations, func(a, b representation) bool {
			return a.Type == b.Type && sameText(a.SQL, b.SQL) && sameText(a.Dialect, b.Dialect)
		})
}

func sameText(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// dialects returns those of the version's SQL, in lower case and in order.
func (v *viewVersion) dialects() []string {
	var dialects []string
	for _, r := range v.Representations {
		if r.Type == "sql" {
			dialects = append(dialects, strings.ToLower(*r.Dialect))
		}
	}
	slices.Sort(dialects)
	return dialects
}

type representation struct {
	Type    string         `json:"type" jsondec:"required"`
	SQL     *string        `json:"sql,omitzero"`
	Dialect *string        `json:"dialect,omitzero"`
	Unknown jsontext.Value `json:",embed"`
}

func (r *representation) Finish() error {
	if !strings.EqualFold(r.Type, "sql") {
		return nil
	}
	r.Type = "sql"
	return cmp.Or(need("sql", r.SQL != nil), need("dialect", r.Dialect != nil))
}
