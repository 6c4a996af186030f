package hms

import (
	"context"
	"fmt"
	"maps"
	"strconv"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivecache"
	"github.com/lakegate/lakegate/internal/names"
)

// Cached reads a [Source] through its cache.
type Cached struct {
	*hivecache.Cache
	source   *Source
	pointers cache.Shared[commit.Pointer] // for when the cache cannot be used
}

var _ commit.Reader = (*Cached)(nil)

// stringSize is what a string costs beyond its bytes, in a slice or a map.
const stringSize = 32

// Load implements [commit.Reader].
func (c *Cached) Load(ctx context.Context, id names.ID) (commit.Pointer, error) {
	name, ok := tableName(id)
	if !ok {
		return commit.Pointer{}, nil
	}
	key := "pointer\x00" + name.Database + "\x00" + name.Table
	return hivecache.Get(ctx, c.Cache, hivecache.Read[commit.Pointer]{
		Kind: "pointer", Key: key, About: name, Scope: c.Scope(hive.TopicTable, name), Announced: true,
		Load: func(ctx context.Context) (cache.Item[commit.Pointer], error) {
			user, _ := c.source.client.Impersonated(ctx) // Get has met any error
			p, err := c.pointers.Do(ctx, strconv.Quote(user)+key, func(ctx context.Context) (commit.Pointer, error) { return c.source.Load(ctx, id) })
			size := 4*stringSize + len(p.Location) + len(p.Previous) + len(p.Identity) + len(p.UUID)
			return cache.Item[commit.Pointer]{Value: p, Size: int64(size)}, err
		},
	})
}

// LoadNamespace implements [commit.Reader].
func (c *Cached) LoadNamespace(ctx context.Context, ns names.Namespace) (catalog.Properties, error) {
	database, ok := databaseName(ns)
	if !ok {
		return nil, catalog.ErrNoNamespace(ns)
	}
	name := hive.TableName{Database: database}
	props, err := hivecache.Get(ctx, c.Cache, hivecache.Read[catalog.Properties]{
		Kind: "namespace", Key: "namespace\x00" + database, About: name, Scope: c.Scope(hive.TopicDatabase, name),
		Load: func(ctx context.Context) (item cache.Item[catalog.Properties], err error) {
			if item.Value, err = c.source.LoadNamespace(ctx, ns); errs.Is(err, errs.NoSuchNamespace) {
				return item, nil
			}
			for key, value := range item.Value {
				item.Size += int64(2*stringSize + len(key) + len(value))
			}
			return item, err
		},
	})
	if err == nil && props == nil {
		return nil, catalog.ErrNoNamespace(ns)
	}
	return maps.Clone(props), err
}

// ListNamespaces implements [commit.Reader].
func (c *Cached) ListNamespaces(ctx context.Context, parent names.Namespace, page catalog.Page) (catalog.Listing, error) {
	if len(parent) > 0 {
		_, err := c.LoadNamespace(ctx, parent)
		return catalog.Listing{}, err
	}
	all, err := hivecache.Get(ctx, c.Cache, hivecache.Read[catalog.Listing]{
		Kind: "namespaces", Key: "namespaces", Scope: c.Scope(hive.TopicDatabases, hive.TableName{}), Announced: true,
		Load: func(ctx context.Context) (cache.Item[catalog.Listing], error) {
			return listingItem(c.source.ListNamespaces(ctx, nil, catalog.Page{}))
		},
	})
	return ownCopy(page.Cut(all.Names)), err
}

// List implements [commit.Reader].
func (c *Cached) List(ctx context.Context, kind catalog.Kind, ns names.Namespace, page catalog.Page) (catalog.Listing, error) {
	database, ok := databaseName(ns)
	if !ok {
		return catalog.Listing{}, catalog.ErrNoNamespace(ns)
	}
	name := hive.TableName{Database: database}
	listing, err := hivecache.Get(ctx, c.Cache, hivecache.Read[catalog.Listing]{
		Kind: "listing", Key: fmt.Sprintf("listing\x00%s\x00%d %d %s", database, kind, page.Size, page.After),
		About: name, Scope: c.Scope(hive.TopicTables, name), Announced: true,
		Load: func(ctx context.Context) (cache.Item[catalog.Listing], error) {
			return listingItem(c.source.List(ctx, kind, ns, page))
		},
	})
	return ownCopy(listing), err
}

func listingItem(l catalog.Listing, err error) (cache.Item[catalog.Listing], error) {
	item := cache.Item[catalog.Listing]{Value: l}
	for _, name := range l.Names {
		item.Size += int64(stringSize + len(name))
	}
	return item, err
}

func ownCopy(l catalog.Listing) catalog.Listing {
	return catalog.Listing{Names: append([]string(nil), l.Names...), Next: l.Next}
}

// changeOf returns what w may touch.
func changeOf(w commit.Write) hive.Change {
	if len(w.Swaps) == 0 {
		database, _ := databaseName(w.Namespace)
		return hive.Change{Topic: hive.TopicDatabase, Names: []hive.TableName{{Database: database}}}
	}
	name, _ := tableName(w.Swaps[0].ID)
	change := hive.Change{Topic: hive.TopicTable, Names: []hive.TableName{name}}
	if w.Action == commit.Rename {
		target, _ := tableName(w.To)
		change.Names = append(change.Names, target)
	} else if w.Action == commit.Drop || w.Creates() {
		change.Topic = hive.TopicTables
	}
	return change
}

func (s *session) invalidate() {
	if s.cached != nil {
		s.cached.Invalidate(s.touched)
	}
}
