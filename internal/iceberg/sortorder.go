package iceberg

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/jsondec"
)

const unsortedID = 0

type sortOrder struct {
	ID      *int32         `json:"order-id"` // never nil once finished
	Fields  []sortField    `json:"fields" jsondec:"required"`
	Unknown jsontext.Value `json:",embed"`
}

type sortField struct {
	Transform transform      `json:"transform" jsondec:"required"`
	SourceID  int32          `json:"source-id" jsondec:"required"`
	Direction string         `json:"direction" jsondec:"required"`
	NullOrder string         `json:"null-order" jsondec:"required"`
	Unknown   jsontext.Value `json:",embed"`
}

func unsorted() *sortOrder { return &sortOrder{ID: new(int32(unsortedID))} }

func (o *sortOrder) Finish() error {
	sorted := len(o.Fields) > 0
	switch {
	case o.ID == nil:
		o.ID = new(int32(min(len(o.Fields), 1)))
	case sorted && *o.ID == unsortedID:
		return jsondec.At("order-id", invalid("Sort order ID 0 is reserved for unsorted order"))
	case !sorted && *o.ID != unsortedID:
		return jsondec.At("order-id", invalid("Unsorted order ID must be 0"))
	}
	return nil
}

func (f *sortField) Finish() error {
	if err := oneOf("direction", &f.Direction, "asc", "desc"); err != nil {
		return err
	}
	return oneOf("null-order", &f.NullOrder, "nulls-first", "nulls-last")
}

// oneOf puts a member in lower case, and checks that it is a or b.
func oneOf(member string, value *string, a, b string) error {
	lower := strings.ToLower(*value)
	if lower != a && lower != b {
		return jsondec.At(member, invalid("want %s or %s, got %.64q", a, b, *value))
	}
	*value = lower
	return nil
}

func (o *sortOrder) sameAs(other *sortOrder) bool {
	return slices.EqualFunc(o.Fields, other.Fields, func(a, b sortField) bool {
		return a.SourceID == b.SourceID && a.Transform == b.Transform && a.Direction == b.Direction && a.NullOrder == b.NullOrder
	})
}

// checkWritable holds for an order that new files may use.
func (o *sortOrder) checkWritable(c *columns) error {
	for _, f := range o.Fields {
		source, ok := c.find(f.SourceID)
		if !ok {
			return invalid("Cannot find source column for sort field: %s(%d)", f.Transform, f.SourceID)
		}
		if !isScalar(source.Type) {
			return invalid("Cannot sort by non-primitive source field: %s", source.path)
		}
		if err := f.Transform.checkSource(source); err != nil {
			return err
		}
	}
	return nil
}
