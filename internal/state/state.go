// Package state is lakegate's own database: SQLite in the data folder.
package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	_ "modernc.org/sqlite" // the driver

	"github.com/lakegate/lakegate/internal/errs"
)

// FileName is the database's name within the data folder.
const FileName = "state.db"

// DB is an open, migrated database. Reads run in parallel, and writes in turn.
type DB struct {
	pool    *sql.DB
	readers *Queries

	writing sync.Mutex
	conn    *sql.Conn
	writer  *Queries // on conn
}

// Open opens the database in dir, creating and migrating it as needed.
func Open(ctx context.Context, dir string) (*DB, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	db, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func open(ctx context.Context, path string) (*DB, error) {
	if err := makeDurableFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	// FULL syncs the log at every commit. WAL's usual NORMAL can lose the last ones to a power cut.
	pragmas := url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)", "foreign_keys(ON)",
	}}
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: pragmas.Encode()}).String())
	if err != nil {
		return nil, err
	}
	conns := 1 + min(2*runtime.GOMAXPROCS(0), 16)
	pool.SetMaxOpenConns(conns)
	pool.SetMaxIdleConns(conns)

	if err := migrate(ctx, pool); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &DB{pool: pool, readers: &Queries{on: pool}, conn: conn, writer: &Queries{on: conn}}, nil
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

// Read returns queries that see every write that has returned.
func (db *DB) Read() *Queries { return db.readers }

// Write runs change in a serializable transaction, which is on disk when Write
// returns nil. After errs.OutcomeUnknown it may be; after any other error it is not.
func (db *DB) Write(ctx context.Context, change func(*Queries) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()

	if _, err := db.writer.Exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			// This fails only where SQLite has already rolled back.
			_, _ = db.writer.Exec(ctx, "ROLLBACK")
		}
	}()
	if err := change(db.writer); err != nil {
		return err
	}
	if _, err := db.writer.Exec(ctx, "COMMIT"); err != nil {
		return errs.OutcomeUnknown.Errorf("%w", err)
	}
	committed = true
	return nil
}

// Close waits for the write in progress, and closes the database.
func (db *DB) Close() error {
	db.writing.Lock()
	defer db.writing.Unlock()
	return errors.Join(db.writer.close(), db.readers.close(), db.conn.Close(), db.pool.Close())
}

// Check reports whether the database can be read.
func (db *DB) Check(ctx context.Context) error {
	_, err := db.readers.One(ctx, "SELECT oldest_reader FROM compatibility", nil, new(int64))
	return err
}

// WriteLazily is Write without the wait for the disk: a power cut may undo it,
// whole, unless a later Write has returned.
func (db *DB) WriteLazily(ctx context.Context, change func(*Queries) error) error {
	return db.Write(ctx, change)
}
