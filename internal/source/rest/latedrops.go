package rest

import (
	"cmp"
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// checkNoLateDrop refuses to put anything under a name that a drop may still be on its way to: the protocol's has no condition.
func (c *Catalog) checkNoLateDrop(ctx context.Context, id names.ID) error {
	entries, err := c.opts.Ledger.Unsettled(ctx, c.opts.Name)
	drops := slices.DeleteFunc(entries, func(e ledger.Entry) bool {
		return e.Operation != opDrop && e.Operation != opDropNamespace || !slices.Contains(storedIn(e).Keys, id.Key())
	})
	return cmp.Or(ledger.CheckNoLateDrop(drops), err)
}
