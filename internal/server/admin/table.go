package admin

import "time"

// Table is the reply to GET /admin/v1/table: a table or a view. The ids of
// snapshots are strings, since a JavaScript number would round them.
type Table struct {
	Entry
	UUID             string            `json:"uuid"`
	FormatVersion    int               `json:"format_version"`
	Location         string            `json:"location"`
	MetadataLocation string            `json:"metadata_location"`
	UpdatedAt        time.Time         `json:"updated_at"`
	Columns          []Column          `json:"columns"`
	Partitioning     []PartitionField  `json:"partitioning"`
	SortOrder        []SortField       `json:"sort_order"`
	Properties       map[string]string `json:"properties"`

	CurrentSnapshotID *int64     `json:"current_snapshot_id,string,omitzero"`
	Size              Totals     `json:"size"` // of the current snapshot
	Refs              []Ref      `json:"refs"` // main, then the other branches, then tags
	SnapshotCount     int        `json:"snapshot_count"`
	Snapshots         []Snapshot `json:"snapshots"` // the newest that were asked for, and those that refs name; oldest first

	Queries []Query `json:"queries"` // of a view's current version
}

// Column is a field of a schema, or what a list or a map holds: "element", or "key" and "value".
type Column struct {
	ID         int32    `json:"id"`
	Name       string   `json:"name"`
	Type       string   `json:"type"` // a primitive's name, or else struct, list or map
	Required   bool     `json:"required"`
	Identifier bool     `json:"identifier,omitzero"` // it is part of the key of a row
	Doc        string   `json:"doc,omitempty"`
	Fields     []Column `json:"fields,omitempty"`
}

// PartitionField is one level of the default partitioning.
type PartitionField struct {
	Name      string `json:"name"`
	Transform string `json:"transform"`
	Column    string `json:"column"`
}

// SortField is one key of the default sort order.
type SortField struct {
	Transform string `json:"transform"`
	Column    string `json:"column"`
	Direction string `json:"direction"`
	NullOrder string `json:"null_order"`
}

// Totals are what a snapshot's writer says that the table then held. Each is null if it does not say.
type Totals struct {
	Records     *int64 `json:"records"`
	DataFiles   *int64 `json:"data_files"`
	DeleteFiles *int64 `json:"delete_files"`
	Bytes       *int64 `json:"bytes"`
}

// Ref is a branch or a tag.
type Ref struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	SnapshotID int64  `json:"snapshot_id,string"`
}

// Snapshot is one state of a table's rows.
type Snapshot struct {
	ID             int64             `json:"id,string"`
	ParentID       *int64            `json:"parent_id,string,omitzero"` // which may have expired, or be left out
	SequenceNumber int64             `json:"sequence_number"`
	CreatedAt      time.Time         `json:"created_at"`
	Operation      string            `json:"operation"`
	Totals         Totals            `json:"totals"`
	Summary        map[string]string `json:"summary"`
}

// Query is a view's text, for one engine.
type Query struct {
	Dialect string `json:"dialect"`
	SQL     string `json:"sql"`
}
