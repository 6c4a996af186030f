package cache

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// loader is a call of Load, whose read waits to be told its result.
type loader struct {
	reading bool
	result  chan func() (Item[int], error)
	value   int
	err     error
	done    bool
}

func startLoad(ctx context.Context, s Scope, ttl time.Duration) *loader {
	l := &loader{result: make(chan func() (Item[int], error))}
	go func() {
		defer func() { _ = recover() }() // as a server does
		l.value, l.err = Load(ctx, s, "key", ttl, func(ctx context.Context) (Item[int], error) {
			l.reading = true
			item, err := (<-l.result)()
			return item, errors.Join(err, ctx.Err())
		})
		l.done = true
	}()
	synctest.Wait()
	return l
}

func (l *loader) finish(t *testing.T, item Item[int], err error) {
	t.Helper()
	if !l.reading {
		t.Fatal("the reader joined another's load")
	}
	l.result <- func() (Item[int], error) { return item, err }
	synctest.Wait()
}

func (l *loader) want(t *testing.T, value int, err error) {
	t.Helper()
	if !l.done || l.value != value || !errors.Is(l.err, err) {
		t.Errorf("done: %t, with %d, %v; want %d, %v", l.done, l.value, l.err, value, err)
	}
}

func wantCached(t *testing.T, s Scope, want int) {
	t.Helper()
	if got, _ := Get[int](s, "key"); got != want {
		t.Errorf("the cache holds %d, want %d (0 is nothing)", got, want)
	}
}

func inScope(t *testing.T, test func(t *testing.T, parent, s Scope)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		parent := New(roomy).NewRoot().Child("db")
		test(t, parent, parent.Child("t"))
	})
}

func TestReadersShareALoad(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		first, second := startLoad(t.Context(), s, 0), startLoad(t.Context(), s, 0)
		first.finish(t, Item[int]{Value: 1}, nil)
		first.want(t, 1, nil)
		second.want(t, 1, nil)
		wantCached(t, s, 1)
	})
}

func TestAnInvalidationKeepsALoadInFlightOutOfTheCache(t *testing.T) {
	inScope(t, func(t *testing.T, parent, s Scope) {
		old := startLoad(t.Context(), s, 0)
		parent.Invalidate()
		old.finish(t, Item[int]{Value: 1}, nil)
		old.want(t, 1, nil)
		wantCached(t, s, 0)
	})
}

func TestAStaleLoadIsNotJoinedAndDisplacesNothing(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		old := startLoad(t.Context(), s, 0)
		s.Invalidate()
		startLoad(t.Context(), s, 0).finish(t, Item[int]{Value: 2}, nil)
		old.finish(t, Item[int]{Value: 1}, nil)
		wantCached(t, s, 2)
	})
}

func TestTheEndOfAStaleLoadLeavesTheNewOneToBeJoined(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		old := startLoad(t.Context(), s, 0)
		s.Invalidate()
		fresh := startLoad(t.Context(), s, 0)
		old.finish(t, Item[int]{Value: 1}, nil)
		joiner := startLoad(t.Context(), s, 0)
		fresh.finish(t, Item[int]{Value: 2}, nil)
		joiner.want(t, 2, nil)
	})
}

func TestAnEntryAgesFromTheStartOfItsLoad(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		l := startLoad(t.Context(), s, time.Minute)
		time.Sleep(time.Minute - time.Second)
		l.finish(t, Item[int]{Value: 1}, nil)
		wantCached(t, s, 1)
		time.Sleep(time.Second)
		wantCached(t, s, 0)
	})
}

func TestALoadOlderThanItsLifeIsNotJoined(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		slow := startLoad(t.Context(), s, time.Minute)
		time.Sleep(time.Minute)
		startLoad(t.Context(), s, time.Minute).finish(t, Item[int]{Value: 2}, nil)
		slow.finish(t, Item[int]{Value: 1}, nil)
		wantCached(t, s, 2)
	})
}

func TestAnErrorIsSharedButNotCached(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		failure := errors.New("down")
		first, second := startLoad(t.Context(), s, 0), startLoad(t.Context(), s, 0)
		first.finish(t, Item[int]{Value: 1}, failure)
		second.want(t, 1, failure)
		wantCached(t, s, 0)
	})
}

func TestAPrivateItemIsNeitherSharedNorCached(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		first, second := startLoad(t.Context(), s, 0), startLoad(t.Context(), s, 0)
		first.finish(t, Item[int]{Value: 1, Private: true}, nil)
		second.finish(t, Item[int]{Value: 2, Private: true}, nil)
		first.want(t, 1, nil)
		second.want(t, 2, nil)
		wantCached(t, s, 0)
	})
}

func TestAReaderThatHangsUpFailsNoOther(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		ctx, hangUp := context.WithCancel(t.Context())
		starter, impatient, patient := startLoad(ctx, s, 0), startLoad(ctx, s, 0), startLoad(t.Context(), s, 0)
		hangUp()
		synctest.Wait()
		impatient.want(t, 0, context.Canceled)
		starter.finish(t, Item[int]{Value: 1}, nil)
		patient.want(t, 1, nil)
	})
}

func TestAPanicInALoadDoesNotWedgeItsKey(t *testing.T) {
	inScope(t, func(t *testing.T, _, s Scope) {
		first, second := startLoad(t.Context(), s, 0), startLoad(t.Context(), s, 0)
		first.result <- func() (Item[int], error) { panic("bug") }
		synctest.Wait()
		second.want(t, 0, errPanicked)
		startLoad(t.Context(), s, 0).finish(t, Item[int]{Value: 2}, nil)
		wantCached(t, s, 2)
	})
}
