package recycle

import (
	"context"
	"iter"

	"github.com/lakegate/lakegate/internal/objstore"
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
				for _, entry := range batch {
					if !yield(entry, nil) {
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
