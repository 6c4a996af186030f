package rest

import (
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/names"
)

// The handlers here serve tables and views alike.

func list(kind catalog.Kind) handler {
	return func(c *call) error {
		query, err := c.query()
		if err != nil {
			return err
		}
		page, err := pageOf(query)
		if err != nil {
			return err
		}
		listing, err := c.catalog.List(c.ctx(), kind, c.id.Namespace, page)
		if err != nil {
			return err
		}
		ids := make([]names.ID, len(listing.Names))
		for i, name := range listing.Names {
			ids[i] = names.ID{Namespace: c.id.Namespace, Name: name}
		}
		return c.reply(struct {
			Identifiers []names.ID `json:"identifiers"`
			Next        *string    `json:"next-page-token"`
		}{ids, pageToken(listing)})
	}
}

func exists(kind catalog.Kind) handler {
	return func(c *call) error { return c.done(c.catalog.Exists(c.ctx(), kind, c.id)) }
}

func register(kind catalog.Kind) handler {
	return func(c *call) error {
		var req struct {
			Name             string `json:"name"`
			MetadataLocation string `json:"metadata-location"`
			Overwrite        bool   `json:"overwrite"`
		}
		if err := c.decode(&req); err != nil {
			return err
		}
		id, err := c.named(req.Name)
		if err != nil {
			return err
		}
		if req.MetadataLocation == "" {
			return errRequired("metadata-location")
		}
		return c.replyLoaded(c.catalog.Register(c.ctx(), kind, id, req.MetadataLocation, req.Overwrite))
	}
}

func rename(kind catalog.Kind) handler {
	return func(c *call) error {
		var req struct {
			Source      names.ID `json:"source"`
			Destination names.ID `json:"destination"`
		}
		if err := c.decode(&req); err != nil {
			return err
		}
		if err := req.Source.Validate("source"); err != nil {
			return err
		}
		if err := req.Destination.Validate("destination"); err != nil {
			return err
		}
		return c.done(c.catalog.Rename(c.ctx(), kind, req.Source, req.Destination))
	}
}
