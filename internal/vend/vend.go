// Package vend gives a client credentials for the files of one table, and for nothing else.
package vend

import (
	"context"
	"log/slog"
	"slices"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Options describe a catalog to [Wrap].
type Options struct {
	Name     string // which is its prefix in URLs
	ReadOnly bool
	Files    *objstore.Client // confined to the catalog's locations
	// Stores are those that serve any of these locations, whether or not they vend.
	Stores []Store
	// Roots are the locations of all catalogs. No credential covers one.
	Roots []string
	// Cache keeps the credentials, and what each version of a table needs.
	Cache cache.Scope
	Log   *slog.Logger
}

type decorator struct {
	catalog.Catalog
	Options
	vends bool // whether any store does
}

// Wrap returns c with [catalog.Loaded.Access] set on the tables that are loaded,
// created, staged or registered under a [catalog.Delegation]. It belongs outside
// the layers that keep replies or change names.
func Wrap(c catalog.Catalog, opts Options) catalog.Catalog {
	return &decorator{Catalog: c, Options: opts, vends: slices.ContainsFunc(opts.Stores, Store.vends)}
}

func (d *decorator) Features(ctx context.Context) (catalog.Features, error) {
	features, err := d.Catalog.Features(ctx)
	features.Vending = features.Vending || d.vends
	return features, err
}

func (d *decorator) LoadTable(ctx context.Context, id names.ID, snapshots catalog.Snapshots) (catalog.Loaded, error) {
	ctx = d.narrowed(ctx)
	loaded, err := d.Catalog.LoadTable(ctx, id, snapshots)
	if err != nil {
		return loaded, err
	}
	return d.withAccess(ctx, id, loaded)
}

func (d *decorator) StageTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	if ctx = d.narrowed(ctx); d.mayVendForReplay(ctx) {
		ctx = catalog.WithoutKey(ctx) // it stores nothing, so it can pass its checks again
	}
	loaded, err := d.Catalog.StageTable(ctx, id, def)
	if err != nil {
		return loaded, err
	}
	return d.withAccess(ctx, id, loaded)
}

func (d *decorator) CreateTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	ctx = d.narrowed(ctx)
	loaded, err := d.Catalog.CreateTable(ctx, id, def)
	if err != nil {
		return loaded, err
	}
	return d.afterWrite(ctx, id, loaded), nil
}

func (d *decorator) Register(ctx context.Context, kind catalog.Kind, id names.ID, metadataLocation string, overwrite bool) (catalog.Loaded, error) {
	ctx = d.narrowed(ctx)
	loaded, err := d.Catalog.Register(ctx, kind, id, metadataLocation, overwrite)
	if err != nil || kind != catalog.Table {
		return loaded, err
	}
	return d.afterWrite(ctx, id, loaded), nil
}

// narrowed keeps a read-only catalog's files read-only, whether we vend or its source does.
func (d *decorator) narrowed(ctx context.Context) context.Context {
	if d.ReadOnly && catalog.DelegationOf(ctx) == catalog.WriteFiles {
		return catalog.WithDelegation(ctx, catalog.ReadFiles)
	}
	return ctx
}

// mayVendForReplay reports whether credentials are wanted for what could be
// the stored answer to an earlier request, whose folders may be another's by now.
func (d *decorator) mayVendForReplay(ctx context.Context) bool {
	_, keyed := catalog.KeyOf(ctx)
	return keyed && d.vends && catalog.DelegationOf(ctx) != catalog.NoDelegation
}

// afterWrite is withAccess for a write that was applied, which no later failure may hide.
func (d *decorator) afterWrite(ctx context.Context, id names.ID, loaded catalog.Loaded) catalog.Loaded {
	var vended catalog.Loaded
	var err error
	if d.mayVendForReplay(ctx) {
		vended, err = d.LoadTable(ctx, id, catalog.ReferencedSnapshots)
	} else {
		vended, err = d.withAccess(ctx, id, loaded)
	}
	if err != nil {
		d.Log.WarnContext(ctx, "the table was made, and is sent without credentials", "error", err)
	}
	loaded.Access = vended.Access
	return loaded
}

func (d *decorator) withAccess(ctx context.Context, id names.ID, loaded catalog.Loaded) (catalog.Loaded, error) {
	delegation := catalog.DelegationOf(ctx)
	if delegation == catalog.NoDelegation {
		return loaded, nil
	}
	var refresh string
	if loaded.MetadataLocation != "" { // a staged table cannot be loaded, so it has nowhere to refresh
		refresh = refreshPath(d.Name, id)
	}
	loaded.Access = redirected(loaded.Access, refresh)
	if !d.vends || loaded.Access.HasCredentials() {
		return loaded, nil
	}
	credentials, err := d.credentials(ctx, loaded, delegation == catalog.WriteFiles)
	if err != nil {
		return catalog.Loaded{}, errs.Unavailable.Errorf("cannot vend credentials for %s: %w", id, err)
	}
	if len(credentials) > 0 {
		loaded.Access = accessOf(credentials, refresh, loaded.Access)
	}
	return loaded, nil
}
