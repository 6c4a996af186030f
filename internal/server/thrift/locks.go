package thrift

import (
	"sync"
	"time"
)

const (
	// lockGrace is how long a door that is stopping waits for its clients to unlock.
	lockGrace = 5 * time.Second
	// longestCommit is when a lock is no longer taken for a commit's.
	longestCommit = time.Minute
)

// lockTally guesses whether a client is between the lock and the unlock of a commit. If its connection
// closed there, the lock would stay, and before Hive 4.2 for ever. It is the whole door's, since
// Java's pool may use several connections for one commit. A wrong guess costs lockGrace at most.
type lockTally struct {
	mu     sync.Mutex
	held   int
	last   time.Time     // of the newest lock
	closed chan struct{} // set when the door is stopping, and closed once none is held
}

// lock reports false if the door is stopping, and so must start no more commits.
func (t *lockTally) lock() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed != nil {
		return false
	}
	t.forgetOld()
	t.held, t.last = t.held+1, time.Now()
	return true
}

func (t *lockTally) unlock() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.held == 1 && t.closed != nil {
		close(t.closed)
	}
	t.held = max(0, t.held-1)
}

// await waits for the locks that are held, and allows no more.
func (t *lockTally) await() {
	t.mu.Lock()
	t.forgetOld()
	t.closed = make(chan struct{})
	held := t.held
	t.mu.Unlock()
	if held > 0 {
		select {
		case <-t.closed:
		case <-time.After(lockGrace):
		}
	}
}

func (t *lockTally) forgetOld() {
	if time.Since(t.last) > longestCommit {
		t.held = 0
	}
}
