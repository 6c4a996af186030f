package state

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

func (p *postgres) exec(context.Context, string, []any) (int64, error) {
	return 0, errors.New("a change needs a Write")
}

func (p *postgres) each(ctx context.Context, query string, args, dest []any, visit func()) error {
	return retry(ctx, p.readers, func(ctx context.Context, conn *pgx.Conn) (setback, error) {
		delivered := false
		rows, _ := conn.Query(ctx, query, args...) // rows carries the error
		_, err := pgx.ForEachRow(rows, dest, func() error {
			delivered = true
			visit()
			return nil
		})
		if delivered {
			return final, err
		}
		return setbackOf(conn, err), err
	})
}

func (p *postgres) write(ctx context.Context, _ durability, change func(*Queries) error) error {
	var outcome error // of a transaction that did not fail: nil, a doubt, or the error of change itself
	err := retry(ctx, p.writers, func(ctx context.Context, conn *pgx.Conn) (setback, error) {
		tx := begin(ctx, conn)
		defer tx.rollback(ctx)
		if outcome = change(&Queries{tx}); outcome == nil {
			outcome = tx.commit(ctx)
		}
		return setbackOf(conn, tx.failure), tx.failure
	})
	if err != nil {
		return unavailable(err)
	}
	return outcome
}

// A transaction sends BEGIN along with its first statement, and COMMIT alone:
// so whatever fails before commit proves that nothing was applied.
type transaction struct {
	conn     *pgx.Conn
	deadline time.Time
	begun    bool
	failure  error // why it can never commit; nothing is sent after one
}

func begin(ctx context.Context, conn *pgx.Conn) *transaction {
	tx := &transaction{conn: conn}
	tx.deadline, _ = ctx.Deadline()
	return tx
}

func (tx *transaction) exec(ctx context.Context, query string, args []any) (changed int64, err error) {
	err = tx.send(ctx, query, args, func(results pgx.BatchResults) error {
		tag, err := results.Exec()
		changed = tag.RowsAffected()
		return err
	})
	return changed, err
}

func (tx *transaction) each(ctx context.Context, query string, args, dest []any, visit func()) error {
	return tx.send(ctx, query, args, func(results pgx.BatchResults) error {
		rows, _ := results.Query() // rows carries the error
		_, err := pgx.ForEachRow(rows, dest, func() error {
			visit()
			return nil
		})
		return err
	})
}

func (tx *transaction) send(ctx context.Context, query string, args []any, receive func(pgx.BatchResults) error) error {
	if tx.failure != nil {
		return tx.failure
	}
	ctx, cancel := context.WithDeadline(ctx, tx.deadline)
	defer cancel()

	var batch pgx.Batch
	if !tx.begun {
		batch.Queue("BEGIN ISOLATION LEVEL SERIALIZABLE")
		tx.begun = true
	}
	batch.Queue(query, args...).Fn = receive
	if err := tx.conn.SendBatch(ctx, &batch).Close(); err != nil {
		tx.failure = err
	}
	return tx.failure
}

// commit returns errs.OutcomeUnknown for any failure but one that proves that nothing was applied.
func (tx *transaction) commit(ctx context.Context) error {
	if !tx.begun {
		return nil
	}
	if tx.failure == nil {
		tx.failure = ctx.Err()
	}
	if tx.failure == nil {
		_, err := tx.conn.Exec(ctx, "COMMIT")
		if err != nil && !provesRollback(err) {
			return inDoubt(err)
		}
		tx.failure = err
	}
	return tx.failure
}

// rollback ends a transaction that is still open. If it fails, the pool closes the connection, which does the same.
func (tx *transaction) rollback(ctx context.Context) {
	const idle = 'I'
	if tx.conn.PgConn().TxStatus() != idle {
		_, _ = tx.conn.Exec(ctx, "ROLLBACK")
	}
}
