package app

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/auth/guard"
	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/catalog/named"
	"github.com/lakegate/lakegate/internal/catalog/readonly"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/hive/hivecache"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/source/rest"
)

// mount is one catalog, layer by layer.
type mount struct {
	name      string
	cfg       config.Catalog
	log       *slog.Logger
	seat      *seat
	rule      *names.Rule
	files     *objstore.Client // confined to its locations
	scope     cache.Scope      // all that is cached of it
	source    *hms.Source      // nil unless it is a metastore's
	upstream  *rest.Catalog    // nil unless it is an upstream's
	commits   *commit.Catalog  // nil if it is an upstream's
	place     catalog.Placer   // which the source asks before it gives anything a new location
	base      catalog.Catalog  // under the source's names
	inventory catalog.Inventory
	recycler  *recycle.Recycler
	served    catalog.Catalog // as clients see it
}

// nameMounts comes first, since grants go by each catalog's naming rule.
func (a *App) nameMounts() (err error) {
	for _, name := range slices.Sorted(maps.Keys(a.cfg.Catalogs)) {
		m := &mount{name: name, cfg: a.cfg.Catalogs[name], log: a.log.With("catalog", name), seat: a.seatOf(name)}
		m.scope = m.seat.scope.Twin()
		if m.rule, err = m.cfg.Rule(); err != nil {
			return fmt.Errorf("catalog %s: %w", name, err)
		}
		a.mounts = append(a.mounts, m)
	}
	return nil
}

func (a *App) openCatalogs(storage *objstore.Client) (map[string]catalog.Catalog, error) {
	catalogs := make(map[string]catalog.Catalog, len(a.mounts))
	for _, m := range a.mounts {
		if err := a.stack(m, storage); err != nil {
			return nil, fmt.Errorf("catalog %s: %w", m.name, err)
		}
		catalogs[m.name] = m.served
		m.log.Info("catalog ready", "type", m.cfg.Type, "location", m.cfg.Location)
	}
	return catalogs, nil
}

// stack builds a catalog from the source up.
func (a *App) stack(m *mount, storage *objstore.Client) (err error) {
	if m.files, err = storage.Confine(m.locations()...); err != nil {
		return err
	}
	m.place = catalog.Placers(a.checkingLocations(m), m.checkingClaims())
	if m.cfg.Type == config.REST {
		err = a.openUpstream(m)
	} else {
		err = a.openPointerStore(m)
	}
	if err != nil {
		return err
	}

	m.served = named.WrapSharing(a.keepingDropped(m, m.base), m.rule, &m.seat.newNames)
	if m.cfg.ReadOnly {
		m.served = readonly.Wrap(m.served, m.name)
	}
	m.served = idempotent.Wrap(m.served, a.ledger, time.Duration(a.cfg.Commit.SettleTimeout+a.cfg.Commit.Lease))
	m.served = guard.Wrap(a.vended(m, m.served), a.guardOf(m))
	return nil
}

// locations returns all that lakegate may touch for the catalog. An upstream may have none.
func (m *mount) locations() []string {
	if m.cfg.Location == "" {
		return m.cfg.AllowedLocations
	}
	return append([]string{m.cfg.Location}, m.cfg.AllowedLocations...)
}

// neighbours returns the catalogs that may have tables at, inside or above any of the
// locations: m itself, those whose own locations overlap, and those that declare none.
func (a *App) neighbours(m *mount, locations []string) []*mount {
	return slices.DeleteFunc(slices.Clone(a.mounts), func(other *mount) bool {
		own := other.locations()
		return other != m && len(own) > 0 && !slices.ContainsFunc(own, func(prefix string) bool {
			return slices.ContainsFunc(locations, func(l string) bool { return objstore.MayBeWithin(prefix, l) || objstore.MayBeWithin(l, prefix) })
		})
	})
}

func (a *App) openPointerStore(m *mount) (err error) {
	opts := commit.Options{
		Name:            m.name,
		Location:        m.cfg.Location,
		Files:           m.files,
		Queue:           &m.seat.commits,
		Cache:           m.scope,
		ReadOnly:        m.cfg.ReadOnly,
		Place:           m.place,
		Ledger:          a.ledger,
		SettleTimeout:   time.Duration(a.cfg.Commit.SettleTimeout),
		MaxMetadataSize: int64(a.cfg.Limits.MetadataSize),
		Log:             m.log,
	}
	if m.cfg.Type == config.Native {
		opts.Store = native.New(a.db, m.name)
	} else {
		if m.source, err = a.openMetastore(m); err != nil {
			return err
		}
		opts.Store, opts.Reader = m.source, m.source.Cached()
	}
	m.commits = commit.New(opts)
	m.base, m.inventory = m.commits, m.commits
	a.background.every(a.ledger.Interval(), m.log, "settle doubts", commit.NewSettler(m.commits).Tick)
	a.background.every(a.ledger.Interval(), m.log, "release the locks of stopped processes", commit.NewSweeper(m.commits).Tick)
	return nil
}

// metastoreOptions say how to reach the metastore, and leave its cache out.
func (a *App) metastoreOptions(m *mount) (hms.Options, error) {
	security, err := a.metastoreTLS(m)
	if err != nil {
		return hms.Options{}, err
	}
	return hms.Options{
		TLS:                 security,
		Kerberos:            a.metastoreLogin(m),
		URIs:                m.cfg.URI,
		Framed:              m.cfg.Transport == "framed",
		User:                m.cfg.User,
		Timeout:             time.Duration(m.cfg.Timeout),
		LockTimeout:         time.Duration(m.cfg.LockTimeout),
		MaxConnections:      m.cfg.MaxConnections,
		MaxMessageSize:      int64(a.cfg.Limits.ThriftMessageSize),
		ConditionalAlter:    m.cfg.ConditionalAlter,
		OmitExpectedPointer: !m.cfg.SendExpectedPointer,
		Log:                 m.log,
	}, nil
}

func (a *App) openMetastore(m *mount) (*hms.Source, error) {
	opts, err := a.metastoreOptions(m)
	if err != nil {
		return nil, err
	}
	opts.Cache = &hivecache.Options{
		Root:           m.scope,
		Off:            m.cfg.Consistency.Off,
		Within:         time.Duration(m.cfg.Consistency.Within),
		UnannouncedTTL: time.Duration(a.cfg.Cache.UnannouncedTTL),
		VerifySample:   m.cfg.VerifySample,
	}
	source, err := hms.New(opts)
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, source)
	a.background.every(source.Cached().Interval(), m.log, "follow the metastore's events, without which nothing is cached", source.Cached().Tick)
	return source, nil
}
