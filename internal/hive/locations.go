package hive

import (
	"slices"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// partitionsIn says where in its arguments each write has whole partitions.
var partitionsIn = map[string][]int16{
	"add_partition": {1}, "add_partition_with_environment_context": {1},
	"add_partitions": {1}, "add_partitions_req": {1, 3}, "add_partitions_pspec": {1, 5, 1},
	"alter_partition": {3}, "alter_partition_with_environment_context": {3},
	"alter_partitions": {3}, "alter_partitions_with_environment_context": {3}, "alter_partitions_req": {1, 4},
	"rename_partition": {4}, "rename_partition_req": {1, 5},
}

// databaseIn says the same of databases. A CreateDatabaseRequest has the fields of one.
var databaseIn = map[string][]int16{
	"create_database": {1}, "create_database_req": {1}, "alter_database": {2}, "alter_database_req": {1, 2},
}

// PartitionFolders returns the locations that a call gives to partitions.
func (c Call) PartitionFolders() (folders []string) {
	path, ok := partitionsIn[c.Method.name]
	if !ok {
		return nil
	}
	for _, p := range structsAt(c.Args, path) {
		folders = append(folders, Partition(p).Storage().Folders()...)
	}
	if c.Method.name == "add_partitions_pspec" {
		for _, shared := range structsAt(c.Args, []int16{1, 4}) {
			root := Storage(wire.Get[wire.Struct](shared, 2)).Location()
			for _, p := range structsAt(shared, []int16{1}) {
				folders = append(folders, root+p.Text(4))
			}
		}
	}
	return slices.DeleteFunc(folders, isEmpty)
}

// DatabaseFolders returns the locations that a call gives to a database.
func (c Call) DatabaseFolders() (folders []string) {
	const managedLocation = 10
	if path, ok := databaseIn[c.Method.name]; ok {
		for _, db := range structsAt(c.Args, path) {
			folders = append(folders, db.Text(databaseLocation), db.Text(managedLocation))
		}
	}
	return slices.DeleteFunc(folders, isEmpty)
}

func structsAt(s wire.Struct, path []int16) (found []wire.Struct) {
	for _, v := range collect(s, path) {
		switch v := v.(type) {
		case wire.Struct:
			found = append(found, v)
		case wire.List:
			found = append(found, v.Structs()...)
		}
	}
	return found
}

func isEmpty(text string) bool { return text == "" }
