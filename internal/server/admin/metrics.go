package admin

import "github.com/prometheus/client_golang/prometheus"

const cachePrefix = "lakegate_cache_"

// Metrics exports what status returns. Its labels are as few as the configured catalogs and credentials.
func Metrics(status func() Status) prometheus.Collector {
	return prometheus.CollectorFunc(func(to chan<- prometheus.Metric) {
		s := status()
		all := series{to: to, prefix: cachePrefix}
		all.gauge("size_bytes", "About how much memory the cache's entries take.", float64(s.Cache.SizeBytes))
		all.gauge("max_bytes", "The value of cache.max_size.", float64(s.Cache.MaxBytes))
		for _, c := range s.Credentials {
			collectCredential(to, c)
		}
		for _, c := range s.Catalogs {
			source := series{to, "lakegate_source_", prometheus.Labels{"catalog": c.Name}}
			source.flag("up", "0 while the last call of the catalog's source has failed.", c.Health.State != SourceDown)
			if c.Cache != nil {
				collectCache(to, c.Name, c.Cache)
			}
		}
	})
}

func collectCredential(to chan<- prometheus.Metric, c Credential) {
	s := series{to, "lakegate_credential_", prometheus.Labels{"kind": c.Kind, "name": c.Name}}
	s.flag("usable", "1 while the credential is there, and has neither expired nor been rejected.", c.Usable)
	s.gauge("renewal_failures", "Failed renewals since the last that succeeded.", float64(c.Failures))
	if !c.ExpiresAt.IsZero() {
		s.gauge("expiry_timestamp_seconds", "When the credential expires.", float64(c.ExpiresAt.Unix()))
	}
}

func collectCache(to chan<- prometheus.Metric, catalog string, c *CacheStatus) {
	for result, n := range map[string]int64{"hit": c.Hits, "miss": c.Misses, "bypassed": c.Bypassed} {
		series{to, cachePrefix, prometheus.Labels{"catalog": catalog, "result": result}}.counter("reads_total", "Reads of a metastore that could be cached.", n)
	}
	s := series{to, cachePrefix, prometheus.Labels{"catalog": catalog}}
	s.counter("flushes_total", "Fresh starts after events were missed.", c.Flushes)
	s.counter("verified_total", "Hits that were read again from the metastore.", c.Verified)
	s.counter("differences_total", "Verified hits that differed, with no event to say so.", c.Differences)
	s.flag("caching", "1 while reads are cached.", c.Caching)
	s.flag("event_ids_repeat", "1 if the metastore can give one id to several events.", c.IDsRepeat)
	s.flag("event_window_open", "1 while an event with a repeated id is being looked for.", c.WindowOpen)
	if c.Cursor != nil {
		s.gauge("event_cursor", "The id of the last event that was applied.", float64(*c.Cursor))
		s.gauge("event_lag_seconds", "The time since the cache was last known to have every event.", *c.LagSeconds)
	}
}

type series struct {
	to     chan<- prometheus.Metric
	prefix string
	labels prometheus.Labels
}

func (s series) send(name, help string, typ prometheus.ValueType, value float64) {
	s.to <- prometheus.MustNewConstMetric(prometheus.NewDesc(s.prefix+name, help, nil, s.labels), typ, value)
}

func (s series) counter(name, help string, n int64) {
	s.send(name, help, prometheus.CounterValue, float64(n))
}

func (s series) gauge(name, help string, value float64) {
	s.send(name, help, prometheus.GaugeValue, value)
}

func (s series) flag(name, help string, on bool) {
	if on {
		s.gauge(name, help, 1)
	} else {
		s.gauge(name, help, 0)
	}
}
