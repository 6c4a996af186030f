package hive

import (
	"math"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// TableName names a table or view.
type TableName struct{ Database, Table string }

func (n TableName) String() string { return n.Database + "." + n.Table }

// Values of [Table.Type].
const (
	ExternalTable = "EXTERNAL_TABLE"
	VirtualView   = "VIRTUAL_VIEW"
)

// Table is a view of the metastore's object, which keeps the fields that it has
// no method for. The With methods return a changed copy.
type Table wire.Struct

const (
	tableName          = 1
	tableDatabase      = 2
	tableOwner         = 3
	tableCreateTime    = 4
	tableAccessTime    = 5
	tableRetention     = 6
	tableStorage       = 7
	tablePartitionKeys = 8
	tableParameters    = 9
	tableOriginalText  = 10
	tableExpandedText  = 11
	tableType          = 12
	tableID            = 25
)

// NewTable returns a table that is kept for ever, and has no partitions and as yet no storage.
func NewTable(name TableName, typ, owner string, created time.Time) Table {
	return Table{
		{ID: tableOwner, Value: wire.String(owner)},
		{ID: tableCreateTime, Value: wire.I32(created.Unix())},
		{ID: tableAccessTime, Value: wire.I32(created.Unix())},
		{ID: tableRetention, Value: wire.I32(math.MaxInt32)},
		{ID: tablePartitionKeys, Value: wire.StructList()},
		{ID: tableType, Value: wire.String(typ)},
	}.WithName(name)
}

func (t Table) with(id int16, v wire.Value) Table { return Table(wire.Struct(t).With(id, v)) }

// Name returns the table's name.
func (t Table) Name() TableName {
	return TableName{Database: wire.Struct(t).Text(tableDatabase), Table: wire.Struct(t).Text(tableName)}
}

// WithName sets the name.
func (t Table) WithName(n TableName) Table {
	return t.with(tableName, wire.String(n.Table)).with(tableDatabase, wire.String(n.Database))
}

// Type returns [ExternalTable], [VirtualView] or another of Hive's table types.
func (t Table) Type() string { return wire.Struct(t).Text(tableType) }

// CreateTime returns when the table was created, in seconds since the epoch.
func (t Table) CreateTime() int32 { return int32(wire.Get[wire.I32](wire.Struct(t), tableCreateTime)) }

// ID returns the table's key in the server's database, or 0 before Hive 4.
func (t Table) ID() int64 { return int64(wire.Get[wire.I64](wire.Struct(t), tableID)) }

// Partitioned reports whether the table has partition keys.
func (t Table) Partitioned() bool { return isSet(wire.Struct(t), tablePartitionKeys) }

// PartitionColumns returns the names of the table's partition keys, in order.
func (t Table) PartitionColumns() []string {
	var columns []string
	for _, c := range wire.Get[wire.List](wire.Struct(t), tablePartitionKeys).Structs() {
		columns = append(columns, c.Text(1))
	}
	return columns
}

// Parameters returns a map that the caller may change.
func (t Table) Parameters() map[string]string {
	return wire.Get[wire.Map](wire.Struct(t), tableParameters).Strings()
}

// WithParameters replaces all of the parameters.
func (t Table) WithParameters(params map[string]string) Table {
	return t.with(tableParameters, wire.StringMap(params))
}

// WithViewText sets a view's original and expanded SQL.
func (t Table) WithViewText(sql string) Table {
	return t.with(tableOriginalText, wire.String(sql)).with(tableExpandedText, wire.String(sql))
}

// Storage returns the storage descriptor.
func (t Table) Storage() Storage { return Storage(wire.Get[wire.Struct](wire.Struct(t), tableStorage)) }

// WithStorage replaces the storage descriptor.
func (t Table) WithStorage(s Storage) Table { return t.with(tableStorage, wire.Struct(s)) }

// Storage is a view of a storage descriptor, like [Table].
type Storage wire.Struct

const (
	storageColumns      = 1
	storageLocation     = 2
	storageInputFormat  = 3
	storageOutputFormat = 4
	storageSerDe        = 7
	storageBucketedBy   = 8
	storageSortedBy     = 9
	storageParameters   = 10
	storageSkew         = 11
)

// Format names the Java classes that read and write a table.
type Format struct{ Input, Output, SerDe string }

// Column is a column as Hive sees it.
type Column struct{ Name, Type, Comment string }

// NewStorage returns a descriptor with no columns and no location. Its other collections are
// empty and not unset, which would cost the server a DELETE for each in every alter.
func NewStorage(f Format) Storage {
	noSkew := wire.Args(wire.StringList(nil), wire.List{Elem: wire.TypeList}, wire.Map{Key: wire.TypeList, Elem: wire.TypeString})
	return Storage{
		{ID: storageInputFormat, Value: wire.String(f.Input)},
		{ID: storageOutputFormat, Value: wire.String(f.Output)},
		{ID: storageSerDe, Value: wire.Struct{{ID: 2, Value: wire.String(f.SerDe)}, {ID: 3, Value: wire.StringMap(nil)}}},
		{ID: storageBucketedBy, Value: wire.StringList(nil)},
		{ID: storageSortedBy, Value: wire.StructList()},
		{ID: storageParameters, Value: wire.StringMap(nil)},
		{ID: storageSkew, Value: noSkew},
	}
}

// Location returns the table's folder, if it has one.
func (s Storage) Location() string { return wire.Struct(s).Text(storageLocation) }

// Folders returns where the files are. Spark keeps the true folder of its own tables in a parameter.
func (s Storage) Folders() []string {
	folders := []string{s.Location(), wire.Get[wire.Map](wire.Get[wire.Struct](wire.Struct(s), storageSerDe), 3).Strings()["path"]}
	return slices.Compact(slices.DeleteFunc(folders, func(folder string) bool { return folder == "" }))
}

// WithLocation sets the folder. With "", the server chooses one for a new table.
func (s Storage) WithLocation(location string) Storage {
	return Storage(withOptional(wire.Struct(s), storageLocation, location))
}

// Columns returns the columns in order.
func (s Storage) Columns() []Column {
	var columns []Column
	for _, c := range wire.Get[wire.List](wire.Struct(s), storageColumns).Structs() {
		columns = append(columns, Column{Name: c.Text(1), Type: c.Text(2), Comment: c.Text(3)})
	}
	return columns
}

// WithColumns replaces the columns.
func (s Storage) WithColumns(columns []Column) Storage {
	structs := make([]wire.Struct, len(columns))
	for i, c := range columns {
		structs[i] = withOptional(wire.Args(wire.String(c.Name), wire.String(c.Type)), 3, c.Comment)
	}
	return Storage(wire.Struct(s).With(storageColumns, wire.StructList(structs...)))
}

// withOptional sets a field to text, or unsets it if text is empty.
func withOptional(s wire.Struct, id int16, text string) wire.Struct {
	if text == "" {
		return s.Without(id)
	}
	return s.With(id, wire.String(text))
}
