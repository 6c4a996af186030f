package wire

import (
	"slices"

	"github.com/lakegate/lakegate/internal/errs"
)

// CheckUnambiguous fails if v, or a struct in its fields or lists, repeats a field.
// No generated code writes that, and which copy a reader takes depends on its schema.
func CheckUnambiguous(v Value) error {
	switch v := v.(type) {
	case Struct:
		ids := make([]int16, 0, 32)
		for _, f := range v {
			if err := CheckUnambiguous(f.Value); err != nil {
				return err
			}
			ids = append(ids, f.ID)
		}
		slices.Sort(ids)
		for i := 1; i < len(ids); i++ {
			if ids[i] == ids[i-1] {
				return errs.Invalid.Errorf("malformed Thrift message: a struct has its field %d twice", ids[i])
			}
		}
	case List:
		for _, item := range v.Items {
			if err := CheckUnambiguous(item); err != nil {
				return err
			}
		}
	}
	return nil
}
