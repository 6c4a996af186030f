package app

import (
	"context"

	"github.com/lakegate/lakegate/internal/certs"
	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/health"
	"github.com/lakegate/lakegate/internal/server/admin"
)

// Status implements [admin.Gateway].
func (a *App) Status() admin.Status {
	status := admin.Status{Cache: admin.Memory{SizeBytes: a.cache.Size(), MaxBytes: int64(a.cfg.Cache.MaxSize)}, Credentials: a.credentials()}
	for _, m := range a.mounts {
		status.Catalogs = append(status.Catalogs, admin.CatalogStatus{
			Name: m.name, Type: m.cfg.Type, ReadOnly: m.cfg.ReadOnly, ThriftListen: m.cfg.ThriftListen, Cache: m.cacheStatus(),
			Health: healthOf(a.monitorOf(m).State()),
		})
	}
	if last := a.lastReload.Load(); last != nil {
		status.Reload = &admin.Reload{At: last.At.UTC(), Error: textOf(last.Err)}
	}
	return status
}

// Probe implements [admin.Gateway].
func (a *App) Probe(ctx context.Context, catalog string) {
	if m, err := a.mountOf(catalog); err == nil {
		a.monitorOf(m).Probe(ctx)
	}
}

func (a *App) monitorOf(m *mount) *health.Monitor {
	switch {
	case m.source != nil:
		return m.source.Client().Health()
	case m.upstream != nil:
		return m.upstream.Health()
	default:
		return a.dbHealth
	}
}

func healthOf(s health.State) admin.Health {
	h := admin.Health{State: admin.SourceUp, Error: textOf(s.Err), Since: s.Since.UTC(), CheckedAt: s.Checked.UTC()}
	if s.Checked.IsZero() {
		h.State = admin.SourceUnknown
	} else if s.Err != nil {
		h.State = admin.SourceDown
	}
	return h
}

// credentials leaves out impersonated users' tokens, whose number has no bound in the configuration.
func (a *App) credentials() (all []admin.Credential) {
	add := func(kind, catalog string, standings ...credential.Standing) {
		for _, s := range standings {
			all = append(all, admin.Credential{
				Kind: kind, Name: s.Name, Catalog: catalog, Usable: s.Usable, ExpiresAt: s.Expires.UTC(), RenewedAt: s.Renewed.UTC(),
				Failures: s.Failures, Error: textOf(s.Err), FailedAt: s.Failed.UTC(),
			})
		}
	}
	for _, m := range a.mounts {
		if m.upstream != nil {
			add(admin.UpstreamCredential, m.name, m.upstream.Standings()...)
		}
	}
	add(admin.StorageCredential, "", a.storage.Standings()...)
	if a.kerberos != nil {
		add(admin.KerberosCredential, "", a.kerberos.Standings()...)
	}
	if files := a.cfg.TLS; files != nil {
		add(admin.CertificateCredential, "", certs.Standing(a.identity.tls, files.CertFile, files.KeyFile))
	}
	return all
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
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
