package rest

import (
	"maps"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

type namespaceBody struct {
	Namespace  names.Namespace    `json:"namespace"`
	Properties catalog.Properties `json:"properties"`
}

func listNamespaces(c *call) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	page, err := pageOf(query)
	if err != nil {
		return err
	}
	parent := names.SplitNamespace(query.Get("parent"))
	if len(parent) > 0 {
		if err := parent.Validate("parent"); err != nil {
			return err
		}
	}
	listing, err := c.catalog.ListNamespaces(c.ctx(), parent, page)
	if err != nil {
		return err
	}
	children := make([]names.Namespace, len(listing.Names))
	for i, level := range listing.Names {
		children[i] = parent.Child(level)
	}
	return c.reply(struct {
		Namespaces []names.Namespace `json:"namespaces"`
		Next       *string           `json:"next-page-token"`
	}{children, pageToken(listing)})
}

func createNamespace(c *call) error {
	var req namespaceBody
	if err := c.decode(&req); err != nil {
		return err
	}
	if err := req.Namespace.Validate("namespace"); err != nil {
		return err
	}
	props, err := c.catalog.CreateNamespace(c.ctx(), req.Namespace, req.Properties)
	if err != nil {
		return err
	}
	return c.reply(namespaceBody{req.Namespace, props})
}

func loadNamespace(c *call) error {
	props, err := c.catalog.LoadNamespace(c.ctx(), c.id.Namespace)
	if err != nil {
		return err
	}
	return c.reply(namespaceBody{c.id.Namespace, props})
}

func namespaceExists(c *call) error {
	_, err := c.catalog.LoadNamespace(c.ctx(), c.id.Namespace)
	return c.done(err)
}

func dropNamespace(c *call) error {
	return c.done(c.catalog.DropNamespace(c.ctx(), c.id.Namespace))
}

func updateNamespace(c *call) error {
	var req struct {
		Removals []string           `json:"removals"`
		Updates  catalog.Properties `json:"updates"`
	}
	if err := c.decode(&req); err != nil {
		return err
	}
	slices.Sort(req.Removals)
	removals := slices.Compact(req.Removals)
	for _, key := range removals {
		if _, both := req.Updates[key]; both {
			return errs.Contradictory.Errorf("%q is in both removals and updates", key)
		}
	}
	removed, err := c.catalog.UpdateNamespace(c.ctx(), c.id.Namespace, req.Updates, removals)
	if err != nil {
		return err
	}
	slices.Sort(removed)
	missing := slices.DeleteFunc(slices.Clone(removals), func(key string) bool {
		_, found := slices.BinarySearch(removed, key)
		return found
	})
	return c.reply(struct {
		Updated []string `json:"updated"`
		Removed []string `json:"removed"`
		Missing []string `json:"missing"`
	}{slices.Sorted(maps.Keys(req.Updates)), removed, missing})
}
