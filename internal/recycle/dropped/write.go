package dropped

import (
	"context"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/state"
)

// spare calls off the purges of a table that has been seen alive since they were asked for.
const spare = `UPDATE dropped_tables SET purge = 0 WHERE uuid = $1 AND uuid <> '' AND state <> 'purging' AND purge = 1`

// Announce durably records a drop before it is sent, in place of any earlier
// attempt with its ID. Whatever it returns, Save or Withdraw must follow.
func (s *Store) Announce(ctx context.Context, t Table) error {
	t.State = Sending
	err := s.db.Write(ctx, func(q *state.Queries) error { return s.upsert(ctx, q, t, s.ledger.Holder()) })
	if err != nil {
		return errs.Unavailable.Errorf("record the drop before sending it: %w", err)
	}
	return nil
}

// Save ends the request that announced t, and records it as it now is, as soon as the database lets it.
func (s *Store) Save(ctx context.Context, t Table) {
	s.ledger.Insist(ctx, t.ID, func(ctx context.Context, q *state.Queries) error {
		return s.update(ctx, q, t)
	})
}

// Settle is Save for a record that [Store.Unproved] returned.
func (s *Store) Settle(ctx context.Context, t Table) error {
	return s.db.Write(ctx, func(q *state.Queries) error { return s.update(ctx, q, t) })
}

// update calls off the purges of earlier drops, since the last one decides. It never brings one back.
func (s *Store) update(ctx context.Context, q *state.Queries, t Table) error {
	_, err := q.Exec(ctx, `
		UPDATE dropped_tables SET state = $2, holder = '', purge = purge * $3, details = $4 WHERE id = $1 AND state = 'sending'`,
		t.ID, string(t.State), number(t.Purge), encode(t.Details))
	if err == nil {
		_, err = q.Exec(ctx, spare+` AND id < $2`, t.UUID, t.ID)
	}
	return err
}

// Withdraw removes the record of a drop that was refused, or undone, as soon as the database lets it.
func (s *Store) Withdraw(ctx context.Context, t Table) {
	s.ledger.Insist(ctx, t.ID, func(ctx context.Context, q *state.Queries) error {
		// Writing the row first waits out an Announce whose own commit is still in flight.
		if err := s.upsert(ctx, q, t, ""); err != nil {
			return err
		}
		return remove(ctx, q, t.ID)
	})
}

func (s *Store) upsert(ctx context.Context, q *state.Queries, t Table, holder string) error {
	_, err := q.Exec(ctx, `
		INSERT INTO dropped_tables (id, catalog, uuid, state, holder, purge, dropped_at, details) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET uuid = $3, dropped_at = $7, details = $8`,
		t.ID, s.catalog, t.UUID, string(t.State), holder, number(t.Purge), t.Dropped.UnixMilli(), encode(t.Details))
	return err
}

// Spare durably calls off the purges of a table.
func (s *Store) Spare(ctx context.Context, uuid string) error {
	if _, err := s.exec(ctx, spare, uuid); err != nil {
		return errs.Unavailable.Errorf("call off earlier purges of the table: %w", err)
	}
	return nil
}

// Revived notes that a table has been registered again: no earlier drop purges it.
func (s *Store) Revived(ctx context.Context, uuid, metadataLocation string) {
	s.ledger.Insist(ctx, metadataLocation, func(ctx context.Context, q *state.Queries) error {
		if _, err := q.Exec(ctx, spare, uuid); err != nil {
			return err
		}
		kept, err := s.query(ctx, q, selectTables+`AND uuid = $2 AND state = 'kept'`, uuid)
		for _, t := range kept {
			if err == nil && t.MetadataLocation == metadataLocation {
				err = remove(ctx, q, t.ID)
			}
		}
		return err
	})
}

// Hold keeps a purge, and any other Hold, away from a record until release is called.
func (s *Store) Hold(ctx context.Context, t Table) (release func(), _ error) {
	holder := s.ledger.Holder()
	release = func() {
		s.ledger.Insist(ctx, "hold on "+t.ID, func(ctx context.Context, q *state.Queries) error {
			_, err := q.Exec(ctx, `UPDATE dropped_tables SET holder = '' WHERE id = $1 AND holder = $2`, t.ID, holder)
			return err
		})
	}
	changed, err := s.exec(ctx, `UPDATE dropped_tables SET holder = $2 WHERE id = $1 AND state <> 'purging' AND NOT `+held, t.ID, holder)
	switch {
	case errs.Is(err, errs.OutcomeUnknown):
		release()
		return nil, errs.Unavailable.Errorf("%w", err)
	case err != nil:
		return nil, err
	case !changed:
		return nil, errs.Conflict.Errorf("it is being dropped, undropped or purged")
	}
	return release, nil
}

// BeginPurge durably ends the time in which t can be undropped, unless it is held or its purge was called off.
func (s *Store) BeginPurge(ctx context.Context, t Table) (begun bool, _ error) {
	return s.exec(ctx, `UPDATE dropped_tables SET state = 'purging', details = $2 WHERE id = $1 AND state <> 'sending' AND purge = 1 AND NOT `+held,
		t.ID, encode(t.Details))
}

// Forget removes a record.
func (s *Store) Forget(ctx context.Context, t Table) error {
	return s.db.Write(ctx, func(q *state.Queries) error { return remove(ctx, q, t.ID) })
}

// Expire removes the records that have run out with no purge to come.
func (s *Store) Expire(ctx context.Context) error {
	return s.db.WriteLazily(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `DELETE FROM dropped_tables WHERE catalog = $1 AND state = 'kept' AND dropped_at <= $2 AND purge = 0 AND NOT `+held,
			s.catalog, s.cutoff())
		return err
	})
}

func (s *Store) exec(ctx context.Context, statement string, args ...any) (changed bool, _ error) {
	err := s.db.Write(ctx, func(q *state.Queries) error {
		rows, err := q.Exec(ctx, statement, args...)
		changed = rows > 0
		return err
	})
	return changed && err == nil, err
}

func remove(ctx context.Context, q *state.Queries, id string) error {
	_, err := q.Exec(ctx, `DELETE FROM dropped_tables WHERE id = $1`, id)
	return err
}

func number(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
