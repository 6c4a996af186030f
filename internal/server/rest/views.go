package rest

import (
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/server/reply"
)

func createView(c *call) error {
	var req struct {
		Name string `json:"name"`
		iceberg.ViewDefinition
	}
	if err := c.decode(&req); err != nil {
		return err
	}
	id, err := c.named(req.Name)
	if err != nil {
		return err
	}
	view, err := c.catalog.CreateView(c.ctx(), id, req.ViewDefinition)
	if errs.Is(err, errs.Invalid) {
		// Java's client must raise this type, as its other catalogs do. A commit's
		// errors never take it: Java cleans up only after a BadRequestException.
		return reply.As("IllegalArgumentException", err)
	}
	return c.replyLoaded(view, err)
}

func loadView(c *call) error { return c.replyLoaded(c.catalog.LoadView(c.ctx(), c.id)) }

func commitView(c *call) error {
	var req struct {
		Identifier *names.ID `json:"identifier"`
		iceberg.ViewChange
	}
	if err := c.decode(&req); err != nil {
		return err
	}
	if err := c.checkIdentifier(req.Identifier); err != nil {
		return err
	}
	if req.Updates == nil {
		return errRequired("updates")
	}
	return c.replyLoaded(c.catalog.CommitView(c.ctx(), c.id, req.ViewChange))
}

func dropView(c *call) error { return c.done(c.catalog.Drop(c.ctx(), catalog.View, c.id)) }
