package hivecache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
)

const (
	pageSize = 200
	// repeatSample is how many of the newest events are searched for a repeated id at the start.
	repeatSample = 1000
	// lateIDs is how far behind the cursor an event may arrive, on a server that repeats ids.
	lateIDs = 8
	// remembered is how many ids are read again at most, since the current one can itself be late.
	remembered = 2 * lateIDs
)

// noted is an event that has been applied.
type noted struct {
	id     int64
	copies int // events can be alike to the last byte
}

// skipToEnd voids everything, even if it fails. It notes the last few events, so as to know a late one.
func (f *feed) skipToEnd(ctx context.Context, few int64) error {
	f.seen, f.changed = make(map[uint64]noted), time.Now()
	cursor := f.current
	_, err := f.read(ctx, f.current-few, func(e hive.Event) error {
		cursor = max(cursor, e.ID())
		return nil
	})
	f.invalidate(hive.Change{Topic: hive.TopicEverything})
	f.moveTo(cursor)
	return err
}

// catchUp applies what is new. An error says that something may have been missed.
func (f *feed) catchUp(ctx context.Context) error {
	cursor, repeated, overlap := f.cursor.Load(), f.repeats.Load(), int64(1)
	if repeated {
		overlap = lateIDs
	}
	after := min(cursor, f.current) - overlap
	// Only by finding these again can the log be told from one that was reset.
	anchors := maps.Clone(f.seen)
	maps.DeleteFunc(anchors, func(_ uint64, n noted) bool { return n.id <= after })
	last, moved := cursor, f.current != cursor
	adrift := last > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(anchors)), func(n noted) bool { return n.id == last })

	present, err := f.read(ctx, after, func(e hive.Event) error {
		if e.ID() > cursor+1 {
			return fmt.Errorf("event %d was followed by %d", cursor, e.ID())
		}
		f.invalidate(e.Change())
		cursor, moved, f.changed = max(cursor, e.ID()), true, time.Now()
		return nil
	})
	switch {
	case err != nil:
		return err
	case f.repeats.Load() && !repeated: // and what is cached was meant to last
		return errors.New("the server gave one id to two events")
	case cursor < f.current:
		return fmt.Errorf("the current event is %d, but the log ends at %d", f.current, cursor)
	case adrift && moved:
		return fmt.Errorf("event %d was never seen, so nothing shows that this is the same log", last)
	}
	for fingerprint, n := range anchors {
		if !present[fingerprint] {
			return fmt.Errorf("event %d is gone from the log", n.id)
		}
	}
	f.moveTo(cursor)
	return nil
}

func (f *feed) moveTo(cursor int64) {
	f.cursor.Store(cursor)
	maps.DeleteFunc(f.seen, func(_ uint64, n noted) bool { return n.id <= cursor-remembered })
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
		if err := f.note(page, present, unseen); err != nil {
			return nil, err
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

func (f *feed) note(page []hive.Event, present map[uint64]bool, unseen func(hive.Event) error) error {
	copies := make(map[uint64]int, len(page))
	for i, e := range page {
		if i > 0 && e.ID() == page[i-1].ID() {
			f.repeats.Store(true)
		}
		fingerprint := e.Fingerprint()
		present[fingerprint] = true
		if copies[fingerprint]++; copies[fingerprint] <= f.seen[fingerprint].copies {
			continue
		}
		f.seen[fingerprint] = noted{id: e.ID(), copies: copies[fingerprint]}
		if err := unseen(e); err != nil {
			return err
		}
	}
	return nil
}
