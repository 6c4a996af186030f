package state

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// A released migration is never edited: a change is a new file, in both folders.
//
//go:embed migrations
var migrations embed.FS

// migrate applies the migrations that db lacks. A newer release's are accepted
// unless one of them has marked the schema incompatible with ours.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string) error {
	files, err := fs.Sub(migrations, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName("migrations"))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}

	var oldestReader int64
	if err := db.QueryRowContext(ctx, "SELECT oldest_reader FROM compatibility").Scan(&oldestReader); err != nil {
		return err
	}
	sources := provider.ListSources()
	if ours := sources[len(sources)-1].Version; ours < oldestReader {
		return fmt.Errorf("a newer lakegate has migrated it: it needs schema version %d, and this binary knows %d", oldestReader, ours)
	}
	return nil
}
