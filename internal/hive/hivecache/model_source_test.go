package hivecache

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/lakegate/lakegate/internal/hive"
)

var errInjected = errors.New("injected failure")

// reply is an answer that the server has worked out, and that is held on its way back.
type reply struct {
	step, reader int
	question     *question // nil for a call of the feed
	call         string
	deliver      chan error
}

// heldSource answers at once, but lets the world say when each reply arrives.
// The world changes it only while all other goroutines are blocked.
type heldSource struct {
	w          *world
	databaseID string
	epoch      uint64
	lastGiven  int64 // as the current id
	lastEra    int32 // of the log that it came from

	mu   sync.Mutex
	held []*reply
}

func (s *heldSource) hold(r *reply) error {
	r.step, r.deliver = s.w.step, make(chan error)
	s.mu.Lock()
	s.held = append(s.held, r)
	s.mu.Unlock()
	return <-r.deliver
}

// replies returns those of the feed or those of loads, in an order that owes nothing to the scheduler.
func (s *heldSource) replies(ofFeed bool) []*reply {
	slices.SortFunc(s.held, func(a, b *reply) int {
		return cmp.Or(a.step-b.step, cmp.Compare(a.call, b.call), a.reader-b.reader)
	})
	return slices.DeleteFunc(slices.Clone(s.held), func(r *reply) bool { return (r.question == nil) != ofFeed })
}

func (s *heldSource) release(r *reply, err error) {
	s.held = slices.DeleteFunc(s.held, func(other *reply) bool { return other == r })
	r.deliver <- err
}

func (s *heldSource) CurrentEvent(context.Context) (int64, error) {
	current, era := s.w.log.current, s.w.log.era
	s.mu.Lock()
	if era != s.lastEra && current == s.lastGiven {
		s.epoch++ // with the same id and no broken connection, no call could tell
	}
	s.mu.Unlock()
	if err := s.hold(&reply{call: "current event"}); err != nil {
		return 0, err
	}
	s.lastGiven, s.lastEra = current, era
	return current, nil
}

func (s *heldSource) Events(_ context.Context, after int64, limit int) ([]hive.Event, error) {
	page := s.w.log.page(after, limit)
	if err := s.hold(&reply{call: "events"}); err != nil {
		return nil, err
	}
	return page, nil
}

func (s *heldSource) Survey(context.Context) ([]hive.Profile, error) {
	profile := profileOf(s.w.version, "thrift://one", s.databaseID)
	if err := s.hold(&reply{call: "survey"}); err != nil {
		return nil, err
	}
	return []hive.Profile{profile}, nil
}

func (s *heldSource) Epoch() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.epoch
}
