// Package recycle deletes the files that no table needs any more. The protocol is told on [Recycler].
package recycle

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/claims"
	"github.com/lakegate/lakegate/internal/recycle/dropped"
	"github.com/lakegate/lakegate/internal/recycle/reach"
)

// ErrBusy says that a run could not begin, and is worth another try soon.
var ErrBusy = claims.ErrBusy

// Recycler deletes in one catalog, under the source's names. It never deletes a
// file that a table needs, and in doubt it deletes nothing and says why.
//
// Every run that deletes takes these steps, in this order:
//
//  1. Claim the table's locations. From now on nothing can be created,
//     registered or moved there, and nothing that was admitted is still on its way.
//  2. List. Whatever is written later cannot be deleted.
//  3. Read the ledger, then the pointers, then the records of dropped tables.
//     A doubt leaves the ledger only after it has reached a pointer, and a drop
//     is recorded before the pointer goes, so nothing slips between two reads.
//  4. Mark what the table reaches, and what any other table, doubt or kept drop
//     reaches that may have files there. Any failure ends the run, and so does
//     newer metadata of the table than the catalog can explain.
//  5. Delete what is unmarked and inside the table's own locations, a batch at
//     a time. Before each, check the pointer, mark again if it has moved, and check the lease.
//
// A file that the table once named goes as soon as nothing reaches it, but only
// after the commit or drop that let it go is proved applied. A file that it never
// named goes only when it is old, and where no other owner's folder holds it.
//
// So a commit that lands after the last check is safe as long as each file that
// it adds is either younger than the minimum age, or was reachable from its base.
type Recycler struct {
	Options
	claims  *claims.Registry
	dropped *dropped.Store
	surveys surveys
	cleared map[string]bool // the refused doubts whose files have been dealt with; only Tick uses it
}

// Options are the parts of a [Recycler].
type Options struct {
	Name      string // the catalog's, in the ledger
	Location  string // under which it places namespaces, if anywhere
	Catalog   catalog.Catalog
	Inventory catalog.Inventory
	Files     *objstore.Client // confined to what the catalog may touch
	// HasStorage says that Files can touch anything. If not, a purge is left to the source.
	HasStorage bool
	ReadOnly   bool
	// Neighbours returns the recyclers of the catalogs that may have tables at,
	// inside or above any of the locations. This one is among them.
	Neighbours func(locations []string) []*Recycler

	DB              ledger.DB
	Ledger          *ledger.Ledger
	KeepDropped     time.Duration
	MinAge          time.Duration // of a file that no table ever named
	MaxMetadataSize int64
	Log             *slog.Logger
}

// New returns the recycler that opts describes. [Recycler.Tick] must be called at the ledger's pace.
func New(opts Options) *Recycler {
	opts.Files = opts.Files.As(objstore.Recycler)
	return &Recycler{
		Options: opts,
		claims:  claims.New(opts.DB, opts.Ledger),
		dropped: dropped.New(opts.DB, opts.Ledger, opts.Name, opts.KeepDropped),
		surveys: surveys{turn: make(chan struct{}, 1)},
	}
}

// Check looks for every file that a table needs.
func (r *Recycler) Check(ctx context.Context, id names.ID) (reach.Report, error) {
	v, err := r.current(ctx, id)
	for attempt := 1; err == nil; attempt++ {
		var report reach.Report
		if report, err = reach.Check(ctx, r.Files, v.Table, v.location); err != nil || len(report.Problems) == 0 || attempt == maxAttempts {
			return report, err
		}
		// An expiry may have deleted files of this version meanwhile.
		checked := v.location
		if v, err = r.current(ctx, id); err == nil && v.location == checked {
			return report, nil
		}
	}
	return reach.Report{}, err
}

// A version is one metadata file of a table.
type version struct {
	*iceberg.Table
	id       names.ID // as the source spells it
	location string
}

// current reads a table from the source, and its file from storage.
func (r *Recycler) current(ctx context.Context, id names.ID) (version, error) {
	for missing := ""; ; {
		h, err := r.Inventory.Holding(ctx, id)
		if err != nil {
			return version{}, err
		}
		if h.Kind != catalog.Table {
			return version{}, catalog.Table.ErrMissing(id)
		}
		table, err := r.readTable(ctx, h.MetadataLocation)
		if !errs.Is(err, errs.NotFound) || h.MetadataLocation == missing {
			return version{table, h.ID, h.MetadataLocation}, err
		}
		missing = h.MetadataLocation // later commits may have deleted it
	}
}

func (r *Recycler) readTable(ctx context.Context, location string) (*iceberg.Table, error) {
	data, err := r.Files.Get(ctx, location, r.MaxMetadataSize)
	if err != nil {
		return nil, err
	}
	var table *iceberg.Table
	if data, err = iceberg.ReadFile(data, r.MaxMetadataSize); err == nil {
		table, err = iceberg.ParseTable(data)
	}
	if err != nil {
		return nil, errs.KindOf(err).Errorf("%s: %w", location, err)
	}
	return table, nil
}

// unusable reports whether a read failed because the file is missing, malformed or out of
// the catalog's bounds. A store that denies access says nothing of what others can read.
func unusable(err error) bool {
	_, byStore := errors.AsType[*objstore.Error](err)
	return errs.Is(err, errs.NotFound) || err != nil && !byStore && (errs.KindOf(err).Final() || errs.Is(err, errs.Corrupt))
}
