package commit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
)

// CreateTable implements [catalog.Tables].
func (c *Catalog) CreateTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	table, err := c.newTable(ctx, id, def)
	if err != nil {
		return catalog.Loaded{}, err
	}
	return c.create(ctx, catalog.Table, id, table, def.Location == "")
}

// StageTable implements [catalog.Tables].
func (c *Catalog) StageTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (catalog.Loaded, error) {
	table, err := c.newTable(ctx, id, def)
	if err != nil {
		return catalog.Loaded{}, err
	}
	holder, err := c.store.Load(ctx, id)
	if err != nil {
		return catalog.Loaded{}, err
	}
	if holder.Exists() {
		return catalog.Loaded{}, catalog.Table.ErrTaken(id, holder.Kind)
	}
	if err := c.checkLocations(table, nil); err != nil {
		return catalog.Loaded{}, err
	}
	done, err := c.admit(ctx, id, step{next: &version{metadata: table}, unique: def.Location == ""})
	if err != nil {
		return catalog.Loaded{}, err
	}
	defer done()
	// DuckDB writes its first manifests here, and does not make the folder.
	if err := c.files.MakeFolder(ctx, objstore.Join(table.Location(), "metadata")); err != nil {
		return catalog.Loaded{}, fmt.Errorf("location: %w", err)
	}
	return catalog.Loaded{Metadata: table.JSON()}, nil
}

func (c *Catalog) newTable(ctx context.Context, id names.ID, def iceberg.TableDefinition) (_ *iceberg.Table, err error) {
	tableUUID := uuid.NewString()
	if def.Location, err = c.place(ctx, id, def.Location, tableUUID); err != nil {
		return nil, err
	}
	return iceberg.NewTable(def, tableUUID, time.Now())
}

// LoadTable implements [catalog.Tables].
func (c *Catalog) LoadTable(ctx context.Context, id names.ID, snapshots catalog.Snapshots) (catalog.Loaded, error) {
	v, err := c.current(ctx, catalog.Table, id)
	if err != nil {
		return catalog.Loaded{}, err
	}
	loaded := v.loaded()
	if snapshots == catalog.ReferencedSnapshots {
		loaded.Metadata = v.metadata.(*iceberg.Table).ReferencedJSON()
		loaded.ETag = strings.TrimSuffix(v.etag, `"`) + `-refs"`
	}
	return loaded, nil
}

// CommitTables implements [catalog.Tables].
func (c *Catalog) CommitTables(ctx context.Context, commits []catalog.TableCommit) ([]catalog.Loaded, error) {
	if len(commits) > 1 && !c.store.Features().MultiTableTransactions {
		return nil, errs.Unsupported.Errorf("catalog %s cannot change %d tables atomically: commit one table at a time", c.name, len(commits))
	}
	edits := make([]edit, len(commits))
	seen := make(map[string]bool, len(commits))
	for i, commit := range commits {
		key := c.key(commit.ID)
		if seen[key] {
			return nil, errs.Invalid.Errorf("table-changes[%d].identifier: %s appears twice in the transaction", i, commit.ID)
		}
		seen[key] = true
		edits[i] = edit{id: commit.ID, kind: catalog.Table, plan: func(ctx context.Context, prev Pointer) (step, error) {
			if commit.Change.Creates() && prev.Kind != catalog.Table {
				return c.planStagedCreate(ctx, commit, prev)
			}
			return c.planChange(ctx, commit, prev)
		}}
	}
	loaded, err := c.commit(ctx, edits)
	if errors.Is(err, errDuplicate) {
		return c.answerDuplicate(ctx, commits)
	}
	return loaded, err
}

// errDuplicate says that a table holds the request's snapshot, so the whole
// request has been applied before. Given a refusal, a client would delete live files.
var errDuplicate = errors.New("the request has been applied before")

func (c *Catalog) answerDuplicate(ctx context.Context, commits []catalog.TableCommit) (loaded []catalog.Loaded, err error) {
	loaded = make([]catalog.Loaded, len(commits))
	for i, commit := range commits {
		if loaded[i], err = c.LoadTable(ctx, commit.ID, catalog.AllSnapshots); err != nil {
			return nil, errs.OutcomeUnknown.Errorf("the request has been applied before, and must not be run again, but its result cannot be read: %w", err)
		}
	}
	return loaded, nil
}

func (c *Catalog) planStagedCreate(ctx context.Context, commit catalog.TableCommit, prev Pointer) (step, error) {
	if prev.Exists() {
		return step{}, catalog.Table.ErrTaken(commit.ID, prev.Kind)
	}
	if _, err := c.store.LoadNamespace(ctx, commit.ID.Namespace); err != nil {
		return step{}, err
	}
	table, err := commit.Change.Apply(nil, "", time.Now())
	if err != nil {
		return step{}, err
	}
	return c.advance(nil, table)
}

func (c *Catalog) planChange(ctx context.Context, commit catalog.TableCommit, prev Pointer) (step, error) {
	base, err := c.open(ctx, catalog.Table, commit.ID, prev)
	if err != nil {
		return step{}, err
	}
	before := base.metadata.(*iceberg.Table)
	table, err := commit.Change.Apply(before, base.location, time.Now())
	if err != nil && before.Holds(commit.Change.Snapshots()) {
		return step{}, errDuplicate
	} else if err != nil {
		return step{}, err
	}
	s, err := c.advance(base, table)
	s.snapshots = commit.Change.Snapshots()
	return s, err
}

// PurgeTable implements [catalog.Tables]. To delete the files is the recycler's job.
func (c *Catalog) PurgeTable(ctx context.Context, id names.ID) error {
	return c.Drop(ctx, catalog.Table, id)
}

// UnregisterTable implements [catalog.Tables].
func (c *Catalog) UnregisterTable(ctx context.Context, id names.ID) (catalog.Loaded, error) {
	var last *version
	err := c.vacate(ctx, catalog.Table, id, nil, func(prev Pointer) (err error) {
		if last, err = c.open(ctx, catalog.Table, id, prev); err != nil {
			return err
		}
		return c.drop(ctx, id, prev, ledger.Receipt{Versions: []string{last.location}})
	})
	if err != nil {
		return catalog.Loaded{}, err
	}
	return last.loaded(), nil
}
