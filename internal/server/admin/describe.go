package admin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
)

const (
	defaultSnapshots = 1000
	mainBranch       = "main"
)

func (l librarian) table(r *http.Request, name []string) (any, error) {
	newest, err := wholeNumber("snapshots", cmp.Or(r.URL.Query().Get("snapshots"), strconv.Itoa(defaultSnapshots)))
	if err != nil {
		return nil, err
	}
	entry, loaded, err := l.browser(r).Load(r.Context(), name)
	if err != nil {
		return nil, err
	}
	t, err := describe(entry, loaded, int(newest))
	if err != nil {
		return nil, errs.Corrupt.Errorf("the metadata of %s: %w", entry.Name, err)
	}
	return t, nil
}

// describe lists the newest snapshots, and those that refs name.
func describe(entry Entry, loaded catalog.Loaded, newest int) (Table, error) {
	kind := catalog.Table
	if entry.Kind == KindView {
		kind = catalog.View
	}
	m, err := kind.Parse(loaded.Metadata)
	if err != nil {
		return Table{}, err
	}
	var file metadataFile
	if err := json.Unmarshal(m.JSON(), &file); err != nil {
		return Table{}, err
	}
	schema := m.CurrentSchema()
	t := Table{
		Entry: entry, UUID: m.UUID(), FormatVersion: file.Format, Location: m.Location(), MetadataLocation: loaded.MetadataLocation,
		Columns: columnsOf(schema, schema.Fields), Properties: m.Properties(),
	}
	if kind == catalog.View {
		file.describeView(&t)
	} else {
		file.describeLayout(&t)
		file.describeHistory(&t, newest)
	}
	return t, nil
}

// metadataFile is what is shown of a table's or a view's, in the form that package iceberg gives every format.
type metadataFile struct {
	Format    int   `json:"format-version"`
	UpdatedMS int64 `json:"last-updated-ms"`

	SpecID  int      `json:"default-spec-id"`
	Specs   []layout `json:"partition-specs"`
	OrderID int      `json:"default-sort-order-id"`
	Orders  []layout `json:"sort-orders"`

	Refs map[string]struct {
		Type       string `json:"type"`
		SnapshotID int64  `json:"snapshot-id"`
	} `json:"refs"`
	Snapshots []struct {
		ID             int64             `json:"snapshot-id"`
		ParentID       *int64            `json:"parent-snapshot-id"`
		SequenceNumber int64             `json:"sequence-number"`
		TimestampMS    int64             `json:"timestamp-ms"`
		Summary        map[string]string `json:"summary"`
	} `json:"snapshots"`

	VersionID int `json:"current-version-id"`
	Versions  []struct {
		ID              int     `json:"version-id"`
		TimestampMS     int64   `json:"timestamp-ms"`
		Representations []Query `json:"representations"`
	} `json:"versions"`
}

// layout is a partition spec or a sort order.
type layout struct {
	SpecID  int `json:"spec-id"`
	OrderID int `json:"order-id"`
	Fields  []struct {
		Name      string `json:"name"`
		Transform string `json:"transform"`
		SourceID  int32  `json:"source-id"`
		Direction string `json:"direction"`
		NullOrder string `json:"null-order"`
	} `json:"fields"`
}

func (f *metadataFile) describeView(t *Table) {
	for _, v := range f.Versions {
		if v.ID == f.VersionID {
			t.UpdatedAt = timeOf(v.TimestampMS)
			t.Queries = slices.DeleteFunc(v.Representations, func(q Query) bool { return q.SQL == "" })
		}
	}
}

func (f *metadataFile) describeLayout(t *Table) {
	column := func(id int32) string { return cmp.Or(pathOf(t.Columns, id), fmt.Sprintf("(dropped column %d)", id)) }
	if i := slices.IndexFunc(f.Specs, func(l layout) bool { return l.SpecID == f.SpecID }); i >= 0 {
		for _, p := range f.Specs[i].Fields {
			t.Partitioning = append(t.Partitioning, PartitionField{p.Name, p.Transform, column(p.SourceID)})
		}
	}
	if i := slices.IndexFunc(f.Orders, func(l layout) bool { return l.OrderID == f.OrderID }); i >= 0 {
		for _, s := range f.Orders[i].Fields {
			t.SortOrder = append(t.SortOrder, SortField{s.Transform, column(s.SourceID), s.Direction, s.NullOrder})
		}
	}
}

func (f *metadataFile) describeHistory(t *Table, newest int) {
	t.UpdatedAt, t.SnapshotCount = timeOf(f.UpdatedMS), len(f.Snapshots)
	heads := map[int64]bool{}
	for name, ref := range f.Refs {
		t.Refs, heads[ref.SnapshotID] = append(t.Refs, Ref{name, ref.Type, ref.SnapshotID}), true
		if name == mainBranch {
			t.CurrentSnapshotID = &ref.SnapshotID
		}
	}
	slices.SortFunc(t.Refs, func(a, b Ref) int { return cmp.Compare(a.sortKey(), b.sortKey()) })

	all := make([]Snapshot, len(f.Snapshots))
	for i, s := range f.Snapshots {
		all[i] = Snapshot{s.ID, s.ParentID, s.SequenceNumber, timeOf(s.TimestampMS), s.Summary["operation"], totalsOf(s.Summary), s.Summary}
	}
	// Sequence numbers come first, since writers' clocks differ. Format 1 has none.
	slices.SortStableFunc(all, func(a, b Snapshot) int {
		return cmp.Or(cmp.Compare(a.SequenceNumber, b.SequenceNumber), a.CreatedAt.Compare(b.CreatedAt))
	})
	for i, s := range all {
		if heads[s.ID] || len(all)-i <= newest {
			t.Snapshots = append(t.Snapshots, s)
		}
		if t.CurrentSnapshotID != nil && s.ID == *t.CurrentSnapshotID {
			t.Size = s.Totals
		}
	}
}

func (r Ref) sortKey() string {
	if r.Name == mainBranch {
		return ""
	}
	return r.Type + " " + r.Name
}

func totalsOf(summary map[string]string) Totals {
	total := func(key string) *int64 {
		if n, err := strconv.ParseInt(summary[key], 10, 64); err == nil && n >= 0 {
			return &n
		}
		return nil
	}
	return Totals{total("total-records"), total("total-data-files"), total("total-delete-files"), total("total-files-size")}
}

// lastMS is the end of the year 9999, past which JSON has no time. A writer may give microseconds by mistake.
const lastMS = 253_402_300_799_999

func timeOf(ms int64) time.Time { return time.UnixMilli(min(max(ms, 0), lastMS)).UTC() }

func columnsOf(schema *iceberg.Schema, fields []iceberg.Field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		c := Column{ID: f.ID, Name: f.Name, Required: f.Required, Identifier: slices.Contains(schema.IdentifierFieldIDs, f.ID), Doc: f.Doc}
		var inner []iceberg.Field
		switch typ := f.Type.(type) {
		case iceberg.Primitive:
			c.Type = string(typ)
		case *iceberg.Struct:
			c.Type, inner = "struct", typ.Fields
		case *iceberg.List:
			c.Type, inner = "list", []iceberg.Field{{ID: typ.ElementID, Name: "element", Type: typ.Element, Required: typ.ElementRequired}}
		case *iceberg.Map:
			c.Type, inner = "map", []iceberg.Field{
				{ID: typ.KeyID, Name: "key", Type: typ.Key, Required: true},
				{ID: typ.ValueID, Name: "value", Type: typ.Value, Required: typ.ValueRequired},
			}
		}
		c.Fields = columnsOf(schema, inner)
		columns[i] = c
	}
	return columns
}

// pathOf returns the dotted name of the column that has an id, or "" if none does.
func pathOf(columns []Column, id int32) string {
	for _, c := range columns {
		if c.ID == id {
			return c.Name
		} else if inner := pathOf(c.Fields, id); inner != "" {
			return c.Name + "." + inner
		}
	}
	return ""
}
