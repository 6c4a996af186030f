package state

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

// Place is where a state is kept, whether or not a [DB] has it open.
type Place struct {
	Dir      string
	Postgres *credential.Secret // a URL; nil for SQLite in Dir
}

// bulk is a connection of its own for a backup or a restore, which may outlast any timeout of a [DB].
type bulk struct {
	db   *sql.DB
	name string // for messages
	dialect
}

// dialect is what a backup and a restore must say differently to each engine.
type dialect struct {
	snapshot   sql.IsolationLevel
	prelude    string // of each transaction
	listTables string
	insertion  string // what comes before VALUES
}

var (
	sqliteDialect = dialect{listTables: `SELECT name FROM sqlite_schema WHERE type = 'table'`}

	postgresDialect = dialect{
		snapshot: sql.LevelRepeatableRead,
		prelude: `SET LOCAL idle_in_transaction_session_timeout = '10min';
			SET LOCAL statement_timeout = 0;
			SET LOCAL lock_timeout = '30s'`,
		listTables: `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`,
		insertion:  "OVERRIDING SYSTEM VALUE",
	}
)

// connect creates nothing.
func (p Place) connect() (bulk, error) {
	if p.Postgres == nil {
		path, err := filepath.Abs(filepath.Join(p.Dir, FileName))
		if err != nil {
			return bulk{}, err
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return bulk{}, errs.NotFound.Errorf("there is no state in %s", p.Dir)
		}
		return connectSQLite(path, "synchronous(FULL)", "fullfsync(ON)")
	}
	config, err := parseURL(*p.Postgres)
	if err != nil {
		return bulk{}, err
	}
	conn := config.ConnConfig
	db := stdlib.OpenDB(*conn, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, anySession)
		return err
	}))
	return bulk{db, "PostgreSQL at " + net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))), postgresDialect}, nil
}

func connectSQLite(path string, pragmas ...string) (bulk, error) {
	query := url.Values{"_pragma": append(pragmas, "busy_timeout(10000)", "foreign_keys(ON)")}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String())
	return bulk{db, path, sqliteDialect}, err
}

type bulkTx struct {
	*sql.Tx
	dialect
}

func (c bulk) begin(ctx context.Context, opts *sql.TxOptions) (bulkTx, error) {
	begun, err := c.db.BeginTx(ctx, opts)
	if err != nil {
		return bulkTx{}, unavailable(err)
	}
	tx := bulkTx{begun, c.dialect}
	if c.prelude != "" {
		if _, err = tx.ExecContext(ctx, c.prelude); err != nil {
			tx.rollback()
		}
	}
	return tx, unavailable(err)
}

// rollback fails only where the transaction has ended already.
func (tx bulkTx) rollback() { _ = tx.Rollback() }

func (tx bulkTx) tables(ctx context.Context) (names []string, _ error) {
	rows, err := tx.QueryContext(ctx, tx.listTables)
	if err != nil {
		return nil, unavailable(err)
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, unavailable(err)
		}
		names = append(names, name)
	}
	return names, unavailable(rows.Err())
}

// schema returns the last migration. It refuses a newer release's, whose tables it would not know.
func (tx bulkTx) schema(ctx context.Context) (version int64, _ error) {
	if err := tx.QueryRowContext(ctx, "SELECT max(version_id) FROM migrations").Scan(&version); err != nil {
		return 0, unavailable(err)
	}
	return version, checkKnown("state", version)
}

func checkKnown(what string, schema int64) error {
	if ours := schemaVersion(); schema > int64(ours) {
		return errs.Unsupported.Errorf("the %s has schema version %d, and this binary knows up to %d: use a newer lakegate", what, schema, ours)
	}
	return nil
}
