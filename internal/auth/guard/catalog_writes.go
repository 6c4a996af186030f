package guard

import (
	"context"
	"strings"

	"github.com/lakegate/lakegate/internal/auth"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

var errPanicked = errs.OutcomeUnknown.Errorf("a fault in lakegate cut the write short")

// write calls do if the caller may write every path, and leaves one line in the audit log.
func write[T any](ctx context.Context, g *Guard, operation string, do func() (T, error), paths ...[]string) (result T, err error) {
	for _, path := range paths {
		if err := g.Require(ctx, operation, auth.Write, path...); err != nil {
			return result, err
		}
	}
	err = errPanicked // unless do returns
	defer func() { g.Record(ctx, operation, err, paths...) }()
	return do()
}

// writeOnly is [write] for a call that has no result.
func writeOnly(ctx context.Context, g *Guard, operation string, do func() error, paths ...[]string) error {
	_, err := write(ctx, g, operation, func() (struct{}, error) { return struct{}{}, do() }, paths...)
	return err
}

func (c *decorator) CreateNamespace(ctx context.Context, ns names.Namespace, props catalog.Properties) (catalog.Properties, error) {
	return write(ctx, c.guard, "create-namespace", func() (catalog.Properties, error) { return c.inner.CreateNamespace(ctx, ns, props) }, ns)
}

func (c *decorator) UpdateNamespace(ctx context.Context, ns names.Namespace, set catalog.Properties, remove []string) ([]string, error) {
	return write(ctx, c.guard, "update-namespace", func() ([]string, error) { return c.inner.UpdateNamespace(ctx, ns, set, remove) }, ns)
}

func (c *decorator) DropNamespace(ctx context.Context, ns names.Namespace) error {
	return writeOnly(ctx, c.guard, "drop-namespace", func() error { return c.inner.DropNamespace(ctx, ns) }, ns)
}

// Register takes only a file that vended keys cannot change, or the caller could give it other locations once they have been checked.
func (c *decorator) Register(ctx context.Context, kind catalog.Kind, id names.ID, metadataLocation string, overwrite bool) (catalog.Loaded, error) {
	return write(ctx, c.guard, on("register", kind), func() (catalog.Loaded, error) {
		if server := c.guard.In(""); !iceberg.IsMetadataFile(metadataLocation) && !server.Allows(ctx, auth.Write) {
			return catalog.Loaded{}, errs.Invalid.Errorf(
				"metadata-location: must end in %s, unless the caller may write everything", strings.Join(iceberg.MetadataEndings, " or "))
		}
		return c.inner.Register(ctx, kind, id, metadataLocation, overwrite)
	}, Path(id))
}

func (c *decorator) Rename(ctx context.Context, kind catalog.Kind, from, to names.ID) error {
	return writeOnly(ctx, c.guard, on("rename", kind), func() error { return c.inner.Rename(ctx, kind, from, to) }, Path(from), Path(to))
}

func (c *decorator) Drop(ctx context.Context, kind catalog.Kind, id names.ID) error {
	return writeOnly(ctx, c.guard, on("drop", kind), func() error { return c.inner.Drop(ctx, kind, id) }, Path(id))
}

func (c *decorator) CreateTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	return write(ctx, c.guard, "create-table", func() (catalog.Loaded, error) { return c.inner.CreateTable(ctx, id, def) }, Path(id))
}

// StageTable counts as a write: it stores nothing, but can hand out keys to a location.
func (c *decorator) StageTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	return write(ctx, c.guard, "stage-table", func() (catalog.Loaded, error) { return c.inner.StageTable(ctx, id, def) }, Path(id))
}

func (c *decorator) CommitTables(ctx context.Context, commits []catalog.TableCommit) ([]catalog.Loaded, error) {
	paths := make([][]string, len(commits))
	for i, commit := range commits {
		paths[i] = Path(commit.ID)
	}
	return write(ctx, c.guard, "commit-table", func() ([]catalog.Loaded, error) { return c.inner.CommitTables(ctx, commits) }, paths...)
}

func (c *decorator) PurgeTable(ctx context.Context, id names.ID) error {
	return writeOnly(ctx, c.guard, "purge-table", func() error { return c.inner.PurgeTable(ctx, id) }, Path(id))
}

func (c *decorator) UnregisterTable(ctx context.Context, id names.ID) (catalog.Loaded, error) {
	return write(ctx, c.guard, "unregister-table", func() (catalog.Loaded, error) { return c.inner.UnregisterTable(ctx, id) }, Path(id))
}

func (c *decorator) CreateView(ctx context.Context, id names.ID, def iceberg.ViewDefinition) (catalog.Loaded, error) {
	return write(ctx, c.guard, "create-view", func() (catalog.Loaded, error) { return c.inner.CreateView(ctx, id, def) }, Path(id))
}

func (c *decorator) CommitView(ctx context.Context, id names.ID, change iceberg.ViewChange) (catalog.Loaded, error) {
	return write(ctx, c.guard, "commit-view", func() (catalog.Loaded, error) { return c.inner.CommitView(ctx, id, change) }, Path(id))
}
