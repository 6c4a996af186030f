package recycle

import (
	"context"
	"errors"
	"io"
	"iter"
	"testing"
	"testing/synctest"

	"github.com/lakegate/lakegate/internal/objstore"
)

// counting lists n entries, each with its number for a size, and then fails with end, if that is not nil.
func counting(n int64, end error) lister {
	return func(ctx context.Context, _ string) iter.Seq2[objstore.Entry, error] {
		return func(yield func(objstore.Entry, error) bool) {
			for i := range n {
				if !yield(objstore.Entry{Object: objstore.Object{Size: i}}, ctx.Err()) {
					return
				}
			}
			if end != nil {
				yield(objstore.Entry{}, end)
			}
		}
	}
}

func TestListingAheadIsWholeOrFails(t *testing.T) {
	for _, n := range []int64{0, 1, batchSize, 5*batchSize + 1} {
		for _, end := range []error{nil, io.ErrUnexpectedEOF} {
			var seen int64
			var failure error
			for entry, err := range ahead(counting(n, end))(t.Context(), "") {
				if failure = err; err == nil && entry.Size == seen {
					seen++
				}
			}
			if !errors.Is(failure, end) || end == nil && seen != n {
				t.Errorf("of %d entries and then %v, got %d in order and then %v", n, end, seen, failure)
			}
		}
	}
}

func TestListingAheadStopsWithItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		for entry, err := range ahead(counting(1<<62, nil))(t.Context(), "") {
			if err != nil {
				t.Fatal(err)
			} else if entry.Size == batchSize {
				break
			}
		}
	})
}
