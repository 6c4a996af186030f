package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

const ticksPerTerm = 5

const liveHolders = `SELECT holder FROM leases WHERE ended_at IS NULL`

// ErrLeaseEnded says that others have taken this process for dead, and may have released its locks.
var ErrLeaseEnded = errs.Unavailable.Errorf("this process's lease in the state database ran out")

// A lease is a counter that its holder keeps raising. Whoever sees another's
// stand still for a whole term ends it, so no two clocks need agree.
type lease struct {
	db   DB
	term time.Duration
	log  *slog.Logger

	current atomic.Pointer[tenure]
	seen    map[string]sighting // by holder; only tick uses it
}

type tenure struct {
	holder  string
	renewed time.Time // when the last successful renewal began
}

type sighting struct {
	beat   int64
	at     time.Time
	silent time.Duration // for how long it has been watched standing still
}

// Holder returns the name under which this process now holds locks, entries and keys.
func (l *Ledger) Holder() string { return l.lease.current.Load().holder }

// CheckLease fails unless nobody can yet have ended holder's lease. It asks
// the database only if the last renewal is getting old.
func (l *Ledger) CheckLease(ctx context.Context, holder string) error {
	switch t := l.lease.current.Load(); {
	case t.holder != holder:
		return ErrLeaseEnded
	case time.Since(t.renewed) < l.lease.term/2:
		return nil
	default:
		return l.lease.renew(ctx, t)
	}
}

// Ended returns the holders whose leases have ended lately, in order.
func (l *Ledger) Ended(ctx context.Context) (holders []string, err error) {
	var holder string
	err = l.db.Read().Each(ctx, `SELECT holder FROM leases WHERE ended_at IS NOT NULL ORDER BY holder`, nil,
		[]any{&holder}, func() { holders = append(holders, holder) })
	return holders, err
}

// take starts a lease under a new name. It is synced: locks under a forgotten name would stay for ever.
func (l *lease) take(ctx context.Context) error {
	t := &tenure{holder: rand.Text(), renewed: time.Now()}
	err := l.db.Write(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `INSERT INTO leases (holder, beat) VALUES ($1, 0)`, t.holder)
		return err
	})
	if err == nil {
		l.current.Store(t)
	}
	return err
}

func (l *lease) renew(ctx context.Context, t *tenure) error {
	began := time.Now()
	var renewed int64
	err := l.db.WriteLazily(ctx, func(q *state.Queries) (err error) {
		renewed, err = q.Exec(ctx, `UPDATE leases SET beat = beat + 1 WHERE holder = $1 AND ended_at IS NULL`, t.holder)
		return err
	})
	switch {
	case err != nil:
		return errs.Unavailable.Errorf("renew this process's lease: %w", err)
	case renewed == 0:
		return ErrLeaseEnded
	}
	l.current.CompareAndSwap(t, &tenure{holder: t.holder, renewed: began})
	return nil
}

func (l *lease) tick(ctx context.Context) error {
	err := l.renew(ctx, l.current.Load())
	if errors.Is(err, ErrLeaseEnded) {
		l.log.WarnContext(ctx, "this process was taken for dead, and takes a new lease")
		err = l.take(ctx)
	}
	if err == nil {
		err = l.endSilent(ctx)
	}
	if err != nil {
		l.seen = nil // the others could not renew either
	}
	return err
}

func (l *lease) endSilent(ctx context.Context) error {
	beats := map[string]int64{}
	var holder string
	var beat int64
	err := l.db.Read().Each(ctx, `SELECT holder, beat FROM leases WHERE ended_at IS NULL AND holder <> $1`,
		[]any{l.current.Load().holder}, []any{&holder, &beat}, func() { beats[holder] = beat })
	if err != nil {
		return err
	}

	before := l.seen
	l.seen = make(map[string]sighting, len(beats))
	for holder, beat := range beats {
		s := sighting{beat: beat, at: time.Now()}
		if last, known := before[holder]; known && last.beat == beat {
			// A long gap between looks may be the database's stall, in which nobody could renew.
			s.silent = last.silent + min(s.at.Sub(last.at), 2*l.term/ticksPerTerm)
		}
		l.seen[holder] = s
		if s.silent < l.term {
			continue
		}
		err := l.db.Write(ctx, func(q *state.Queries) error {
			_, err := q.Exec(ctx, `UPDATE leases SET ended_at = $1 WHERE holder = $2 AND beat = $3`, s.at.UnixMilli(), holder, beat)
			return err
		})
		if err != nil {
			return err
		}
		l.log.InfoContext(ctx, "taking over from a process whose lease has run out", "holder", holder)
	}
	return nil
}

func (l *lease) end(ctx context.Context) error {
	return l.db.WriteLazily(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `UPDATE leases SET ended_at = $1 WHERE holder = $2`, time.Now().UnixMilli(), l.current.Load().holder)
		return err
	})
}
