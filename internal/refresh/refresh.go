// Package refresh carries an operator's request to forget what is cached to
// every replica, through the state database.
package refresh

import (
	"context"
	"time"

	"github.com/lakegate/lakegate/internal/names"
	"github.com/lakegate/lakegate/internal/state"
)

// keep is how long a record waits for a replica that cannot poll.
const keep = time.Hour

// Target is what to forget: a table, a namespace if it has no Name, or else the whole catalog.
type Target struct {
	Catalog string
	names.ID
}

// Options configure a [Log]. All are required.
type Options struct {
	Holder    func() string // the name of this process's lease
	Forget    func(Target)
	ForgetAll func()
	Wait      time.Duration // for the other replicas
}

// Log is one replica's view of the refreshes. It is safe for concurrent use.
//
// Records are numbered with no gap. A replica's place among them is kept only
// in the database, under its lease, and moves only after it has applied them.
// So whoever reads that place knows what the replica has forgotten, and a
// failure at worst makes it forget something twice.
type Log struct {
	db   *state.DB
	opts Options
}

// New returns a log, whose [Log.Poll] must be called several times within opts.Wait.
func New(db *state.DB, opts Options) *Log { return &Log{db: db, opts: opts} }

// Poll applies the new records. A replica that cannot tell what it has missed,
// because its lease is new or the records have expired, forgets everything.
func (l *Log) Poll(ctx context.Context) error {
	holder := l.opts.Holder()
	var head, applied int64
	_, err := l.db.Read().One(ctx, `SELECT id, coalesce((SELECT id FROM refreshes_applied WHERE holder = $1), -1) FROM refreshes_head`,
		[]any{holder}, &head, &applied)
	if err != nil || applied == head {
		return err
	}

	var targets []Target
	var t Target
	var namespace string
	err = l.db.Read().Each(ctx, `SELECT catalog, namespace, name FROM refreshes WHERE id > $1 AND id <= $2`,
		[]any{applied, head}, []any{&t.Catalog, &namespace, &t.Name}, func() {
			t.Namespace = names.SplitNamespace(namespace)
			targets = append(targets, t)
		})
	if err != nil {
		return err
	}
	if applied < 0 || int64(len(targets)) != head-applied {
		l.opts.ForgetAll()
	} else {
		for _, t := range targets {
			l.opts.Forget(t)
		}
	}
	return l.db.WriteLazily(ctx, func(q *state.Queries) error {
		_, err := q.Exec(ctx, `INSERT INTO refreshes_applied (holder, id) VALUES ($1, $2)
			ON CONFLICT (holder) DO UPDATE SET id = excluded.id WHERE refreshes_applied.id < excluded.id`, holder, head)
		return err
	})
}

// Expire drops old records, and the places of processes whose leases have ended.
func (l *Log) Expire(ctx context.Context) error {
	return l.db.WriteLazily(ctx, func(q *state.Queries) error {
		if _, err := q.Exec(ctx, `DELETE FROM refreshes WHERE created_at < $1`, time.Now().Add(-keep).UnixMilli()); err != nil {
			return err
		}
		_, err := q.Exec(ctx, `DELETE FROM refreshes_applied WHERE holder NOT IN (SELECT holder FROM leases WHERE ended_at IS NULL)`)
		return err
	})
}
