package recycletest

import (
	"context"
	"log/slog"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/recycle"
)

// Gateway is one process's stack for one catalog.
type Gateway struct {
	catalog.Catalog // as clients see it
	Commits         *commit.Catalog
	Recycler        *recycle.Recycler
}

// NewGateway stacks a catalog on store, and fills in the rest of opts. It is its own only neighbour, unless opts says otherwise.
func NewGateway(store commit.Store, opts recycle.Options) *Gateway {
	g := &Gateway{}
	opts.HasStorage, opts.MaxMetadataSize, opts.Log = true, 64<<20, slog.New(slog.DiscardHandler)
	g.Commits = commit.New(commit.Options{
		Name: opts.Name, Location: opts.Location, Store: store, Files: opts.Files, Cache: cache.New(0).NewRoot(),
		Ledger: opts.Ledger, SettleTimeout: 4 * time.Second, MaxMetadataSize: opts.MaxMetadataSize, Log: opts.Log,
		Place: func(ctx context.Context, p catalog.Placement) (func(), error) { return g.Recycler.Place(ctx, p) },
	})
	if opts.Catalog, opts.Inventory = g.Commits, g.Commits; opts.Neighbours == nil {
		opts.Neighbours = func([]string) []*recycle.Recycler { return []*recycle.Recycler{g.Recycler} }
	}
	g.Recycler = recycle.New(opts)
	g.Catalog = g.Recycler.Keeping()
	return g
}
