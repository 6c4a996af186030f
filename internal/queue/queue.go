// Package queue makes the users of one key take turns.
package queue

import (
	"context"
	"slices"
	"sync"

	"github.com/lakegate/lakegate/internal/errs"
)

// Queue has a line for each key that is in use. The zero Queue is ready to use.
type Queue struct {
	mu    sync.Mutex
	lines map[string]*line
	limit int // of those who wait in one line; 0 for none
	full  func()
}

// SetLimit bounds how many may wait for one key. Any more get errs.Throttled, and full is told of each.
func (q *Queue) SetLimit(waiters int, full func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.limit, q.full = waiters, full
}

type line struct {
	turn    chan struct{} // full while someone has the turn
	members int           // who have the turn or wait for it
}

// Enter waits for the turn on every key. The caller must then call leave.
func (q *Queue) Enter(ctx context.Context, keys ...string) (leave func(), err error) {
	if ctx.Err() != nil { // or a free turn would be taken by chance
		return nil, context.Cause(ctx)
	}
	slices.Sort(keys) // one order for all rules out deadlock
	keys = slices.Compact(keys)
	var held []*line
	leave = func() {
		for i, l := range held {
			<-l.turn
			q.quit(keys[i], l)
		}
	}
	for _, key := range keys {
		l, err := q.join(key)
		if err != nil {
			leave()
			return nil, err
		}
		select {
		case l.turn <- struct{}{}:
			held = append(held, l)
		case <-ctx.Done():
			q.quit(key, l)
			leave()
			return nil, context.Cause(ctx)
		}
	}
	return leave, nil
}

func (q *Queue) join(key string) (*line, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lines == nil {
		q.lines = make(map[string]*line)
	}
	l := q.lines[key]
	if l == nil {
		l = &line{turn: make(chan struct{}, 1)}
		q.lines[key] = l
	}
	if q.limit > 0 && l.members > q.limit {
		q.full()
		return nil, errs.Throttled.Errorf("this write was not sent, since %d others are waiting to change the same name (limits.commit_queue)", q.limit)
	}
	l.members++
	return l, nil
}

func (q *Queue) quit(key string, l *line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l.members--; l.members == 0 {
		delete(q.lines, key)
	}
}
