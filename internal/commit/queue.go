package commit

import (
	"context"
	"slices"
	"sync"
)

// queue makes writers of one name take turns, so that they do not waste files
// on races with each other. Correctness rests on the store, not on this.
type queue struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	turn    chan struct{} // full while someone has the turn
	members int           // who have the turn or wait for it
}

// enter waits for the turn on every key. The caller must then call leave.
func (q *queue) enter(ctx context.Context, keys ...string) (leave func(), err error) {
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
		l := q.join(key)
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

func (q *queue) join(key string) *line {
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
	l.members++
	return l
}

func (q *queue) quit(key string, l *line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l.members--; l.members == 0 {
		delete(q.lines, key)
	}
}
