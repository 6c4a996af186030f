package state

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// River is a client of the job queue that shares the database.
type River interface {
	Start(ctx context.Context) error
	Stop(ctx context.Context) error
	InsertMany(ctx context.Context, jobs []river.InsertManyParams) ([]*rivertype.JobInsertResult, error)
}

// NewRiver returns a client that has not been started. The first call migrates River's
// own tables, so a process that runs no job pays nothing for them. Replicas may race to do so.
func (db *DB) NewRiver(ctx context.Context, config *river.Config) (River, error) {
	db.openingRiver.Lock()
	defer db.openingRiver.Unlock()
	if db.newRiver == nil {
		var err error
		if db.newRiver, err = db.engine.openRiver(ctx); err != nil {
			return nil, unavailable(err)
		}
	}
	return db.newRiver(config)
}

type riverMaker func(*river.Config) (River, error)

func riversOn[Tx any](driver riverdriver.Driver[Tx]) riverMaker {
	return func(config *river.Config) (River, error) { return river.NewClient(unannounced[Tx]{driver}, config) }
}

// unannounced makes a client wake its own workers when it inserts a job, and leave other
// clients to poll. A listener would hold a connection on PostgreSQL, and poll a table on SQLite.
type unannounced[Tx any] struct{ riverdriver.Driver[Tx] }

func (unannounced[Tx]) SupportsListener() bool     { return false }
func (unannounced[Tx]) SupportsListenNotify() bool { return false }

func migrateRiver[Tx any](ctx context.Context, driver riverdriver.Driver[Tx]) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return nil
}
