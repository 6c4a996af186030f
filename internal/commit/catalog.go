// Package commit makes a [catalog.Catalog] of any [Store] of pointers, so that
// the commit protocol exists once. It is told on [Catalog].
package commit

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/queue"
)

// Catalog serves Iceberg tables and views from a [Store] and the files that it points at.
//
// A write waits its turn on the names that it touches, reads their pointers
// from the store, builds the next metadata, writes it durably to a new file and
// swaps the pointer. What follows depends on the [Outcome]:
//
//   - [Applied]: the write succeeds, whatever fails afterwards.
//   - [Refused]: the new file is deleted. If another writer won a race, the
//     write starts again from the new pointer.
//   - [InDoubt]: the file is kept, and the write goes in the ledger. The request
//     looks for proof either way until the settle timeout, and failing that
//     ends with errs.OutcomeUnknown and leaves the doubt to a [ledger.Settler].
//
// So a pointer never names a missing file, and no change is applied twice.
// Once a file is written, a caller that hangs up no longer stops the write.
type Catalog struct {
	name            string
	location        string
	store           Store
	reader          Reader
	readOnly        bool
	placer          catalog.Placer
	files           *objstore.Client
	versions        cache.Scope
	ledger          *ledger.Ledger
	settleTimeout   time.Duration
	maxMetadataSize int64
	log             *slog.Logger

	surveyed surveyed

	// queue keeps writers of one name from wasting files on races. Correctness rests on the store, not on this.
	queue *queue.Queue
}

var (
	_ catalog.Catalog   = (*Catalog)(nil)
	_ catalog.Inventory = (*Catalog)(nil)
)

// Options are the parts of a [Catalog]. All but Reader, Queue, ReadOnly and Place are required.
type Options struct {
	Name     string // unique among the users of Ledger
	Location string // under which namespaces are placed
	Store    Store
	Files    *objstore.Client // confined to what this catalog may touch
	// Reader answers those who only read. Whatever decides a write asks Store.
	Reader Reader
	// Queue is where writers take turns, with those of any other Catalog on the same source.
	Queue *queue.Queue
	// Cache is the catalog's root. Metadata hangs under its folded namespace's key, and then its name.
	Cache cache.Scope
	// ReadOnly keeps a [ledger.Settler] from fencing. To refuse the writes of clients is a decorator's job.
	ReadOnly        bool
	Place           catalog.Placer
	Ledger          *ledger.Ledger
	SettleTimeout   time.Duration
	MaxMetadataSize int64 // after decompression
	Log             *slog.Logger
}

// New returns the catalog that opts describes.
func New(opts Options) *Catalog {
	if opts.Reader == nil {
		opts.Reader = &sharedReader{Store: opts.Store}
	}
	return &Catalog{
		queue:           cmp.Or(opts.Queue, new(queue.Queue)),
		reader:          opts.Reader,
		readOnly:        opts.ReadOnly,
		placer:          catalog.Placers(opts.Place),
		name:            opts.Name,
		location:        opts.Location,
		store:           opts.Store,
		files:           opts.Files,
		versions:        opts.Cache,
		ledger:          opts.Ledger,
		settleTimeout:   opts.SettleTimeout,
		maxMetadataSize: opts.MaxMetadataSize,
		log:             opts.Log,
	}
}

// Features implements [catalog.Catalog].
func (c *Catalog) Features(context.Context) (catalog.Features, error) { return c.store.Features(), nil }
