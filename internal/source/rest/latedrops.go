package rest

import (
	"context"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// The protocol's drop has no condition, so one that arrives late removes whatever then has its name.

// dropGuard is how long a drop that is in doubt keeps its name from being used again.
const dropGuard = 10 * time.Minute

// checkNoLateDrop refuses to put anything under a name that a drop may still be on its way to.
func (c *Catalog) checkNoLateDrop(ctx context.Context, id names.ID) error {
	entries, err := c.opts.Ledger.Unsettled(ctx, c.opts.Name)
	for _, e := range slices.Backward(entries) {
		left := dropGuard - time.Since(e.Created)
		if left > 0 && (e.Operation == opDrop || e.Operation == opDropNamespace) && slices.Contains(storedIn(e).Keys, id.Key()) {
			return errs.Conflict.Errorf("a drop of %s is in doubt and could still arrive, so the name cannot be used for %s, "+
				"or until entry %s is closed with `lakegate commits close`", nameOf(id), left.Round(time.Second), e.ID)
		}
	}
	return err
}
