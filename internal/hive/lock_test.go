package hive_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivetest"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// locker is a fake with one queue of locks, of which the first is held.
type locker struct {
	*hivetest.Server
	queue  []wire.Struct // as show_locks gives them
	lastID wire.I64
}

func newLocker() *locker {
	l := &locker{Server: hivetest.New()}
	l.On("lock", l.lock)
	l.On("check_lock", func(args wire.Struct) (wire.Struct, error) { return l.state(l.find(args)) })
	l.On("heartbeat", l.heartbeat)
	l.On("unlock", l.unlock)
	l.On("show_locks", func(wire.Struct) (wire.Struct, error) {
		return hivetest.Returns(wire.Args(wire.StructList(l.queue...)))(nil)
	})
	return l
}

func (l *locker) add(agent string) {
	l.lastID++
	l.queue = append(l.queue, wire.Args(l.lastID).With(10, wire.String("spark")).With(11, wire.String("node7")).With(13, wire.String(agent)))
}

func (l *locker) lock(args wire.Struct) (wire.Struct, error) {
	l.add(wire.Get[wire.Struct](args, 1).Text(5))
	return l.state(len(l.queue) - 1)
}

func (l *locker) state(place int) (wire.Struct, error) {
	if place < 0 {
		return hivetest.Throws(3, "no such lock")(nil)
	}
	return hivetest.Returns(wire.Args(l.queue[place][0].Value, wire.I32(1+min(place, 1))))(nil)
}

func (l *locker) find(args wire.Struct) int {
	id := wire.Get[wire.I64](wire.Get[wire.Struct](args, 1), 1)
	return slices.IndexFunc(l.queue, func(s wire.Struct) bool { return s[0].Value == id })
}

func (l *locker) heartbeat(args wire.Struct) (wire.Struct, error) {
	if l.find(args) < 0 {
		return hivetest.Throws(1, "no such lock")(nil)
	}
	return nil, nil
}

func (l *locker) unlock(args wire.Struct) (wire.Struct, error) {
	if i := l.find(args); i >= 0 {
		l.queue = slices.Delete(l.queue, i, i+1)
	}
	return nil, nil
}

func (l *locker) wantLocks(t *testing.T, after time.Duration, want int) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	l.Change(func() {
		t.Helper()
		if len(l.queue) != want {
			t.Errorf("the server has %d locks, want %d", len(l.queue), want)
		}
	})
}

// withLocker runs a test in a bubble, with a client whose calls time out after 10 s.
func withLocker(t *testing.T, test func(*testing.T, *locker, *hive.Client)) {
	synctest.Test(t, func(t *testing.T) {
		l := newLocker()
		test(t, l, hivetest.Connect(t, hive.Options{Timeout: 10 * time.Second, LockTimeout: time.Minute}, l.Server))
	})
}

func acquire(t *testing.T, c *hive.Client) *hive.Lock {
	t.Helper()
	held, err := c.Lock(t.Context(), "holder", orders)
	must(t, err)
	return held
}

func TestLockWaitsItsTurn(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		first, start := acquire(t, c), time.Now()
		time.AfterFunc(30*time.Second, func() { first.Release(t.Context()) })
		acquire(t, c).Release(t.Context())
		if waited, polls := time.Since(start), l.Count("check_lock"); waited < 30*time.Second || waited > 31*time.Second || polls > 80 {
			t.Errorf("waited %v, with %d polls", waited, polls)
		}
		l.wantLocks(t, 0, 0)
	})
}

func TestWaitThatEndsLeavesTheQueue(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		l.add("Iceberg-1234")
		_, err := c.Lock(t.Context(), "holder", orders)
		wantUnavailable(t, err, "1m0s", "db.orders", "lock 1", "spark", "node7", "Iceberg-1234")
		l.wantLocks(t, 0, 1)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = c.Lock(ctx, "holder", orders)
		wantUnavailable(t, err, "deadline exceeded")
		l.wantLocks(t, 0, 1)
	})
}

func TestLockWhoseReplyIsLostIsFound(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		l.On("lock", func(args wire.Struct) (wire.Struct, error) {
			l.add(wire.Get[wire.Struct](args, 1).Text(5))
			l.add("another writer")
			return nil, hivetest.ErrHangUp
		})
		held := acquire(t, c)
		must(t, c.DropTable(t.Context(), held, orders))
		held.Release(t.Context())
		l.WantCalls(t, "lock", 1)
		if len(l.queue) != 1 || l.queue[0].Text(13) != "another writer" {
			t.Errorf("left in the queue: %v", l.queue)
		}
	})
}

func TestLockThatArrivesLateIsRemoved(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		var agent string
		l.On("lock", func(args wire.Struct) (wire.Struct, error) {
			agent = wire.Get[wire.Struct](args, 1).Text(5)
			return nil, hivetest.ErrHangUp
		})
		_, err := c.Lock(t.Context(), "holder", orders)
		wantUnavailable(t, err, "locking db.orders")
		time.Sleep(15 * time.Second)
		l.Change(func() { l.add(agent) })
		l.wantLocks(t, 3*time.Second, 0)
	})
}

func TestSearchForALostLockOutlastsOnlyAnOutage(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		l.On("lock", func(args wire.Struct) (wire.Struct, error) {
			l.add(wire.Get[wire.Struct](args, 1).Text(5))
			l.Down = true
			return nil, hivetest.ErrHangUp
		})
		_, err := c.Lock(t.Context(), "holder", orders)
		wantUnavailable(t, err)
		l.wantLocks(t, time.Hour, 1)
		l.Change(func() { l.Down = false })
		l.wantLocks(t, 3*time.Second, 0)

		l.On("lock", hivetest.Fails(hivetest.ErrHangUp))
		l.On("show_locks", hivetest.Throws(1, "no table HIVE_LOCKS"))
		_, err = c.Lock(t.Context(), "holder", orders)
		wantUnavailable(t, err)
		time.Sleep(time.Minute)
		searches := l.Count("show_locks")
		time.Sleep(time.Minute)
		l.WantCalls(t, "show_locks", searches)
	})
}

func TestHeartbeatsLastAsLongAsTheLock(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		held := acquire(t, c)
		time.Sleep(10*time.Second + time.Millisecond)
		must(t, c.DropTable(t.Context(), held, orders))
		held.Release(t.Context())
		time.Sleep(time.Minute)
		l.WantCalls(t, "heartbeat", 10)
	})
}

func TestHolderInDoubtOfItsLockDoesNotSend(t *testing.T) {
	for name, fault := range map[string]func(*locker){
		"expired":     func(l *locker) { l.Change(func() { l.queue = nil }) },
		"unconfirmed": func(l *locker) { l.On("heartbeat", hivetest.Throws(2, "failing")) },
		"expired unseen": func(l *locker) {
			l.On("heartbeat", hivetest.FirstThen(hivetest.Fails(hivetest.ErrSilence), l.heartbeat))
			l.Change(func() { l.queue = nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
				held := acquire(t, c)
				defer held.Release(t.Context())
				fault(l)
				time.Sleep(5 * time.Second)
				if err := c.DropTable(t.Context(), held, orders); ending(err) != "not sent" {
					t.Errorf("the write was %q: %v", ending(err), err)
				}
				l.WantCalls(t, "drop_table", 0)
			})
		})
	}
}

func TestUnlockOutlastsItsCallerAndAnOutage(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		acquire(t, c).Release(cancelled)
		l.wantLocks(t, 0, 0)

		held := acquire(t, c)
		l.On("unlock", hivetest.Fails(hivetest.ErrHangUp))
		held.Release(cancelled)
		l.wantLocks(t, time.Hour, 1)
		l.On("unlock", l.unlock)
		l.wantLocks(t, 3*time.Second, 0)
	})
}

func TestOnlyTheLocksOfStoppedHoldersAreReleased(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		held := acquire(t, c)
		defer held.Release(t.Context())
		for _, step := range []struct {
			holder string
			left   int
		}{{"hold", 1}, {"holder", 0}} {
			if err := c.ReleaseLocksOf(t.Context(), []string{"other", step.holder}); err != nil {
				t.Fatal(err)
			}
			l.wantLocks(t, 0, step.left)
			if ours, err := held.Held(t.Context()); ours != (step.left == 1) || err != nil {
				t.Errorf("after releasing the locks of %q, Held is %v, %v", step.holder, ours, err)
			}
		}
	})
}

func TestCloseDoesNotWaitForAStuckServer(t *testing.T) {
	withLocker(t, func(t *testing.T, l *locker, c *hive.Client) {
		held := acquire(t, c)
		l.Change(func() { l.Stuck = true })
		held.Release(t.Context())
		time.Sleep(time.Second)
		start := time.Now()
		if c.Close(); time.Since(start) > 10*time.Second {
			t.Errorf("Close took %v", time.Since(start))
		}
	})
}
