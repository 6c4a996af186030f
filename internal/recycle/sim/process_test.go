//go:build !race

package sim

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/commit"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/recycle"
	"github.com/lakegate/lakegate/internal/recycle/recycletest"
	"github.com/lakegate/lakegate/internal/source/native"
	"github.com/lakegate/lakegate/internal/state"
)

var (
	errDown    = errs.Unavailable.Errorf("no answer")
	errStorage = &objstore.Error{Kind: errs.Unavailable, Err: io.ErrUnexpectedEOF}
)

// A process is one run of a gateway. Once it is killed, nothing that it does has any effect.
type process struct {
	*recycletest.Gateway
	world  *world
	ledger *ledger.Ledger
	files  *objstore.Client
	alive  context.Context
	kill   func()
}

func (w *world) start() *process {
	p := &process{world: w}
	p.alive, p.kill = context.WithCancel(context.Background())
	db := database{w.db, p}
	p.ledger = must(ledger.Start(p.alive, db, ledger.Options{Lease: lease, Log: slog.New(slog.DiscardHandler)}))
	p.files = drivertest.Client(w.t, bucket, &w.bucket, &storage{process: p})
	p.Gateway = recycletest.NewGateway(source{w.source, p}, recycle.Options{
		Name: "lake", Location: bucket + "lake", Files: p.files, DB: db, Ledger: p.ledger, KeepDropped: keepDropped, MinAge: minAge,
	})

	a, settler := w.newActor(), commit.NewSettler(p.Commits)
	w.upkeep.Go(func() {
		for pause := a.upTo(p.ledger.Interval()); ; pause = p.ledger.Interval() {
			select {
			case <-time.After(pause):
			case <-p.alive.Done():
				return
			}
			// What fails is tried again at the next tick.
			_, _, _ = p.ledger.Tick(p.alive), settler.Tick(p.alive), p.Recycler.Tick(p.alive)
		}
	})
	return p
}

// step lets others act before a call, and fails if the process is dead by then.
func (p *process) step(ctx context.Context) error {
	if a := actorOf(ctx); a != nil {
		longest := 300 * time.Millisecond
		if a.slow && a.IntN(12) == 0 {
			longest = 20 * time.Second
		}
		if time.Sleep(a.upTo(longest)); p.strikes(ctx, 400, "kill") {
			p.kill()
			p.world.replicas[slices.Index(p.world.replicas[:], p)] = p.world.start()
		}
	}
	if p.alive.Err() != nil {
		return errDown
	}
	return nil
}

func (p *process) strikes(ctx context.Context, odds int, fault string) bool {
	a := actorOf(ctx)
	if a == nil || p.world.calm || p.alive.Err() != nil || a.IntN(odds) != 0 {
		return false
	}
	p.world.note(fault)
	return true
}

// database skips the wait for the disk, which no kill undoes.
type database struct {
	*state.DB
	process *process
}

func (db database) Write(ctx context.Context, change func(*state.Queries) error) error {
	return db.WriteLazily(ctx, change)
}

func (db database) WriteLazily(ctx context.Context, change func(*state.Queries) error) error {
	if err := db.process.step(ctx); err != nil {
		return err
	}
	return db.DB.WriteLazily(ctx, change)
}

type storage struct {
	drivertest.Faults
	process *process
}

// Admit rolls no dice for a read, since many run at once.
func (s *storage) Admit(ctx context.Context, req objstore.Request) error {
	p, a := s.process, actorOf(ctx)
	switch {
	case req.Op != objstore.OpGet && req.Op != objstore.OpStat:
		if p.step(ctx) == nil && p.strikes(ctx, 60, "storage fault") {
			p.world.outage = time.Now().Add(a.upTo(2 * time.Second))
		}
	case req.Caller == objstore.Recycler && a != nil && a.slow:
		time.Sleep(100 * time.Millisecond)
	}
	if p.alive.Err() != nil || a != nil && time.Now().Before(p.world.outage) {
		return errStorage
	}
	return nil
}

// source is a process's connection to the native source.
type source struct {
	*native.Source
	process *process
}

func (s source) Load(ctx context.Context, id names.ID) (commit.Pointer, error) {
	if err := s.process.step(ctx); err != nil {
		return commit.Pointer{}, err
	}
	return s.Source.Load(ctx, id)
}

// Survey is out of date by the time that it returns.
func (s source) Survey(ctx context.Context, depth catalog.Depth) ([]commit.Surveyed, error) {
	all := must(s.Source.Survey(ctx, depth))
	slices.SortFunc(all, func(a, b commit.Surveyed) int { return slices.Compare([]byte(a.ID.Name), []byte(b.ID.Name)) })
	return all, s.process.step(ctx)
}

func (s source) Conditional(commit.Write) bool { return !s.process.world.blind }

func (s source) Begin(lease commit.Lease) commit.Session {
	return session{s.Source.Begin(lease), s.process, lease}
}

type session struct {
	commit.Session
	process *process
	lease   commit.Lease
}

func (s session) Send(ctx context.Context, write commit.Write) commit.Outcome {
	p, w := s.process, s.process.world
	if err := s.lease.BeforeSend(ctx); err != nil {
		return commit.Refused{Reason: err}
	}
	if err := p.step(ctx); err != nil {
		return commit.Refused{Reason: err}
	}
	sent := w.sending(write, actorOf(ctx))
	if p.strikes(ctx, 12, "write held") {
		w.hold(sent, actorOf(ctx).upTo(4*time.Minute))
		return commit.InDoubt{Cause: errDown}
	}
	outcome := w.deliver(sent)
	if p.step(ctx) != nil || p.strikes(ctx, 20, "reply lost") {
		return commit.InDoubt{Cause: errDown}
	}
	return outcome
}

func (s session) Recall(ctx context.Context, write commit.Write) (commit.Outcome, error) {
	switch w := s.process.world; {
	case s.process.alive.Err() != nil, !w.blind && w.onTheirWay[write.ID]:
		return nil, errDown
	case w.blind:
		return commit.InDoubt{Cause: errDown}, nil
	}
	return s.Session.Recall(ctx, write)
}
