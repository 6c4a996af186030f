package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/names"
)

// store is a process's client of the source. It makes the calls that package
// native or package hms would, in the same order. Every namespace exists.
type store struct{ *process }

func (s store) Features() catalog.Features {
	return catalog.Features{MultiTableTransactions: s.source.flavour == recording}
}

func (store) Fold(id names.ID) names.ID { return id }

func (store) ListNamespaces(context.Context, names.Namespace, catalog.Page) (catalog.Listing, error) {
	return catalog.Listing{}, errors.ErrUnsupported
}

func (store) List(context.Context, catalog.Kind, names.Namespace, catalog.Page) (catalog.Listing, error) {
	return catalog.Listing{}, errors.ErrUnsupported
}

func (store) Survey(context.Context, catalog.Depth) ([]commit.Surveyed, error) {
	return nil, errors.ErrUnsupported
}

func (store) LoadNamespace(context.Context, names.Namespace) (catalog.Properties, error) {
	return catalog.Properties{}, nil
}

func (s store) Load(ctx context.Context, id names.ID) (commit.Pointer, error) {
	var p commit.Pointer
	if err := s.ask(ctx, "a read", func() { p = s.source.pointers[slotOf(id)] }); err != nil {
		return commit.Pointer{}, err
	}
	return p, nil
}

func (s store) Conditional(w commit.Write) bool {
	f := s.source.flavour
	return f == recording || w.Creates() || f == conditional && w.Action != commit.Drop
}

func (s store) Begin(lease commit.Lease) commit.Session {
	if s.source.flavour == recording {
		return nativeSession{session{s, lease}}
	}
	return &metastoreSession{session: session{s, lease}}
}

func (s store) ReleaseLocks(ctx context.Context, holders []string) error {
	if s.source.flavour == recording {
		return nil
	}
	return s.ask(ctx, "a sweep", func() {
		for at := range slot(slots) {
			if l := s.source.locks[at]; l != nil && slices.Contains(holders, l.holder) {
				s.source.release(l)
				s.note(lockSwept, at)
			}
		}
	})
}

type session struct {
	store
	lease commit.Lease
}

func (s session) track(ctx context.Context, w commit.Write) *write {
	o := actorOf(ctx).op
	if w.Action == commit.SwapPointers && w.Swaps[0].UUID == "" {
		o = nil // a fence
	}
	wr := s.source.track(w, o)
	wr.conditional = s.Conditional(w)
	return wr
}

// transmit sends wr, with no more checks.
func (s session) transmit(ctx context.Context, wr *write, under *lock) commit.Outcome {
	if wr.sent {
		s.note(resent, wr)
	}
	wr.sent = true
	applied := false
	err := s.call(ctx, message{subject: wr, risk: writeRisk, arrive: func(late bool) {
		if applied = s.apply(wr, under); late {
			s.noteLate(wr, applied)
		}
	}})
	switch {
	case errors.Is(err, errUnanswered):
		return commit.InDoubt{Cause: err}
	case err != nil:
		return commit.Refused{Reason: err}
	case applied:
		return commit.Applied{}
	default:
		return commit.Refused{Reason: commit.ErrMoved}
	}
}

func (s session) noteLate(wr *write, applied bool) {
	if s.dead() {
		s.note(lateAfterRestart, wr)
	}
	switch {
	case applied:
		s.note(lateLanded, wr)
	case slices.ContainsFunc(s.source.landings, func(l *landing) bool { return l.op == nil && l.Swaps[0].Prev.Is(wr.Swaps[0].Prev) }):
		s.note(lateAfterFence, wr)
	default:
		s.note(lateRefused, wr)
	}
}

type nativeSession struct{ session }

func (s nativeSession) Send(ctx context.Context, w commit.Write) commit.Outcome {
	wr := s.track(ctx, w)
	if err := s.lease.BeforeSend(ctx); err != nil {
		return commit.Refused{Reason: err}
	}
	return s.transmit(ctx, wr, nil)
}

func (s nativeSession) Recall(ctx context.Context, w commit.Write) (commit.Outcome, error) {
	var applied bool
	err := s.ask(ctx, "a recall", func() {
		applied = s.source.record[w.ID]
		s.source.record[w.ID] = applied
	})
	switch {
	case err != nil:
		return nil, err
	case applied:
		return commit.Applied{}, nil
	default:
		return commit.Refused{Reason: commit.ErrMoved}, nil
	}
}

func (nativeSession) End(context.Context) {}

const (
	lockTimeout = 2 * leaseTerm
	heartbeat   = time.Second
)

type metastoreSession struct {
	session
	last      *write
	lock      *lock
	confirmed time.Time // when the lock was last known to be ours
}

func (s *metastoreSession) Send(ctx context.Context, w commit.Write) commit.Outcome {
	s.last = s.track(ctx, w)
	if err := s.prepare(ctx, w); err != nil {
		return commit.Refused{Reason: err}
	}
	return s.transmit(ctx, s.last, s.lock)
}

// prepare locks, compares, and checks the lease and then the lock.
func (s *metastoreSession) prepare(ctx context.Context, w commit.Write) error {
	swap := w.Swaps[0]
	wanted := []slot{slotOf(swap.ID)}
	if w.Action == commit.Rename {
		wanted = append(wanted, slotOf(w.To))
	}
	if err := s.acquire(ctx, wanted...); err != nil {
		return err
	}
	if current, err := s.Load(ctx, swap.ID); err != nil {
		return err
	} else if !current.Is(swap.Prev) {
		return commit.ErrMoved
	}
	if err := s.lease.BeforeSend(ctx); err != nil || time.Since(s.confirmed) < heartbeat {
		return err
	}
	if held, err := s.held(ctx); held || err != nil {
		return err
	}
	return errs.Unavailable.Errorf("the lock was taken away")
}

func (s *metastoreSession) Recall(ctx context.Context, w commit.Write) (commit.Outcome, error) {
	noRecord := commit.InDoubt{Cause: errors.New("a metastore keeps no record of writes")}
	if w.Action != commit.SwapPointers || w.Creates() {
		return noRecord, nil
	}
	if s.lock != nil {
		if held, err := s.held(ctx); held || err != nil {
			return noRecord, err
		}
		s.End(ctx)
	}
	return noRecord, s.acquire(ctx, slotOf(w.Swaps[0].ID))
}

func (s *metastoreSession) held(ctx context.Context) (bool, error) {
	l, sent, held := s.lock, time.Now(), false
	if err := s.ask(ctx, "a heartbeat", func() { held = s.source.holds(l) }); err != nil || !held {
		return false, err
	}
	s.confirmed = sent
	return true, nil
}

func (s *metastoreSession) acquire(ctx context.Context, wanted ...slot) error {
	if s.lock != nil {
		return nil
	}
	l := &lock{holder: s.lease.Holder, slots: wanted}
	s.lock = l
	for began, pause := time.Now(), 20*time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		granted := false
		s.confirmed = time.Now()
		err := s.ask(ctx, "a request for a lock", func() { granted = s.source.grant(l) })
		switch {
		case err == nil && granted:
			return nil
		case err != nil, time.Since(began) > lockTimeout:
			s.End(ctx)
			return errs.Unavailable.Errorf("the lock was not granted")
		}
		actorOf(ctx).sleep(pause)
	}
}

func (s *metastoreSession) End(ctx context.Context) {
	l := s.lock
	s.lock = nil
	if wr := s.last; l != nil && wr != nil && !wr.conditional && !s.dead() {
		wr.unrecorded = s.ledgerHasOpen(wr.ID)
	}
	unlock := func(a *actor) bool {
		return s.ask(a.context(context.Background()), "an unlock", func() { s.source.release(l) }) == nil || s.dead()
	}
	if l == nil || unlock(actorOf(ctx)) {
		return
	}
	s.spawn(func(a *actor) {
		for !unlock(a) {
			a.sleep(200 * time.Millisecond)
		}
	})
}
