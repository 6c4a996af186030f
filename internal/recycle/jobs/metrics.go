package jobs

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lakegate/lakegate/internal/state"
)

const metricsTimeout = 5 * time.Second

var jobsMetric = prometheus.NewDesc("lakegate_jobs", "The recycler's jobs, of all replicas, for as long as their records are kept.", []string{"state"}, nil)

// Metrics counts the jobs in db at each scrape. While that is down it reports nothing, rather than zero.
func Metrics(db *state.DB) prometheus.Collector { return collector{db} }

type collector struct{ db *state.DB }

func (collector) Describe(to chan<- *prometheus.Desc) { to <- jobsMetric }

func (c collector) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), metricsTimeout)
	defer cancel()
	var s State
	var n int64
	counts := map[State]int64{}
	err := c.db.Read().Each(ctx, `SELECT state, count(*) FROM jobs GROUP BY state`, nil, []any{(*string)(&s), &n}, func() { counts[s] = n })
	if err != nil {
		return
	}
	for _, s := range []State{Running, Paused, Cancelling, Cancelled, Done, Failed} {
		to <- prometheus.MustNewConstMetric(jobsMetric, prometheus.GaugeValue, float64(counts[s]), string(s))
	}
}
