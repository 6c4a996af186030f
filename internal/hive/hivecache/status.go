package hivecache

import "time"

// Status is how a cache is doing. The counts are since the start.
type Status struct {
	// Reason says why reads go to the source. It is empty while they are cached.
	Reason string
	// Followed says that the events have been read at least once, which Cursor and Lag need.
	Followed bool
	Cursor   int64         // the id of the last event that was applied
	Lag      time.Duration // since the cache was last known to have every event
	// Repeats says that the server can give one id to several events, and WindowOpen that a late one is being looked for.
	Repeats, WindowOpen bool

	Hits, Misses int64
	Bypassed     int64 // reads that went straight to the source
	Flushes      int64 // after events were missed
	// Verified counts the hits that were read again, and Differences those that proved wrong.
	Verified, Differences int64
}

// Status returns the state of the moment.
func (c *Cache) Status() Status {
	f := c.feed
	s := Status{
		Followed: f.passed.Load() != 0, Cursor: f.cursor.Load(), Repeats: f.repeats.Load(), WindowOpen: f.windowOpen.Load(),
		Hits: c.hits.Load(), Misses: c.misses.Load(), Bypassed: c.bypassed.Load(), Flushes: f.flushes.Load(),
		Verified: c.verified.Load(), Differences: c.differences.Load(),
	}
	if s.Followed {
		s.Lag = f.age()
	}
	switch {
	case c.opts.Root.MaxItemSize() == 0:
		s.Reason = "cache.max_size is 0"
	case c.opts.Off:
		s.Reason = "consistency is off"
	case f.suspended.Load():
		s.Reason = (*f.failure.Load()).Error()
	case !s.Followed:
		s.Reason = "the metastore has not answered yet"
	}
	return s
}
