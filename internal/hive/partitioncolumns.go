package hive

import "github.com/lakegate/lakegate/internal/hive/wire"

// PartitionColumns returns the names of the table's partition keys, in order.
func (t Table) PartitionColumns() []string {
	var columns []string
	for _, c := range wire.Get[wire.List](wire.Struct(t), tablePartitionKeys).Structs() {
		columns = append(columns, c.Text(1))
	}
	return columns
}
