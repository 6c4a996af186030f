package state

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

// FileName is the database's name within the data folder.
const FileName = "state.db"

const lockName = "state.lock"

type sqlite struct {
	*prepared // on the pool

	driver driver.Driver
	source string // the driver's name for the database

	writing sync.Mutex
	writers map[durability]*batcher // each on its own connection
	closers []func() error          // in the order of opening
}

// Open opens the SQLite database in dir, creating and migrating it as needed.
// Until Close, or the end of the process, any other Open of dir is refused.
func Open(ctx context.Context, dir string) (*DB, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	s := &sqlite{writers: map[durability]*batcher{}}
	if err := s.open(ctx, path); err != nil {
		return nil, fmt.Errorf("open %s: %w", path, errors.Join(err, s.close()))
	}
	return newDB(s), nil
}

func (s *sqlite) open(ctx context.Context, path string) error {
	if err := s.claim(filepath.Dir(path)); err != nil {
		return err
	}
	// Neither a statement's undo log nor a large subquery may need a temporary folder.
	pragmas := url.Values{"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "fullfsync(ON)", "foreign_keys(ON)", "temp_store(MEMORY)"}}
	s.source = (&url.URL{Scheme: "file", Path: path, RawQuery: pragmas.Encode()}).String()
	pool, err := sql.Open("sqlite", s.source+"&_pragma=synchronous(FULL)")
	if err != nil {
		return err
	}
	s.prepared, s.driver = &prepared{on: pool}, pool.Driver()
	s.closers = append(s.closers, pool.Close, s.prepared.close)
	conns := 2 + min(2*runtime.GOMAXPROCS(0), 16) // the writers and the readers
	pool.SetMaxOpenConns(conns)
	pool.SetMaxIdleConns(conns)

	if err := migrate(ctx, pool, goose.DialectSQLite3, "migrations/sqlite"); err != nil {
		return err
	}
	// FULL syncs the log at every commit. NORMAL can lose the last ones to a power cut, but unlike OFF corrupts nothing.
	for d, level := range map[durability]string{synced: "FULL", lazy: "NORMAL"} {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return err
		}
		s.writers[d] = &batcher{conn: &prepared{on: conn}, writing: &s.writing}
		s.closers = append(s.closers, conn.Close, s.writers[d].conn.close)
		if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = "+level); err != nil {
			return err
		}
	}
	return nil
}

// claim makes dir this process's own.
func (s *sqlite) claim(dir string) error {
	if err := makeDurableFolder(dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return fmt.Errorf("another lakegate is using the data folder %s: stop it, or give this one its own folder. "+
			"To run replicas, keep their state in PostgreSQL (state: postgres://...)", dir)
	}
	s.closers = append(s.closers, lock.Unlock)
	return nil
}

// makeDurableFolder creates dir and its parents so that they survive a power cut.
func makeDurableFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := makeDurableFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	parent, err := os.Open(filepath.Dir(dir))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

func (s *sqlite) write(ctx context.Context, d durability, change func(*Queries) error) error {
	return s.writers[d].write(ctx, change)
}

func (s *sqlite) close() (err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	for _, release := range slices.Backward(s.closers) {
		err = errors.Join(err, release())
	}
	s.closers = nil
	return err
}
