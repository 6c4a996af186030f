package idempotent

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

type decorator struct {
	catalog.Catalog
	ledger   *ledger.Ledger
	patience time.Duration
}

// Wrap returns inner with each write applied at most once for its key. inner
// must call [ledger.Ledger.Intend] before it sends a write whose context has a
// claim. A retry waits up to patience for an earlier attempt's doubt to be settled.
func Wrap(inner catalog.Catalog, l *ledger.Ledger, patience time.Duration) catalog.Catalog {
	return &decorator{Catalog: inner, ledger: l, patience: patience}
}

func (c *decorator) CreateNamespace(ctx context.Context, ns names.Namespace, props catalog.Properties) (catalog.Properties, error) {
	return once(ctx, c, request[catalog.Properties]{
		run: func(ctx context.Context) (catalog.Properties, error) {
			return c.Catalog.CreateNamespace(ctx, ns, props)
		},
		receipt: func(props catalog.Properties) ledger.Receipt { return ledger.Receipt{Properties: props} },
		replay:  func(_ context.Context, r ledger.Receipt) (catalog.Properties, error) { return r.Properties, nil },
	})
}

func (c *decorator) UpdateNamespace(ctx context.Context, ns names.Namespace, set catalog.Properties, remove []string) ([]string, error) {
	return once(ctx, c, request[[]string]{
		run:     func(ctx context.Context) ([]string, error) { return c.Catalog.UpdateNamespace(ctx, ns, set, remove) },
		receipt: func(removed []string) ledger.Receipt { return ledger.Receipt{Removed: removed} },
		replay:  func(_ context.Context, r ledger.Receipt) ([]string, error) { return r.Removed, nil },
	})
}

func (c *decorator) DropNamespace(ctx context.Context, ns names.Namespace) error {
	return c.noResult(ctx, func(ctx context.Context) error { return c.Catalog.DropNamespace(ctx, ns) })
}

func (c *decorator) Register(ctx context.Context, kind catalog.Kind, id names.ID, location string, overwrite bool) (catalog.Loaded, error) {
	return c.version(ctx, kind, id, func(ctx context.Context) (catalog.Loaded, error) {
		return c.Catalog.Register(ctx, kind, id, location, overwrite)
	})
}

func (c *decorator) Rename(ctx context.Context, kind catalog.Kind, from, to names.ID) error {
	return c.noResult(ctx, func(ctx context.Context) error { return c.Catalog.Rename(ctx, kind, from, to) })
}

func (c *decorator) Drop(ctx context.Context, kind catalog.Kind, id names.ID) error {
	return c.noResult(ctx, func(ctx context.Context) error { return c.Catalog.Drop(ctx, kind, id) })
}

func (c *decorator) PurgeTable(ctx context.Context, id names.ID) error {
	return c.noResult(ctx, func(ctx context.Context) error { return c.Catalog.PurgeTable(ctx, id) })
}

func (c *decorator) CreateTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	return c.version(ctx, catalog.Table, id, func(ctx context.Context) (catalog.Loaded, error) { return c.Catalog.CreateTable(ctx, id, def) })
}

func (c *decorator) StageTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	return once(ctx, c, request[catalog.Loaded]{
		run:     func(ctx context.Context) (catalog.Loaded, error) { return c.Catalog.StageTable(ctx, id, def) },
		receipt: func(staged catalog.Loaded) ledger.Receipt { return ledger.Receipt{Staged: staged.Metadata} },
		replay: func(_ context.Context, r ledger.Receipt) (catalog.Loaded, error) {
			return catalog.Loaded{Metadata: r.Staged}, nil
		},
	})
}

func (c *decorator) CommitTables(ctx context.Context, commits []catalog.TableCommit) ([]catalog.Loaded, error) {
	return once(ctx, c, request[[]catalog.Loaded]{
		run:     func(ctx context.Context) ([]catalog.Loaded, error) { return c.Catalog.CommitTables(ctx, commits) },
		receipt: func(tables []catalog.Loaded) ledger.Receipt { return receiptOf(tables...) },
		replay: func(ctx context.Context, r ledger.Receipt) (tables []catalog.Loaded, err error) {
			tables = make([]catalog.Loaded, len(commits))
			for i, commit := range commits {
				if tables[i], err = c.reload(ctx, catalog.Table, commit.ID, r.Versions[i]); err != nil {
					return nil, err
				}
			}
			return tables, nil
		},
	})
}

func (c *decorator) UnregisterTable(ctx context.Context, id names.ID) (catalog.Loaded, error) {
	return once(ctx, c, request[catalog.Loaded]{
		run:     func(ctx context.Context) (catalog.Loaded, error) { return c.Catalog.UnregisterTable(ctx, id) },
		receipt: func(last catalog.Loaded) ledger.Receipt { return receiptOf(last) },
		replay: func(ctx context.Context, r ledger.Receipt) (catalog.Loaded, error) {
			return unlessUnreadable(c.LoadVersion(ctx, catalog.Table, r.Versions[0]))
		},
	})
}

func (c *decorator) CreateView(ctx context.Context, id names.ID, def iceberg.ViewDefinition) (catalog.Loaded, error) {
	return c.version(ctx, catalog.View, id, func(ctx context.Context) (catalog.Loaded, error) { return c.Catalog.CreateView(ctx, id, def) })
}

func (c *decorator) CommitView(ctx context.Context, id names.ID, change iceberg.ViewChange) (catalog.Loaded, error) {
	return c.version(ctx, catalog.View, id, func(ctx context.Context) (catalog.Loaded, error) { return c.Catalog.CommitView(ctx, id, change) })
}

func (c *decorator) noResult(ctx context.Context, run func(context.Context) error) error {
	_, err := once(ctx, c, request[struct{}]{
		run:     func(ctx context.Context) (struct{}, error) { return struct{}{}, run(ctx) },
		receipt: func(struct{}) ledger.Receipt { return ledger.Receipt{} },
		replay:  func(context.Context, ledger.Receipt) (struct{}, error) { return struct{}{}, nil },
	})
	return err
}

// version runs a write whose result is a version of id.
func (c *decorator) version(ctx context.Context, kind catalog.Kind, id names.ID, run func(context.Context) (catalog.Loaded, error)) (catalog.Loaded, error) {
	return once(ctx, c, request[catalog.Loaded]{
		run:     run,
		receipt: func(loaded catalog.Loaded) ledger.Receipt { return receiptOf(loaded) },
		replay: func(ctx context.Context, r ledger.Receipt) (catalog.Loaded, error) {
			return c.reload(ctx, kind, id, r.Versions[0])
		},
	})
}

// receiptOf keeps only the locations, since metadata can be large.
func receiptOf(versions ...catalog.Loaded) (r ledger.Receipt) {
	for _, v := range versions {
		r.Versions = append(r.Versions, v.MetadataLocation)
	}
	return r
}

// reload returns a version of id or, as the spec allows once that file has been deleted, the latest.
func (c *decorator) reload(ctx context.Context, kind catalog.Kind, id names.ID, location string) (catalog.Loaded, error) {
	loaded, err := c.LoadVersion(ctx, kind, location)
	switch gone := errs.Is(err, errs.NotFound); {
	case gone && kind == catalog.Table:
		loaded, err = c.LoadTable(ctx, id, catalog.AllSnapshots)
	case gone:
		loaded, err = c.LoadView(ctx, id)
	}
	return unlessUnreadable(loaded, err)
}

// unlessUnreadable keeps a failed read from passing for the refusal of a write that was applied.
func unlessUnreadable(loaded catalog.Loaded, err error) (catalog.Loaded, error) {
	if err != nil {
		err = errs.OutcomeUnknown.Errorf("the request was applied, and must not be run again, but its result cannot be read: %w", err)
	}
	return loaded, err
}
