// Package jobs runs the recycler's work durably, and shares it between replicas.
//
// A job has one task for each table. The state database's rows are the truth about both.
// River carries tasks to workers: each that is waiting gets a River job, and gets another
// if that one is lost. A worker acts only once it has taken the task's row, so a
// duplicate does nothing, and a dead worker's task is freed by its lease, not by a timeout.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/lakegate/lakegate/internal/state"
)

// stopTimeout is how long Close waits for tasks to notice. Those that have not are resumed like killed ones.
const stopTimeout = 3 * time.Second

// Options configure a [Queue]. All are required.
type Options struct {
	Work     Work
	Holder   func() string // the name of this process's lease
	Interval time.Duration // the pace of Tick
	Workers  int           // for each of purges, policies and users' jobs, so that none waits for another
	Keep     time.Duration // how long a finished job is kept
	Log      *slog.Logger
}

// Queue is one process's view of the jobs. [Queue.Tick] must be called at every interval.
type Queue struct {
	db   *state.DB
	opts Options

	life context.Context // of the workers
	end  context.CancelFunc

	dispatching sync.Mutex
	river       state.River // nil while there is no work, since it polls
	usedRiver   bool        // so its tables exist
	stopping    sync.WaitGroup

	mu      sync.Mutex
	active  map[taskID]bool // what this process's workers have in hand
	changed chan struct{}   // closed and replaced when this process finishes a job
}

// New returns a queue. It touches nothing until it is used.
func New(db *state.DB, opts Options) *Queue {
	q := &Queue{db: db, opts: opts, active: map[taskID]bool{}, changed: make(chan struct{})}
	q.life, q.end = context.WithCancel(context.Background())
	return q
}

// Close interrupts the tasks that are running here, and leaves them for whoever comes next.
func (q *Queue) Close() error {
	q.end()
	stopped := make(chan struct{})
	go func() {
		q.dispatching.Lock()
		q.stopRiver()
		q.dispatching.Unlock()
		q.stopping.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(stopTimeout):
		q.opts.Log.Warn("stopping without waiting for a job, which will be resumed")
	}
	return nil
}

// hold reports whether no other worker of this process had the task in hand.
func (q *Queue) hold(id taskID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	had := q.active[id]
	q.active[id] = true
	return !had
}

func (q *Queue) letGo(id taskID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.active, id)
}

func (q *Queue) holds(id taskID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.active[id]
}

func (q *Queue) idle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.active) == 0
}

func (q *Queue) nextChange() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.changed
}

func (q *Queue) announce() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.changed)
	q.changed = make(chan struct{})
}
