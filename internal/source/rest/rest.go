// Package rest mounts another Iceberg REST catalog, the upstream.
//
// The upstream decides every request. This package keeps its token alive, keeps its
// failures from passing for absences, and settles the writes whose replies are lost.
package rest

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/health"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/queue"
)

// Options configure a [Catalog].
type Options struct {
	Name      string // lakegate's, for the ledger and for errors
	URI       string // before /v1/, with no final slash
	Warehouse string // the upstream's name for the catalog, if it needs one

	// At most one of Token and OAuth2 is set. It is the catalog's own credential,
	// which serves every request but those under [catalog.WithUserToken].
	Token   credential.Secret
	OAuth2  *OAuth2
	Renewal credential.Policy

	CAFile          string
	Timeout         time.Duration // of one request
	MaxConnections  int
	MaxMetadataSize int64 // bounds every reply
	// Dial, if set, makes the connections.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	Files *objstore.Client // what lakegate may read of the upstream's storage, perhaps nothing
	// Confined says that a location which a client chooses must lie within Files.
	Confined bool
	Place    catalog.Placer

	Queue         *queue.Queue // in which writers take turns; nil for one of its own
	Cache         cache.Scope
	Ledger        *ledger.Ledger
	SettleTimeout time.Duration
	Log           *slog.Logger
}

// Catalog is an upstream catalog. Run its [Catalog.Settler], and close it.
type Catalog struct {
	opts   Options
	client *client
	health *health.Monitor

	config      atomic.Pointer[config] // nil until it is first needed
	configLoads cache.Shared[*config]
	loads       cache.Shared[catalog.Loaded]
}

var (
	_ catalog.Catalog   = (*Catalog)(nil)
	_ catalog.Inventory = (*Catalog)(nil)
)

// New waits for no server.
func New(opts Options) (*Catalog, error) {
	opts.Place, opts.Queue = catalog.Placers(opts.Place), cmp.Or(opts.Queue, new(queue.Queue))
	client, err := newClient(opts)
	if err != nil {
		return nil, err
	}
	c := &Catalog{opts: opts, client: client}
	c.health = health.New(c.ping)
	return c, nil
}

// Close stops renewing the token, and closes the connections.
func (c *Catalog) Close() error {
	c.client.close()
	return nil
}
