//go:build interop

package rig

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// PostgresServer is a running PostgreSQL. URL is that of its database "postgres", as a superuser.
type PostgresServer struct {
	*Server
	databases atomic.Int64
}

// Postgres starts a PostgreSQL server.
func Postgres(t testing.TB) *PostgresServer {
	t.Helper()
	s := &PostgresServer{Server: newServer(t, "PostgreSQL")}

	// The server may run as another user, who cannot enter the test's own folder.
	dir, err := os.MkdirTemp("", "lakegate-postgres-") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Kill()
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	s.Dir, s.URL = dir, s.urlOf("postgres")
	s.argv = []string{launcherPath(t, "postgres/run"), s.Dir, s.port}
	s.ready = func(ctx context.Context) error { return s.exec(ctx, "SELECT 1") }
	s.Start()
	return s
}

// NewDatabase creates an empty database and returns its URL. The URL turns TLS off, so a proxy put in place of Addr
// sees each message.
func (s *PostgresServer) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("db%d", s.databases.Add(1))
	if err := s.exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return s.urlOf(name)
}

// Stop shuts the server down cleanly, without waiting for its clients to leave.
func (s *PostgresServer) Stop() {
	s.t.Helper()
	s.end(syscall.SIGINT)
}

// Kill ends the server and its children at once. The next Start recovers from the log, as after a crash.
func (s *PostgresServer) Kill() {
	s.t.Helper()
	s.end(syscall.SIGQUIT)
}

func (s *PostgresServer) urlOf(database string) string {
	return fmt.Sprintf("postgres://lakegate@%s/%s?sslmode=disable", s.Addr, database)
}

func (s *PostgresServer) exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
