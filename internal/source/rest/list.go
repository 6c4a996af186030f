package rest

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// ListNamespaces implements [catalog.Namespaces].
func (c *Catalog) ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error) {
	cfg, err := c.configured(ctx)
	if err != nil {
		return catalog.Listing{}, err
	}
	query := url.Values{}
	if joined, err := cfg.join(parent); err != nil {
		return catalog.Listing{}, err
	} else if joined != "" {
		query.Set("parent", joined)
	}
	all, err := c.list(ctx, listNamespaces, parent, query)
	return page.Cut(all), err
}

// List implements [catalog.Objects].
func (c *Catalog) List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error) {
	if lacks, err := c.lacks(ctx, kind); err != nil || lacks {
		return catalog.Listing{}, err
	}
	all, err := c.list(ctx, endpointsOf(kind).list, ns, url.Values{})
	return page.Cut(all), err
}

// lacks reports whether the upstream has no such kind of object.
func (c *Catalog) lacks(ctx context.Context, kind catalog.Kind) (bool, error) {
	cfg, err := c.configured(ctx)
	return err == nil && kind == catalog.View && !slices.ContainsFunc(assumedViewEndpoints, cfg.serves), err
}

// pageBody is a page of namespaces, or of tables or views.
type pageBody struct {
	Namespaces  []names.Namespace `json:"namespaces"`
	Identifiers []names.ID        `json:"identifiers"`
	Next        string            `json:"next-page-token"`
}

func (p *pageBody) complete() bool { return p.Namespaces != nil || p.Identifiers != nil }

// paths returns each entry as the path from the top of the catalog.
func (p *pageBody) paths() []names.Namespace {
	paths := p.Namespaces
	for _, id := range p.Identifiers {
		paths = append(paths, id.Namespace.Child(id.Name))
	}
	return paths
}

// maxIdlePages bounds the pages in a row that bring nothing, as when a server filters after it has paged.
const maxIdlePages = 1000

// list returns every name in parent, sorted. It asks for no pages, because some servers page
// by offset and then skip a name when another is dropped. It follows those that it is given.
func (c *Catalog) list(ctx context.Context, e endpoint, parent names.Namespace, query url.Values) ([]string, error) {
	bad := func(what string) error {
		return errs.Unavailable.Errorf("catalog %s: the upstream's listing cannot be trusted: it %s", c.opts.Name, what)
	}
	found, tokens := map[string]bool{}, map[string]bool{}
	for idle := 0; idle < maxIdlePages; idle++ {
		var page pageBody
		if _, err := c.call(ctx, request{endpoint: e, id: names.ID{Namespace: parent}, query: query, into: &page}); err != nil {
			if len(tokens) > 0 && errs.KindOf(err).Final() {
				return nil, bad("broke off: " + err.Error())
			}
			return nil, err
		}
		before, paths := len(found), page.paths()
		for _, path := range paths {
			// An upstream may fold case.
			if len(path) <= len(parent) || path[len(parent)] == "" || !slices.EqualFunc(path[:len(parent)], parent, strings.EqualFold) {
				return nil, bad("holds a name from another namespace")
			}
			found[path[len(parent)]] = true
		}
		switch {
		case tokens[page.Next], len(paths) > 0 && len(found) == before:
			return nil, bad("repeats a page")
		case page.Next == "":
			return slices.Sorted(maps.Keys(found)), nil
		case len(paths) > 0:
			idle = 0
		}
		tokens[page.Next] = true
		query.Set("pageToken", page.Next)
	}
	return nil, bad("does not end")
}
