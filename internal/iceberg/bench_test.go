package iceberg_test

import (
	"fmt"
	"testing"

	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/iceberg/icebergtest"
)

func bySize(b *testing.B, run func(b *testing.B, snapshots int64, data []byte)) {
	for _, snapshots := range []int{100, 1_000, 10_000} {
		b.Run(fmt.Sprintf("snapshots=%d", snapshots), func(b *testing.B) {
			data := icebergtest.TableJSON(location, 50, snapshots)
			b.ReportAllocs()
			b.SetBytes(int64(len(data)))
			run(b, int64(snapshots), data)
		})
	}
}

func BenchmarkParse(b *testing.B) {
	bySize(b, func(b *testing.B, _ int64, data []byte) {
		for b.Loop() {
			if _, err := iceberg.ParseTable(data); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkCommit decodes and applies a commit that adds a snapshot and
// removes the oldest.
func BenchmarkCommit(b *testing.B) {
	bySize(b, func(b *testing.B, n int64, data []byte) {
		base, body := parse(b, string(data)), icebergtest.AppendJSON(n, n+1, n+1, 1)
		for b.Loop() {
			commit(b, base, body)
		}
	})
}

// BenchmarkExpireHalf removes each snapshot by an update of its own.
func BenchmarkExpireHalf(b *testing.B) {
	bySize(b, func(b *testing.B, n int64, data []byte) {
		base, body := parse(b, string(data)), icebergtest.AppendJSON(n, n+1, n+1, upTo(n/2)...)
		for b.Loop() {
			commit(b, base, body)
		}
	})
}
