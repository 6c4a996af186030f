package commit

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// checkNoLateDrop refuses to put anything under a name that a drop may still
// be on its way to. An id with no Name is a namespace.
func (c *Catalog) checkNoLateDrop(ctx context.Context, id names.ID) error {
	drops, err := c.unsettledDrops(ctx, id)
	return cmp.Or(ledger.CheckNoLateDrop(drops), err)
}

// abandonEarlierDrops runs before w is sent. If w is a drop, its success must
// not pass for that of another, which would lift the guard on the name.
func (c *Catalog) abandonEarlierDrops(ctx context.Context, w Write) error {
	if !w.Action.drops() {
		return nil
	}
	drops, err := c.unsettledDrops(ctx, w.dropped())
	for _, e := range drops {
		if e.ID != w.ID && e.State != ledger.Abandoned {
			e.State, e.Holder, e.Evidence = ledger.Abandoned, "", "it had not arrived when another drop was sent"
			c.ledger.Save(ctx, e)
		}
	}
	return err
}

func (c *Catalog) unsettledDrops(ctx context.Context, id names.ID) ([]ledger.Entry, error) {
	if c.store.Conditional(Write{Action: Drop}) {
		return nil, nil
	}
	entries, err := c.ledger.Unsettled(ctx, c.name)
	return slices.DeleteFunc(entries, func(e ledger.Entry) bool {
		var w stored
		return !Action(e.Operation).drops() || json.Unmarshal(e.Write, &w) != nil || c.key(w.dropped()) != c.key(id)
	}), err
}

func (w Write) dropped() names.ID {
	if w.Action == Drop {
		return w.Swaps[0].ID
	}
	return names.ID{Namespace: w.Namespace}
}
