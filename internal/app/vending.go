package app

import (
	"cmp"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/vend"
)

// vendedCacheSize holds several thousand credentials.
const vendedCacheSize = 16 << 20

type vending struct {
	cache *cache.Cache // apart from the metadata's, which may be off, and which a refresh empties
	roots []string
}

func (a *App) openVending() {
	size := int64(0)
	for _, s := range a.cfg.Storage {
		if s.Vend == nil {
			continue
		}
		size = vendedCacheSize
		if s.Vend.WholeContainer {
			a.log.Warn("vend.whole_container is set: the credential for one table opens the whole container", "prefix", s.Prefix)
		}
	}
	a.vending.cache = cache.New(size)
	a.vending.roots = a.catalogLocations()
}

func (a *App) vended(m *mount, c catalog.Catalog) catalog.Catalog {
	// An upstream that shows a user a table has not said that the user may write it.
	unjudged := m.cfg.Session == config.UserSession && a.cfg.Auth == nil
	opts := vend.Options{Name: m.name, ReadOnly: m.cfg.ReadOnly || unjudged, Files: m.files, Roots: a.vending.roots, Cache: a.vending.cache.NewRoot(), Log: m.log}
	for _, s := range a.cfg.Storage {
		serves := func(location string) bool {
			outer, _ := a.cfg.StorageFor(location)
			return outer.Location == s.Location || objstore.Within(location, s.Prefix)
		}
		if slices.ContainsFunc(m.locations(), serves) {
			opts.Stores = append(opts.Stores, storeOf(s))
		}
	}
	return vend.Wrap(c, opts)
}

func storeOf(s config.Storage) vend.Store {
	v := cmp.Or(s.Vend, &config.Vend{})
	return vend.Store{
		Prefix: s.Location, TTL: time.Duration(v.TTL), Endpoint: cmp.Or(v.ClientEndpoint, s.Endpoint),
		Region: s.Region, PathStyle: s.PathStyle, WholeContainer: v.WholeContainer,
	}
}
