package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

const (
	// heartbeatInterval is far below any server's hive.txn.timeout. It costs
	// nothing in a normal commit, which is over before the first beat.
	heartbeatInterval = time.Second
	// parting bounds a call that is made on the way out: of a failed wait, or of Close.
	parting = 5 * time.Second
)

// Values of the metastore's LockState.
const (
	stateAcquired = 1
	stateWaiting  = 2
)

// Lock is Hive's exclusive lock on tables, which Iceberg's writers take around
// a commit. It must be ended by one call of Release.
type Lock struct {
	client *Client
	tables []TableName
	agent  string // unique to this lock, to find it when its id is lost
	id     int64  // 0 until known

	stopBeating func()
	mu          sync.Mutex
	confirmed   time.Time // when a call was sent that found the lock ours
	lost        error
}

// Lock waits until it holds all of the tables, which need not exist. When it
// fails, it sees to it that no request of ours is left in the server's queue.
// Should this process die, [Client.ReleaseLocksOf] finds the lock by holder.
func (c *Client) Lock(ctx context.Context, holder string, tables ...TableName) (*Lock, error) {
	l := &Lock{client: c, tables: tables, agent: agentPrefix(holder) + uuid.NewString(), stopBeating: func() {}}
	state, err := l.enqueue(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.await(ctx, state); err != nil {
		l.Release(ctx)
		return nil, err
	}
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stopBeating = stop
	go l.keepAlive(beating)
	return l, nil
}

func agentPrefix(holder string) string { return "lakegate-" + holder + "-" }

func (l *Lock) enqueue(ctx context.Context) (state wire.I32, err error) {
	const exclusive, tableLevel, noTxn = wire.I32(3), wire.I32(2), wire.I32(6)
	components := make([]wire.Struct, len(l.tables))
	for i, t := range l.tables {
		components[i] = wire.Args(exclusive, tableLevel, wire.String(t.Database), wire.String(t.Table)).With(6, noTxn)
	}
	req := wire.Args(wire.StructList(components...)).
		With(3, wire.String(l.client.user)).With(4, wire.String(l.client.host)).With(5, wire.String(l.agent))

	l.confirmed = time.Now()
	reply, err := result[wire.Struct](l.client.call(ctx, request{method: lock, args: wire.Args(req)}))
	if _, unanswered := errors.AsType[*UnansweredError](err); !unanswered {
		l.id = int64(wire.Get[wire.I64](reply, 1))
		return wire.Get[wire.I32](reply, 2), err
	}
	if l.findID(ctx) == nil && l.id != 0 {
		return stateWaiting, nil // check_lock will tell
	}
	l.client.background.owe(l.sweep)
	return 0, errs.Unavailable.Errorf("locking %s: %w", l.tables[0], err)
}

func (l *Lock) await(ctx context.Context, state wire.I32) error {
	patience, cancel := context.WithTimeout(ctx, l.client.lockTimeout)
	defer cancel()
	// Other writers hold the lock for milliseconds, and the queue stalls until we see our turn.
	pace := backoff{next: 5 * time.Millisecond, limit: 500 * time.Millisecond}
	for state == stateWaiting {
		if !pace.wait(patience) {
			if ctx.Err() != nil {
				return errs.Unavailable.Errorf("waiting for the lock on %s: %w", l.tables[0], context.Cause(ctx))
			}
			return errs.Unavailable.Errorf("waited %s for the metastore's lock on %s%s",
				l.client.lockTimeout, l.tables[0], l.describeHolder(ctx))
		}
		l.confirmed = time.Now()
		reply, err := result[wire.Struct](l.client.call(ctx, l.request(checkLock)))
		if err != nil {
			return err
		}
		state = wire.Get[wire.I32](reply, 2)
	}
	if state != stateAcquired {
		return errs.Unavailable.Errorf("the metastore denied the lock on %s, with state %d", l.tables[0], state)
	}
	return nil
}

// request returns a call of m on this lock.
func (l *Lock) request(m *Method) request {
	return request{method: m, args: wire.Args(wire.Args(wire.I64(l.id)))}
}

// queued is a lock, held or awaited, as the server shows it.
type queued struct {
	id                int64
	table             TableName
	acquired          bool
	inTransaction     bool
	beat              time.Time // the last heartbeat, by the server's clock
	user, host, agent string
}

func lockedTable(t TableName) wire.Struct {
	return wire.Args(wire.String(t.Database), wire.String(t.Table))
}

// queue returns the locks that a ShowLocksRequest selects, oldest first.
func (c *Client) queue(ctx context.Context, filter wire.Struct) ([]queued, error) {
	reply, err := result[wire.Struct](c.call(ctx, request{method: showLocks, args: wire.Args(filter)}))
	var locks []queued
	for _, s := range wire.Get[wire.List](reply, 1).Structs() {
		locks = append(locks, queued{
			id: int64(wire.Get[wire.I64](s, 1)), acquired: wire.Get[wire.I32](s, 5) == stateAcquired,
			user: s.Text(10), host: s.Text(11), agent: s.Text(13),
			table: TableName{s.Text(2), s.Text(3)}, inTransaction: wire.Get[wire.I64](s, 7) > 0, beat: time.UnixMilli(int64(wire.Get[wire.I64](s, 8))),
		})
	}
	slices.SortFunc(locks, func(a, b queued) int { return int(a.id - b.id) })
	return locks, err
}

// findID learns the id of a lock whose reply was lost, if the server has it.
func (l *Lock) findID(ctx context.Context) error {
	locks, err := l.client.queue(ctx, lockedTable(l.tables[0]))
	if i := slices.IndexFunc(locks, func(q queued) bool { return q.agent == l.agent }); i >= 0 {
		l.id = locks[i].id
	}
	return err
}

func (l *Lock) describeHolder(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, parting)
	defer cancel()
	for _, t := range l.tables {
		// Locks are granted in the order of their ids. An error only costs the name.
		if locks, _ := l.client.queue(ctx, lockedTable(t)); len(locks) > 0 && locks[0].id < l.id {
			first := locks[0]
			return fmt.Sprintf(": %s is held by lock %d of user %q on host %q, agent %q", t, first.id, first.user, first.host, first.agent)
		}
	}
	return ""
}

func (l *Lock) keepAlive(ctx context.Context) {
	for pace := (backoff{heartbeatInterval, heartbeatInterval}); pace.wait(ctx); {
		if held, err := l.Held(ctx); !held && err == nil {
			return
		}
	}
}

// record notes the result of a heartbeat.
func (l *Lock) record(sent time.Time, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err == nil:
		l.confirmed = sent
	case Threw(err, NoSuchLock):
		l.lost = fmt.Errorf("the lock on %s expired or was taken away", l.tables[0])
	}
}

// Held asks the server whether the lock is still ours.
func (l *Lock) Held(ctx context.Context) (bool, error) {
	sent := time.Now()
	_, err := l.client.call(ctx, l.request(heartbeat))
	if l.record(sent, err); Threw(err, NoSuchLock) {
		return false, nil
	}
	return err == nil, err
}

// confirm fails unless the lock was ours a moment ago. It asks on the
// connection that is about to carry the write, so no wait can come between.
func (l *Lock) confirm(ctx context.Context, c *conn) error {
	l.mu.Lock()
	stale := l.lost == nil && time.Since(l.confirmed) > heartbeatInterval
	l.mu.Unlock()
	if stale {
		sent := time.Now()
		_, err := c.call(ctx, l.request(heartbeat))
		if l.record(sent, err); err != nil && !Threw(err, NoSuchLock) {
			return err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lost
}
