// Package state is lakegate's own database: SQLite in the data folder, or a
// PostgreSQL that replicas share. Callers write one SQL text for both.
package state

import (
	"context"
	"sync"

	"github.com/lakegate/lakegate/internal/telemetry"
)

// DB is an open, migrated database.
//
// On SQLite, writes run in turn, those that queue share a sync, and calls ignore cancellation: they take less
// time than watching a context costs. On PostgreSQL, writes run in parallel,
// and every call ends with its context or after a timeout.
type DB struct {
	engine engine
	reads  Queries

	openingRiver sync.Mutex
	newRiver     riverMaker // nil until first needed
}

// An engine is SQLite or PostgreSQL. Its statements run outside any transaction.
type engine interface {
	statements
	write(ctx context.Context, d durability, change func(*Queries) error) error
	openRiver(ctx context.Context) (riverMaker, error)
	close() error
}

// durability says whether a commit waits for the disk.
type durability bool

const (
	synced durability = true
	lazy   durability = false
)

func newDB(e engine) *DB { return &DB{engine: e, reads: Queries{e}} }

// Read returns queries that see every write that has returned. They must change nothing.
func (db *DB) Read() *Queries { return &db.reads }

// Write runs change in a serializable transaction, which is on disk when Write
// returns nil. After errs.OutcomeUnknown it may be, now or later; after any
// other error it is not, and never will be.
//
// change is run again if the transaction loses a race or its connection. So it
// must reset whatever it sets outside the database, and it must return the
// first error that a statement gives it.
func (db *DB) Write(ctx context.Context, change func(*Queries) error) error {
	return db.write(ctx, synced, change)
}

// WriteLazily is Write for a change that may be undone, whole, by a crash that
// ends this process too, unless a later Write has changed something. So on
// SQLite it does not wait for the disk. PostgreSQL can crash alone, and waits.
func (db *DB) WriteLazily(ctx context.Context, change func(*Queries) error) error {
	return db.write(ctx, lazy, change)
}

func (db *DB) write(ctx context.Context, d durability, change func(*Queries) error) error {
	span := telemetry.Start(ctx, "state", "transaction", "")
	err := db.engine.write(ctx, d, change)
	span.End(telemetry.OutcomeOf(err))
	return err
}

// Check reports whether the database can be read.
func (db *DB) Check(ctx context.Context) error {
	_, err := db.reads.One(ctx, "SELECT oldest_reader FROM compatibility", nil, new(int64))
	return err
}

// Close waits for the writes in progress, and closes the database.
func (db *DB) Close() error { return db.engine.close() }
