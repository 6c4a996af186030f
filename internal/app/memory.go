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
// makes little garbage. So a soft limit lies a little above the cache's size,
// and rises with whatever else is live, lest the collector never rest.
// An operator's own GOGC or GOMEMLIMIT stands.
func (a *App) paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const step = 4 << 20 // of the limit, since each change stops the world
	maxSize, limit := int64(a.cfg.Cache.MaxSize), int64(0)
	a.background.every(100*time.Millisecond, a.log, "pace the collector", func(context.Context) error {
		live, overhead := heapSizes()
		room := max(live-a.cache.Size(), maxSize/16, 4*step)
		if next := max(maxSize*5/4, live+overhead+room) / step * step; next != limit {
			limit = next
			debug.SetMemoryLimit(limit)
		}
		return nil
	})
}

// heapSizes returns what the last collection left alive, and what else the
// runtime holds that no collection frees: stacks, its tables, gaps between objects.
func heapSizes() (live, overhead int64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return size(0), size(1) - size(2) - size(3) - size(4)
}
