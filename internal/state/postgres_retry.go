package state

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A setback says whether an attempt that applied nothing is worth another.
type setback uint8

const (
	final    setback = iota
	mishap           // it may be for good, so it is tried maxMishaps times
	lostRace         // someone else made progress, so it is tried until the time is up
)

const (
	maxMishaps = 4
	firstPause = 2 * time.Millisecond
	maxPause   = 64 * time.Millisecond
)

// SQLSTATE codes.
const (
	integrityViolations  = "23" // a class
	foreignKeyViolation  = "23503"
	uniqueViolation      = "23505"
	idleInTransaction    = "25P03"
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
)

func codeOf(err error) string {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer.Code
	}
	return ""
}

func setbackOf(conn *pgx.Conn, err error) setback {
	switch code := codeOf(err); {
	case err == nil:
		return final
	case code == serializationFailure, code == deadlockDetected:
		return lostRace
	case code == uniqueViolation, code == foreignKeyViolation:
		return mishap // constraints see a rival's row that the transaction's own checks could not
	case conn.IsClosed():
		return mishap
	default:
		return final
	}
}

// provesRollback judges an error in answer to COMMIT. Most prove nothing: a
// server can be shut down, or run out of disk, after the commit is in its log.
func provesRollback(err error) bool {
	code := codeOf(err)
	return code == serializationFailure || code == deadlockDetected || code == idleInTransaction ||
		strings.HasPrefix(code, integrityViolations)
}

type attempt func(context.Context, *pgx.Conn) (setback, error)

// retry runs try until its result is final, within callTimeout, and returns its last error.
func retry(ctx context.Context, pool *pgxpool.Pool, try attempt) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for mishaps, pause := 0, firstPause; ; pause = min(2*pause, maxPause) {
		s, err := tryOnce(ctx, pool, try)
		if s == mishap {
			mishaps++
		}
		if s == final || mishaps == maxMishaps || ctx.Err() != nil {
			return err
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return fmt.Errorf("%w, after: %w", ctx.Err(), err)
		}
	}
}

func tryOnce(ctx context.Context, pool *pgxpool.Pool, try attempt) (setback, error) {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return final, err
	}
	defer conn.Release()
	s, err := try(ctx, conn.Conn())
	if conn.Conn().IsClosed() && !errors.Is(ctx.Err(), context.Canceled) {
		pool.Reset() // whatever ended this connection has probably ended the idle ones too
	}
	return s, err
}
