package named

import (
	"context"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// reserve waits until no other request is giving one of these names, in any case.
// A source that keeps case would let both succeed, and the two would collide.
func (c *decorator) reserve(ctx context.Context, local ...names.ID) (release func(), _ error) {
	if !c.rule.NeedsListing() || len(local) == 0 {
		return func() {}, nil
	}
	keys := make([]string, len(local))
	for i, id := range local {
		keys[i] = c.rule.Key(id.Key())
	}
	release, err := c.reserved.Enter(ctx, keys...)
	if err != nil {
		return nil, errs.Unavailable.Errorf("waiting for another request that uses the same name: %w", err)
	}
	return release, nil
}
