package hivecache

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
)

const (
	maxBacklog = 10_000 // beyond which a flush is cheaper than reading on
	// window is how long after a change a late event is looked for, on a server that repeats ids.
	window = 10 * time.Second
)

// feed follows the log. One barrier runs at a time, and only the atomic fields are read outside it.
type feed struct {
	source     Source
	invalidate func(hive.Change)
	log        *slog.Logger
	born       time.Time

	started    bool
	databaseID string
	epoch      uint64           // of the source, at the last barrier
	current    int64            // as the server last gave it; it can go back
	seen       map[uint64]noted // by fingerprint: the events near the cursor
	changed    time.Time        // when a change was last noticed

	survey     atomic.Pointer[survey]
	cursor     atomic.Int64 // the highest id that has been applied
	passed     atomic.Int64 // when the last good barrier began, after born; 0 for never
	failure    atomic.Pointer[error]
	suspended  atomic.Bool // the last barrier failed
	repeats    atomic.Bool
	windowOpen atomic.Bool
	flushes    atomic.Int64
	cost       cost
}

func newFeed(source Source, invalidate func(hive.Change), log *slog.Logger) *feed {
	return &feed{source: source, invalidate: invalidate, log: log, born: time.Now().Add(-maxAge)}
}

// maxAge is the age of a barrier that has never passed.
const maxAge = 100 * 365 * 24 * time.Hour

// age returns how long ago the last good barrier began.
func (f *feed) age() time.Duration { return time.Since(f.born) - time.Duration(f.passed.Load()) }

func (f *feed) hasApplied(e hive.Event) bool {
	behind := f.cursor.Load() - e.ID()
	return !f.suspended.Load() && (behind > lateIDs || behind >= 0 && !f.repeats.Load())
}

// barrier applies every event that was in the log when it began, or flushes the cache, or fails.
func (f *feed) barrier(ctx context.Context) error {
	began, returned := time.Now(), false
	defer func() { f.started = f.started && returned }() // after a panic, events may have been passed but not applied
	err := f.advance(ctx, began)
	returned = true
	if err != nil {
		f.failure.Store(&err)
	} else {
		f.cost.add(began)
		f.passed.Store(int64(began.Sub(f.born)))
	}
	f.suspended.Store(err != nil)
	return err
}

func (f *feed) advance(ctx context.Context, began time.Time) error {
	if s := f.survey.Load(); s != nil && s.unfit != nil && s.epoch == f.source.Epoch() {
		f.started = false
		return s.unfit
	}
	current, err := f.source.CurrentEvent(ctx)
	if err != nil {
		return err
	}
	// Only now, since that call may have reached another server.
	s, err := f.currentSurvey(ctx)
	if err != nil {
		return err
	}
	if s.unfit != nil {
		f.started = false
		return s.unfit
	}

	moved, reconnected := current != f.current, s.epoch != f.epoch
	f.current, f.epoch = current, s.epoch
	switch cursor := f.cursor.Load(); {
	case !f.started, s.databaseID != f.databaseID, s.hasHive2 && !f.repeats.Load():
		if err := f.start(ctx, s); err != nil {
			return err
		}
	case current < cursor-lateIDs:
		f.flush(ctx, fmt.Errorf("the event id went back from %d to %d", cursor, current))
	case current > cursor+maxBacklog:
		f.flush(ctx, fmt.Errorf("%d events are waiting", current-cursor))
	case moved, reconnected, f.windowOpen.Load():
		if moved {
			f.changed = time.Now()
		}
		if err := f.catchUp(ctx); err != nil {
			f.flush(ctx, err)
		}
	}
	f.windowOpen.Store(f.repeats.Load() && began.Sub(f.changed) < window)
	return nil
}

// start takes up a log that is new to the feed. It fails if it cannot tell whether ids repeat there.
func (f *feed) start(ctx context.Context, s *survey) error {
	if s.hasHive2 || s.databaseID != f.databaseID {
		f.repeats.Store(s.hasHive2)
	}
	sample := int64(repeatSample)
	if f.repeats.Load() {
		sample = remembered
	}
	err := f.skipToEnd(ctx, sample)
	f.started, f.databaseID = err == nil, s.databaseID
	return err
}

func (f *feed) flush(ctx context.Context, cause error) {
	f.log.WarnContext(ctx, "events were missed, so the cache starts afresh", "cause", cause)
	f.flushes.Add(1)
	// An event that cannot be fetched must not hold the feed up. With none noted, the next change is another flush.
	_ = f.skipToEnd(ctx, remembered)
}
