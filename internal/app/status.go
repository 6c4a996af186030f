package app

import (
	"context"

	"github.com/lakegate/lakegate/internal/server/admin"
)

// Status implements [admin.Gateway].
func (a *App) Status() admin.Status {
	status := admin.Status{Cache: admin.Memory{SizeBytes: a.cache.Size(), MaxBytes: int64(a.cfg.Cache.MaxSize)}}
	for _, m := range a.mounts {
		status.Catalogs = append(status.Catalogs, admin.CatalogStatus{
			Name: m.name, Type: m.cfg.Type, ReadOnly: m.cfg.ReadOnly, ThriftListen: m.cfg.ThriftListen, Cache: m.cacheStatus(),
		})
	}
	return status
}

func (m *mount) cacheStatus() *admin.CacheStatus {
	if m.source == nil {
		return nil
	}
	s := m.source.Cached().Status()
	status := &admin.CacheStatus{
		Consistency: m.cfg.Consistency.String(), Caching: s.Reason == "", Reason: s.Reason,
		IDsRepeat: s.Repeats, WindowOpen: s.WindowOpen,
		Hits: s.Hits, Misses: s.Misses, Bypassed: s.Bypassed, HitRate: float64(s.Hits) / float64(max(1, s.Hits+s.Misses+s.Bypassed)),
		Flushes: s.Flushes, Verified: s.Verified, Differences: s.Differences,
	}
	if s.Followed {
		status.Cursor, status.LagSeconds = &s.Cursor, new(s.Lag.Seconds())
	}
	return status
}

// Probe implements [admin.Gateway].
func (a *App) Probe(context.Context, string) {}
