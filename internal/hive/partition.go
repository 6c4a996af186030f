package hive

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Partition is a view of the metastore's object, like [Table].
type Partition wire.Struct

const partitionStorage = 6

// Storage returns the storage descriptor.
func (p Partition) Storage() Storage {
	return Storage(wire.Get[wire.Struct](wire.Struct(p), partitionStorage))
}

// PartitionKey is the same for every spelling of one partition of a table,
// whether it is given by name or by values, in any order. Partitions that
// differ only in case, or in the order of their values, share one.
type PartitionKey string

// KeyOfValues returns the key of the partition that has these values.
func KeyOfValues(values []string) PartitionKey {
	normalized := make([]string, len(values))
	for i, value := range values {
		if normalized[i] = normal(value); normalized[i] == "__hive_default_partition__" {
			normalized[i] = ""
		}
	}
	slices.Sort(normalized)
	return PartitionKey(strings.Join(normalized, "/"))
}

// KeyOfName returns the key of a partition called like day=1/city=a%2Fb.
func KeyOfName(name string) PartitionKey {
	var values []string
	for part := range strings.SplitSeq(strings.Trim(name, "/"), "/") {
		_, value, _ := strings.Cut(part, "=")
		values = append(values, unescape(value))
	}
	return KeyOfValues(values)
}

// unescape decodes as Hive does: %XX is a character, not a byte, and any other % stands for itself.
func unescape(value string) string {
	var b strings.Builder
	for i := 0; i < len(value); i++ {
		if value[i] == '%' && i+2 < len(value) {
			if code, err := strconv.ParseUint(value[i+1:i+3], 16, 8); err == nil {
				b.WriteRune(rune(code))
				i += 2
				continue
			}
		}
		b.WriteByte(value[i])
	}
	return b.String()
}
