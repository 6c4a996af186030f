package app

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector keeps a full cache from doubling the process. Go lets the heap
// grow by as much as is live before it collects, but the cache's part of that
// makes little garbage. An operator's own GOGC stands.
func (a *App) paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const usual, forCache = 100, 15 // percent of growth
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	percent := usual
	a.background.every(100*time.Millisecond, a.log, "pace the collector", func(context.Context) error {
		metrics.Read(live)
		cached := min(1, float64(a.cache.Size())/float64(max(1, live[0].Value.Uint64())))
		// In steps, since each change stops the world.
		if next := forCache + int((usual-forCache)*(1-cached))/5*5; next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
		return nil
	})
}
