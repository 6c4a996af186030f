package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/errs"
)

const (
	defaultPoolSize       = 8
	defaultConnectTimeout = 5 * time.Second
	migrationTimeout      = 10 * time.Minute
	// callTimeout bounds a read or a Write, retries included. It outlasts the wait for a vanished client's rows.
	callTimeout = 20 * time.Second
)

// What each kind of connection sets, whatever the server's defaults.
const (
	// The server ends the transaction of a client that has vanished, which frees its rows.
	// A level of synchronous_commit that waits for a standby is kept.
	anySession = `
		SET client_encoding = 'UTF8';
		SET idle_in_transaction_session_timeout = '10s';
		SET default_transaction_isolation = 'read committed';
		SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);`

	// Reads are sent again after a lost connection, so they must not write.
	readSession = anySession + `
		SET default_transaction_read_only = on`

	// A scan of a table conflicts with every writer of it, and the planner would choose one while the table is small.
	// Where no index serves, the scan's penalty would then call in the JIT compiler.
	writeSession = anySession + `
		SET enable_seqscan = off;
		SET jit = off`

	// Replicas migrate in turn, under a lock that ends with the session. Its key spells "lakegate".
	migrationSession = anySession + `
		SET idle_session_timeout = '10s';
		SET statement_timeout = 0;
		SELECT pg_advisory_lock(x'6c616b6567617465'::bigint)`
)

// postgres has two pools, so that writers who wait for a row never hold up a read.
type postgres struct {
	readers, writers *pgxpool.Pool
	jobs             *pgxpool.Pool // River's; nil until first needed

	url    credential.Secret
	config *pgxpool.Config
}

// OpenPostgres opens the PostgreSQL database at url, and migrates it as needed.
// Any number of processes may do so at once. Each new connection reads the
// password again, so it can be rotated.
func OpenPostgres(ctx context.Context, url credential.Secret) (*DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	p := &postgres{url: url, config: config}
	if err := p.open(ctx); err != nil {
		server := net.JoinHostPort(config.ConnConfig.Host, strconv.Itoa(int(config.ConnConfig.Port)))
		return nil, fmt.Errorf("open the state database in PostgreSQL at %s: %w", server, err)
	}
	return newDB(p), nil
}

func (p *postgres) open(ctx context.Context) (err error) {
	if err := migratePostgres(ctx, p.config.ConnConfig); err != nil {
		return err
	}
	if p.readers, err = newPool(ctx, p.url, p.config, readSession); err != nil {
		return err
	}
	if p.writers, err = newPool(ctx, p.url, p.config, writeSession); err != nil {
		p.readers.Close()
	}
	return err
}

func (p *postgres) close() error {
	if p.jobs != nil {
		p.jobs.Close()
	}
	p.writers.Close()
	p.readers.Close()
	return nil
}

func parseURL(url credential.Secret) (*pgxpool.Config, error) {
	text, err := url.Reveal()
	if err != nil {
		return nil, fmt.Errorf("state: %w", err)
	}
	config, err := pgxpool.ParseConfig(text)
	if err != nil {
		return nil, errs.Invalid.Errorf("state: %s", withoutURL(err))
	}
	if !strings.Contains(text, "pool_max_conns=") {
		config.MaxConns = defaultPoolSize
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, defaultConnectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "lakegate")
	// A standby's reads can be stale. Of several hosts, this also picks the primary.
	conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	return config, nil
}

// withoutURL words a parser's error. pgx quotes the URL, and cannot always find the password in a malformed one.
func withoutURL(err error) string {
	if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parse.ConnString = ""
		problem := strings.TrimPrefix(parse.Error(), "cannot parse ``: ")
		if !strings.Contains(problem, "as URL") {
			return problem
		}
	}
	return "the URL is malformed: percent-encode any punctuation in its user and password"
}

func newPool(ctx context.Context, url credential.Secret, config *pgxpool.Config, session string) (*pgxpool.Pool, error) {
	config = config.Copy()
	config.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		// A file that is halfway through a rotation leaves the first password in use.
		if current, err := parseURL(url); err == nil {
			conn.Password = current.ConnConfig.Password
		}
		return nil
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout) // a pool connects apart from any call
		defer cancel()
		_, err := conn.Exec(ctx, session)
		return err
	}
	// A dead connection shows at its first use, which is retried. A ping would only add a round trip.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
}

func migratePostgres(ctx context.Context, config *pgx.ConnConfig) error {
	ctx, cancel := context.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, migrationSession)
		return err
	}))
	defer db.Close()
	db.SetMaxOpenConns(1) // a second would wait for the first one's lock

	var encoding string
	if err := db.QueryRowContext(ctx, "SHOW server_encoding").Scan(&encoding); err != nil {
		return err
	}
	if !holdsEveryName(encoding) {
		return fmt.Errorf("its encoding, %s, cannot hold every name: create it with ENCODING 'UTF8'", encoding)
	}
	return migrate(ctx, db, goose.DialectPostgres, "migrations/postgres")
}
