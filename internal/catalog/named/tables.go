package named

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

func (c *decorator) CreateTable(ctx context.Context, local names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	return c.creating(ctx, local, func(id names.ID) (catalog.Loaded, error) { return c.source.CreateTable(ctx, id, def) })
}

func (c *decorator) StageTable(ctx context.Context, local names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	return c.creating(ctx, local, func(id names.ID) (catalog.Loaded, error) { return c.source.StageTable(ctx, id, def) })
}

func (c *decorator) LoadTable(ctx context.Context, local names.ID, snapshots catalog.Snapshots) (catalog.Loaded, error) {
	return c.existing(ctx, catalog.Table, local, func(id names.ID) (catalog.Loaded, error) { return c.source.LoadTable(ctx, id, snapshots) })
}

func (c *decorator) UnregisterTable(ctx context.Context, local names.ID) (catalog.Loaded, error) {
	return c.existing(ctx, catalog.Table, local, func(id names.ID) (catalog.Loaded, error) { return c.source.UnregisterTable(ctx, id) })
}

func (c *decorator) PurgeTable(ctx context.Context, local names.ID) error {
	_, err := c.existing(ctx, catalog.Table, local, func(id names.ID) (catalog.Loaded, error) { return catalog.Loaded{}, c.source.PurgeTable(ctx, id) })
	return err
}

func (c *decorator) CommitTables(ctx context.Context, local []catalog.TableCommit) ([]catalog.Loaded, error) {
	if err := c.checkAtomic(ctx, len(local)); err != nil {
		return nil, err
	}
	created, err := c.createdBy(local)
	if err != nil {
		return nil, err
	}
	release, err := c.reserve(ctx, created...)
	if err != nil {
		return nil, err
	}
	defer release()

	commits, aliases := slices.Clone(local), make([]alias, len(local))
	for i, commit := range local {
		if commit.Change.Creates() {
			commits[i].ID, err = c.newObject(ctx, commit.ID)
		} else {
			commits[i].ID, err = c.object(ctx, catalog.Table, commit.ID)
		}
		if err != nil && len(local) > 1 {
			return nil, fmt.Errorf("%w (in the change to %s)", err, commit.ID)
		} else if err != nil {
			return nil, err
		}
		aliases[i] = alias{commits[i].ID, commit.ID}
	}
	loaded, err := c.source.CommitTables(ctx, commits)
	return loaded, reword(err, aliases...)
}

// checkAtomic says what the source would before it looked at any name, so that a hidden one does not answer first.
func (c *decorator) checkAtomic(ctx context.Context, tables int) error {
	if tables < 2 {
		return nil
	}
	if features, err := c.Features(ctx); err != nil || features.MultiTableTransactions {
		return err
	}
	return errs.Unsupported.Errorf("this catalog cannot change %d tables atomically: commit one table at a time", tables)
}

// createdBy returns the tables that commits create. It refuses two spellings
// of one name, which the source could take for two tables.
func (c *decorator) createdBy(commits []catalog.TableCommit) (created []names.ID, _ error) {
	seen := make(map[string]bool, len(commits))
	for i, commit := range commits {
		key := c.rule.Key(commit.ID.Key())
		if seen[key] {
			return nil, errs.Invalid.Errorf("table-changes[%d].identifier: %s appears twice in the transaction", i, commit.ID)
		}
		seen[key] = true
		if commit.Change.Creates() {
			created = append(created, commit.ID)
		}
	}
	return created, nil
}
