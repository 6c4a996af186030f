package hivecache

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
)

const (
	pageSize   = 200
	maxBacklog = 10_000 // beyond which a flush is cheaper than reading on
	// repeatSample is how many of the newest events are searched for a repeated id at the start.
	repeatSample = 1000
	// lateIDs is how far behind the cursor an event may arrive, on a server that repeats ids.
	lateIDs = 8
	// window is how long after a change such an event is looked for.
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
	floor      int64            // up to which an event that is not in seen may yet be old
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

type noted struct {
	id     int64
	copies int // events can be alike to the last byte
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
	began := time.Now()
	err := f.advance(ctx, began)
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
	case !f.started, s.databaseID != f.databaseID:
		f.started, f.databaseID = true, s.databaseID
		f.repeats.Store(s.databaseID == "") // Hive 2
		f.restart(ctx, repeatSample)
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

func (f *feed) flush(ctx context.Context, cause error) {
	f.log.WarnContext(ctx, "events were missed, so the cache starts afresh", "cause", cause)
	f.flushes.Add(1)
	f.restart(ctx, 2*lateIDs)
}

// restart takes up the log at its end, and voids everything. It notes the last few events, so as to know a late one.
func (f *feed) restart(ctx context.Context, few int64) {
	f.seen, f.floor, f.changed = make(map[uint64]noted), 0, time.Now()
	cursor, last := f.current, int64(-1)
	_, err := f.read(ctx, f.current-few, func(e hive.Event) error {
		if e.ID() == last {
			f.repeats.Store(true)
		}
		cursor, last = max(cursor, e.ID()), e.ID()
		return nil
	})
	if err != nil {
		f.floor = cursor
	}
	f.invalidate(hive.Change{Topic: hive.TopicEverything})
	f.moveTo(cursor)
}

// catchUp applies what is new. An error says that something may have been missed.
func (f *feed) catchUp(ctx context.Context) error {
	cursor, overlap := f.cursor.Load(), int64(1) // to see that the last event is still there
	if f.repeats.Load() {
		overlap = lateIDs
	}
	after := min(cursor, f.current) - overlap
	present, err := f.read(ctx, after, func(e hive.Event) error {
		switch id := e.ID(); {
		case id > cursor+1:
			return fmt.Errorf("event %d was followed by %d", cursor, id)
		case id <= cursor && id > f.floor && !f.repeats.Swap(true):
			return fmt.Errorf("the server gave the id %d to two events", id)
		}
		f.invalidate(e.Change())
		cursor, f.changed = max(cursor, e.ID()), time.Now()
		return nil
	})
	if err != nil {
		return err
	}
	if cursor < f.current {
		return fmt.Errorf("the current event is %d, but the log ends at %d", f.current, cursor)
	}
	for fingerprint, n := range f.seen {
		if n.id > after && !present[fingerprint] {
			return fmt.Errorf("event %d is gone from the log", n.id)
		}
	}
	f.moveTo(cursor)
	return nil
}

func (f *feed) moveTo(cursor int64) {
	f.cursor.Store(cursor)
	maps.DeleteFunc(f.seen, func(_ uint64, n noted) bool { return n.id <= cursor-2*lateIDs })
}

// read notes the events above after, up to the current one at least, and calls
// unseen with those that were not noted before. It returns the fingerprints of all.
func (f *feed) read(ctx context.Context, after int64, unseen func(hive.Event) error) (map[uint64]bool, error) {
	present := make(map[uint64]bool)
	for {
		page, err := f.source.Events(ctx, max(0, after), pageSize)
		if err != nil {
			return nil, err
		}
		copies := make(map[uint64]int, len(page))
		for _, e := range page {
			fingerprint := e.Fingerprint()
			present[fingerprint] = true
			if copies[fingerprint]++; copies[fingerprint] <= f.seen[fingerprint].copies {
				continue
			}
			f.seen[fingerprint] = noted{id: e.ID(), copies: copies[fingerprint]}
			if err := unseen(e); err != nil {
				return nil, err
			}
		}
		if len(page) < pageSize {
			return present, nil
		}
		// A page may end among events that share an id, so the next starts with that id again.
		last := page[len(page)-1].ID()
		switch {
		case last > max(f.current, f.cursor.Load())+lateIDs: // the rest is newer than this barrier
			return present, nil
		case last-1 <= after:
			return nil, fmt.Errorf("%d events or more have the id %d", pageSize, last)
		}
		after = last - 1
	}
}
