package sim

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/catalog/idempotent"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/state"
)

const (
	leaseTerm     = 5 * time.Second
	settleTimeout = 2 * time.Second
	// tickEvery is slower than the product's pace, since ticks are most of a history's cost.
	tickEvery = 2 * time.Second
)

var (
	errDead = errs.Unavailable.Errorf("the process is dead")
	discard = slog.New(slog.DiscardHandler)
)

// A process is one run of a gateway. Once it is killed its goroutines run on,
// but nothing that they do reaches the world.
type process struct {
	*world
	index   int
	name    string
	life    context.Context
	stop    context.CancelFunc
	catalog catalog.Catalog // nil until it has started

	pause, stateOutage outage
}

func (p *process) String() string { return p.name }
func (p *process) dead() bool     { return p.life.Err() != nil }

// boot starts a gateway, stacked as package app stacks it.
func (w *world) boot(a *actor, index int) {
	p := &process{world: w, index: index, name: fmt.Sprintf("gateway %d.%d", index, a.number)}
	p.life, p.stop = context.WithCancel(context.Background())
	w.gateways[index] = p

	l, err := ledger.Start(a.context(p.life), stateLink{p}, ledger.Options{
		Lease: leaseTerm, KeyLifetime: time.Hour, KeepSettled: time.Hour, Log: discard,
	})
	if err != nil {
		p.kill()
		return
	}
	c := commit.New(commit.Options{
		Name:     "lake",
		Location: bucket + "lake",
		Store:    store{p},
		Files: must(objstore.New(objstore.Options{
			Mounts: []objstore.Mount{{Prefix: bucket, Driver: driver{process: p}}}, Retry: objstore.Retry{Attempts: 1},
		})),
		Cache:           cache.New(int64(a.IntN(4)) << 20).NewRoot(),
		Ledger:          l,
		SettleTimeout:   settleTimeout,
		MaxMetadataSize: 1 << 20,
		Log:             discard,
	})
	p.catalog = idempotent.Wrap(c, l, settleTimeout+leaseTerm)

	p.every(func(ctx context.Context) error {
		actorOf(ctx).atomic = true
		holder := l.Holder()
		err := l.Tick(ctx)
		if l.Holder() != holder {
			p.note(leaseLost, p)
		}
		return err
	})
	p.every(commit.NewSettler(c).Tick)
	p.every(commit.NewSweeper(c).Tick)
}

func (p *process) every(tick func(context.Context) error) {
	a := p.newActor()
	p.running.Go(func() {
		for d := a.upTo(tickEvery); a.sleepOr(d, p.life.Done()) && p.resume(a) == nil; d = tickEvery {
			_ = tick(a.context(p.life)) // the next one tries again
		}
	})
}

// kill ends p, and starts its successor after a while.
func (p *process) kill() {
	if p.dead() {
		return
	}
	p.stop()
	p.spawn(func(a *actor) {
		a.sleep(a.upTo(2 * time.Second))
		p.boot(a, p.index)
	})
}

// step is a point between two effects, at which p may be paused or killed.
func (p *process) step(a *actor) error {
	a.step()
	return p.mayStop(a, 400)
}

func (p *process) mayStop(a *actor, oneIn int) error {
	switch {
	case p.dead(), p.pause.active():
	case p.strikes(a, oneIn, killed, p):
		p.kill()
	case p.strikes(a, 2*oneIn, paused, p):
		p.pause.begin(a.upTo(3 * leaseTerm))
	}
	return p.resume(a)
}

// resume waits out a pause, and fails if p is dead.
func (p *process) resume(a *actor) error {
	for p.pause.active() {
		a.sleep(time.Until(p.pause.until) + a.upTo(20*time.Millisecond))
	}
	if p.dead() {
		return errDead
	}
	return nil
}

// stateLink is a process's connection to the state database.
type stateLink struct{ *process }

func (s stateLink) Read() *state.Queries {
	if s.dead() || s.stateOutage.active() {
		return s.closed.Read()
	}
	return s.db.Read()
}

// Write does not wait for the disk, since no history cuts the database's power.
func (s stateLink) Write(ctx context.Context, change func(*state.Queries) error) error {
	return s.WriteLazily(ctx, change)
}

var (
	errStateDown  = errs.Unavailable.Errorf("the state database is down")
	errStateDoubt = errs.OutcomeUnknown.Errorf("the state database did not confirm a commit")
)

func (s stateLink) WriteLazily(ctx context.Context, change func(*state.Queries) error) error {
	a := actorOf(ctx)
	if a.atomic {
		if s.stateOutage.active() {
			return errStateDown
		}
		return s.db.WriteLazily(ctx, change)
	}

	if err := s.step(a); err != nil {
		return err
	}
	if s.strikes(a, 200, stateDown, s) {
		s.stateOutage.begin(a.upTo(2 * leaseTerm))
	}
	switch {
	case ctx.Err() != nil, s.stateOutage.active(), s.strikes(a, 60, stateFailed, s):
		return errStateDown
	case s.strikes(a, 60, stateDoubtLost, s):
		return errStateDoubt
	}
	err := s.db.WriteLazily(ctx, change)
	if err == nil && s.strikes(a, 60, stateDoubtKept, s) {
		err = errStateDoubt
	}
	if dead := s.step(a); dead != nil {
		return dead
	}
	return err
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
