//go:build unix

package app

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

// BenchmarkAccessCost compares a warm load over loopback on two servers: one open to all, and one
// with auth, 100 grants and an audit log. They take turns, so that both meet the same noise.
// CPU time is the process's, and so includes the client's.
func BenchmarkAccessCost(b *testing.B) {
	var grants strings.Builder
	for i := range 98 {
		fmt.Fprintf(&grants, "{to: %s, allow: write, on: lake.sales.t%d}, ", []string{"etl", "'group:analysts'"}[i%2], i)
	}
	guarded := withClients(grants.String()+"{to: etl, allow: read, on: lake.sales.orders}", "etl")

	for _, snapshots := range []int{1, 100} {
		b.Run(fmt.Sprint("snapshots=", snapshots), func(b *testing.B) {
			loads := [2]func(){warmLoad(b, "", "", snapshots), warmLoad(b, guarded, "etl", snapshots)}
			const batch = 100
			var wall, cpu [2]time.Duration
			var wallRatios []float64
			for round := 0; b.Loop(); round++ {
				var took [2]time.Duration
				for _, side := range [2]int{round % 2, 1 - round%2} {
					start, spent := time.Now(), cpuTime(b)
					for range batch {
						loads[side]()
					}
					took[side] = time.Since(start)
					wall[side], cpu[side] = wall[side]+took[side], cpu[side]+cpuTime(b)-spent
				}
				wallRatios = append(wallRatios, took[1].Seconds()/took[0].Seconds())
			}
			slices.Sort(wallRatios)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(wall[0])/float64(b.N*batch), "open-ns/load")
			b.ReportMetric(float64(cpu[0])/float64(b.N*batch), "open-cpu-ns/load")
			b.ReportMetric(100*(wallRatios[len(wallRatios)/2]-1), "median-wall-%")
			b.ReportMetric(100*(cpu[1].Seconds()/cpu[0].Seconds()-1), "cpu-%")
		})
	}
}

func warmLoad(b *testing.B, yaml, caller string, snapshots int) (load func()) {
	g, root := newGuardedApp(b, "catalogs: {lake: {type: native, location: $DIR/lake}}\n"+yaml), ""
	if caller != "" {
		root = "root"
	}
	file := filepath.Join(g.dir, "lake", "00000-first.metadata.json")
	g.ok(os.MkdirAll(filepath.Dir(file), 0o700))
	g.ok(os.WriteFile(file, icebergtest.TableJSON("file://"+g.dir+"/lake/orders", 10, snapshots), 0o600))
	g.want(200, root, "POST /v1/lake/namespaces", `{"namespace": ["sales"]}`)
	g.want(200, root, "POST /v1/lake/namespaces/sales/register", `{"name": "orders", "metadata-location": "`+file+`"}`)

	server := httptest.NewServer(g)
	b.Cleanup(server.Close)
	r, err := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL+"/v1/lake/namespaces/sales/tables/orders", nil)
	g.ok(err)
	if caller != "" {
		r.Header.Set("Authorization", "Bearer "+g.token(caller))
	}
	load = func() {
		reply, err := server.Client().Do(r)
		if err != nil {
			b.Fatal(err)
		}
		defer reply.Body.Close()
		if _, err := io.Copy(io.Discard, reply.Body); err != nil || reply.StatusCode != http.StatusOK {
			b.Fatal(reply.Status, err)
		}
	}
	load()
	return load
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
