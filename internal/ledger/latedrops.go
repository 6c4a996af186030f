package ledger

import (
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
)

// dropGuard is how long a drop that is in doubt keeps its name from being used again.
const dropGuard = 10 * time.Minute

// CheckNoLateDrop refuses the use of a name, given its unsettled drops, oldest first.
// A drop with no condition that arrives late removes whatever then has the name.
func CheckNoLateDrop(drops []Entry) error {
	for _, e := range slices.Backward(drops) {
		if left := dropGuard - time.Since(e.Created); left > 0 {
			return errs.Conflict.Errorf("a drop of %s is in doubt and could still arrive, so the name cannot be used for %s, "+
				"or until entry %s is closed with `lakegate commits close`", e.Names[0], left.Round(time.Second), e.ID)
		}
	}
	return nil
}
