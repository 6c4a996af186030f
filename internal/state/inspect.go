package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
	modernc "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/lakegate/lakegate/internal/credential"
)

// Inspection is what can be learnt of a database without locking, migrating or changing it.
type Inspection struct {
	Exists bool // lakegate has made its tables
	TooNew bool // a later release has migrated it past what this one may use

	// The rest is PostgreSQL's alone.
	UnfitEncoding string // its encoding, if that cannot hold every name
	Writable      bool   // the user may change the tables, or else create them
	ServerClock   time.Time
}

// Inspect looks at the SQLite database in dir, which a server may be using.
func Inspect(ctx context.Context, dir string) (Inspection, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return Inspection{}, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Inspection{}, nil
	}
	options := "mode=ro&_pragma=busy_timeout(10000)"
	if _, err := os.Stat(path + "-wal"); err != nil {
		options += "&immutable=1" // no server has it open, and a reader would leave a log behind
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return Inspection{}, err
	}
	defer db.Close()
	var (
		found        Inspection
		oldestReader int
	)
	err = db.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema WHERE name = 'compatibility'").Scan(&found.Exists)
	if err == nil && found.Exists {
		err = db.QueryRowContext(ctx, "SELECT oldest_reader FROM compatibility").Scan(&oldestReader)
	}
	if err != nil {
		return Inspection{}, fmt.Errorf("read %s: %w", path, err)
	}
	found.TooNew = oldestReader > schemaVersion()
	return found, nil
}

// IsDamage reports whether SQLite found fault with a file's content, as opposed to being unable to get at it.
func IsDamage(err error) bool {
	const primaryCode = 0xff
	e, ok := errors.AsType[*modernc.Error](err)
	return ok && (e.Code()&primaryCode == sqlite3.SQLITE_CORRUPT || e.Code() == sqlite3.SQLITE_NOTADB)
}

// InspectPostgres looks at the PostgreSQL database at url.
func InspectPostgres(ctx context.Context, url credential.Secret) (found Inspection, _ error) {
	config, err := parseURL(url)
	if err != nil {
		return found, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return found, err
	}
	defer conn.Close(ctx)
	const query = `
		SELECT t IS NOT NULL,
			coalesce(has_table_privilege(t, 'UPDATE'), has_schema_privilege(current_schema(), 'CREATE'), false),
			current_setting('server_encoding'), clock_timestamp()
		FROM to_regclass('compatibility') AS t`
	if err := conn.QueryRow(ctx, query).Scan(&found.Exists, &found.Writable, &found.UnfitEncoding, &found.ServerClock); err != nil {
		return found, err
	}
	if holdsEveryName(found.UnfitEncoding) {
		found.UnfitEncoding = ""
	}
	if found.Exists && found.Writable {
		err = conn.QueryRow(ctx, "SELECT oldest_reader > $1 FROM compatibility", schemaVersion()).Scan(&found.TooNew)
	}
	return found, err
}

func holdsEveryName(encoding string) bool { return encoding == "UTF8" || encoding == "SQL_ASCII" }

// schemaVersion is that of our last migration, which is the same on both engines.
func schemaVersion() int {
	files, _ := migrations.ReadDir("migrations/sqlite") // they are embedded
	version, _ := goose.NumericComponent(files[len(files)-1].Name())
	return int(version)
}
