package app

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/internal/source/native"
)

func (a *App) openCatalogs(storage *objstore.Client) (map[string]catalog.Catalog, error) {
	cache := commit.NewCache(int64(a.cfg.Cache.MaxSize))
	catalogs := make(map[string]catalog.Catalog, len(a.cfg.Catalogs))
	for _, name := range slices.Sorted(maps.Keys(a.cfg.Catalogs)) {
		cfg, log := a.cfg.Catalogs[name], a.log.With("catalog", name)
		files, err := storage.Confine(append([]string{cfg.Location}, cfg.AllowedLocations...)...)
		if err != nil {
			return nil, fmt.Errorf("catalog %s: %w", name, err)
		}
		store, err := a.openStore(name, cfg, log)
		if err != nil {
			return nil, fmt.Errorf("catalog %s: %w", name, err)
		}
		c := commit.New(commit.Options{
			Name:            name,
			Location:        cfg.Location,
			Store:           store,
			Files:           files,
			Cache:           cache,
			Ledger:          a.ledger,
			SettleTimeout:   time.Duration(a.cfg.Commit.SettleTimeout),
			MaxMetadataSize: int64(a.cfg.Limits.MetadataSize),
			Log:             log,
		})
		a.background.every(a.ledger.Interval(), log, "settle doubts", commit.NewSettler(c).Tick)
		a.background.every(a.ledger.Interval(), log, "release the locks of stopped processes", commit.NewSweeper(c).Tick)
		catalogs[name] = idempotent.Wrap(c, a.ledger, time.Duration(a.cfg.Commit.SettleTimeout+a.cfg.Commit.Lease))
		log.Info("catalog ready", "type", cfg.Type, "location", cfg.Location)
	}
	return catalogs, nil
}

func (a *App) openStore(name string, cfg config.Catalog, log *slog.Logger) (commit.Store, error) {
	if cfg.Type == config.Native {
		return native.New(a.db, name), nil
	}
	source, err := hms.New(hms.Options{
		URIs:                cfg.URI,
		Framed:              cfg.Transport == "framed",
		User:                cfg.User,
		Timeout:             time.Duration(cfg.Timeout),
		LockTimeout:         time.Duration(cfg.LockTimeout),
		MaxConnections:      cfg.MaxConnections,
		MaxMessageSize:      int64(a.cfg.Limits.ThriftMessageSize),
		ConditionalAlter:    cfg.ConditionalAlter,
		OmitExpectedPointer: !cfg.SendExpectedPointer,
		Log:                 log,
	})
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, source)
	return source, nil
}
