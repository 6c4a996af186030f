package recycle

import (
	"context"
	"iter"
	"slices"

	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/recycle/cores"
)

// ahead returns a lister that goes on listing while its caller works on what it has yielded.
func ahead(list lister) lister {
	return func(ctx context.Context, folder string) iter.Seq2[objstore.Entry, error] {
		return func(yield func(objstore.Entry, error) bool) {
			ctx, cancel := context.WithCancel(ctx)
			batches := make(chan []objstore.Entry, 2)
			var failure error
			go func() {
				defer close(batches)
				failure = sendBatches(list(ctx, folder), batches)
			}()
			defer func() {
				cancel()
				for range batches { // until the listing has stopped
				}
			}()

			for batch := range batches {
				for morsel := range slices.Chunk(batch, batchSize/5) {
					if !yieldAll(ctx, morsel, yield) {
						return
					}
				}
			}
			if failure != nil {
				yield(objstore.Entry{}, failure)
			}
		}
	}
}

// yieldAll takes a turn, by which it also paces the listing.
func yieldAll(ctx context.Context, batch []objstore.Entry, yield func(objstore.Entry, error) bool) (more bool) {
	turn, err := cores.Take(ctx)
	if err != nil {
		yield(objstore.Entry{}, err)
		return false
	}
	defer turn.End()
	return !slices.ContainsFunc(batch, func(entry objstore.Entry) bool { return !yield(entry, nil) })
}

func sendBatches(entries iter.Seq2[objstore.Entry, error], to chan<- []objstore.Entry) error {
	var batch []objstore.Entry
	for entry, err := range entries {
		if err != nil {
			return err
		}
		if batch = append(batch, entry); len(batch) == batchSize {
			to <- batch
			batch = make([]objstore.Entry, 0, batchSize)
		}
	}
	to <- batch
	return nil
}
