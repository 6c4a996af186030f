package rest_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

var snapshotCounts = []int{100, 1_000, 10_000}

// sink is a ResponseWriter that only counts, so that what is measured is the server's own work.
type sink struct {
	header       http.Header
	status, size int
}

func (s *sink) Header() http.Header    { return s.header }
func (s *sink) WriteHeader(status int) { s.status, s.size = status, 0 }

func (s *sink) Write(p []byte) (int, error) {
	s.size += len(p)
	return len(p), nil
}

// tableWith makes a table of 50 columns. It returns a function that serves a
// request for the table, and gives the size of the reply.
func tableWith(t testing.TB, snapshots int) (serve func(*http.Request) int) {
	c := newClient(t, setup{})
	c.register("t", "00000-first.metadata.json", icebergtest.TableJSON("file://"+c.dir+"/t", 50, snapshots))
	// Without this, a long run would fill the disk. It adds a delete to each commit.
	c.want(200, "POST "+tables+"/t", updates(`{"action": "set-properties", "updates": {"write.metadata.delete-after-commit.enabled": "true"}}`))
	w := &sink{header: http.Header{}}
	return func(r *http.Request) int {
		if c.handler.ServeHTTP(w, r); w.status != http.StatusOK {
			t.Fatalf("status %d", w.status)
		}
		return w.size
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, snapshots := range snapshotCounts {
		b.Run(fmt.Sprint("snapshots=", snapshots), func(b *testing.B) {
			serve, r := tableWith(b, snapshots), httptest.NewRequest(http.MethodGet, tables+"/t", nil)
			b.ReportAllocs()
			for b.Loop() {
				serve(r)
			}
			b.ReportMetric(float64(serve(r)), "file-bytes")
		})
	}
}

// Each commit adds one snapshot and removes the oldest, with every sync.
func BenchmarkCommit(b *testing.B) {
	for _, snapshots := range snapshotCounts {
		b.Run(fmt.Sprint("snapshots=", snapshots), func(b *testing.B) {
			serve, head, size := tableWith(b, snapshots), int64(snapshots), 0
			b.ReportAllocs()
			for b.Loop() {
				body := icebergtest.AppendJSON(head, head+1, head+1, head+1-int64(snapshots))
				size = serve(httptest.NewRequest(http.MethodPost, tables+"/t", strings.NewReader(body)))
				head++
			}
			b.ReportMetric(float64(size), "file-bytes")
		})
	}
}

// allocated returns the fewest bytes that one call of f has taken, which leaves out background work.
func allocated(f func()) uint64 {
	least := uint64(math.MaxUint64)
	var before, after runtime.MemStats
	for range 50 {
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		least = min(least, after.TotalAlloc-before.TotalAlloc)
	}
	return least
}

func TestAWarmLoadAllocatesTheSameAtEverySize(t *testing.T) {
	small, large := tableWith(t, 100), tableWith(t, 5_000)
	for _, query := range []string{"", "?snapshots=refs"} {
		r := httptest.NewRequest(http.MethodGet, tables+"/t"+query, nil)
		// The slack is for the lengths of the temporary folders' names.
		if a, b := allocated(func() { small(r) }), allocated(func() { large(r) }); b > a+64 || a > 4<<10 {
			t.Errorf("a load%s takes %d bytes at 100 snapshots, and %d at 5,000", query, a, b)
		}
	}
}
