//go:build interop

package recycle

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

var (
	limits   = flag.String("limits", "reads_per_second: 200, bytes_per_second: 50MiB", "the recycler's storage limits in BenchmarkServing")
	loadRate = flag.Int("rate", 500, "how many loads a second BenchmarkServing sends")
	window   = flag.Duration("window", 15*time.Second, "how long BenchmarkServing measures each side, at least")
)

// BenchmarkServing compares the latency of warm loads with and without a search for orphans in the big table.
// The two take turns of equal length, so that a drift affects them alike. Run it with -benchtime 1x.
func BenchmarkServing(b *testing.B) {
	warehouse := warehouse(b)
	big, served := openBigTable(b, warehouse, *fileCount), openBigTable(b, warehouse, *fileCount/10)
	gate := serve(b, warehouse, fmt.Sprintf(`storage: [{prefix: "file://%s", limits: {recycler: {%s}}}]`, warehouse, *limits), big, served)
	reader := newReader(b, gate.URL+"/v1/disk/namespaces/db/tables/"+served.name)
	reader.during(b, func() { time.Sleep(time.Second) })

	var idle, busy []time.Duration
	var jobs int
	var working time.Duration
	for b.Loop() {
		for ; working < *window; jobs++ {
			began := time.Now()
			busy = append(busy, reader.during(b, func() {
				must(b, gate.command(b, "orphans", big.String(), "--older-than", "0s").Run())
			})...)
			took := time.Since(began)
			working += took
			idle = append(idle, reader.during(b, func() { time.Sleep(took) })...)
		}
	}
	b.Logf("under {%s} a job takes %.1f s", *limits, working.Seconds()/float64(jobs))
	calm := logLatency(b, "idle", idle)
	ratio := float64(logLatency(b, "with a job", busy)) / float64(calm)
	b.Logf("the job makes the p99 %.1f times as long (target: at most 2)", ratio)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratio, "x-p99")
}

func logLatency(b *testing.B, name string, latencies []time.Duration) (p99 time.Duration) {
	slices.Sort(latencies)
	percentile := func(p int) time.Duration { return latencies[len(latencies)*p/100].Round(time.Microsecond) }
	b.Logf("%-10s %6d loads: p50 %v, p90 %v, p99 %v", name, len(latencies), percentile(50), percentile(90), percentile(99))
	return percentile(99)
}

// reader loads one table.
type reader struct {
	client *http.Client
	url    string
}

func newReader(b *testing.B, url string) reader {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}
	b.Cleanup(client.CloseIdleConnections)
	return reader{client, url}
}

// during sends loads at a fixed rate until work returns, and returns their latencies.
// None waits for the one before, or a stall would count only once.
func (r reader) during(b *testing.B, work func()) (latencies []time.Duration) {
	var mu sync.Mutex
	load := func() error {
		began := time.Now()
		err := r.load(b.Context())
		took := time.Since(began)
		mu.Lock()
		defer mu.Unlock()
		latencies = append(latencies, took)
		return err
	}

	ctx, stop := context.WithCancel(b.Context())
	var group errgroup.Group
	group.Go(func() error {
		for ticks := time.Tick(time.Second / time.Duration(*loadRate)); ctx.Err() == nil; <-ticks {
			group.Go(load)
		}
		return nil
	})
	work()
	stop()
	must(b, group.Wait())
	return latencies
}

func (r reader) load(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return err
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", r.url, resp.Status)
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}
