package manifesttest

import (
	"fmt"

	"github.com/twmb/avro"
)

// Readers go by field id and ignore what they do not know, so the fields of
// format 2 serve for every format.

var entrySchema = avro.MustParse(`{"type":"record","name":"manifest_entry","fields":[
	{"name":"status","type":"int","field-id":0},
	{"name":"snapshot_id","type":["null","long"],"default":null,"field-id":1},
	{"name":"data_file","field-id":2,"type":{"type":"record","name":"r2","fields":[
		{"name":"content","type":"int","field-id":134},
		{"name":"file_path","type":"string","field-id":100},
		{"name":"file_format","type":"string","field-id":101},
		{"name":"partition","type":{"type":"record","name":"r102","fields":[]},"field-id":102},
		{"name":"record_count","type":"long","field-id":103},
		{"name":"file_size_in_bytes","type":"long","field-id":104},` +
	byColumn("column_sizes", "long", 108, 117) + "," + byColumn("value_counts", "long", 109, 119) + "," +
	byColumn("lower_bounds", "bytes", 125, 126) + "," + byColumn("upper_bounds", "bytes", 128, 129) + `]}}]}`)

func byColumn(name, valueType string, id, keyID int) string {
	return fmt.Sprintf(`{"name":%q,"field-id":%d,"default":null,"type":["null",{"type":"array","logicalType":"map","items":
		{"type":"record","name":"k%[4]d_v%[5]d","fields":[
			{"name":"key","type":"int","field-id":%[4]d},{"name":"value","type":%[3]q,"field-id":%[5]d}]}}]}`,
		name, id, valueType, keyID, keyID+1)
}

type entryRecord struct {
	Status     int32      `avro:"status"`
	SnapshotID *int64     `avro:"snapshot_id"`
	File       fileRecord `avro:"data_file"`
}

type fileRecord struct {
	Content   int32          `avro:"content"`
	Path      string         `avro:"file_path"`
	Format    string         `avro:"file_format"`
	Partition struct{}       `avro:"partition"`
	Records   int64          `avro:"record_count"`
	Size      int64          `avro:"file_size_in_bytes"`
	Sizes     []pair[int64]  `avro:"column_sizes"`
	Values    []pair[int64]  `avro:"value_counts"`
	Lower     []pair[[]byte] `avro:"lower_bounds"`
	Upper     []pair[[]byte] `avro:"upper_bounds"`
}

type pair[V any] struct {
	Key   int32 `avro:"key"`
	Value V     `avro:"value"`
}

var listSchema = avro.MustParse(`{"type":"record","name":"manifest_file","fields":[
	{"name":"manifest_path","type":"string","field-id":500},
	{"name":"manifest_length","type":"long","field-id":501},
	{"name":"partition_spec_id","type":"int","field-id":502},
	{"name":"content","type":"int","field-id":517},
	{"name":"sequence_number","type":"long","field-id":515},
	{"name":"min_sequence_number","type":"long","field-id":516},
	{"name":"added_snapshot_id","type":"long","field-id":503},
	{"name":"added_files_count","type":"int","field-id":504},
	{"name":"existing_files_count","type":"int","field-id":505},
	{"name":"deleted_files_count","type":"int","field-id":506},
	{"name":"added_rows_count","type":"long","field-id":512},
	{"name":"existing_rows_count","type":"long","field-id":513},
	{"name":"deleted_rows_count","type":"long","field-id":514}]}`)

type listRecord struct {
	Path         string `avro:"manifest_path"`
	Length       int64  `avro:"manifest_length"`
	SpecID       int32  `avro:"partition_spec_id"`
	Content      int32  `avro:"content"`
	Sequence     int64  `avro:"sequence_number"`
	MinSequence  int64  `avro:"min_sequence_number"`
	SnapshotID   int64  `avro:"added_snapshot_id"`
	Added        int64  `avro:"added_files_count"`
	Existing     int64  `avro:"existing_files_count"`
	Deleted      int64  `avro:"deleted_files_count"`
	AddedRows    int64  `avro:"added_rows_count"`
	ExistingRows int64  `avro:"existing_rows_count"`
	DeletedRows  int64  `avro:"deleted_rows_count"`
}
