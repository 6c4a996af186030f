package state

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// maxBatch bounds how many writes the first of a batch waits for.
const maxBatch = 64

// A batcher lets the writes that queue behind one commit share the next, and so its sync.
//
// Each runs its own change in turn, under a savepoint, and the one that finds nobody waiting commits for all. None
// returns before that commit has, not even with an error of its own, which may rest on what an earlier one changed.
type batcher struct {
	conn    *prepared
	writing *sync.Mutex // the database's, held from BEGIN to COMMIT

	waiting atomic.Int64 // for a turn
	turn    sync.Mutex
	open    *batch
}

type batch struct {
	size  int
	ended chan struct{}
	// At most one is set: why the batch was rolled back, or why its COMMIT failed.
	broken, unconfirmed error
}

func (w *batcher) write(ctx context.Context, change func(*Queries) error) error {
	b, err := w.join(ctx, change)
	<-b.ended
	switch failure := cmp.Or(b.broken, b.unconfirmed); {
	case failure == nil:
		return err
	case b.unconfirmed != nil && err == nil:
		return inDoubt(failure)
	default:
		return unavailable(failure)
	}
}

// join runs change in the open batch, or in a new one.
func (w *batcher) join(ctx context.Context, change func(*Queries) error) (*batch, error) {
	w.waiting.Add(1)
	w.turn.Lock()
	defer w.turn.Unlock()
	w.waiting.Add(-1)

	if w.open == nil {
		w.writing.Lock()
		w.open = &batch{ended: make(chan struct{}), broken: w.run(ctx, "BEGIN IMMEDIATE")}
	}
	b := w.open
	defer func() {
		if b.size++; b.broken != nil || b.size == maxBatch || w.waiting.Load() == 0 {
			w.end(ctx)
		}
	}()
	return b, w.apply(ctx, b, change)
}

var errPanicked = errors.New("a write panicked")

// apply leaves all of change in b, or none of it, or else b broken.
func (w *batcher) apply(ctx context.Context, b *batch, change func(*Queries) error) error {
	if b.broken == nil {
		b.broken = w.run(ctx, "SAVEPOINT change")
	}
	if b.broken != nil {
		return b.broken
	}
	b.broken = errPanicked
	err := change(&Queries{w.conn})
	if err != nil && w.run(ctx, "ROLLBACK TO change") != nil {
		b.broken = err // After some errors, such as a full disk, SQLite rolls back everything.
	} else {
		b.broken = w.run(ctx, "RELEASE change")
	}
	return err
}

func (w *batcher) end(ctx context.Context) {
	b := w.open
	if b.broken == nil {
		b.unconfirmed = w.run(ctx, "COMMIT")
	}
	if b.broken != nil || b.unconfirmed != nil {
		_ = w.run(ctx, "ROLLBACK") // This fails only where SQLite has already rolled back.
	}
	w.open = nil
	w.writing.Unlock()
	close(b.ended)
}

func (w *batcher) run(ctx context.Context, statement string) error {
	_, err := w.conn.exec(ctx, statement, nil)
	return err
}
