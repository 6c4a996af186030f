package rest

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
)

func createTable(c *call) error {
	var req struct {
		Name  string `json:"name"`
		Stage bool   `json:"stage-create"`
		iceberg.TableDefinition
	}
	if err := c.decode(&req); err != nil {
		return err
	}
	id, err := c.named(req.Name)
	if err != nil {
		return err
	}
	if req.Stage {
		return c.replyLoaded(c.catalog.StageTable(c.ctx(), id, req.TableDefinition))
	}
	return c.replyLoaded(c.catalog.CreateTable(c.ctx(), id, req.TableDefinition))
}

func loadTable(c *call) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	switch mode := query.Get("snapshots"); mode {
	case "", "all":
		return c.replyLoaded(c.catalog.LoadTable(c.ctx(), c.id, catalog.AllSnapshots))
	case "refs":
		return c.replyLoaded(c.catalog.LoadTable(c.ctx(), c.id, catalog.ReferencedSnapshots))
	default:
		return errs.Invalid.Errorf("snapshots: want all or refs, got %q", mode)
	}
}

// checkLists insists on both lists, as the spec does: a misspelt key would
// otherwise drop the checks or the changes, and still get a 200.
func checkLists(path string, change iceberg.TableChange) error {
	switch {
	case change.Updates == nil:
		return errRequired(path + "updates")
	case change.Requirements == nil:
		return errRequired(path + "requirements")
	}
	return nil
}

func commitTable(c *call) error {
	var req struct {
		Identifier *names.ID `json:"identifier"`
		iceberg.TableChange
	}
	if err := c.decode(&req); err != nil {
		return err
	}
	if err := c.checkIdentifier(req.Identifier); err != nil {
		return err
	}
	if err := checkLists("", req.TableChange); err != nil {
		return err
	}
	loaded, err := c.catalog.CommitTables(c.ctx(), []catalog.TableCommit{{ID: c.id, Change: req.TableChange}})
	if err != nil {
		return err
	}
	return c.replyLoaded(loaded[0], nil)
}

func commitTransaction(c *call) error {
	var req struct {
		Changes []struct {
			Identifier names.ID `json:"identifier" jsondec:"required"`
			iceberg.TableChange
		} `json:"table-changes"`
	}
	if err := c.decode(&req); err != nil {
		return err
	}
	if len(req.Changes) == 0 {
		return errs.Invalid.Errorf("table-changes: must have at least one change")
	}
	commits := make([]catalog.TableCommit, len(req.Changes))
	for i, change := range req.Changes {
		path := fmt.Sprintf("table-changes[%d].", i)
		if err := change.Identifier.Validate(path + "identifier"); err != nil {
			return err
		}
		if err := checkLists(path, change.TableChange); err != nil {
			return err
		}
		commits[i] = catalog.TableCommit{ID: change.Identifier, Change: change.TableChange}
	}
	_, err := c.catalog.CommitTables(c.ctx(), commits)
	return c.done(err)
}

func dropTable(c *call) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	text := cmp.Or(query.Get("purgeRequested"), "false")
	switch purge, err := strconv.ParseBool(text); {
	case err != nil:
		return errs.Invalid.Errorf("purgeRequested: want true or false, got %q", text)
	case purge:
		return c.done(c.catalog.PurgeTable(c.ctx(), c.id))
	default:
		return c.done(c.catalog.Drop(c.ctx(), catalog.Table, c.id))
	}
}

func unregisterTable(c *call) error {
	loaded, err := c.catalog.UnregisterTable(c.ctx(), c.id)
	loaded.ETag = ""
	return c.replyLoaded(loaded, err)
}

// reportMetrics checks an engine's scan or commit report, and logs it at debug level.
func reportMetrics(c *call) error {
	var report struct {
		Type       string         `json:"report-type"`
		SnapshotID int64          `json:"snapshot-id"`
		Metrics    jsontext.Value `json:"metrics"`
	}
	if err := c.decode(&report); err != nil {
		return err
	}
	if report.Type == "" {
		return errRequired("report-type")
	}
	if report.Metrics.Kind() != '{' {
		return errs.Invalid.Errorf("metrics: want an object")
	}
	if err := c.catalog.Exists(c.ctx(), catalog.Table, c.id); err != nil {
		return err
	}
	c.opts.Log.DebugContext(c.ctx(), "metrics report", "catalog", c.r.PathValue("prefix"), "table", c.id.String(),
		"type", report.Type, "snapshot", report.SnapshotID, "metrics", string(report.Metrics))
	return c.done(nil)
}
