package ledger

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	doubtsMetric = prometheus.NewDesc("lakegate_commits_in_doubt",
		"Writes whose outcome is unknown. An abandoned one needs an operator.", []string{"state"}, nil)
	oldestMetric = prometheus.NewDesc("lakegate_oldest_open_commit_age_seconds",
		"The age of the oldest doubt that is still being settled, or 0.", nil, nil)
)

// Describe implements [prometheus.Collector].
func (*Ledger) Describe(to chan<- *prometheus.Desc) {
	to <- doubtsMetric
	to <- oldestMetric
}

// Collect implements [prometheus.Collector]. While the database is down it reports nothing, rather than zero.
func (l *Ledger) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), l.opts.Lease)
	defer cancel()
	now := time.Now().UnixMilli()
	var open, abandoned, oldest int64
	_, err := l.db.Read().One(ctx, `
		SELECT count(*), coalesce(min(created_at), $1), (SELECT count(*) FROM ledger WHERE state = 'abandoned')
		FROM ledger WHERE state = 'open' OR state = 'sending' AND holder NOT IN (`+liveHolders+`)`,
		[]any{now}, &open, &oldest, &abandoned)
	if err != nil {
		return
	}
	to <- prometheus.MustNewConstMetric(doubtsMetric, prometheus.GaugeValue, float64(open), string(Open))
	to <- prometheus.MustNewConstMetric(doubtsMetric, prometheus.GaugeValue, float64(abandoned), string(Abandoned))
	to <- prometheus.MustNewConstMetric(oldestMetric, prometheus.GaugeValue, float64(max(0, now-oldest))/1000)
}
