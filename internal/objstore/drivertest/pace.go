package drivertest

import (
	"bytes"
	"context"
	"sync/atomic"
	"testing"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// budget is [Faults], but can also stop a write that is under way.
type budget struct {
	Faults
	limit atomic.Int64 // on the bytes that pass through Sending; 0 is none
	spent atomic.Int64
}

func (b *budget) Sending(_ context.Context, n int) error {
	if limit := b.limit.Load(); n > objstore.PieceSize || limit > 0 && b.spent.Add(int64(n)) > limit {
		return errs.Throttled.Errorf("%d more bytes may not go", n)
	}
	return nil
}

func testWritesArePaced(t *testing.T, s *store) {
	ctx, content := t.Context(), noise(10*objstore.PieceSize)
	s.policy.limit.Store(5 * objstore.PieceSize)
	for op, write := range map[objstore.Op]func() error{
		objstore.OpPut:        func() error { return s.Put(ctx, s.at("object"), content) },
		objstore.OpCreate:     func() error { return s.Create(ctx, s.at("object"), content) },
		objstore.OpUploadPart: func() error { return s.Upload(ctx, s.at("object"), bytes.NewReader(noise(partSize+1))) },
	} {
		s.policy.spent.Store(0)
		wantKind(t, string(op)+" that is stopped halfway", write(), errs.Throttled)
		if got := s.policy.Attempts(op); got != 1 {
			t.Errorf("%s took %d attempts, want 1", op, got)
		}
	}
	s.wantOnly()
}
