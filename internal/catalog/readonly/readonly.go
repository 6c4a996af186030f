// Package readonly makes a catalog refuse every write.
package readonly

import (
	"context"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

// reader is all that gets through, so a new method of the contract cannot by oversight.
type reader interface {
	Features(ctx context.Context) (catalog.Features, error)
	ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error)
	LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error)
	List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error)
	Exists(ctx context.Context, kind catalog.Kind, id names.ID) error
	LoadVersion(ctx context.Context, kind catalog.Kind, metadataLocation string) (catalog.Loaded, error)
	LoadTable(ctx context.Context, id names.ID, snapshots catalog.Snapshots) (catalog.Loaded, error)
	LoadView(ctx context.Context, id names.ID) (catalog.Loaded, error)
}

type decorator struct {
	reader
	refusal error
}

// Wrap returns c with each write answered by [Refusal]. It belongs inside the
// idempotency layer: the retry of a write that was once applied must not be
// refused, or its client would delete live files.
func Wrap(c catalog.Catalog, catalogName string) catalog.Catalog {
	return &decorator{reader: c, refusal: Refusal(catalogName)}
}

// Refusal is the answer to a write in a read-only catalog.
func Refusal(catalogName string) error {
	return errs.Forbidden.Errorf("catalog %[1]s is read-only: lakegate's configuration sets catalogs.%[1]s.read_only", catalogName)
}

func (c *decorator) CreateNamespace(context.Context, names.Namespace, catalog.Properties) (catalog.Properties, error) {
	return nil, c.refusal
}

func (c *decorator) UpdateNamespace(context.Context, names.Namespace, catalog.Properties, []string) ([]string, error) {
	return nil, c.refusal
}

func (c *decorator) DropNamespace(context.Context, names.Namespace) error { return c.refusal }

func (c *decorator) Register(context.Context, catalog.Kind, names.ID, string, bool) (catalog.Loaded, error) {
	return catalog.Loaded{}, c.refusal
}

func (c *decorator) Rename(context.Context, catalog.Kind, names.ID, names.ID) error { return c.refusal }

func (c *decorator) Drop(context.Context, catalog.Kind, names.ID) error { return c.refusal }

func (c *decorator) CreateTable(context.Context, names.ID, iceberg.TableDefinition) (catalog.Loaded, error) {
	return catalog.Loaded{}, c.refusal
}

// StageTable is refused too, before the engine writes data that it could never commit.
func (c *decorator) StageTable(context.Context, names.ID, iceberg.TableDefinition) (catalog.Loaded, error) {
	return catalog.Loaded{}, c.refusal
}

func (c *decorator) CommitTables(context.Context, []catalog.TableCommit) ([]catalog.Loaded, error) {
	return nil, c.refusal
}

func (c *decorator) PurgeTable(context.Context, names.ID) error { return c.refusal }

func (c *decorator) UnregisterTable(context.Context, names.ID) (catalog.Loaded, error) {
	return catalog.Loaded{}, c.refusal
}

func (c *decorator) CreateView(context.Context, names.ID, iceberg.ViewDefinition) (catalog.Loaded, error) {
	return catalog.Loaded{}, c.refusal
}

func (c *decorator) CommitView(context.Context, names.ID, iceberg.ViewChange) (catalog.Loaded, error) {
	return catalog.Loaded{}, c.refusal
}
