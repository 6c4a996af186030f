package refresh

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

const (
	// lookEvery is the pace at which a sender looks at the replicas' places.
	lookEvery = 50 * time.Millisecond
	// lastLook is how far past the wait a slow database may keep it.
	lastLook = 2 * time.Second
)

// Send records the targets, and returns how many replicas have forgotten them,
// once all with a live lease have. If one is late, Send fails and the record stays.
func (l *Log) Send(ctx context.Context, targets ...Target) (replicas int, _ error) {
	id, err := l.record(ctx, targets)
	if err != nil {
		// Even if it is in doubt: unlike a commit, a refresh may always be sent again.
		return 0, errs.Unavailable.Errorf("record the refresh: %w", err)
	}
	deadline := time.Now().Add(l.opts.Wait)
	bounded, cancel := context.WithDeadline(ctx, deadline.Add(lastLook))
	defer cancel()
	for {
		var late []string
		if err = l.Poll(bounded); err == nil {
			replicas, late, err = l.progress(bounded, id)
		}
		switch overdue := time.Until(deadline) <= 0; {
		case err == nil && len(late) == 0:
			return replicas, nil
		case overdue && err != nil:
			return 0, errs.Unavailable.Errorf("the refresh is recorded, but no replica is known to have applied it: %w", err)
		case overdue:
			return replicas, errs.Unavailable.Errorf("only %d of %d replicas applied the refresh within %s; it stays recorded for the rest: %s",
				replicas, replicas+len(late), l.opts.Wait, strings.Join(late, "; "))
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
}

// record returns the id of the last target.
func (l *Log) record(ctx context.Context, targets []Target) (id int64, _ error) {
	err := l.db.WriteLazily(ctx, func(q *state.Queries) error {
		for _, t := range targets {
			if _, err := q.One(ctx, `UPDATE refreshes_head SET id = id + 1 RETURNING id`, nil, &id); err != nil {
				return err
			}
			_, err := q.Exec(ctx, `INSERT INTO refreshes (id, catalog, namespace, name, created_at) VALUES ($1, $2, $3, $4, $5)`,
				id, t.Catalog, t.Namespace.Key(), t.Name, time.Now().UnixMilli())
			if err != nil {
				return err
			}
		}
		return nil
	})
	return id, err
}

// progress counts the live replicas that have applied id, and describes the others.
func (l *Log) progress(ctx context.Context, id int64) (done int, late []string, _ error) {
	var holder string
	var applied int64
	err := l.db.Read().Each(ctx, `
		SELECT leases.holder, coalesce(a.id, -1) FROM leases LEFT JOIN refreshes_applied a ON a.holder = leases.holder
		WHERE ended_at IS NULL ORDER BY leases.holder`, nil, []any{&holder, &applied}, func() {
		switch {
		case applied >= id:
			done++
		case applied < 0:
			late = append(late, fmt.Sprintf("the replica with lease %s has never polled, and may run a release that cannot", holder))
		default:
			late = append(late, fmt.Sprintf("the replica with lease %s is behind", holder))
		}
	})
	return done, late, err
}
