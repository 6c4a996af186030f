package rest

import (
	"context"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

type tableChangeBody struct {
	Identifier names.ID `json:"identifier"`
	iceberg.TableChange
}

// CommitTables implements [catalog.Tables]. The protocol returns no tables from a
// transaction, so they are loaded afterwards; one that cannot be is left zero.
func (c *Catalog) CommitTables(ctx context.Context, commits []catalog.TableCommit) ([]catalog.Loaded, error) {
	goals, changes := make([]goal, len(commits)), make([]tableChangeBody, len(commits))
	for i, commit := range commits {
		goals[i] = goal{Kind: catalog.Table, ID: commit.ID, TableChange: &commit.Change}
		changes[i] = tableChangeBody{commit.ID, commit.Change}
	}
	if len(commits) == 1 {
		loaded, err := c.commitOne(ctx, goals[0], changes[0])
		if err != nil {
			return nil, err
		}
		return []catalog.Loaded{loaded}, nil
	}

	if _, err := c.commit(ctx, goals, request{endpoint: commitTransaction, body: struct {
		Changes []tableChangeBody `json:"table-changes"`
	}{changes}}); err != nil {
		return nil, err
	}
	loaded := make([]catalog.Loaded, len(commits))
	for i, commit := range commits {
		loaded[i], _ = c.LoadTable(ctx, commit.ID, catalog.AllSnapshots)
	}
	return loaded, nil
}

// CommitView implements [catalog.Views].
func (c *Catalog) CommitView(ctx context.Context, id names.ID, change iceberg.ViewChange) (catalog.Loaded, error) {
	return c.commitOne(ctx, goal{Kind: catalog.View, ID: id, ViewChange: &change}, struct {
		Identifier names.ID `json:"identifier"`
		iceberg.ViewChange
	}{id, change})
}

func (c *Catalog) commitOne(ctx context.Context, g goal, body any) (catalog.Loaded, error) {
	var committed loadBody
	switch seen, err := c.commit(ctx, []goal{g}, request{endpoint: endpointsOf(g.Kind).commit, id: g.ID, body: body, into: &committed}); {
	case err != nil:
		return catalog.Loaded{}, err
	case seen != nil:
		return seen[0].loaded, nil
	default:
		return committed.loaded(), nil
	}
}

// commit sends r, which makes the change of every goal or of none.
func (c *Catalog) commit(ctx context.Context, goals []goal, r request) ([]sighting, error) {
	w := write{request: r, operation: opCommit, receipt: ledger.Receipt{Versions: make([]string, len(goals))}}
	for _, g := range goals {
		w.names = append(w.names, g.ID)
	}
	leave, err := c.take(ctx, w.names...)
	if err != nil {
		return nil, err
	}
	defer leave()

	// One new snapshot tells the fate of all, whatever was there before. So an append costs no extra request.
	witness := slices.IndexFunc(goals, func(g goal) bool { return g.snapshots() != nil })
	before := make([]sighting, len(goals))
	for i, g := range goals {
		chosen := g.locations()
		if witness < 0 || len(chosen) > 0 || forUser(ctx) {
			if before[i], err = c.lookBefore(ctx, g.Kind, g.ID); err != nil {
				return nil, err
			}
			goals[i].UUID = before[i].uuid()
		}
		if g.TableChange != nil && g.TableChange.Creates() {
			if err := c.checkNoLateDrop(ctx, g.ID); err != nil {
				return nil, err
			}
		}
		done, err := c.admit(ctx, g.ID, chosen, before[i])
		if err != nil {
			return nil, err
		}
		defer done()
	}
	if witness >= 0 {
		goals, before = goals[witness:][:1], before[witness:][:1]
	}
	w.proof = proofOf(goals, before...)
	return c.send(ctx, w)
}

// locations returns the places that the change of g sets.
func (g goal) locations() map[string]string {
	if g.ViewChange != nil {
		return g.ViewChange.Locations()
	}
	return g.TableChange.Locations()
}
