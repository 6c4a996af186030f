package rest

import (
	"context"
	"net/url"
	"strconv"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// Rename implements [catalog.Objects].
func (c *Catalog) Rename(ctx context.Context, kind catalog.Kind, from, to names.ID) error {
	leave, err := c.take(ctx, from, to)
	if err != nil {
		return err
	}
	defer leave()
	if err := c.checkNoLateDrop(ctx, to); err != nil {
		return err
	}
	before, err := c.lookBefore(ctx, kind, from)
	if err != nil {
		return err
	} else if !before.exists {
		return kind.ErrMissing(from)
	}
	w := write{operation: opRename, names: []names.ID{from, to}, request: request{
		endpoint: endpointsOf(kind).rename, id: names.ID{Namespace: to.Namespace}, body: struct {
			Source      names.ID `json:"source"`
			Destination names.ID `json:"destination"`
		}{from, to},
	}}
	if uuid := before.uuid(); uuid != "" {
		w.proof = proof{{Kind: kind, ID: from, UUID: uuid, Gone: true}, {Kind: kind, ID: to, UUID: uuid}}
	}
	_, err = c.send(ctx, w)
	return err
}

// Drop implements [catalog.Objects].
func (c *Catalog) Drop(ctx context.Context, kind catalog.Kind, id names.ID) error {
	r := request{endpoint: endpointsOf(kind).drop, id: id}
	if kind == catalog.Table {
		r.query = purging(false)
	}
	_, err := c.drop(ctx, kind, r)
	return err
}

// PurgeTable implements [catalog.Tables]. The upstream deletes the files, in its own time.
func (c *Catalog) PurgeTable(ctx context.Context, id names.ID) error {
	_, err := c.drop(ctx, catalog.Table, request{endpoint: tables.drop, id: id, query: purging(true)})
	return err
}

func purging(purge bool) url.Values { return url.Values{"purgeRequested": {strconv.FormatBool(purge)}} }

// UnregisterTable implements [catalog.Tables].
func (c *Catalog) UnregisterTable(ctx context.Context, id names.ID) (catalog.Loaded, error) {
	var last loadBody
	switch settled, err := c.drop(ctx, catalog.Table, request{endpoint: unregisterTable, id: id, into: &last}); {
	case err != nil:
		return catalog.Loaded{}, err
	case settled:
		// What was read before is no answer: a commit may have come in between, and whoever registers the old file would lose it.
		return catalog.Loaded{}, errs.OutcomeUnknown.Errorf("%s was unregistered, but the reply that named its last metadata file was lost", id)
	default:
		return last.loaded(), nil
	}
}

// drop sends a request that frees its name. settled says that it did, but that its reply was lost.
func (c *Catalog) drop(ctx context.Context, kind catalog.Kind, r request) (settled bool, _ error) {
	leave, err := c.take(ctx, r.id)
	if err != nil {
		return false, err
	}
	defer leave()
	before, err := c.lookBefore(ctx, kind, r.id)
	if err != nil {
		return false, err
	} else if !before.exists {
		return false, kind.ErrMissing(r.id)
	}
	seen, err := c.send(ctx, write{
		request: r, operation: opDrop, names: []names.ID{r.id}, receipt: ledger.Receipt{Versions: []string{""}},
		proof: proofOf([]goal{{Kind: kind, ID: r.id, UUID: before.uuid(), Gone: true}}, before),
	})
	return seen != nil, err
}
