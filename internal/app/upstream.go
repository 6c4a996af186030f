package app

import (
	"time"

	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/source/rest"
)

// upstreamOptions say how to reach the upstream, which is enough to list its namespaces.
func (a *App) upstreamOptions(m *mount) rest.Options {
	return rest.Options{
		Name:            m.name,
		URI:             m.cfg.URI[0],
		Warehouse:       m.cfg.Warehouse,
		Token:           m.cfg.Token,
		OAuth2:          (*rest.OAuth2)(m.cfg.OAuth2),
		Renewal:         m.cfg.Renewal.Policy(),
		CAFile:          m.cfg.CAFile,
		Timeout:         time.Duration(m.cfg.Timeout),
		MaxConnections:  m.cfg.MaxConnections,
		MaxMetadataSize: int64(a.cfg.Limits.MetadataSize),
		Log:             m.log,
	}
}

// openUpstream sets m.upstream, m.base and m.inventory.
func (a *App) openUpstream(m *mount) error {
	opts := a.upstreamOptions(m)
	opts.Files, opts.Confined, opts.Place = m.files, len(m.locations()) > 0, m.place
	opts.Queue, opts.Cache = &m.seat.commits, m.scope
	opts.Ledger, opts.SettleTimeout = a.ledger, time.Duration(a.cfg.Commit.SettleTimeout)
	source, err := rest.New(opts)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, source)
	m.upstream, m.base, m.inventory = source, source, source
	a.background.every(a.ledger.Interval(), m.log, "settle doubts", source.Settler().Tick)
	return nil
}

// userSessions returns the catalogs whose upstream is given each caller's own token.
func (a *App) userSessions() map[string]bool {
	catalogs := map[string]bool{}
	for _, m := range a.mounts {
		catalogs[m.name] = m.cfg.Session == config.UserSession
	}
	return catalogs
}
